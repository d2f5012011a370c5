"""From a training table to its schema, features and targets."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import msgspec
import numpy as np

from glassnet.errors import InputError, InputWarning, Suggestion, quote
from glassnet.tabular.io import Table, as_table
from glassnet.tabular.io.table import get_placeholder_name
from glassnet.tabular.schema.categories import infer_label_column, read_codes
from glassnet.tabular.schema.columns import (
    CONSTANT,
    IGNORED_BY_USER,
    Column,
    DateColumn,
    IgnoredColumn,
    NumericColumn,
)
from glassnet.tabular.schema.dates import infer_date_column
from glassnet.tabular.schema.features import RawFeatures, map_columns
from glassnet.tabular.schema.numbers import holds_codes, infer_numeric_column
from glassnet.tabular.schema.overrides import ColumnOverrides, resolve_kind_overrides
from glassnet.tabular.schema.schema import Dataset, Schema
from glassnet.tabular.schema.target import (
    Task,
    create_label_table,
    infer_column_target,
    infer_given_target,
)

ROW_NUMBER = "row number"

# Values alone can't tell a counter from a sweep of weeks or doses, so the name breaks that tie.
_INDEX_NAME = re.compile(r"(.* )?(id|index|idx)|id .*|column 1|unnamed 0.*|(index )?level \d|")
_QUANTITY_NAME = re.compile(r"\b(age|year|month|week|day|hour|time|dose|temp\w*)s?\b")
_DATE_NAME = re.compile(r"(?<!to )\b(date|datum|dob|fecha|birthday)\b")
_FRACTION = re.compile(r"-?[0-9]+[.,]0*[1-9][0-9]*")  # neither a date nor a code
_IMPLIED_TASKS: dict[str, Task] = {"category": "classification", "number": "regression"}


def infer_schema(
    data: Any,
    target: Any = None,
    ignore: Sequence[str] = (),
    overrides: ColumnOverrides | None = None,
    task: Task | None = None,
) -> Dataset:
    """Decide what each column of a table or a data frame means, and read it.

    `target` is a column's name or position, None for the last column, or the labels themselves.
    """
    table = as_table(data)
    if not table.row_count or not (table.names or table.sparse is not None):
        raise InputError(f"{table.source} has no {'columns' if table.row_count else 'data rows'}")
    kinds = resolve_kind_overrides(table, ignore, overrides or ColumnOverrides())
    notes: list[InputWarning] = []
    if target is None or isinstance(target, str):
        index = _find_target(table, target)
        kind = kinds.get(index, ("", ""))[0]
        if kind in ("ignore", "text"):
            role = "ignored" if kind == "ignore" else "text"
            raise InputError(f"{quote(table.names[index])} is the target, so it can't be {role}")
        task = task or _IMPLIED_TASKS.get(kind)
        inferred, targets, notes = infer_column_target(table, index, task, kind == "number")
    else:
        inferred, targets = infer_given_target(create_label_table(target, table.row_count), task)
    table = table.filter_rows(~np.isnan(targets))
    indices = [index for index in range(len(table.names)) if index != inferred.position]

    if table.sparse is not None or (table.matrix is not None and not kinds):
        # Every column of a numeric array is there because the caller chose it.
        columns: list[Column] = [NumericColumn(table.names[i], i) for i in indices]
        sparse_count = 0 if table.sparse is None else table.sparse.column_count
        schema = Schema(columns, inferred, table.has_header, sparse_count)
        return schema.create_dataset(table, schema.read(table), targets)

    results = map_columns(
        table, lambda i: _infer_column(table, i, *kinds.get(i, ("", ""))), indices
    )
    values = {column.position: array for column, array in results if array is not None}
    columns = [column for column, _ in results]
    counters = [
        column.position
        for column in columns
        if isinstance(column, NumericColumn) and column.position not in kinds
        if _is_row_number(column.name, values[column.position], targets)
    ]
    if len(counters) < len(values):  # with no other feature, 1, 2, 3, ... is the x of a curve
        columns = [_ignore_column(c, ROW_NUMBER) if c.position in counters else c for c in columns]
    schema = Schema(columns, inferred, table.has_header)
    _check_feature_columns(table, schema)
    positions = [column.position for column in schema.feature_columns]
    features = schema.assemble_features(table, positions, lambda i: values.pop(positions[i]))
    dataset = schema.create_dataset(table, features, targets)
    return replace(dataset, notes=dataset.notes + notes)


def infer_ordered_column(
    table: Table, index: int
) -> tuple[NumericColumn | DateColumn, np.ndarray] | None:
    """Return a column as dates or numbers, or None if it holds labels."""
    if not all(_FRACTION.fullmatch(table.get_cell(row, index)) for row in (0, -1)):
        if dates := infer_date_column(table, index):
            return dates
        if holds_codes(table, index):
            return None
    numbers = infer_numeric_column(table, index)
    if numbers and _are_serial_dates(table.names[index], numbers[1]):
        dates = infer_date_column(table, index, requested_format="")
        return dates and (msgspec.structs.replace(dates[0], lenient=False), dates[1])
    return numbers


def drop_feature(dataset: Dataset, position: int, reason: str) -> Dataset:
    """Return the dataset with the training column at `position` ignored for `reason`."""
    old, features = dataset.schema, dataset.features
    columns = [_ignore_column(c, reason) if c.position == position else c for c in old.columns]
    schema = msgspec.structs.replace(old, columns=columns)
    _check_feature_columns(dataset.table, schema)

    def drop_column(matrix: Any, columns: Sequence[Column]) -> Any:
        is_kept = [column.position != position for column in columns]
        return matrix if all(is_kept) else np.asfortranarray(matrix[:, is_kept])

    features = RawFeatures(
        drop_column(features.numbers, old.numeric_columns),
        drop_column(features.codes, old.categorical_columns),
        drop_column(features.texts, old.text_columns) if schema.text_columns else None,
        features.sparse,
    )
    return replace(dataset, schema=schema, features=features)


def _find_target(table: Table, target: str | None) -> int:
    if len(table.names) == 1:
        raise InputError(
            f"{table.source} has only one column, {quote(table.names[0])}; training needs a "
            "target and features, separated by commas, semicolons or tabs"
        )
    if target is not None:
        return table.find_column(target)
    # Remarks in the margin make a last column with no name.
    named = [i for i, name in enumerate(table.names) if name != get_placeholder_name(i)]
    return max(named, default=len(table.names) - 1)


def _infer_column(
    table: Table, index: int, kind: str, format: str
) -> tuple[Column, np.ndarray | None]:
    """Return a column and its values. `kind` and `format` are the user's choices, or ""."""
    found: tuple[NumericColumn | DateColumn, np.ndarray] | None
    if kind == "ignore":
        return IgnoredColumn(table.names[index], index, IGNORED_BY_USER), None
    if kind == "date":
        found = infer_date_column(table, index, format)
    elif kind == "number":
        found = infer_numeric_column(table, index, is_requested=True)
    else:
        found = None if kind else infer_ordered_column(table, index)
    if not found:
        column = infer_label_column(table, index, kind)
        return column, None if isinstance(column, IgnoredColumn) else read_codes(
            column, table, index
        )
    values = found[1]
    # One value beside missing ones is not constant: its presence may be informative.
    if np.isnan(values[0]) and np.isnan(values).all():
        return _ignore_column(found[0], "empty"), None
    if values[0] == values[-1] and (values == values[0]).all():
        return _ignore_column(found[0], CONSTANT), None
    return found


