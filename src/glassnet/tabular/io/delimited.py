"""CSV and other delimited text, a block at a time.

Polars parses a block that is a strict rectangle. Python's `csv` parses the others, as it counts
each row's fields and accepts a space before a quote or an inch mark inside a field.
"""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from glassnet.errors import InputError
from glassnet.tabular.io import limits
from glassnet.tabular.io.header import SAMPLE_ROW_COUNT, Row, classify_cell, detect_header
from glassnet.tabular.io.missing import MISSING_TOKENS
from glassnet.tabular.io.number_parsing import SHOWS_SEPARATOR
from glassnet.tabular.io.options import BATCH_ROW_COUNT, ExpectedHeader, ReadOptions
from glassnet.tabular.io.rows import create_long_row_error, create_table
from glassnet.tabular.io.table import Table, normalize_column_name

BLOCK_BYTES = 4_000_000
SAMPLE_BYTES = 500_000
CACHE_BYTES = 120_000  # temporary arrays of this size stay in the cache
DELIMITERS = "\t;|,"

_PLAIN_NUMBER = re.compile(r" ?-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# JSON, a web page, a PDF, or the control codes of a binary file.
_NOT_TEXT = re.compile(rb'(?is)[\s\[]{0,9}\{\s*"|\s*<(?:!doctype|html|\?xml)|%PDF|.{0,200}[\1-\6]')


class DelimitedReader:
    """Detects a file's delimiter and header, then parses its blocks as tables."""

    def __init__(self, source: str, file: io.BufferedIOBase, options: ReadOptions) -> None:
        self.source, self.file = source, file
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
        first_block = next(self._read_blocks(BLOCK_BYTES), b"")
        sample_size = SAMPLE_ROW_COUNT + (options.header_row or 0)
        lines = _get_top_lines(first_block, sample_size)
        self.delimiter = _detect_delimiter(lines, options.expected_header)
        rows, line_counts = _parse_top_rows(lines, self.delimiter, sample_size)
        if not rows and first_block.strip():
            self._parse_with_csv(first_block, 1)  # raises, with the reason
        limits.check_limit(source, max(map(len, rows), default=0), limits.MAX_COLUMNS, "columns")
        self.header = detect_header(source, rows, options)
        self.header_line_count = line_counts[self.header.data_start]
        data = [row for row in rows[self.header.data_start :] if any(row)]
        # Polars reads a delimiter at the end of each row as one more column.
        self.field_count = self.header.column_count
        self.field_count += all(len(row) > self.field_count for row in data)
        can_cast = options.cast_numbers and options.decimal_separator != ","
        is_large = len(first_block) > BLOCK_BYTES // 2
        self.numeric_columns = _find_numeric_columns(data) if can_cast and is_large else {}
        line_bytes = sum(map(len, lines)) // len(lines)
        self.batch_bytes = min(BLOCK_BYTES, max(SAMPLE_BYTES, BATCH_ROW_COUNT * line_bytes))

    def read_tables(self, block_bytes: int) -> Iterator[Table]:
        row_number = self.header.data_start + 1
        blocks = self._read_data_blocks(block_bytes)
        for block, cells in _map_ahead(self._parse_with_polars, blocks):
            table, row_count = self._create_table(block, cells, row_number)
            row_number += row_count
            yield table

    def read_ends(self) -> tuple[Table, Table] | None:
        """Return the first batch and the last, or None if they would be the whole file."""
        blocks = self._read_data_blocks(self.batch_bytes)
        first_block, last_blocks = next(blocks), deque(blocks, maxlen=2)
        if len(last_blocks) < 2:
            return None
        first, last = (
            self._create_table(block, self._parse_with_polars(block), 1)[0]
            for block in (first_block, b"".join(last_blocks))
        )
        return first, last

    def _read_data_blocks(self, block_bytes: int) -> Iterator[bytes]:
        blocks, remaining_lines = self._read_blocks(block_bytes), self.header_line_count
        while len(parts := next(blocks).split(b"\n", remaining_lines)) <= remaining_lines:
            remaining_lines -= len(parts) - 1
        return chain(parts[-1:], blocks)

    def _read_blocks(self, block_bytes: int) -> Iterator[bytes]:
        """Yield whole rows, as UTF-8 with lines that end in \\n."""
        file, source = self.file, self.source
        file.seek(0)
        block = file.read(block_bytes)
        if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            file = self.file = io.BytesIO(_decode_text(block + file.read()).encode())
            block = file.read(block_bytes)
        if _NOT_TEXT.match(block) or 4 * block.count(b"\0", 0, 1000) > len(block[:1000]):
            advice = "save it as CSV (UTF-8), Parquet or xlsx"
            raise InputError(f"{source} is not a table", advice=advice)
        remainder = b""
        while block:
            following = file.read(block_bytes)
            block = remainder + block
            end = _find_last_row_end(block) if following else len(block)
            limits.check_limit(source, len(block) - end, limits.MAX_ROW_BYTES, "bytes in one row")
            if end:
                text = _convert_to_utf8(block[:end])
                # Polars accepts \r\n, which spares a long file from Windows this pass.
                if b"\r" in text and not (
                    following and _count_character(text, "\r") == _count_character(text, "\n")
                ):
                    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                yield text if following else text.rstrip(b"\n\x1a") + b"\n"
            remainder, block = block[end:], following

    def _create_table(
        self, block: bytes, cells: pl.DataFrame | None, row_number: int
    ) -> tuple[Table, int]:
        """Return a block's table, and the block's number of rows with the empty ones."""
        if cells is not None:
            row_numbers = np.arange(row_number, row_number + cells.height)
            table = create_table(self.source, self.header, cells, row_numbers, self.delimiter)
            return table, cells.height
        width, rows = self.header.column_count, self._parse_with_csv(block, row_number)
        filled = {i: r for i, r in enumerate(rows, row_number) if width == 1 or "".join(r).strip()}
        max_cells = 5 * BLOCK_BYTES + limits.MAX_ROW_BYTES
        limits.check_limit(self.source, len(filled) * width, max_cells, "omitted fields")
        for number, row in filled.items():
            if len(row) > width and "".join(row[width:]).strip():
                raise create_long_row_error(self.source, number, width)
        padded = [r if len(r) == width else (r + [""] * width)[:width] for r in filled.values()]
        schema = {str(index): pl.String for index in range(width)}
        cells = pl.DataFrame(list(zip(*padded, strict=True)), schema, orient="col")
        table = create_table(
            self.source,
            self.header,
            cells.select(pl.all().replace("", None)),
            np.array(list(filled), np.int64),
            self.delimiter,
            np.array([len(row) or 1 for row in filled.values()], np.int64),
        )
        return table, len(rows)

    def _parse_with_csv(self, block: bytes, row_number: int) -> list[Row]:
        rows: list[Row] = []
        try:
            rows.extend(_create_csv_reader(block.decode(), self.delimiter))
        except csv.Error:
            raise InputError(
                f"{self.source}, row {row_number + len(rows)}: a quoted field is never closed",
                advice='close it, and write a quote inside a field as ""',
            ) from None
        return rows

    def _parse_with_polars(self, block: bytes, cast_numbers: bool = True) -> pl.DataFrame | None:
        """Return a block's cells, or None if it isn't a strict rectangle."""
        delimiter, width = self.delimiter, self.field_count
        delimiter_count = _count_character(block, delimiter)
        is_padded = delimiter == " " or (b'"' in block and f'{delimiter} "'.encode() in block)
        if is_padded or delimiter_count < max(1, (width - 1) * _count_character(block, "\n")):
            return None
        # With a first line of our own, Polars can't mistake the block for a compressed file.
        text = delimiter.join(map(str, range(width))).encode() + b"\n" + block
        numeric = self.numeric_columns if cast_numbers else {}
        if any(dtype == pl.Int64 for dtype, _ in numeric.values()) and _has_zero_padding(
            text, delimiter
        ):
            numeric = {name: column for name, column in numeric.items() if column[0] != pl.Int64}
        schema = {str(i): numeric.get(str(i), (pl.String,))[0] for i in range(width)}
        null_values = {name: token for name, (_, token) in numeric.items() if token}
        try:
            cells = pl.read_csv(
                text, separator=delimiter, schema=schema, null_values=null_values or None
            )
        except pl.exceptions.PolarsError:
            return self._parse_with_polars(block, cast_numbers=False) if numeric else None
        # Polars pads a short row with nulls, so check that no delimiter is lacking.
        surplus = delimiter_count - (width - 1) * cells.height
        if surplus and cells[:, -1].has_nulls():
            quoted_counts = pl.col(pl.String).str.count_matches(delimiter, literal=True).sum()
            if surplus != cells.select(quoted_counts).to_numpy().sum():
                return None
        return cells


def _map_ahead[Result](
    parse: Callable[[bytes], Result], blocks: Iterator[bytes]
) -> Iterator[tuple[bytes, Result]]:
    """Parse one block in a thread while the caller checks the previous one and reads the next."""
    with ThreadPoolExecutor(2) as pool:
        pending: deque[tuple[bytes, Any]] = deque()
        for block in chain(blocks, [None]):
            if block is not None:
                pending.append((block, pool.submit(parse, block)))
            if block is None or len(pending) > 1:
                ready_block, future = pending.popleft()
                yield ready_block, future.result()


def _decode_text(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    return (text or "").replace("\ufeff", "")  # concatenated files have a byte order mark each


def _convert_to_utf8(block: bytes) -> bytes:
    if block.isascii():
        return block
    converted = _decode_text(block).encode()
    if converted == block.replace(codecs.BOM_UTF8, b"") or block.decode(errors="ignore").isascii():
        return converted
    # Rows that two programs appended to one file may differ in their encoding.
    lines = block.splitlines(keepends=True)
    return b"".join(line if line.isascii() else _decode_text(line).encode() for line in lines)


def _find_last_row_end(block: bytes) -> int:
    """Return the last line end outside quotes or, if a stray quote hides them all, the last one."""
    last_end = end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
    quote_count = _count_character(block, '"') - block.count(b'"', end) if b'"' in block else 0
    while quote_count % 2 and end > max(0, last_end - limits.MAX_CELL_BYTES):
        start = block.rfind(block[last_end - 1 : last_end], 0, end - 1) + 1
        quote_count -= block.count(b'"', start, end)
        end = start
    return last_end if quote_count % 2 else end


def _get_top_lines(block: bytes, row_count: int) -> list[str]:
    lines, byte_count = [], 0
    for line in islice(io.BytesIO(block), 3 * row_count):  # a quoted field may have several lines
        lines.append(line.decode())
        byte_count += len(line)
        if byte_count > SAMPLE_BYTES and len(lines) > 20 + row_count - SAMPLE_ROW_COUNT:
            break
    return lines


def _detect_delimiter(lines: list[str], expected: ExpectedHeader | None) -> str:
    """Return the delimiter that splits the most rows into the same number of fields."""
    if lines and (declared := re.match(r'"?sep=([\t,;|: ])', lines[0])):
        return declared[1]
    names = set(map(normalize_column_name, expected.names)) if expected else set()
    if lines and normalize_column_name(lines[0].replace('"', "")) in names:
        return "\t"  # a table of one column, whose commas are part of its values

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        rows = _parse_top_rows(lines, delimiter, SAMPLE_ROW_COUNT, strict=False)[0]
        rows = [row for row in rows if len(row) > 1]
        types = [classify_cell(cell.strip()) for row in rows[-3:] for cell in row]
        agreeing_count = max(Counter(map(len, rows)).values(), default=0)
        return agreeing_count, types.count("number") + types.count("date")

    scores = {d: score_delimiter(d) for d in DELIMITERS if any(d in line for line in lines)}
    best = max(scores, key=scores.__getitem__, default="\t")
    agreeing_count = scores[best][0] if scores else 0
    if 2 * agreeing_count < min(len(lines), SAMPLE_ROW_COUNT):
        row_count, value_count = score_delimiter(" ")
        if value_count and row_count > max(2 * agreeing_count, 1):
            return " "
    return best


def _create_csv_reader(text: str, delimiter: str, strict: bool = True) -> Any:
    text = text.replace("\r\n", "\n")
    is_padded = delimiter == " " or f'{delimiter} "' in text
    if delimiter == " ":
        text = re.sub(r"(?m) $", "", re.sub(r"[ \t]+", " ", text))
    elif '" ' in text:
        text = re.sub(f'(?m)" +(?=[{delimiter}]|$)', '"', text)
    lines = io.StringIO(text, newline="\n")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=is_padded, strict=strict)


def _parse_top_rows(
    lines: list[str], delimiter: str, row_count: int, strict: bool = True
) -> tuple[list[Row], list[int]]:
    """Return the first rows, and the number of lines before each."""
    rows, line_counts = [], [0]
    reader = _create_csv_reader("".join(lines), delimiter, strict)
    with suppress(csv.Error):  # the lines may end inside a field; a real error recurs later
        for row in islice(reader, row_count):
            rows.append(row)
            line_counts.append(reader.line_num)
    return rows, line_counts


def _find_numeric_columns(rows: list[Row]) -> dict[str, tuple[Any, str]]:
    """Return the type and the missing-value token of each column that Polars may cast.

    A block that doesn't fit is parsed as text, so this changes the speed and not the result.
    """
    columns: dict[str, tuple[Any, str]] = {}
    for index, cells in enumerate(zip(*rows, strict=False)):
        others = {cell for cell in cells if cell and not _PLAIN_NUMBER.fullmatch(cell)}
        numbers = set(cells) - others - {""}
        if numbers and len(others) < 2 and all(cell.strip() in MISSING_TOKENS for cell in others):
            if any(map(SHOWS_SEPARATOR.fullmatch, numbers)):
                columns[str(index)] = pl.Float64, "".join(others)
            elif all(cell.lstrip(" -").isdecimal() for cell in numbers):
                columns[str(index)] = pl.Int64, "".join(others)
    return columns


def _has_zero_padding(block: bytes, delimiter: str) -> bool:
    """Return whether a field starts like the code 00501, which a cast to integers would lose."""
    for start in range(0, len(block), CACHE_BYTES):
        data = np.frombuffer(block, np.uint8)[start : start + CACHE_BYTES + 2]
        # Line ends, quotes and spaces come before "-" in ASCII.
        is_start = (data[:-2] < ord("-")) | (data[:-2] == ord(delimiter))
        if (is_start & (data[1:-1] == ord("0")) & (data[2:] - ord("0") < 10)).any():
            return True
    return False


def _count_character(block: bytes, character: str) -> int:
    """Count a character, ten times as fast as `bytes.count`."""
    chunks = np.array_split(np.frombuffer(block, np.uint8), 1 + len(block) // CACHE_BYTES)
    return sum(int(np.count_nonzero(chunk == ord(character))) for chunk in chunks)
