"""A caller's data frame, array, rows or dictionary of columns as a table, with little copying."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from glassnet.errors import InputError
from glassnet.tabular.io import limits
from glassnet.tabular.io.cells import COMPLEX_DATA_MESSAGE, Cells, can_run_polars, is_polars
from glassnet.tabular.io.sparse import SparseMatrix
from glassnet.tabular.io.table import Table, create_column_names

SOURCE = "the table"
# Up to this many rows, one conversion of a pandas frame is faster than a series for each column.
MAX_OBJECT_ROW_COUNT = 16
# A narrow sparse matrix is usually a ColumnTransformer's output, with measurements in it.
MAX_DENSIFIED_COLUMN_COUNT = 256


def as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if is_polars(data, "DataFrame"):
        return _create_table(data.columns, data.get_columns(), data.height)
    if hasattr(data, "tocsr"):
        return _convert_sparse_matrix(data)
    if isinstance(data, Mapping):
        columns = [as_column(cells) for cells in data.values()]
        if len(set(map(len, columns))) != 1:
            raise InputError("the table needs one or more columns, all of the same length")
        return _create_table(list(data), columns, len(columns[0]))
    if hasattr(data, "iloc") and data.ndim == 2:
        if len(data) <= MAX_OBJECT_ROW_COUNT:
            columns = list(data.to_numpy(dtype=object).T)
        else:
            columns = [cells for _, cells in data.items()]
        return _create_table(data.columns.tolist(), columns, len(data))
    if is_polars(data, "LazyFrame"):
        if not can_run_polars():
            message = "Polars can't collect a LazyFrame in a forked process"
            raise InputError(message, advice="collect it before the fork")
        return as_table(data.collect())
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        import polars as pl

        return as_table(pl.DataFrame(data) if can_run_polars() else data.to_pydict())
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        names = dict.fromkeys(name for row in data for name in row)
        return as_table({name: [row.get(name) for row in data] for name in names})
    return _convert_array(_to_array(data))


def as_column(values: Any) -> Cells:
    """Return one column, from a series, a list, an array or a table of one column."""
    if is_polars(values) or (hasattr(values, "iloc") and values.ndim == 1):
        return values
    array = _to_array(values)
    if array.shape[1:] not in ((), (1,)) or array.ndim == 0:
        raise InputError(f"expected one column of values, and got the shape {array.shape}")
    return array.reshape(-1)


def _to_array(data: Any) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(data.mask, np.array(None), data.data)
    try:
        array = np.asarray(data)
    except ValueError:
        message = "the table's rows differ in length"
        raise InputError(message, advice="write None for a missing value") from None
    if array.dtype.kind == "c":
        raise InputError(COMPLEX_DATA_MESSAGE)
    # NumPy converts a list of numbers and strings to strings, with "nan" for a missing value.
    is_coerced = isinstance(data, list | tuple) and array.dtype.kind == "U"
    return np.array(data, dtype=object) if is_coerced else array


def _convert_sparse_matrix(matrix: Any) -> Table:
    if (
        matrix.ndim != 2
        or matrix.dtype.kind == "c"
        or matrix.shape[1] <= MAX_DENSIFIED_COLUMN_COUNT
    ):
        return as_table(matrix.toarray())
    sparse = SparseMatrix.from_scipy(matrix)
    return Table(SOURCE, [], [], len(sparse), has_header=False, sparse=sparse)


def _convert_array(array: np.ndarray) -> Table:
    if array.dtype.names and array.ndim == 1:
        return as_table({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise InputError(
            f"a table has rows and columns, and this has the shape {array.shape}. Reshape your "
            "data: .reshape(1, -1) makes one row, and .reshape(-1, 1) one column"
        )
    table = _create_table(list(range(array.shape[1])), list(array.T), len(array))
    table.matrix = array if array.dtype.kind in "biuf" else None
    return table


def _create_table(labels: list[Any], columns: list[Cells], row_count: int) -> Table:
    limits.check_limit(SOURCE, len(labels), limits.MAX_COLUMNS, "columns")
    # pandas numbers the columns of a frame that has no names.
    has_header = not all(isinstance(label, int) for label in labels)
    names = list(map(str, labels)) if has_header else create_column_names(None, len(labels))
    return Table(SOURCE, names, columns, row_count, has_header)
