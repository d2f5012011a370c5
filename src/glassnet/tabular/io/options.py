"""What a reader is told about a file, beyond its bytes."""

from dataclasses import dataclass

BATCH_ROW_COUNT = 8_000


@dataclass(frozen=True)
class ExpectedHeader:
    """What a model knows about a table's columns, which a file of a few rows can't show."""

    names: tuple[str, ...]
    """Empty if the training table had no header."""
    numeric_names: tuple[str, ...] = ()
    """The numeric and date columns, in which a word can't be data."""
    label_names: tuple[str, ...] = ()
    """The categorical columns, in which any word can be data."""


@dataclass(frozen=True)
class ReadOptions:
    header: bool | None = None
    header_row: int | None = None
    """Counted from 1, as a spreadsheet shows it."""
    sheet: str | None = None
    decimal_separator: str = ""
    expected_header: ExpectedHeader | None = None
    cast_numbers: bool = True
    """Whether a large text file's columns of plain numbers may be read without their text."""
