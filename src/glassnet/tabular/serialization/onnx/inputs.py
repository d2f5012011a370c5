"""The graph's inputs, and ONNX nodes for `Schema.read`."""

from typing import NamedTuple

import numpy as np

from glassnet.tabular.io.missing import MISSING_TOKENS
from glassnet.tabular.schema import DateColumn, NumericColumn, Schema, TextColumn
from glassnet.tabular.serialization.onnx import dates, labels
from glassnet.tabular.serialization.onnx.graph import (
    ROW_DIMENSION,
    STRING,
    Graph,
    Tensor,
    concat_columns,
)

OUTPUT_NAMES = ("prediction", "probabilities")
MISSING_PATTERN = rf"[\s\pZ]*(?:{labels.escape_words(MISSING_TOKENS)})[\s\pZ]*"


class RawTensors(NamedTuple):
    """The graph's counterpart of `RawFeatures`."""

    numbers: Tensor | None
    """A float64 matrix of `number_count` columns, or None if there are none."""
    number_count: int
    codes: list[Tensor]
    """An int64 vector for each categorical column."""
    texts: list[Tensor]
    """A string vector for each text column."""
    sparse: Tensor | None = None
    """X as a dense matrix, for a model that was trained on a sparse one."""


def get_input_names(schema: Schema) -> dict[str, str]:
    """Map each feature column's name to its input's, which differs only if an output has it."""
    names = {column.name: column.name for column in schema.feature_columns}
    for name in names.keys() & OUTPUT_NAMES:
        input_name = name
        while input_name in names:
            input_name += "_input"
        names[name] = input_name
    return names


def add_inputs(graph: Graph, schema: Schema) -> RawTensors:
    """Add one input for each feature column, or one matrix if the model was fitted on an array."""
    is_from_array = not schema.has_header and schema.target.position is None
    if is_from_array and all(column.kind == "number" for column in schema.feature_columns):
        return _add_matrix_input(graph, schema)
    input_names = get_input_names(schema)
    values, texts = {}, []
    for column in sorted(schema.feature_columns, key=lambda column: column.position):
        name = input_names[column.name]
        if isinstance(column, NumericColumn):
            values[column.name] = graph.add_input(
                name, np.float64, [ROW_DIMENSION], "float64; NaN if missing"
            )
            continue
        example = f" like {dates.format_example(column)}" if isinstance(column, DateColumn) else ""
        strings = graph.add_input(name, STRING, [ROW_DIMENSION], f'string{example}; "" if missing')
        if isinstance(column, DateColumn):
            values[column.name] = dates.parse_days(column, strings)
        else:
            values[column.name] = labels.encode_labels(column, strings)
        if isinstance(column, TextColumn):
            texts.append(strings.replace_where(strings.matches(MISSING_PATTERN), ""))
    numbers = [values[column.name].as_column() for column in schema.numeric_columns]
    codes = [values[column.name] for column in schema.categorical_columns]
    return RawTensors(concat_columns(numbers) if numbers else None, len(numbers), codes, texts)


def _add_matrix_input(graph: Graph, schema: Schema) -> RawTensors:
    column_count = schema.sparse_count or len(schema.columns)
    doc_string = f"float64, (rows, {column_count}); NaN if missing"
    matrix = graph.add_input("X", np.float64, [ROW_DIMENSION, column_count], doc_string)
    if schema.sparse_count:
        return RawTensors(None, 0, [], [], matrix)
    positions = [column.position for column in schema.feature_columns]
    return RawTensors(matrix.gather_columns(positions), len(positions), [], [])
