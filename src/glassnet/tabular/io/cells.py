"""Convert a column, whatever container holds it, to a typed array or to its distinct strings.

Polars only accelerates these functions: the results are the same without it.
"""

import os
import re
import sys
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from glassnet.errors import InputError

# A Polars or pandas series, or a one-dimensional NumPy array.
Cells = Any

COMPLEX_DATA_MESSAGE = "Complex data not supported; give the two parts as two columns"
MIN_POLARS_ROW_COUNT = 1_000

_POINT_ZERO = re.compile(r"\.0(?![^,)\]])")  # a missing value makes pandas write 5 as 5.0
_NUMBER_TYPES = (int, float, np.number, Decimal, timedelta)
_NESTED_TYPES = (list, dict, set, np.ndarray)

_forked_with_polars = False


def _record_fork() -> None:
    global _forked_with_polars
    _forked_with_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_record_fork)


class Factorized(NamedTuple):
    """A column as its distinct strings (None for a null), and each row's index into them."""

    texts: list[str | None]
    indices: np.ndarray

    def count_rows(self) -> np.ndarray:
        return np.bincount(self.indices, minlength=len(self.texts))


def is_polars(value: object, class_name: str = "Series") -> bool:
    return isinstance(value, getattr(sys.modules.get("polars"), class_name, ()))


def can_run_polars() -> bool:
    """Return False in a forked child, where Polars would wait forever for its parent's threads."""
    return not _forked_with_polars


def is_polars_text(cells: Cells, min_length: int = MIN_POLARS_ROW_COUNT) -> bool:
    """Return whether Polars' string functions can be used, and are worth their fixed cost."""
    is_long = len(cells) >= min_length and can_run_polars()
    return is_long and is_polars(cells) and cells.dtype == sys.modules["polars"].String


def is_nested(cells: Cells) -> bool:
    if is_polars(cells) and cells.dtype.is_nested():
        return True
    return any(isinstance(cell, _NESTED_TYPES) for cell in cells)


def to_typed_array(cells: Cells) -> np.ndarray | None:
    """Return a column of numbers (a duration is in seconds) or datetime64, or None for text."""
    if is_polars(cells):
        dtype = cells.dtype
        if dtype.is_numeric() or dtype.is_temporal():
            cells = cells.to_numpy()
        else:
            cells = None if dtype.to_python() in (str, bool) else _to_object_array(cells.to_list())
    elif not isinstance(cells, np.ndarray):
        cells = _convert_pandas_series(cells)
    kind = "" if cells is None else cells.dtype.kind
    if kind == "c":
        raise InputError(COMPLEX_DATA_MESSAGE)
    if kind == "O":
        return _convert_numeric_objects(cells.tolist())
    if kind == "m":
        cells = cells.astype("m8[us]") / np.timedelta64(1, "s")
    return cells if kind and kind in "iufmM" else None


def factorize(cells: Cells) -> Factorized:
    """Return the cells as a file would hold them."""
    if is_polars(cells):
        if is_polars_text(cells):
            return _factorize_polars_text(cells)
        is_exact = cells.dtype.is_float() or (cells.dtype.is_integer() and not cells.has_nulls())
        cells = cells.to_numpy() if is_exact else _to_object_array(cells.to_list())
    elif not isinstance(cells, np.ndarray):
        if not isinstance(cells.dtype, np.dtype):
            indices, values = cells.factorize(use_na_sentinel=False)
            return Factorized([format_cell(value) for value in values.tolist()], indices)
        cells = cells.to_numpy()
    if cells.dtype.kind in "biufmM":
        values, indices = np.unique(cells, return_inverse=True)
        if values.dtype.kind in "mM":  # `tolist` would give nanoseconds as integers
            values = values.astype(f"{values.dtype.kind}8[us]")
        return Factorized([format_cell(value) for value in values.tolist()], indices)
    texts = [cell if type(cell) is str else format_cell(cell) for cell in cells.tolist()]
    positions = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    return Factorized([*positions], np.fromiter(map(positions.get, texts), np.int32, len(texts)))


def select_cells(cells: Cells, rows: np.ndarray) -> Cells:
    """Return the cells at the indices `rows`."""
    if is_polars(cells):
        return cells.gather(rows) if can_run_polars() else _to_object_array(cells.to_list())[rows]
    return cells.take(rows)


def format_cell(cell: Any) -> str | None:
    """Return a Python value as a file would hold it, or None if it is missing or nested."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if _is_null(cell) or isinstance(cell, _NESTED_TYPES):
        return None
    if isinstance(cell, timedelta | np.timedelta64):
        cell = _to_float(cell)
    elif hasattr(cell, "tz_convert") and cell.tzinfo:
        cell = cell.tz_convert(None)
    text = str(cell)
    # A float32 0.1 arrives as 0.10000000149011612.
    if len(text) > 15 and isinstance(cell, float) and cell % 1 > 0:
        text = str(np.float32(cell)) if float(np.float32(cell)) == cell else text
    return _POINT_ZERO.sub("", text)


def _is_null(cell: object) -> bool:
    if cell is None or type(cell).__name__ == "NAType":
        return True
    return not isinstance(cell, _NESTED_TYPES) and bool(cell != cell)  # NaN and NaT


def _to_float(cell: Any) -> float:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return float(cell / np.timedelta64(1, "s") if isinstance(cell, np.timedelta64) else cell)


def _to_object_array(cells: list[Any]) -> np.ndarray:
    return np.fromiter(cells, object, len(cells))


def _convert_numeric_objects(cells: list[Any]) -> np.ndarray | None:
    numbers = []
    for cell in cells:
        if type(cell) is float:
            numbers.append(cell)
        elif isinstance(cell, bool | complex) or (type(cell) is int and abs(cell) > 1e308):
            return None
        elif isinstance(cell, _NUMBER_TYPES):
            numbers.append(_to_float(cell))
        elif _is_null(cell):
            numbers.append(np.nan)
        else:
            return None
    return np.array(numbers, np.float64)


def _convert_pandas_series(cells: Any) -> np.ndarray | None:
    dtype = cells.dtype
    if isinstance(dtype, np.dtype):
        return np.asarray(cells)
    if dtype.kind == "M":
        is_known = cells.notna().to_numpy()  # pandas can't convert a null Arrow date
        times = np.full(len(cells), "NaT", "datetime64[us]")
        times[is_known] = cells[is_known].to_numpy(times.dtype)
        return times
    if dtype.kind in "iuf":
        return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))
    return None if dtype.type is str else np.asarray(cells.to_numpy(object))


def _factorize_polars_text(cells: Any) -> Factorized:
    import polars as pl

    # The first rows usually hold every label, which saves a pass over the others.
    for rows in (cells.head(2000), cells):
        values = rows.drop_nulls().unique(maintain_order=True)
        indices = cells.cast(pl.Enum(values), strict=False).to_physical()
        if indices.null_count() == cells.null_count():
            break
    texts = values.to_list() + [None] * cells.has_nulls()
    return Factorized(texts, indices.cast(pl.UInt32).fill_null(len(values)).to_numpy())
