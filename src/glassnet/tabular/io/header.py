"""Find the header and the first data row among the top rows of a sheet or a text file."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Literal

from glassnet.errors import InputError, InputWarning, Suggestion, quote
from glassnet.tabular.io.date_parsing import is_date
from glassnet.tabular.io.missing import is_missing
from glassnet.tabular.io.number_parsing import parse_number
from glassnet.tabular.io.options import ExpectedHeader, ReadOptions
from glassnet.tabular.io.table import normalize_column_name

CellType = Literal["missing", "number", "date", "word"]
Row = list[str]

SAMPLE_ROW_COUNT = 300
MAX_PREAMBLE_ROW_COUNT = 30
MAX_NOTE_COUNT = 4


@dataclass
class HeaderInfo:
    names: Row | None
    data_start: int
    """The index of the first data row."""
    column_count: int
    notes: list[InputWarning]


@lru_cache(maxsize=10_000)
def classify_cell(cell: str) -> CellType:
    if is_missing(cell):
        return "missing"
    number = parse_number(cell)
    # `12 kg` is a number, but `3D` and `1stFloor` are names.
    if number.is_number and (not number.unit.isalpha() or " " in cell):
        return "number"
    return "date" if is_date(cell) else "word"


def detect_header(source: str, top_rows: list[Row], options: ReadOptions) -> HeaderInfo:
    stripped = ([cell.strip() for cell in row] for row in top_rows)
    rows = {index: row for index, row in enumerate(stripped) if any(row)}
    if not rows:
        raise InputError(f"{source} is empty")
    expected = options.expected_header
    if options.header_row is None:
        sample = _Sample(rows)
        header = _choose_header(source, sample, options)
    elif (header := options.header_row - 1) in rows:
        sample = _Sample({index: row for index, row in rows.items() if index >= header})
    else:
        raise InputError(f"{source} has no names in row {options.header_row}: that row is empty")

    if header is None:
        data_start = next(i for i, row in rows.items() if not sample.is_title(row, expected))
    else:
        below = (index for index in rows if index > header)
        units = takewhile(lambda i: sample.is_units_row(i, rows[header], expected), below)
        data_start = max(units, default=header) + 1
    notes = [
        f"skipped row {index + 1}, {'above' if header is None or index < header else 'under'} the "
        f"{'table' if header is None else 'header'}: {quote(' '.join(filter(None, row)))}"
        for index, row in rows.items()
        if index < data_start and index != header and not row[0].startswith("sep=")
    ]
    if notes[MAX_NOTE_COUNT:]:
        notes[MAX_NOTE_COUNT:] = [f"skipped {len(notes) - MAX_NOTE_COUNT} more rows above the data"]
    warnings = [InputWarning(note) for note in notes]
    if header is None and options.header is None:
        message = f"found no header, so row {data_start + 1} is data and columns go by position"
        warnings.append(InputWarning(message, Suggestion("header", True, purpose="if it is one")))

    # A delimiter at the end of each row makes a last column with no name and no values.
    data = [row for index, row in rows.items() if index >= data_start]
    extent = max(map(_get_extent, data), default=0)
    if header is None:
        column_count = sample.width if len(data) < 5 else min(sample.width, extent)
        return HeaderInfo(None, data_start, column_count, warnings)
    names = _align_names(rows[header], data)
    return HeaderInfo(names, data_start, min(len(names), max(extent, _get_extent(names))), warnings)


def _choose_header(source: str, sample: _Sample, options: ReadOptions) -> int | None:
    expected = options.expected_header
    if options.header is False:
        return None
    if expected and expected.names:
        names = set(map(normalize_column_name, expected.names))
        overlaps = {
            index: len(names.intersection(map(normalize_column_name, row)))
            for index, row in sample.rows.items()
        }
        best = max(overlaps, key=overlaps.__getitem__)
        if 2 * overlaps[best] >= min(len(names), _count_filled(sample.rows[best])):
            return best
    index = sample.find_header_candidate()
    if options.header:
        return index
    if expected and not expected.names:  # only names in every numeric column can't be data
        name_count, values = sample.split_typed_cells(sample.rows[index])
        return index if not values and name_count >= len(expected.numeric_names) > 0 else None
    is_header = sample.is_header(index)
    if is_header is None:
        raise InputError(
            f"{source}, row {index + 1} could be the header or data",
            Suggestion("header", True),
            Suggestion("header", False),
        )
    return index if is_header else None


class _Sample:
    """The top rows that aren't empty, by index, and the type of each column."""

    def __init__(self, rows: dict[int, Row]) -> None:
        self.rows = rows
        filled_counts = Counter(map(_count_filled, rows.values()))
        self.typical_filled = max(filled_counts, key=lambda count: count * filled_counts[count])
        full_rows = list(filter(self.is_full, rows.values()))
        # Headers are at the top, so the lower half shows what data looks like.
        body = full_rows[len(full_rows) // 2 :]
        self.width = Counter(map(len, body)).most_common(1)[0][0]
        self.types: list[CellType] = []
        for cells in zip(*[row for row in body if len(row) == self.width][-15:], strict=True):
            types = Counter(map(classify_cell, cells))
            self.types.append(max(("word", "number", "date"), key=types.__getitem__))

    def is_full(self, row: Row) -> bool:
        """Titles and export details fill a cell or two. A saved index has no name."""
        required_count = min(self.typical_filled, max(3, self.typical_filled // 2))
        return _count_filled(row) + (not row[0]) >= required_count

    def split_typed_cells(self, row: Row) -> tuple[int, dict[int, str]]:
        """In the columns of numbers and dates: count the names, and return the values."""
        name_count, values = 0, {}
        for column, (cell, column_type) in enumerate(zip(row, self.types, strict=False)):
            if column_type != "word" and classify_cell(cell) == column_type:
                values[column] = cell
            elif column_type != "word" and not is_missing(cell):
                name_count += 1
        return name_count, values

    def has_only_names(self, index: int) -> bool:
        name_count, values = self.split_typed_cells(self.rows[index])
        return name_count > 2 * len(values)

    def get_cells_below(self, index: int, column: int) -> Row:
        return [row[column] for i, row in self.rows.items() if i > index and column < len(row)]

    def count_labels(self, index: int) -> tuple[int, int]:
        """In the columns of words: count a row's words, and those that recur in later rows."""
        cells = zip(self.rows[index], self.types, strict=False)
        words = {
            i: cell for i, (cell, t) in enumerate(cells) if t == "word" and not is_missing(cell)
        }
        return len(words), sum(cell in self.get_cells_below(index, i) for i, cell in words.items())

    def is_title(self, row: Row, expected: ExpectedHeader | None) -> bool:
        if self.is_full(row):
            return False
        return len(row) != self.width or not (expected or self.split_typed_cells(row)[1])

    def is_units_row(self, index: int, header: Row, expected: ExpectedHeader | None) -> bool:
        """Return whether a row has units or a rule, which can't be data, in place of numbers."""
        row = self.rows[index]
        if all(re.fullmatch(r":?[-=+]{3,}:?|", cell) for cell in row):
            return True
        is_numeric = [column_type != "word" for column_type in self.types]
        if expected and expected.names:
            known = dict.fromkeys(map(normalize_column_name, expected.numeric_names), True)
            known |= dict.fromkeys(map(normalize_column_name, expected.label_names), False)
            names = map(normalize_column_name, header)
            is_numeric = list(map(known.get, names, is_numeric, strict=False))
        cells = list(zip(row, is_numeric, strict=False))
        if set(row) == {"", "-"} and all(numeric for cell, numeric in cells if cell):
            return True
        types = Counter(classify_cell(cell) for cell, numeric in cells if numeric)
        if types["word"] <= 2 * (types["number"] + types["date"]) or len(row) == 1:
            return False
        if all(cell[:1] in "([-" for cell, numeric in cells if not numeric):
            return True
        return not expected and types["word"] > 1 and not self.count_labels(index)[1]

    def find_header_candidate(self) -> int:
        """Of the rows that could be the header, return the one that names most columns."""
        rows = self.rows
        first = next(index for index, row in rows.items() if self.is_full(row))
        following = [index for index in rows if index > first][:MAX_PREAMBLE_ROW_COUNT]
        # Group names may be right above the header, and export details an empty row above it.
        adjacent = list(takewhile(self.has_only_names, following))
        detached = [i for i in following if i - 1 not in rows and self.has_only_names(i)]
        if not self.has_only_names(first):
            adjacent = []
        others = [i for i in adjacent + detached if self.is_full(rows[i])]

        def score_header(index: int) -> tuple[int, ...]:
            row = rows[index]
            distinct_count = len({*row[1:], row[0] or "index"} - {""})
            word_count = sum(cell[:1].isalpha() for cell in row)
            is_new = not self.count_labels(index)[1]
            fits = _get_extent(row) <= self.width
            return fits, distinct_count, is_new, word_count, index in detached, -index

        best = max([first, *others], key=score_header)
        return next(index for index, row in rows.items() if row == rows[best])

    def is_header(self, index: int) -> bool | None:
        """Return whether a row is the header, or None if it could as well be data."""
        name_count, values = self.split_typed_cells(self.rows[index])
        word_count, recurring_count = self.count_labels(index)
        if not values:
            return name_count > 0 or 2 * recurring_count < word_count
        if name_count >= len(values) and name_count > recurring_count:
            return True
        # Numbers can be names too: years, wavelengths, or the 0, 1, 2 of a frame without names.
        numbers = _parse_plain_numbers(list(values.values()))
        is_sequence = _is_sequence(numbers) and not any(
            _is_sequence(_parse_plain_numbers([row[i] for i in values if i < len(row)]))
            for other, row in self.rows.items()
            if other > index
        )
        is_foreign = len(set(numbers)) == len(values) > 1 and all(
            _is_foreign(number, self.get_cells_below(index, column), is_sequence)
            for column, number in zip(values, numbers, strict=True)
        )
        is_default = len(numbers) >= 5 and numbers == list(range(len(numbers)))
        if is_sequence and (is_foreign or is_default or name_count or word_count > recurring_count):
            return True
        is_doubtful = is_sequence or (is_foreign and len(self.rows) > 10)
        return None if is_doubtful or name_count > recurring_count else False


def _parse_plain_numbers(cells: Row) -> list[float]:
    return [float(cell) for cell in cells if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell)]


def _is_sequence(numbers: list[float]) -> bool:
    """Return whether numbers are monotonic and also years, evenly spaced, or many."""
    steps = {round(after - before, 9) for before, after in pairwise(numbers)}
    if not steps or min(steps) <= 0 <= max(steps):
        return False
    are_years = all(number % 1 == 0 and 1900 <= number <= 2100 for number in numbers)
    return are_years or (len(steps) == 1 and len(numbers) >= 3) or len(numbers) >= 10


def _is_foreign(number: float, cells: Row, compare_formats: bool) -> bool:
    """Return whether a number is far outside a column's range, or its only integer."""
    numbers = _parse_plain_numbers([cell.replace(",", ".") for cell in cells])
    if not numbers:
        return False
    if compare_formats and number % 1 == 0 and sum(n % 1 > 0 for n in numbers) > len(numbers) / 2:
        return True
    span = max(numbers) - min(numbers)
    return not min(numbers) - span <= number <= max(numbers) + span


def _align_names(names: Row, data: list[Row]) -> Row:
    """NumPy writes `#` before the names, and R writes no name above its row names."""
    surplus_counts = {len(row) - len(names) for row in data}
    if names[0] == "#" and surplus_counts == {-1}:
        return names[1:]
    if surplus_counts == {1} and len(data) >= 5 and any(row[-1] for row in data):
        first = [row[0] for row in data]
        are_words = all(classify_cell(cell) == "word" for cell in first)
        if len(set(first)) == len(first) and (
            are_words or _is_sequence(_parse_plain_numbers(first))
        ):
            return ["", *names]
    return names


def _count_filled(row: Row) -> int:
    return len(row) - row.count("")


def _get_extent(row: Row) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)
