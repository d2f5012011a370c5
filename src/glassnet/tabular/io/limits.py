"""The largest table that is read. Past these limits, reading stops with an error."""

from typing import Any

from glassnet.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_CELL_BYTES = 1_000_000
MAX_ROW_BYTES = 16_000_000


def check_limit(source: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        message = f"{source} is over the limit of {limit:,} {unit}"
        raise InputError(message, advice="use a smaller table")


def check_shape(source: str, row_count: int, column_count: int) -> None:
    check_limit(source, column_count, MAX_COLUMNS, "columns")
    check_limit(source, row_count, MAX_ROWS, "rows")
    check_limit(source, row_count * column_count, MAX_CELLS, "cells")


def check_cell_sizes(source: str, polars_columns: list[Any]) -> None:
    for column in polars_columns:
        if column.dtype.to_python() is str and column.estimated_size() > MAX_CELL_BYTES:
            max_bytes = column.cast(str).str.len_bytes().max() or 0
            check_limit(source, max_bytes, MAX_CELL_BYTES, "bytes in one cell")


def check_decompressed_size(source: str, decompressed_bytes: int, compressed_bytes: int) -> None:
    """Reject a decompression bomb. Real tables compress about tenfold."""
    limit = min(max(200 * compressed_bytes, 64_000_000), 4_000_000_000)
    if decompressed_bytes > limit:
        raise InputError(
            f"{source} decompresses to over the limit of {limit // 10**6:,} MB for its size",
            advice="if it is a table, save it as uncompressed CSV",
        )
