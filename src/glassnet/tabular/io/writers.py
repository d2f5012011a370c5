"""Write data frames as CSV, Parquet or xlsx, with no cell that a spreadsheet would run."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from glassnet.errors import InputError

_FORMULA = r"^(?:\s*[-=+@＝＋－＠]|[\t\r])"
_NUMBER = r"^\s*[-+]\p{Sc}?(?:[\d.,' ]*\d\.?(?:[eE][-+]?\d+)?\s?[%\p{Sc}]?)?\s*$"


def create_frame(batch: list[tuple[str, Any]]) -> pl.DataFrame:
    """Of two columns with one name, the first was copied from the input and gets "_input"."""
    columns: dict[str, pl.Series] = {}
    for name, values in reversed(batch):
        while name in columns:
            name += "_input"
        if isinstance(values, np.ndarray) and values.dtype == object:
            values = pl.Series(values.tolist(), strict=False)
        columns[name] = pl.Series(values)
    return pl.DataFrame(dict(reversed(columns.items())))


def write_csv(
    frames: Iterable[pl.DataFrame], file: IO[bytes], delimiter: str = ",", is_terminal: bool = False
) -> None:
    for index, frame in enumerate(frames):
        cells = pl.DataFrame([_escape_formulas(column, is_terminal) for column in frame])
        parts = [cells]
        if index == 0:
            parts.insert(
                0, _escape_formulas(pl.Series(frame.columns), is_terminal).to_frame().transpose()
            )
        for part in parts:
            file.write(part.write_csv(include_header=False, separator=delimiter).encode())


def _escape_formulas(column: pl.Series, is_terminal: bool) -> pl.Series:
    """Prefix a spreadsheet formula with an apostrophe. For a terminal, replace control codes."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time):
        return column
    text = _convert_to_text(column)
    if is_terminal:
        text = text.str.replace_all(r"[\p{Cc}--\n\t]", "\ufffd")
    is_formula = (text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)).fill_null(False)
    return ("'" + text).zip_with(is_formula, text).alias(column.name) if is_formula.any() else text


def _convert_to_text(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        texts = [None if cell is None else str(cell) for cell in column.to_list()]
        column = pl.Series(column.name, texts, pl.String)
    return column.cast(pl.String)


def write_parquet(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """Polars can't add to a Parquet file, so the batches are buffered on the disk."""
    with tempfile.TemporaryDirectory() as directory:
        parts = []
        for index, frame in enumerate(frames):
            parts.append(Path(directory, f"{index}.arrow"))
            frame.write_ipc(parts[-1])
        try:
            pl.scan_ipc(parts, glob=False).sink_parquet(file)
        except pl.exceptions.PolarsError as error:  # how Polars reports a full disk
            raise OSError(str(error).splitlines()[0]) from None


def write_workbook(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """Text is stored as text, so a spreadsheet neither runs =1+1 nor shortens 007."""
    import xlsxwriter  # type: ignore[import-untyped]

    with tempfile.TemporaryDirectory() as directory:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": directory})
        book.use_zip64()
        sheet = book.add_worksheet("predictions")
        sheet.freeze_panes(1, 0)
        try:
            with book:
                for row_index, row in enumerate(_iterate_sheet_rows(frames)):
                    for column, cell in enumerate(row):
                        write = sheet.write_string if isinstance(cell, str) else sheet.write
                        if write(row_index, column, cell):
                            raise InputError(
                                f"row {row_index + 1:,} doesn't fit a sheet, which holds 1,048,576 "
                                "rows and 32,767 characters in a cell; write .csv or .parquet"
                            )
        except xlsxwriter.exceptions.FileCreateError as error:  # it wraps an OSError
            raise error.args[0] from None


def _iterate_sheet_rows(frames: Iterable[pl.DataFrame]) -> Iterator[Sequence[object]]:
    def convert_column(column: pl.Series) -> pl.Series:
        if column.dtype.is_float() and column.is_finite().all():
            return column
        # A sheet keeps 15 digits of a number.
        is_exact = column.dtype.is_integer() and (column.cast(pl.Float64).abs() < 1e15).all()
        return column if is_exact or column.dtype == pl.Boolean else _convert_to_text(column)

    for index, frame in enumerate(frames):
        if index == 0:
            yield frame.columns
        yield from pl.DataFrame([convert_column(column) for column in frame]).iter_rows()
