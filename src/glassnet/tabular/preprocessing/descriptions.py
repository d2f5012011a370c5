"""Readable descriptions of network inputs."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassnet.tabular.preprocessing.numeric import NumericFeature
from glassnet.tabular.schema import INFREQUENT_CODE, DateColumn, Schema


class InputDescription(NamedTuple):
    columns: tuple[int, ...]
    """Indices in `Schema.feature_columns`: two for a pair, none for a sparse matrix's column."""
    column: str
    label: str


def describe_input(schema: Schema, columns: tuple[int, ...], label: str) -> InputDescription:
    name = " × ".join(schema.feature_columns[index].name for index in columns)
    return InputDescription(columns, name, label)


def describe_bins(schema: Schema, feature: NumericFeature) -> list[InputDescription]:
    column = schema.numeric_columns[feature.column_index]
    if isinstance(column, DateColumn) and not feature.calendar_feature:
        edges = [str(np.datetime64(round(edge), "D")) for edge in feature.get_raw_edges()]
    else:
        edges = [f"{edge + 0:.5g}" for edge in feature.get_raw_edges()]
    prefix = f"{feature.calendar_feature} " if feature.calendar_feature else ""
    return [
        describe_input(schema, (feature.column_index,), f"{prefix}from {low} to {high}")
        for low, high in pairwise(edges)
    ]


def describe_one_hot(schema: Schema, category_index: int, code: int) -> InputDescription:
    levels = schema.categorical_columns[category_index].levels
    level = "rare or new" if code == INFREQUENT_CODE else levels[code - 1] or "missing"
    return describe_input(schema, (len(schema.numeric_columns) + category_index,), f"is {level}")
