"""Open a file or an upload by its content, whatever its extension."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from glassnet.errors import InputError, InputWarning
from glassnet.tabular.io import limits
from glassnet.tabular.io.missing import is_missing
from glassnet.tabular.io.options import ReadOptions
from glassnet.tabular.io.summary_rows import may_have_summary_rows, remove_summary_rows
from glassnet.tabular.io.table import Table

Source = str | os.PathLike[str] | bytes

_CHUNK_BYTES = 1 << 20
_UNSUPPORTED_FORMATS = {
    b"\xd0\xcf\x11\xe0": ("an .xls or password-protected workbook", "save it as xlsx or CSV"),
    b"BZh[1-9]1AY": ("a bz2 (bzip2) file", "decompress it"),
    b"\xfd7zXZ": ("an xz file", "decompress it"),
    b"\\(\xb5\x2f\xfd": ("a Zstandard (zst) file", "decompress it"),
    b"7z\xbc\xaf": ("a 7z archive", "extract the table"),
    b"ARROW1": ("an Arrow or Feather file", "save it as Parquet"),
    b"SQLite format": ("an SQLite database", "export the table as CSV"),
}


def read_table(source: Source, *, name: str = "the upload", **options: Any) -> Table:
    """Read a whole table from a path, or from a file's bytes, which messages then call `name`.

    `options` are the fields of `ReadOptions`.
    """
    return _concatenate_tables(
        _read_source(source, name, ReadOptions(**options), is_streaming=False)
    )


def read_batches(source: Source, *, name: str = "the upload", **options: Any) -> Iterator[Table]:
    """Yield the rows of `read_table` in one or more batches. A text file's cells stay text."""
    return _read_source(source, name, ReadOptions(**options, cast_numbers=False), is_streaming=True)


def _read_source(
    source: Source, name: str, options: ReadOptions, is_streaming: bool
) -> Iterator[Table]:
    name = name if isinstance(source, bytes) else os.fspath(source)
    conventions: dict[tuple[int, str], Any] = {}
    try:
        with _open_source(source) as file:
            for table in _read_file(name, file, options, is_streaming):
                table.conventions = conventions
                yield table
    except gzip.BadGzipFile, zlib.error, EOFError:
        raise InputError(f"{name} is damaged or cut short", advice="copy it again") from None
    except OSError as error:
        raise InputError(f"can't read {name}: {error.strerror or error}") from None


def _open_source(source: Source) -> io.BufferedIOBase:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    file = open(source, "rb")  # noqa: SIM115
    if file.seekable():
        return file
    with file:  # a pipe
        return io.BytesIO(file.read())


def _read_file(
    source: str, file: io.BufferedIOBase, options: ReadOptions, is_streaming: bool
) -> Iterable[Table]:
    magic = file.read(16)
    file.seek(0)
    for pattern, (description, advice) in _UNSUPPORTED_FORMATS.items():
        if re.match(pattern, magic):
            raise InputError(f"{source} is {description}, which can't be read", advice=advice)
    if magic.startswith(b"PK\3\4"):
        from glassnet.tabular.io.workbook import read_workbook

        return [_check_rows(remove_summary_rows(read_workbook(source, file.read(), options)))]
    if options.sheet is not None:
        raise InputError(f"{source} is not an xlsx workbook, so it has no sheets")
    if magic.startswith(b"PAR1"):
        from glassnet.tabular.io.parquet import read_parquet

        return read_parquet(source, file.read(), is_streaming)
    if magic.startswith(b"\x1f\x8b"):
        file = _SizeLimitedGzipFile(source, file)
    elif not is_streaming:
        _check_line_count(source, file)
    return _read_text(source, file, options, is_streaming)


def _read_text(
    source: str, file: io.BufferedIOBase, options: ReadOptions, is_streaming: bool
) -> Iterator[Table]:
    from glassnet.tabular.io import delimited

    reader = delimited.DelimitedReader(source, file, options)
    # Totals can be verified only against the whole table. An error recurs, with its row number.
    ends = None
    with suppress(InputError):
        ends = reader.read_ends() if is_streaming else None
    is_in_memory = ends is None or may_have_summary_rows(*ends)
    tables = reader.read_tables(delimited.BLOCK_BYTES if is_in_memory else reader.batch_bytes)
    for index, table in enumerate([_concatenate_tables(tables)] if is_in_memory else tables):
        table.notes = [] if index else list(reader.header.notes)
        table.decimal_separator = options.decimal_separator
        yield _check_rows(remove_summary_rows(table) if is_in_memory else table)


