"""A table's values as arrays, before any encoding."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from glassnet.nn.threads import get_cpu_count
from glassnet.tabular.io import SparseMatrix, Table
from glassnet.tabular.schema.categories import read_codes
from glassnet.tabular.schema.columns import DateColumn, FeatureColumn, NumericColumn
from glassnet.tabular.schema.dates import read_dates
from glassnet.tabular.schema.numbers import read_numbers

MIN_PARALLEL_ROW_COUNT = 20_000


@dataclass(frozen=True)
class RawFeatures:
    numbers: np.ndarray
    """(rows, numeric columns) float64, finite or NaN if missing. It may be the caller's array."""
    codes: np.ndarray
    """(rows, categorical columns) int32."""
    texts: np.ndarray | None = None
    """(rows, text columns) of `str` objects, with "" if missing. None without a text column."""
    sparse: SparseMatrix | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: slice | np.ndarray) -> RawFeatures:
        """Return the rows that a slice, indices or a mask selects."""
        return RawFeatures(
            self.numbers[rows],
            self.codes[rows],
            None if self.texts is None else self.texts[rows],
            None if self.sparse is None else self.sparse[rows],
        )


def read_column(column: FeatureColumn, table: Table, index: int) -> np.ndarray:
    """Return the numbers or the codes of `table`'s column at `index`."""
    if isinstance(column, NumericColumn):
        return read_numbers(column, table, index)
    if isinstance(column, DateColumn):
        return read_dates(column, table, index)
    return read_codes(column, table, index)


def read_cell(column: FeatureColumn, text: str, decimal_separator: str = "") -> float | int:
    """Return the number or the code of one cell. An error's message gives no location."""
    cells = [np.array([text], object)]
    table = Table("", [column.name], cells, 1, decimal_separator=decimal_separator)
    value: float | int = read_column(column, table, 0).item()
    return value


def map_columns[Result](
    table: Table, function: Callable[[int], Result], indices: Iterable[int]
) -> list[Result]:
    """Apply `function` to columns, in threads if long: Polars and NumPy release the GIL."""
    if table.row_count < MIN_PARALLEL_ROW_COUNT:
        return [function(index) for index in indices]
    with ThreadPoolExecutor(get_cpu_count()) as pool:
        return list(pool.map(function, indices))
