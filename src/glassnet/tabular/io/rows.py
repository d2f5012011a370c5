"""Build a table from the rows under the header of a sheet or a text file."""

import numpy as np
import polars as pl

from glassnet.errors import InputError
from glassnet.tabular.io import limits
from glassnet.tabular.io.header import HeaderInfo, classify_cell
from glassnet.tabular.io.table import Table, create_column_names


def create_table(
    source: str,
    header: HeaderInfo,
    cells: pl.DataFrame,
    row_numbers: np.ndarray,
    delimiter: str,
    field_counts: np.ndarray | None = None,
) -> Table:
    """Return the rows of `cells` that are neither empty nor a repeated header."""
    columns = cells.get_columns()
    for column in columns[header.column_count :]:
        if len(filled_rows := (_strip_cells(column) != "").arg_true()):
            raise create_long_row_error(source, row_numbers[filled_rows[0]], header.column_count)
    columns = columns[: header.column_count]
    limits.check_cell_sizes(source, columns)
    table = Table(
        source,
        create_column_names(header.names, header.column_count),
        columns,
        cells.height,
        has_header=bool(header.names),
        row_numbers=row_numbers,
        field_counts=field_counts,
        delimiter=delimiter,
    )
    if len(columns) == 1:  # an empty line is a row with a missing value
        return table
    is_data = np.ones(cells.height, bool)
    has_words = any(classify_cell(name) == "word" for name in header.names or [])
    for pattern in [[""] * len(columns), *([header.names or []] if has_words else [])]:
        # Few rows match in the first column, so the others are seldom compared.
        rows = np.arange(cells.height)
        for column, text in zip(columns, pattern, strict=False):
            candidates = column if len(rows) == cells.height else column.gather(rows)
            if candidates.dtype == pl.String:
                rows = rows[(_strip_cells(candidates) == text).to_numpy()]
            else:
                rows = rows[:0] if text else rows[candidates.is_null().to_numpy()]
            if not len(rows):
                break
        is_data[rows] = False
    return table.filter_rows(is_data)


def create_long_row_error(source: str, row_number: int, column_count: int) -> InputError:
    return InputError(
        f"{source}, row {row_number} has more fields than the table's {column_count} columns",
        advice="put quotes around a value that contains the delimiter, or name every column",
    )


def _strip_cells(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().fill_null("")
