"""One row's cells as editable text. Typing a cell's text again gives the same value.

Numbers are shown with a decimal point and dates in ISO 8601, however the table writes them.
"""

import math
import re

import numpy as np
from msgspec.structs import replace

from glassnet.errors import InputError, quote
from glassnet.lab.errors import format_problem
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.messages import Cell
from glassnet.tabular.inspection.partial_dependence import get_feature_values
from glassnet.tabular.schema import (
    INFREQUENT_CODE,
    CategoricalColumn,
    DateColumn,
    NumericColumn,
    RawFeatures,
    Schema,
    TextColumn,
    read_cell,
)

MILLISECONDS_PER_DAY = 86_400_000
ISO_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d")


def read_table_row(context: ModelContext, table_row: int, features: RawFeatures) -> list[Cell]:
    """Return the cells of the row `table_row`, whose features are `features`."""
    table, cells = context.get_table(), []
    column_indices = context.schema.resolve_column_indices(table)
    for index, column in enumerate(context.schema.feature_columns):
        value = get_feature_values(features, index)[0]
        if isinstance(column, CategoricalColumn):
            text = table.get_cell(table_row, column_indices[index]).strip()
        else:
            text = _format_value(column, value)
        cells.append(Cell(text, _describe_reading(column, text, value)))
    return cells


def create_typical_row(context: ModelContext) -> tuple[RawFeatures, list[Cell]]:
    """Return a row with each number near its training median, and each commonest label."""
    schema = context.schema
    if schema.sparse_count:
        raise InputError("this model was trained on a sparse matrix, so it has no cells to type")
    centers = context.model.encoder.get_centers()
    texts = [
        _format_value(
            column, round(center) if isinstance(column, DateColumn) else float(f"{center:.7g}")
        )
        for column, center in zip(schema.numeric_columns, centers, strict=False)
    ]
    texts += [next(iter(column.levels), "") for column in schema.categorical_columns]
    features = RawFeatures(
        np.zeros((1, len(schema.numeric_columns))),
        np.zeros((1, len(schema.categorical_columns)), np.int32),
        np.full((1, len(schema.text_columns)), "", object) if schema.text_columns else None,
    )
    cells = [Cell(text) for text in texts]
    return apply_edits(schema, features, cells, dict(enumerate(texts))), cells


def apply_edits(
    schema: Schema, features: RawFeatures, cells: list[Cell], edits: dict[int, str]
) -> RawFeatures:
    """Return a copy of the one row `features` with `edits`, and set their notes or errors."""
    edited = features.take(np.zeros(1, int))
    for index, text in edits.items():
        if index >= len(cells):
            raise InputError(f"the model has {len(cells)} columns, so cell {index} can't be edited")
        column = schema.feature_columns[index]
        try:
            value = _parse_value(column, text)
        except InputError as error:
            cells[index].note, cells[index].error = "", format_problem(error)
            continue
        get_feature_values(edited, index)[:] = value
        cells[index].note = _describe_reading(column, text, value)
        if isinstance(column, TextColumn) and edited.texts is not None:
            edited.texts[0, schema.text_columns.index(column)] = text
    return edited


def _parse_value(column: NumericColumn | DateColumn | CategoricalColumn, text: str) -> float:
    """A point alone is always a decimal point. A comma is one if the training table used it so."""
    if isinstance(column, DateColumn) and ISO_DATE.match(text):
        column = replace(column, format="")
    uses_comma = isinstance(column, NumericColumn) and column.decimal_separator == ","
    return read_cell(column, text, "," if uses_comma and "," in text else ".")


def _format_value(column: NumericColumn | DateColumn, value: float) -> str:
    if math.isnan(value):
        return ""
    if isinstance(column, NumericColumn):
        return repr(float(value)).removesuffix(".0")
    milliseconds = np.datetime64(round(value * MILLISECONDS_PER_DAY), "ms")
    return str(milliseconds).removesuffix(".000").removesuffix("T00:00:00")


def _describe_reading(
    column: NumericColumn | DateColumn | CategoricalColumn, text: str, value: float
) -> str:
    """Return how the model reads `text`, or "" if it reads it as it stands."""
    text = text.strip()
    if isinstance(column, TextColumn):
        return ""
    if isinstance(column, CategoricalColumn):
        if value == INFREQUENT_CODE:
            label = quote(text) if text else "a blank"
            return f"{label} is unknown to the model: it was absent or rare in training"
        canonical = column.levels[int(value) - 1]
    else:
        canonical = _format_value(column, value)
        if re.fullmatch(r"-?\d*\.?\d*", text) and isinstance(column, NumericColumn) and canonical:
            return ""
    return "" if text == canonical else f"read as {canonical or 'missing'}"
