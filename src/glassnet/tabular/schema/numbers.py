"""Read a column as numbers, and infer how its numbers are written."""

import re
from typing import Literal

import numpy as np
from msgspec.structs import replace

from glassnet.errors import InputError, Suggestion
from glassnet.tabular.io import Table
from glassnet.tabular.io.number_parsing import ParsedNumbers, parse_number
from glassnet.tabular.io.table import SHEET
from glassnet.tabular.schema.columns import NumericColumn
from glassnet.tabular.schema.labels import BOOLEAN_LITERALS
from glassnet.tabular.schema.values import ParsedValues, check_values, is_mostly_values

SAMPLE_SIZE = 200

# A number without one of these units is on another scale than a number with it.
_MULTIPLIERS = {"k", "K", "M", "B", "bn", "mn", "Mio", "Mio.", "thousand", "million", "billion"}
_LONG_KEY = re.compile(r"[0-9]{16,}|\+[0-9]{10,}")
_TIME_OF_DAY = re.compile(r"([01][0-9]|2[0-4])[0-5][0-9]")


def read_numbers(column: NumericColumn, table: Table, index: int) -> np.ndarray:
    return check_values(column, table, index, _parse_column(column, table, index))


def infer_numeric_column(
    table: Table, index: int, is_requested: bool = False
) -> tuple[NumericColumn, np.ndarray] | None:
    """Return the column and its values, or None if it holds something else than numbers."""
    column = NumericColumn(
        table.names[index], index, delimiter=table.delimiter, lenient=is_requested
    )
    if plain := _get_plain_numbers(table, index):
        column = replace(column, decimal_separator=plain[1])
        parsed = _mask_infinities(plain[0])
    else:
        if not is_requested and not _may_hold_numbers(table, index):
            return None
        cells = table.parse_numbers(index)
        currencies = cells.count_affixes(cells.currencies)
        currency = max(currencies.keys() - {""}, key=lambda key: (currencies[key], key), default="")
        column = replace(column, unit=_choose_unit(cells), currency=currency)
        is_valid = (cells.is_number & _has_unit(cells, column.unit))[cells.cells.indices]
        is_invalid = ~is_valid & ~cells.is_missing[cells.cells.indices]
        outline = ParsedValues(np.where(is_valid, 0, np.nan), np.flatnonzero(is_invalid))
        if not is_requested and not is_mostly_values(table, index, outline):
            return None
        is_list = cells.may_be_option_lists and table.delimiter != ";" and not is_requested
        if is_list and "," not in {table.decimal_separator, *_get_shown_separators(table)}:
            return None
        column = replace(column, decimal_separator=_choose_separator(table, index, cells, None))
        parsed = _parse_column(column, table, index)
    values = check_values(column, table, index, parsed, is_training=True)
    percent = "points" if column.unit == "%" else _infer_percent_scale(values)
    return replace(column, percent=percent), values