def _check_rows(table: Table) -> Table:
    """Reject short rows, and note the skipped ones."""
    assert table.row_numbers is not None
    width, counts = len(table.names), table.field_counts
    if counts is not None and len(short_rows := np.flatnonzero(counts < width)):
        # Some programs omit trailing empty fields in every row. Otherwise any field may be lost.
        number, count = table.row_numbers[short_rows[0]], counts[short_rows[0]]
        has_empty_last_field = table.columns[-1].filter(counts >= width).has_nulls()
        if len(short_rows) < min(2, table.row_count) or has_empty_last_field:
            raise InputError(
                f"{table.source}, row {number}: expected {width} fields, found {count}",
                advice=f"write a missing value as an empty field between {table.delimiter!r}",
            )
        table.notes.append(InputWarning(f"short rows, such as row {number}, end in missing values"))
    is_explained = any("subtotals" in note.message for note in table.notes)
    if len(skipped := np.flatnonzero(np.diff(table.row_numbers) > 1)) and not is_explained:
        number = table.row_numbers[skipped[0]] + 1
        message = f"skipped rows that are empty or repeat the header, such as row {number}"
        table.notes.append(InputWarning(message))
    return table


def _concatenate_tables(tables: Iterable[Table]) -> Table:
    batches, row_count = [], 0
    for table in tables:
        batches.append(table)
        row_count += table.row_count
        limits.check_shape(table.source, row_count, len(table.names))
    first = batches[0]
    if len(batches) == 1:
        return first
    field_counts = [
        np.full(batch.row_count, len(first.names))
        if batch.field_counts is None
        else batch.field_counts
        for batch in batches
    ]
    return replace(
        first,
        columns=[_join_series(parts) for parts in zip(*(b.columns for b in batches), strict=True)],
        row_count=row_count,
        row_numbers=np.concatenate([b.row_numbers for b in batches if b.row_numbers is not None]),
        field_counts=np.concatenate(field_counts),
    )


def _join_series(parts: tuple[Any, ...]) -> Any:
    """Join a column that may have been cast to numbers in some blocks and be text in others."""
    import polars as pl

    dtype = next((part.dtype for part in parts if part.dtype != pl.String), pl.String)
    numbers = [part.cast(dtype, strict=False) for part in parts]
    for text, cast in zip(parts, numbers, strict=True):
        if text.dtype != dtype:
            is_padded = dtype == pl.Int64 and text.str.contains("^0[0-9]{2}").any()
            if is_padded or not all(map(is_missing, text.filter(cast.is_null()).unique())):
                return pl.concat(part.cast(pl.String) for part in parts)
    return pl.concat(numbers)


def _check_line_count(source: str, file: io.BufferedIOBase) -> None:
    """Count a file's lines if its start suggests too many, before its rows fill the memory."""
    file_bytes = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(1 << 16)
    if start.count(b"\n") * file_bytes > limits.MAX_ROWS * len(start):
        chunks = iter(lambda: file.read(_CHUNK_BYTES), b"")
        line_count = start.count(b"\n") + sum(chunk.count(b"\n") for chunk in chunks)
        limits.check_limit(source, line_count - 1, limits.MAX_ROWS, "rows")


class _SizeLimitedGzipFile(gzip.GzipFile):
    def __init__(self, source: str, file: io.BufferedIOBase) -> None:
        self.source, self.compressed_file = source, file
        super().__init__(fileobj=file, mode="rb")
        # Decompressing the first megabyte is far faster than parsing it, and exposes most bombs.
        while file.tell() < _CHUNK_BYTES and self.read(_CHUNK_BYTES):
            pass

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(lambda: self.read(_CHUNK_BYTES), b""))
        data = super().read(size)
        limits.check_decompressed_size(self.source, self.tell(), self.compressed_file.tell())
        return data
