"""Translate between Python's column keys (a name, or an index from 0) and the schema's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glassnet.errors import InputError, InputWarning, Suggestion
from glassnet.nn.validation import check_integer
from glassnet.tabular.ensemble.splits import Split
from glassnet.tabular.io import Table, as_table
from glassnet.tabular.schema import (
    CONSTANT,
    IGNORED_BY_USER,
    CategoricalColumn,
    ColumnOverrides,
    DateColumn,
    IgnoredColumn,
    NumericColumn,
    Schema,
    TextColumn,
    resolve_kind_overrides,
)

ColumnKey = str | int
ColumnKeys = Sequence[ColumnKey] | ColumnKey | None

MAX_LISTED_COLUMNS = 8
NUMBER_PATTERN = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?")


def convert_to_table(X: Any, source: str, schema: Schema | None = None) -> Table:
    """Return X as a table to train on, or to read with `schema`. Errors call it `source`.

    A pandas frame's integer column labels are names, unless they are 0, 1, 2, …
    """
    table = as_table(X)
    table.source = source
    if table.has_header or not hasattr(X, "iloc"):
        return table
    labels = X.columns.tolist()
    names, default_labels = list(map(str, labels)), list(range(len(labels)))
    if schema is None:
        has_names = labels != default_labels
    elif schema.has_header:
        has_names = not {column.name for column in schema.columns}.isdisjoint(names)
    elif labels != default_labels and sorted(labels) == default_labels:
        raise InputError(
            f"{source} has its numbered columns out of order, and this model matches columns by "
            "position",
            advice=f"pass {source}.sort_index(axis=1), or {source}.to_numpy() to keep that order",
        )
    else:
        has_names = False
    return replace(table, names=names, has_header=True) if has_names else table


def get_column_keys(schema: Schema) -> dict[str, ColumnKey]:
    """Map each column's name in the schema to its key."""
    return {
        column.name: column.name if schema.has_header else index
        for index, column in enumerate(schema.columns)
    }


def get_feature_indices(schema: Schema) -> list[int]:
    """Return the index in `schema.columns` of each of `schema.feature_columns`."""
    indices = {column.position: index for index, column in enumerate(schema.columns)}
    return [indices[column.position] for column in schema.feature_columns]


def resolve_column(parameter: str, key: Any, table: Table) -> str | None:
    """Return the argument with which `Table.find_column` finds `key`."""
    if key is None or isinstance(key, str):
        return key
    if np.iterable(key):
        raise InputError(
            f"{parameter} must be a column of X, by name or index, got a {type(key).__name__}"
        )
    index = check_integer(f"a column index in {parameter}", key, 0)
    if index >= len(table.names):
        raise InputError(
            f"{parameter} has index {index}, but X has {len(table.names)} columns, counted from 0",
            advice="give a name as a string",
        )
    return _get_unambiguous_name(table, index)


def resolve_overrides(
    parameters: Mapping[str, Any], table: Table
) -> tuple[list[str], ColumnOverrides]:
    """Return the columns to ignore, and the kinds that `parameters` or X's dtypes set."""
    ignore, category, number, date, text = (
        _resolve_columns(name, parameters[name], table)
        for name in ("ignore", "category", "number", "date", "text")
    )
    overridden = resolve_kind_overrides(
        table, ignore, ColumnOverrides(category, number, date, text)
    )
    category += [
        _get_unambiguous_name(table, index)
        for index in range(len(table.names))
        if index not in overridden and _is_numeric_categorical(table, index)
    ]
    return ignore, ColumnOverrides(category, number, date, text)


def infer_column_parameters(schema: Schema) -> dict[str, list[ColumnKey]]:
    """Return the parameters with which another `fit` reads the columns as `schema` does."""
    parameters: dict[str, list[ColumnKey]] = {}
    for index, column in enumerate(schema.columns):
        key: ColumnKey = column.name if schema.has_header else index
        match column:
            case IgnoredColumn(reason=reason) if reason == IGNORED_BY_USER:
                parameters.setdefault("ignore", []).append(key)
            case DateColumn(format=date_format) if date_format:
                name = column.name if schema.has_header else index + 1
                parameters.setdefault("date", []).append(f"{name}={date_format}")
            case TextColumn() | NumericColumn(lenient=True) | DateColumn(lenient=True):
                parameters.setdefault(column.kind, []).append(key)
            case CategoricalColumn(levels=levels) if any(level[:1].isdigit() for level in levels):
                parameters.setdefault("category", []).append(key)
    return parameters


def create_ignored_warnings(schema: Schema, split: Split) -> list[InputWarning]:
    """Return a warning about the non-constant columns that inference chose to ignore, if any."""
    keys = get_column_keys(schema)
    ignored = [
        f"{keys[column.name]!r} ({column.reason})"
        for column in schema.columns
        if isinstance(column, IgnoredColumn)
        and column.reason not in (IGNORED_BY_USER, CONSTANT)
        and not (split.is_requested and column.name in (split.group, split.time))
    ]
    if not ignored:
        return []
    unlisted_count = len(ignored) - MAX_LISTED_COLUMNS
    suffix = f" and {unlisted_count:,} more" if unlisted_count > 0 else ""
    return [
        InputWarning(
            f"ignored {', '.join(ignored[:MAX_LISTED_COLUMNS])}{suffix}",
            Suggestion("number", purpose="or category= to use a column"),
            Suggestion("ignore", purpose="to silence this warning"),
        )
    ]


def _resolve_columns(parameter: str, keys: Any, table: Table) -> list[str]:
    if isinstance(keys, str) or not np.iterable(keys):
        keys = [keys]
    names = (resolve_column(parameter, key, table) for key in keys)
    return [name for name in names if name is not None]


def _get_unambiguous_name(table: Table, index: int) -> str:
    name = table.names[index]
    return name if len(table.match_columns(name)) == 1 else str(index + 1)


def _is_numeric_categorical(table: Table, index: int) -> bool:
    """Return whether a column has a categorical dtype, but would be inferred to be numeric."""
    dtype = str(table.columns[index].dtype)
    if not dtype.startswith(("category", "Categorical", "Enum")):
        return False
    labels = table.factorize(index).texts
    return any(NUMBER_PATTERN.fullmatch(label) for label in labels if label)