def holds_codes(table: Table, index: int) -> bool:
    """Return whether digits name things here: postcodes such as 01234, phones or very long keys."""
    sample = [text.strip() for text in table.sample_cells(index, SAMPLE_SIZE) if text]
    if 2 * len([*filter(_LONG_KEY.fullmatch, sample)]) > len(sample):
        return True
    if not table.is_text(index) or not any(map(str.isdecimal, sample)):
        return False
    texts = [text.strip() for text in table.factorize(index).texts if text]
    codes = list(filter(str.isdecimal, texts))
    is_padded = any(len(code) > 2 and code[0] == "0" for code in codes)
    # Codes that hardly repeat are no use as labels, and amounts are sometimes padded too.
    is_repetitive = len(texts) <= max(2, table.row_count // 2)
    return is_padded and is_repetitive and not all(map(_TIME_OF_DAY.fullmatch, codes))


def _get_plain_numbers(table: Table, index: int) -> tuple[np.ndarray, str] | None:
    plain = table.get_plain_numbers(index)
    if plain and plain[1]:
        settled = table.conventions.setdefault((index, "decimal separator"), plain[1])
        return plain if plain[1] == (table.decimal_separator or settled) else None
    return plain


def _mask_infinities(numbers: np.ndarray) -> ParsedValues:
    values = numbers.astype(np.float64, copy=False)
    if not (is_infinite := np.isinf(values)).any():
        return ParsedValues(values)
    return ParsedValues(np.where(is_infinite, np.nan, values), np.flatnonzero(is_infinite))


def _parse_column(column: NumericColumn, table: Table, index: int) -> ParsedValues:
    if plain := _get_plain_numbers(table, index):
        parsed = _mask_infinities(plain[0])
        if column.unit == "%":
            return parsed._replace(values=_scale_percentages(column, table, index, parsed.values))
        return parsed
    cells = table.parse_numbers(index)
    texts, indices = cells.cells
    values = cells.values[_choose_separator(table, index, cells, column) or "."].copy()
    is_percent = cells.units == "%"
    is_valid = _has_unit(cells, column.unit)
    if not column.unit and column.percent:
        is_valid |= is_percent
        values[is_percent] /= 100 if column.percent == "fraction" else 1
    values[~is_valid | np.isinf(values)] = np.nan
    _check_currency(column, table, index, cells)
    is_invalid = np.isnan(values) & ~cells.is_missing
    if is_invalid.any() and np.isin(values[~np.isnan(values)], (0, 1)).all():
        for i in np.flatnonzero(is_invalid):
            values[i] = BOOLEAN_LITERALS.get((texts[i] or "").strip().lower(), np.nan)
        is_invalid &= np.isnan(values)
    values = values[indices]
    if column.unit == "%":
        is_bare = ~is_percent[indices]
        bare_values = _scale_percentages(column, table, index, np.where(is_bare, values, np.nan))
        values = np.where(is_bare, bare_values, values)
    return ParsedValues(values, np.flatnonzero(is_invalid[indices]))


def _may_hold_numbers(table: Table, index: int) -> bool:
    texts = table.sample_cells(index, SAMPLE_SIZE)
    if len(texts) < SAMPLE_SIZE // 2:  # the sample of a mostly empty column says little
        texts = table.factorize(index).texts
        texts = texts[:: 1 + len(texts) // SAMPLE_SIZE]
    return 8 * sum(parse_number(text).is_number for text in texts) >= len(texts)


def _choose_unit(cells: ParsedNumbers) -> str:
    units = cells.count_affixes(cells.units)
    unit = "%" if "%" in units else max(sorted(units), key=units.__getitem__, default="")
    # Seats end in many letters, and ranks in "th".
    return unit if unit == "%" or (3 * units[unit] > units.total() and unit != "th") else ""


def _has_unit(cells: ParsedNumbers, unit: str) -> np.ndarray:
    """Return which cells are in `unit`. One without a unit is, unless the unit is a multiplier."""
    is_bare = (cells.units == "") & ((unit not in _MULTIPLIERS) | (cells.values["."] == 0))
    return np.asarray((cells.units == unit) | is_bare)


def _check_currency(column: NumericColumn, table: Table, index: int, cells: ParsedNumbers) -> None:
    has_currency = cells.is_number & (cells.currencies != "")
    if column.currency is None or not has_currency.any():
        return
    first = cells.currencies[has_currency][0]
    expected = column.currency or table.conventions.setdefault((index, "currency"), first)
    if (is_other := has_currency & (cells.currencies != expected)).any():
        row = int(is_other[cells.cells.indices].argmax())
        problem = f"is in another currency than the column's {expected}"
        raise table.create_cell_error(row, index, problem, advice="convert it")


def _infer_percent_scale(values: np.ndarray) -> Literal["", "points", "fraction"]:
    """Return whether numbers without a percent sign could only be percentages, or fractions."""
    large_count = np.count_nonzero(values > 1) + np.count_nonzero(values < -1)
    small_count = np.count_nonzero(values > 0) + np.count_nonzero(values < 0) - large_count
    return "points" if large_count >= small_count else "" if large_count else "fraction"


def _scale_percentages(
    column: NumericColumn, table: Table, index: int, values: np.ndarray
) -> np.ndarray:
    """Convert numbers without a percent sign, in a column of percentages."""
    scale = _infer_percent_scale(values)
    if scale != "points" and table.delimiter == SHEET:  # a sheet shows 12% and stores 0.12
        return np.asarray(values * 100)
    if scale == "points" or column.lenient:
        return values
    row = int(((values != 0) & (abs(values) <= 1)).argmax())
    problem = f"could be {values[row]:g}% or {100 * values[row]:g}%"
    literal = Suggestion("number", column=table.get_column_key(index), purpose="for the former")
    raise table.create_cell_error(row, index, problem, literal, advice="write it with %")


def _choose_separator(
    table: Table, index: int, cells: ParsedNumbers, trained: NumericColumn | None
) -> str:
    """Return the column's decimal separator, or "" if no cell depends on it."""
    key = index, "decimal separator"
    separator = table.decimal_separator or table.conventions.get(key) or cells.decimal_separator
    if not separator and cells.is_ambiguous.any():
        candidates = _find_separator_candidates(table, cells, trained)
        if len(candidates := candidates - {""}) != 1:
            raise _create_separator_error(table, index, cells)
        [separator] = candidates
    if separator:
        table.conventions[key] = separator
    return str(separator)


def _find_separator_candidates(
    table: Table, cells: ParsedNumbers, trained: NumericColumn | None
) -> set[str]:
    """Return every separator that the other columns, the delimiter or training point to."""
    shown, delimiter = _get_shown_separators(table), table.delimiter
    trained_separator = trained.decimal_separator if trained else ""
    if trained and trained_separator and delimiter in ("", trained.delimiter):
        return shown or {trained_separator}
    if delimiter == ",":  # a quoted "1,200" may still be from someone who writes decimal commas
        has_commas = (abs(cells.values["."]) > abs(cells.values[","])).any()
        return shown | {".", cells.implied_separator, trained_separator if has_commas else ""}
    if delimiter == SHEET:  # its numeric cells are written with a point, whatever their size
        return {"."}
    if not shown and (delimiter in ("", " ") or (delimiter != ";" and trained_separator == ".")):
        shown = {"."}
    return shown and shown | {cells.implied_separator}


def _create_separator_error(table: Table, index: int, cells: ParsedNumbers) -> InputError:
    row = int(cells.is_ambiguous[cells.cells.indices].argmax())
    with_point, with_comma = (values[cells.cells.indices[row]] for values in cells.values.values())
    return table.create_cell_error(
        row,
        index,
        f"could be {with_point:.15g} or {with_comma:.15g}",
        Suggestion("decimal", "point"),
        Suggestion("decimal", "comma"),
        advice="" if table.delimiter else "convert the column to numbers",
    )


def _get_shown_separators(table: Table) -> set[str]:
    """Return the decimal separators that the table's numeric columns show."""
    if table.shown_separators is None:
        separators = set()
        for index in range(len(table.names)):
            if plain := table.get_plain_numbers(index):
                separators.add(plain[1])
            elif _may_hold_numbers(table, index):
                cells = table.parse_numbers(index)
                is_numeric = (cells.is_number | cells.is_missing).mean() > 0.8
                if is_numeric and (table.delimiter == ";" or not cells.may_be_option_lists):
                    separators.add(cells.decimal_separator)
        table.shown_separators = separators - {""}
    return set(table.shown_separators)
