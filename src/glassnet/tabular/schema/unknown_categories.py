"""Warn of labels that a model has no level for, since a typing error makes one."""

from collections import Counter

import numpy as np

from glassnet.errors import InputWarning, format_count, quote
from glassnet.tabular.io import Table
from glassnet.tabular.io.missing import MISSING_TOKENS
from glassnet.tabular.schema.columns import TextColumn
from glassnet.tabular.schema.features import RawFeatures
from glassnet.tabular.schema.labels import INFREQUENT_CODE, normalize_whitespace
from glassnet.tabular.schema.schema import Schema


class UnknownCategoryCounter:
    """Counts such labels over the batches of a table. New text is expected, so it isn't counted."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._row_counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def count(self, table: Table, features: RawFeatures) -> None:
        is_unknown = features.codes == INFREQUENT_CODE
        if not is_unknown.any():
            return
        schema = self._schema
        indices = schema.resolve_column_indices(table)[len(schema.numeric_columns) :]
        for column, index, mask in zip(
            schema.categorical_columns, indices, is_unknown.T, strict=True
        ):
            if isinstance(column, TextColumn) or not mask.any():
                continue
            cells = table.factorize(index)
            for i, count in zip(*np.unique(cells.indices[mask], return_counts=True), strict=True):
                text = cells.texts[i] or ""
                if normalize_whitespace(text) not in MISSING_TOKENS:
                    self._row_counts[column.name] += int(count)
                    self._examples.setdefault(column.name, text)

    def get_warnings(self) -> list[InputWarning]:
        return [
            InputWarning(
                f"column {quote(name)} has {format_count(count, 'row')} with a label that training "
                f"had seldom or never, such as {quote(self._examples[name])}"
            )
            for name, count in self._row_counts.items()
        ]