def _ignore_column(column: Column, reason: str) -> IgnoredColumn:
    return IgnoredColumn(column.name, column.position, reason)


def _split_name(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("([a-z])([A-Z])", r"\1 \2", name))).lower()


def _is_row_number(name: str, values: np.ndarray, targets: np.ndarray) -> bool:
    """Return whether values only count rows. `targets` has NaN for each row left out."""
    head = values[:1000]
    if len(values) < 5 or (head % 1 != 0).any() or len(np.unique(head)) < len(head):
        return False
    if (values % 1 != 0).any() or len(np.unique(values)) < len(values):
        return False
    words = _split_name(name)
    is_dense = np.ptp(values) < 1.1 * len(targets)
    if _INDEX_NAME.fullmatch(words):  # a saved index keeps its numbers when rows are removed
        return bool(is_dense or not re.search(r"\bid\b", words))
    is_position = is_dense and values[0] in (0, 1) and (np.diff(values) > 0).all()
    if not is_position or len(values) < 10 or _QUANTITY_NAME.search(words):
        return False
    # In a sweep the target follows the counter. In a table sorted by the target it would leak.
    y = targets[~np.isnan(targets)]
    steps = np.diff(y)
    is_sorted = (
        steps.min() >= 0 or steps.max() <= 0 or np.count_nonzero(steps) < len(np.unique(y)) <= 10
    )
    explained = np.var([quarter.mean() for quarter in np.array_split(y, 4)])
    return bool(is_sorted or explained <= (0.25 + 6 / len(y)) * y.var())


def _are_serial_dates(name: str, values: np.ndarray) -> bool:
    """Return whether numbers are a spreadsheet's day counts: both values and name must say so."""
    if not _DATE_NAME.search(_split_name(name)):
        return False
    years = 1900 + values[~np.isnan(values)] / 365.25
    return bool(len(years) and years.min() > 1950 and years.max() < date.today().year + 5)


def _check_feature_columns(table: Table, schema: Schema) -> None:
    if not schema.feature_columns and not schema.sparse_count:
        ignored = [column for column in schema.columns if isinstance(column, IgnoredColumn)]
        reasons = ", ".join(f"{quote(column.name)}: {column.reason}" for column in ignored[:5])
        raise InputError(f"{table.source} has no column to learn from ({reasons})")
    first_positions: dict[str, int] = {}
    if schema.target.position is not None:
        first_positions[schema.target.name] = schema.target.position
    for column in sorted(schema.feature_columns, key=lambda column: column.position):
        if (first := first_positions.setdefault(column.name, column.position)) != column.position:
            raise InputError(
                f"{table.source}: columns {first + 1} and {column.position + 1} are both called "
                f"{quote(column.name)}",
                Suggestion("ignore", column=column.position),
                advice="rename one",
            )
