"""Remove totals and notes from a table, on arithmetic or structural evidence only."""

import math
from dataclasses import replace

import numpy as np

from glassnet.errors import InputWarning, quote
from glassnet.tabular.io.header import classify_cell
from glassnet.tabular.io.table import Table

MAX_FOOTER_ROW_COUNT = 20
CONTEXT_ROW_COUNT = 500
MAX_SUBTOTAL_COLUMN_COUNT = 10
RELATIVE_TOLERANCE = 1e-4
SUBTOTALS, NOTE = "the first of the subtotals", "a note under the table"


def remove_summary_rows(table: Table) -> Table:
    if table.row_count < 2 or not may_have_summary_rows(table, table):
        return table
    for default_separator in ".,":
        rows = _Rows(table, default_separator)
        reasons = rows.find_summary_rows()
        if "totals" in reasons.values() or not rows.has_ambiguous_numbers:
            break
    if not reasons:
        return table
    subtotals = [row for row, reason in reasons.items() if reason == SUBTOTALS]
    warnings = [
        InputWarning(f"skipped row {rows.row_numbers[row]}, {reasons[row]}: {rows.quote_row(row)}")
        for row in sorted(reasons.keys() - subtotals[1:])
    ]
    is_data = ~np.isin(np.arange(table.row_count), list(reasons))
    return replace(table.filter_rows(is_data), notes=table.notes + warnings)


def may_have_summary_rows(first_batch: Table, last_batch: Table) -> bool:
    """Screen the ends of a table, so that a long one is summed or read whole only if need be."""
    if min(first_batch.row_count, last_batch.row_count) <= CONTEXT_ROW_COUNT:
        return True
    head = first_batch.filter_rows(np.arange(first_batch.row_count) < CONTEXT_ROW_COUNT)
    tail = last_batch.filter_rows(np.arange(last_batch.row_count)[::-1] < CONTEXT_ROW_COUNT)
    numbers, rows = _Rows(head).numbers, _Rows(tail)
    body, footer = np.split(rows.numbers, [-MAX_FOOTER_ROW_COUNT])
    last = tail.row_count - 1
    with np.errstate(all="ignore"):
        # A total exceeds any part of its column, and a mean is near the mean of any part.
        for candidates, others in (numbers[:1], numbers[1:]), (footer, body):
            bound = np.fmax(abs(np.nansum(others, 0)), 2 * np.fmax.reduce(abs(others)))
            if (abs(candidates) > bound).any():
                return True
        means, deviations = _get_moments(body)
        is_central = not (abs(footer[-1] - means) > deviations / 4).any()
    return (is_central and rows.has_new_word(last)) or rows.is_note(last) or bool(rows.detached)


