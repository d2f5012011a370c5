"""The column to predict: a number, or one of several classes."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import msgspec
import numpy as np

from glassnet.errors import InputError, InputWarning, Suggestion, format_count, quote
from glassnet.tabular.io import Table, as_column, format_cell
from glassnet.tabular.io.cells import is_polars
from glassnet.tabular.io.missing import MISSING_TOKENS
from glassnet.tabular.schema.categories import count_labels
from glassnet.tabular.schema.columns import NumericColumn
from glassnet.tabular.schema.dates import infer_date_column
from glassnet.tabular.schema.labels import MISSING_LABEL, LabelEncoder, normalize_whitespace
from glassnet.tabular.schema.numbers import holds_codes, infer_numeric_column, read_numbers

Task = Literal["classification", "regression"]
Label = bool | int | float | str

MAX_CLASS_COUNT = 1_000
MAX_INTEGER_CLASS_COUNT = 10
UNSEEN_CLASS = -1

_OTHER_TARGET = Suggestion("target", purpose="to choose another")


class Target(msgspec.Struct, frozen=True, dict=True):
    name: str
    position: int | None
    """Its index in the training table, or None if the labels were given apart from the table."""
    numeric_column: NumericColumn | None = None
    """How it is read, if it holds numbers. Classes may be numbers too."""
    values: list[Label] = []
    """The classes in order, or none for a regression."""
    dtype: str = "object"

    def __post_init__(self) -> None:
        if len(self.values) == 1 or not (self.values or self.numeric_column):
            raise ValueError("a target needs a numeric_column, or two or more values")
        if self.dtype not in ("object", "str") and np.dtype(self.dtype).kind not in "biuf":
            raise ValueError(f"classes can't have the dtype {self.dtype}")

    @property
    def task(self) -> Task:
        return "classification" if self.values else "regression"

    @property
    def classes(self) -> list[str]:
        return [format_cell(value) or MISSING_LABEL for value in self.values]

    def get_labels(self) -> np.ndarray:
        """Return the classes in the type that they were given in."""
        return np.array(self.values, self.dtype)

    @cached_property
    def label_encoder(self) -> LabelEncoder:
        return LabelEncoder(self.classes, MAX_CLASS_COUNT)


def read_targets(target: Target, table: Table, index: int) -> np.ndarray:
    """Return numbers or class indices as float64, with NaN if missing and UNSEEN_CLASS if new."""
    if target.numeric_column:
        return _encode_numbers(target, read_numbers(target.numeric_column, table, index))

    def encode_label(text: str | None) -> float:
        if text is not None and (code := target.label_encoder.encode(text)):
            return code - 1
        return np.nan if normalize_whitespace(text or "") in MISSING_TOKENS else UNSEEN_CLASS

    texts, indices = table.factorize(index)
    return np.array([encode_label(text) for text in texts], np.float64).take(indices)


def infer_column_target(
    table: Table, index: int, task: Task | None, is_lenient: bool = False
) -> tuple[Target, np.ndarray, list[InputWarning]]:
    """Return the target in a table, its values, and a note on each spelling that was merged."""
    name = table.names[index]
    if found := _infer_numbers(table, index, task, is_lenient):
        column, numbers = found
        values = np.unique(numbers[~np.isnan(numbers)])
        are_integers = not (values % 1).any()
        are_classes = are_integers and len(values) <= MAX_INTEGER_CLASS_COUNT
        if len(values) and (task == "regression" or (task is None and not are_classes)):
            return Target(name, index, column), numbers, []
        # Codes such as 007, or too long for a float, keep their spelling.
        texts = table.factorize(index).texts if table.is_text(index) else map(format_cell, values)
        if not any(re.match(r"\s*(0\d|\d{16})", text or "") for text in texts):
            values = values.astype(
                np.int64 if are_integers and (abs(values) < 2**53).all() else float
            )
            _check_classes(name, values.tolist(), table.row_count)
            target = Target(name, index, column, values.tolist(), values.dtype.name)
            return target, _encode_numbers(target, numbers), []

    counts, variants = count_labels(table.factorize(index), is_target=True)
    labels: list[Label] = [*sorted(counts.keys() - {MISSING_LABEL})]
    if task is None and len(labels) > max(20, 0.9 * table.row_count):
        message = f"the target {quote(name)} has a different text in nearly every row"
        raise InputError(message, _OTHER_TARGET)
    _check_classes(name, [] if task == "regression" else labels, table.row_count)
    target = Target(name, index, None, labels)
    notes = [
        InputWarning(f"read the rare spelling {quote(variant)} as the class {quote(label)}")
        for variant, label in variants.items()
    ]
    return target, read_targets(target, table, index), notes


def infer_given_target(labels: Table, task: Task | None) -> tuple[Target, np.ndarray]:
    """Return the target that a caller gave apart from the table. Its classes stay as they are."""
    if task != "classification":
        try:
            target, numbers, _ = infer_column_target(labels, 0, task)
        except InputError as error:  # no option can name a column that isn't in the table
            raise InputError(error.message, advice=error.advice) from None
        if target.task == "regression":
            return msgspec.structs.replace(target, position=None), numbers
    texts, indices = labels.factorize(0)
    cells, name = labels.columns[0], labels.names[0]
    first_rows = np.unique(indices, return_index=True)[1]
    rows = [row for row in first_rows.tolist() if texts[indices[row]] is not None]
    # With its nulls gone, a nullable column has the dtype of its values.
    array = np.asarray(cells[rows] if is_polars(cells) else cells.take(rows))
    if {array.dtype.kind, getattr(cells.dtype, "kind", "")} & {"m", "M"}:
        array = np.array([texts[indices[row]] for row in rows], object)
    values = [*dict.fromkeys(map(_to_label, array.tolist()))]
    values.sort(key=lambda value: (isinstance(value, str), value))
    _check_classes(name, values, labels.row_count)
    kind = "b" if all(isinstance(value, bool) for value in values) else array.dtype.kind
    dtype = {"b": "bool", "U": "str"}.get(kind, array.dtype.name if kind in "iuf" else "object")
    target = Target(name, None, None, values, dtype)
    return target, read_targets(target, labels, 0)


def create_label_table(y: Any, row_count: int) -> Table:
    """Return a caller's labels as a table of one column."""
    cells = as_column(y)
    if len(cells) != row_count:
        raise InputError(
            f"the table has {row_count} rows and the target {len(cells)}; they must match"
        )
    if isinstance(y, list | tuple) and all(isinstance(label, str) for label in y):
        cells = cells.astype(str)
    name = getattr(y, "name", None)
    return Table("y", [name if name and isinstance(name, str) else "target"], [cells], row_count)


