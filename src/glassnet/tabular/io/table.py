"""A table's names and cells, and where they came from."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from glassnet.errors import InputError, InputWarning, Suggestion, quote
from glassnet.tabular.io.cells import (
    MIN_POLARS_ROW_COUNT,
    Cells,
    Factorized,
    factorize,
    format_cell,
    is_polars,
    select_cells,
    to_typed_array,
)
from glassnet.tabular.io.number_parsing import ParsedNumbers, cast_plain_numbers
from glassnet.tabular.io.sparse import SparseMatrix

SHEET = "sheet"
MAX_LISTED_NAMES = 12


@dataclass(eq=False)
class Table:
    source: str
    """What messages call the table. If it is empty, they give no location."""
    names: list[str]
    columns: list[Cells]
    row_count: int
    has_header: bool = True
    """If False, the names are the positions, from "1"."""
    notes: list[InputWarning] = field(default_factory=list)
    row_numbers: np.ndarray | None = None
    """Each row's number in its file, as a spreadsheet shows it."""
    field_counts: np.ndarray | None = None
    """The number of fields that each row of a text file was written with."""
    delimiter: str = ""
    """A text file's delimiter, SHEET for a workbook, or "" for typed data."""
    decimal_separator: str = ""
    """The separator of every column, if the user gave it."""
    conventions: dict[tuple[int, str], Any] = field(default_factory=dict)
    """What earlier batches of the file settled, such as `(column index, "currency")`."""
    matrix: np.ndarray | None = None
    """All cells, if they came as one numeric array."""
    sparse: SparseMatrix | None = None
    """All cells, if they came as a wide sparse matrix. `names` and `columns` are then empty."""

    def __post_init__(self) -> None:
        self.shown_separators: set[str] | None = None
        """A cache of the decimal separators that the columns show."""
        self._factorized: dict[int, Factorized] = {}
        self._parsed_numbers: dict[int, ParsedNumbers] = {}

    def factorize(self, index: int) -> Factorized:
        if index not in self._factorized:
            self._factorized[index] = factorize(self.columns[index])
        return self._factorized[index]

    def parse_numbers(self, index: int) -> ParsedNumbers:
        if index not in self._parsed_numbers:
            self._parsed_numbers[index] = ParsedNumbers(self.factorize(index))
        return self._parsed_numbers[index]

    def get_plain_numbers(self, index: int) -> tuple[np.ndarray, str] | None:
        """Return a column that needs no `parse_numbers`, and the decimal separator it shows."""
        values = to_typed_array(self.columns[index])
        if values is None:
            return cast_plain_numbers(self.columns[index])
        if values.dtype.kind == "M":
            return None
        return values, "." if self.delimiter and self.columns[index].dtype.is_float() else ""

    def is_text(self, index: int) -> bool:
        return not self.get_dtype_kind(index)

    def get_dtype_kind(self, index: int) -> str:
        """Return NumPy's letter for a column of numbers or dates, or "" for text."""
        cells = self.columns[index]
        values = to_typed_array(
            cells[:1] if is_polars(cells) and cells.dtype.is_numeric() else cells
        )
        return "" if values is None else values.dtype.kind

    def get_array(self, index: int) -> np.ndarray:
        """Return a column as numbers, as datetime64, or as objects that are `str` or None."""
        if (values := to_typed_array(self.columns[index])) is not None:
            return values
        texts, indices = self.factorize(index)
        return np.array(texts, object).take(indices)

    def get_series(self, index: int) -> Any:
        """Return a column as a Polars series: text from a text file, its own type from Parquet."""
        import polars as pl

        cells = self.columns[index]
        return cells if isinstance(cells, pl.Series) else pl.Series(self.get_array(index).tolist())

    def get_cell(self, row: int, index: int) -> str:
        cells = self.columns[index]
        cell = (cells.iloc if hasattr(cells, "iloc") else cells)[int(row)]
        return "" if is_polars(cell) else format_cell(cell) or ""  # Polars gives a list as a series

    def sample_cells(self, index: int, count: int) -> list[str | None]:
        """Return the distinct texts in up to `count` evenly spaced rows of a column."""
        rows = np.linspace(0, self.row_count - 1, min(count, self.row_count), dtype=np.intp)
        if self.row_count < MIN_POLARS_ROW_COUNT and self.is_text(index):
            texts, indices = self.factorize(index)
            return [texts[i] for i in dict.fromkeys(indices[rows].tolist())]
        return factorize(select_cells(self.columns[index], rows)).texts

    def filter_rows(self, mask: np.ndarray) -> Table:
        """Return the rows where `mask` is true. They keep their row numbers."""
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        return replace(
            self,
            columns=[select_cells(cells, rows) for cells in self.columns],
            row_count=len(rows),
            row_numbers=rows + 1 if self.row_numbers is None else self.row_numbers[rows],
            field_counts=None if self.field_counts is None else self.field_counts[rows],
            matrix=None if self.matrix is None else self.matrix[rows],
            sparse=None if self.sparse is None else self.sparse[rows],
        )

    def select_columns(self, indices: Sequence[int]) -> Table:
        header = [self.names[index] for index in indices] if self.has_header else None
        return replace(
            self,
            names=create_column_names(header, len(indices)),
            columns=[self.columns[index] for index in indices],
            conventions={},
            matrix=None if self.matrix is None else self.matrix[:, indices],
        )

    def match_columns(self, name: str) -> list[int]:
        """Return the columns with this name, or else with it in another case or spacing."""
        exact = self._indices_by_name.get(name)
        return exact or self._indices_by_normalized_name.get(normalize_column_name(name), [])

    def find_column(self, column: str) -> int:
        """Return the index of the column that a user means by a name, or by a position from 1."""
        matches = self.match_columns(column)
        if len(matches) > 1:
            raise InputError(
                f"{self.source}: columns {matches[0] + 1} and {matches[1] + 1} are both called "
                f"{quote(column)}",
                advice="rename one, or give its position",
            )
        if matches:
            return matches[0]
        if column.isdecimal() and len(column) < 9 and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        raise self.create_missing_column_error(column)

    def get_column_key(self, index: int) -> str | int:
        """Return what identifies a column in a `Suggestion`."""
        name = self.names[index]
        return name if self.has_header and len(self.match_columns(name)) == 1 else index

    def create_missing_column_error(self, name: str) -> InputError:
        from difflib import get_close_matches

        message = f"{self.source} has no column {quote(name)}"
        normalized = self._indices_by_normalized_name
        if not self.has_header:
            advice = f"give the position of one of its {len(self.names)} columns"
            suggestions = Suggestion("header", True), Suggestion("header_row", "N")
            return InputError(f"{message}, as it has no header", *suggestions, advice=advice)
        if nearest := get_close_matches(normalize_column_name(name), normalized, n=1):
            nearest_name = self.names[normalized[nearest[0]][0]]
            return InputError(f"{message}; the nearest is {quote(nearest_name)}")
        names = ", ".join(map(quote, self.names[:MAX_LISTED_NAMES]))
        if self.names[MAX_LISTED_NAMES:]:
            names += f" and {len(self.names) - MAX_LISTED_NAMES} more"
        header_row = Suggestion("header_row", "N", purpose="if row N has the names")
        return InputError(f"{message}; it has {names}", header_row)

    def create_cell_error(
        self, row: int, index: int, problem: str, *suggestions: Suggestion, advice: str = ""
    ) -> InputError:
        """Return an error about one cell. `problem` continues a sentence that starts with it."""
        message = f"{quote(self.get_cell(row, index))} {problem}"
        if self.source:
            number = row + 1 if self.row_numbers is None else self.row_numbers[row]
            message = f"{self.source}, row {number}, column {quote(self.names[index])}: {message}"
        return InputError(message, *suggestions, advice=advice)

    @cached_property
    def _indices_by_name(self) -> dict[str, list[int]]:
        return _group_indices(self.names)

    @cached_property
    def _indices_by_normalized_name(self) -> dict[str, list[int]]:
        names = create_column_names([name.strip() for name in self.names], len(self.names))
        return _group_indices(map(normalize_column_name, names))


def _group_indices(names: Iterable[str]) -> dict[str, list[int]]:
    indices: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        indices.setdefault(name, []).append(index)
    return indices


def create_column_names(header: list[str] | None, column_count: int) -> list[str]:
    if header is None:
        return [str(position) for position in range(1, column_count + 1)]
    return [name or get_placeholder_name(index) for index, name in enumerate(header[:column_count])]


def get_placeholder_name(index: int) -> str:
    """Return the name of a column whose cell in the header is empty."""
    return f"column {index + 1}"


def normalize_column_name(name: str) -> str:
    """Remove case, spacing and punctuation between words."""
    return re.sub(r"^# |[\s_.\-\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())