class _Rows:
    """A table's rows, with its numeric columns as a matrix."""

    def __init__(self, table: Table, default_separator: str = ".") -> None:
        assert table.row_numbers is not None
        self.table, self.row_numbers = table, table.row_numbers
        self.footer = range(max(1, table.row_count - MAX_FOOTER_ROW_COUNT), table.row_count)
        self.has_ambiguous_numbers = False
        columns = {}
        for index in range(len(table.names)):
            if plain := table.get_plain_numbers(index):
                columns[index] = plain[0]
                continue
            types = [classify_cell(cell or "") for cell in table.sample_cells(index, 25)]
            if types.count("number") <= types.count("word") + types.count("date"):
                continue
            parsed = table.parse_numbers(index)
            self.has_ambiguous_numbers |= bool(parsed.is_ambiguous.any())
            separator = table.decimal_separator or parsed.decimal_separator or default_separator
            columns[index] = parsed.values[separator][parsed.cells.indices]
        self.numeric_indices = set(columns)
        self.numbers = np.array([*columns.values()], np.float64).reshape(-1, table.row_count).T
        self.numbers[np.isinf(self.numbers)] = np.nan
        # The rows near the end that follow an empty row, unless empty rows are common.
        detached = np.flatnonzero(np.diff(self.row_numbers[-100:]) > 1)
        starts = (detached + 1 + max(0, table.row_count - 100)).tolist()
        self.detached = {row for row in starts if row in self.footer and len(starts) < 5}

    def get_cells(self, row: int) -> list[str]:
        return [self.table.get_cell(row, index).strip() for index in range(len(self.table.names))]

    def quote_row(self, row: int) -> str:
        return quote(" ".join(filter(None, self.get_cells(row))))

    def find_summary_rows(self) -> dict[int, str]:
        """Return the reason for removing each row that is not data."""
        end = notes_start = self.table.row_count
        while notes_start - 1 in self.footer and self.is_note(notes_start - 1):
            notes_start -= 1
        end = next(filter(self.is_set_apart, range(notes_start, end)), end)
        reasons = dict.fromkeys(range(end, self.table.row_count), NOTE)
        with np.errstate(all="ignore"):
            reasons |= dict.fromkeys(self.find_subtotals(end), SUBTOTALS)
            is_data = ~np.isin(np.arange(end), list(reasons))
            for start in range(self.footer.start, end):
                if is_data[start] and self.is_summary_block(range(start, end), is_data[:start]):
                    for row in range(start, end):
                        reasons[row] = NOTE if row >= notes_start and row > start else "totals"
                    is_data[start:] = False
                    break
            is_data[0] = False
            if self.is_total(0, self.numbers[:end][is_data]):
                reasons[0] = "totals"
        return reasons

    def find_subtotals(self, end: int) -> list[int]:
        """Return rows that each sum the rows since the previous one, up to the table's end."""
        for column in self.numbers[:end].T[::-1][:MAX_SUBTOTAL_COLUMN_COUNT]:
            rows, total, count = [], 0.0, 0
            for row, value in enumerate(column.tolist()):
                is_sum = abs(value) >= 10 and math.isclose(value, total, rel_tol=RELATIVE_TOLERANCE)
                if is_sum and count == 1:  # the subtotal of one row repeats all of its numbers
                    is_sum = not (abs(self.numbers[row] - self.numbers[row - 1]) > 0).any()
                if is_sum:
                    rows.append(row)
                    total, count = 0.0, 0
                elif not math.isnan(value):
                    total, count = total + value, count + 1
            if len(rows) > 1 and rows[-1] >= max(end - 3, 3 * len(rows) - 1):
                return rows
        return []

    def is_summary_block(self, rows: range, is_data: np.ndarray) -> bool:
        """Return whether the last rows are a total or a mean, then other statistics and notes."""
        body = self.numbers[: rows.start][is_data]
        leaders = rows if rows.start in self.detached else rows[:1]
        if not any(self.is_total(row, body) or self.is_mean(row, body) for row in leaders):
            return False
        extremes = np.fmin.reduce(body), np.fmax.reduce(body)
        return all(
            self.is_total(row, body)
            or self.is_mean(row, body)
            or self.is_note(row)
            or self.has_new_word(row, is_category=row > rows.start and not self.detached)
            or any((self.numbers[row] == extreme).all() for extreme in extremes)
            for row in rows
        )

    def is_total(self, row: int, body: np.ndarray) -> bool:
        values = self.numbers[row]
        errors, precision = abs(values - np.nansum(body, 0)), _get_precision(values)
        # The rows may have been rounded after they were summed.
        matches = errors <= np.fmax(
            RELATIVE_TOLERANCE * abs(values), precision * len(body) ** 0.5 / 2
        )
        matches &= (abs(body) > 0).sum(0) >= 3
        # Small integers add up by chance.
        if np.prod((abs(values) / np.fmax(precision, 2 * errors))[matches]) < 100:
            return False
        is_outlier = (abs(values) >= 2.5 * np.fmax.reduce(abs(body)))[matches].any()
        if is_outlier and 2 * matches.sum() >= np.isfinite(values).sum():
            return True
        is_marked = np.isnan(values).any() or self.has_new_word(row, is_category=True)
        return bool(is_marked and (is_outlier or matches.sum() == np.isfinite(values).sum()))

    def is_mean(self, row: int, body: np.ndarray) -> bool:
        is_filled = np.isfinite(self.numbers[row])
        values, (means, deviations) = self.numbers[row, is_filled], _get_moments(body[:, is_filled])
        precision = _get_precision(values)
        if len(body) < 5 or not (abs(values - means) <= 0.51 * precision).all():
            return False
        return bool(np.prod(np.fmin(1, precision / deviations)) < 1e-3) and self.has_new_word(row)

    def has_new_word(self, row: int, is_category: bool = False) -> bool:
        """Return whether a row has a word that its column has nowhere else.

        With `is_category`, only columns of numbers or of repeated labels count.
        """
        for index, cell in enumerate(self.get_cells(row)):
            if classify_cell(cell) != "word":
                continue
            cells = self.table.factorize(index)
            is_repetitive = index in self.numeric_indices or 2 * len(cells.texts) <= len(
                self.numbers
            )
            if cells.count_rows()[cells.indices[row]] == 1 and (is_repetitive or not is_category):
                return True
        return False

    def is_note(self, row: int) -> bool:
        """Return whether a row is a lone remark, or in a wide table a remark and a value."""
        column_count = len(self.table.names)
        max_filled = min(2 if column_count >= 5 else 1, column_count - 1)
        if np.isfinite(self.numbers[row]).sum() >= max_filled:
            return False
        return sum(map(bool, self.get_cells(row))) <= max_filled and self.has_new_word(row)

    def is_set_apart(self, row: int) -> bool:
        """Return whether a remark can't be a data row whose other cells are missing."""
        table = self.table
        if row in self.detached or (
            table.field_counts is not None and table.field_counts[row] == 1
        ):
            return True
        index, text = next((i, cell) for i, cell in enumerate(self.get_cells(row)) if cell)
        if index in self.numeric_indices:
            return classify_cell(text) == "word"
        earlier_rows = range(max(0, row - MAX_FOOTER_ROW_COUNT), row)
        max_length = max(len(table.get_cell(other, index)) for other in earlier_rows)
        return len(earlier_rows) >= 5 and " " in text and len(text) > 2 * max_length


def _get_precision(values: np.ndarray) -> np.ndarray:
    """Return the place value of each number's last digit."""
    steps = 10.0 ** -np.arange(7)[:, None]
    is_multiple = abs(values / steps - np.round(values / steps)) < 1e-6
    return np.asarray(np.where(is_multiple, steps, steps[-1]).max(0))


def _get_moments(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard deviation, without np.nanmean's warnings."""
    counts = np.isfinite(numbers).sum(0)
    means = np.nansum(numbers, 0) / counts
    return means, np.sqrt(np.nansum((numbers - means) ** 2, 0) / counts)