def _encode_numbers(target: Target, numbers: np.ndarray) -> np.ndarray:
    if not target.values:
        return numbers
    classes = np.array(target.values, np.float64)
    nearest = np.searchsorted(classes[:-1], numbers)
    indices = np.where(classes[nearest] == numbers, nearest, UNSEEN_CLASS)
    return np.where(np.isnan(numbers), np.nan, indices)


def _to_label(value: Any) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if value in (np.inf, -np.inf):
        raise InputError("the target holds infinity", advice="remove that row")
    return value if isinstance(value, Label) else format_cell(value) or MISSING_LABEL


def _infer_numbers(
    table: Table, index: int, task: Task | None, is_lenient: bool
) -> tuple[NumericColumn, np.ndarray] | None:
    if task == "classification":
        with suppress(InputError):  # a word among the numbers is one more class
            return infer_numeric_column(table, index)
        return None
    if not is_lenient and infer_date_column(table, index):
        raise InputError(f"the target {quote(table.names[index])} holds dates", _OTHER_TARGET)
    if task is None and holds_codes(table, index):
        return None
    found = infer_numeric_column(table, index, is_lenient)
    if found is None and task == "regression":
        column = NumericColumn(table.names[index], index)
        return column, read_numbers(column, table, index)
    return found


def _check_classes(name: str, classes: list[Label], row_count: int) -> None:
    if not classes:
        raise InputError(f"the target {quote(name)} has no values", _OTHER_TARGET)
    if len(classes) == 1:
        raise InputError(
            f"the target {quote(name)} has only one class, {quote(classes[0])}, in "
            f"{format_count(row_count, 'row')}; training needs two or more"
        )
    if len(classes) > MAX_CLASS_COUNT:
        raise InputError(
            f"the target {quote(name)} has {len(classes):,} classes, over the limit of "
            f"{MAX_CLASS_COUNT:,}",
            _OTHER_TARGET,
            advice="group them",
        )
