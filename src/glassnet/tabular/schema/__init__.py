"""What each column means, inferred once in training and applied unchanged at prediction."""

from glassnet.tabular.schema.columns import (
    CONSTANT,
    IGNORED_BY_USER,
    CategoricalColumn,
    Column,
    DateColumn,
    FeatureColumn,
    IgnoredColumn,
    NumericColumn,
    TextColumn,
)
from glassnet.tabular.schema.features import RawFeatures, read_cell, read_column
from glassnet.tabular.schema.inference import drop_feature, infer_schema
from glassnet.tabular.schema.labels import INFREQUENT_CODE
from glassnet.tabular.schema.overrides import (
    ColumnOverrides,
    apply_overrides,
    resolve_kind_overrides,
)
from glassnet.tabular.schema.raw_columns import count_missing, read_group_codes, read_ordered_values
from glassnet.tabular.schema.schema import Dataset, Schema
from glassnet.tabular.schema.target import UNSEEN_CLASS, Target, Task
from glassnet.tabular.schema.unknown_categories import UnknownCategoryCounter

__all__ = [
    "CONSTANT",
    "IGNORED_BY_USER",
    "INFREQUENT_CODE",
    "UNSEEN_CLASS",
    "CategoricalColumn",
    "Column",
    "ColumnOverrides",
    "Dataset",
    "DateColumn",
    "FeatureColumn",
    "IgnoredColumn",
    "NumericColumn",
    "RawFeatures",
    "Schema",
    "Target",
    "Task",
    "TextColumn",
    "UnknownCategoryCounter",
    "apply_overrides",
    "count_missing",
    "drop_feature",
    "infer_schema",
    "read_cell",
    "read_column",
    "read_group_codes",
    "read_ordered_values",
    "resolve_kind_overrides",
]
