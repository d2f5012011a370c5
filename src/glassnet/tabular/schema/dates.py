"""Read a column as dates or times, and infer how they are written."""

import re
from datetime import UTC, date, datetime
from functools import cache
from math import isnan, nan

import numpy as np
from msgspec.structs import replace

from glassnet.errors import InputError, Suggestion, quote
from glassnet.tabular.io import Table
from glassnet.tabular.io.date_parsing import (
    FieldOrder,
    Timestamp,
    cast_iso_dates,
    expand_year,
    is_date,
    match_date,
    parse_date,
    split_timestamp,
)
from glassnet.tabular.io.missing import is_missing
from glassnet.tabular.io.number_parsing import parse_number
from glassnet.tabular.schema.columns import DateColumn, TimeFormat
from glassnet.tabular.schema.values import (
    MAX_SCALE_SIZE,
    ParsedValues,
    check_values,
    is_mostly_values,
)

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "%d/%m/%Y", "%m/%d/%Y", "%y/%m/%d"
MONTH_FIRST_DOTTED, MONTH_AND_YEAR = "%m.%d.%Y", "%b-%y"
SAMPLE_SIZE = 100
MICROSECONDS_PER_DAY = 86_400_000_000

_FIELD_ORDERS: dict[str, FieldOrder] = {"%d": "dmy", "%m": "mdy", "%y": "ymd"}
_NORTH_AMERICAN_ZONES = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
# Hours east of UTC. CST and IST are left out, as each names several zones.
_ZONES = _NORTH_AMERICAN_ZONES | {
    **{"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12},
    **{"NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8},
}
# Directives that other languages have and `strptime` lacks.
_DIRECTIVES = {"%F": "%Y-%m-%d", "%D": "%m/%d/%y", "%.f": ".%f", "%#z": "%z", "%-": "%"}


def read_dates(column: DateColumn, table: Table, index: int) -> np.ndarray:
    if (days := _read_typed_dates(table, index, column.format)) is not None:
        return days
    timestamps = _split_cells(table, index)
    if not column.format:
        key = index, "date format"
        table.conventions[key] = table.conventions.get(key) or _infer_format(
            table, index, timestamps
        )
        column = replace(column, format=table.conventions[key])
    return check_values(column, table, index, _parse_column(column, table, index, timestamps))


def infer_date_column(
    table: Table, index: int, requested_format: str | None = None
) -> tuple[DateColumn, np.ndarray] | None:
    """Return the column and its values, or None if it holds something else than dates.

    `requested_format` is "" if the user says that it holds dates but gives no format.
    """
    format = requested_format or ""
    # With a format, a cell that doesn't fit is more likely a wrong format than a missing value.
    column = DateColumn(table.names[index], index, format, lenient=requested_format == "")
    days, first_year = _read_typed_dates(table, index, format), None
    if days is None:
        if requested_format is None:
            if _holds_months(table, index):
                column = replace(column, format=MONTH_AND_YEAR)
            elif not _may_hold_dates(table, index):
                return None
        timestamps = _split_cells(table, index)
        column = replace(
            column,
            format=column.format or _infer_format(table, index, timestamps),
            time_format="h:mm" if format else _infer_time_format(table, index, timestamps),
            zone_offsets=_infer_zone_offsets(timestamps),
        )
        first_year = _infer_first_year(column, table, timestamps)
        column = replace(column, first_year=first_year or column.first_year)
        parsed = _parse_column(column, table, index, timestamps)
        is_small = requested_format is None and len(timestamps) <= 2 * MAX_SCALE_SIZE
        if is_small and not is_mostly_values(table, index, parsed):
            return None
        days = check_values(column, table, index, parsed, is_training=True)
    if first_year is None and not np.isnan(days).all():  # for two-digit years at prediction
        middle_year = 1970 + (np.nanmin(days) + np.nanmax(days)) / 2 / 365.2425
        column = replace(column, first_year=int(round(middle_year, -1)) - 50)
    return replace(column, has_time=bool((days % 1 > 0).any())), days


def _read_typed_dates(table: Table, index: int, format: str) -> np.ndarray | None:
    times = None if format.startswith("%Y") else cast_iso_dates(table.columns[index])
    if table.get_dtype_kind(index) == "M":
        times = table.get_array(index)
    if times is None:
        return None
    microseconds = times.astype("M8[us]").astype(np.int64)
    return np.where(np.isnat(times), nan, microseconds / float(MICROSECONDS_PER_DAY))


def _split_cells(table: Table, index: int) -> list[Timestamp]:
    return [split_timestamp(text or "") for text in table.factorize(index).texts]


def _parse_column(
    column: DateColumn, table: Table, index: int, timestamps: list[Timestamp]
) -> ParsedValues:
    texts, indices = table.factorize(index)
    order = _FIELD_ORDERS.get(column.format[:2])
    is_custom = column.format not in ("", DAY_FIRST, MONTH_FIRST, YEAR_FIRST)

    @cache
    def parse_day(text: str) -> float:
        # 05.03.2024 is in March, whatever training's 05/03/2024 was.
        if column.format == MONTH_FIRST and match_date(text).get("dotted"):
            return parse_date(text, "dmy", column.first_year)
        days = parse_date(text, order or "dmy", column.first_year)
        if order or "first" not in match_date(text):
            return days
        return days if days == parse_date(text, "mdy", column.first_year) else nan

    values = []
    for text, timestamp in zip(texts, timestamps, strict=True):
        days = _parse_with_format(text, column) if is_custom and text else nan
        if days != days and (timestamp.date_text or timestamp.fields):
            day = parse_day(timestamp.date_text) if timestamp.date_text else 0
            microseconds = day * MICROSECONDS_PER_DAY + round(
                _get_seconds(timestamp, column) * 1e6, 0
            )
            days = microseconds / MICROSECONDS_PER_DAY
        values.append(days)
    is_invalid = [days != days and not is_missing(t) for t, days in zip(texts, values, strict=True)]
    invalid_rows = np.flatnonzero(np.array(is_invalid, bool)[indices])
    if len(invalid_rows) and not column.lenient:
        _explain_time(column, table, index, timestamps[indices[invalid_rows[0]]], invalid_rows[0])
    return ParsedValues(np.array(values, np.float64)[indices], invalid_rows)


def _explain_time(
    column: DateColumn, table: Table, index: int, timestamp: Timestamp, row: int
) -> None:
    """Raise if a cell is invalid only because its time has two readings."""
    if timestamp.zone_name and match_date(timestamp.date_text):
        problem = "has a time zone that can't be related to the column's other times"
        raise table.create_cell_error(row, index, problem, advice="write offsets, such as +05:30")
    if timestamp.fields and not timestamp.date_text and column.time_format:
        problem = "can't be compared with training's times: two fields could be h:mm or mm:ss"
        raise table.create_cell_error(row, index, problem, advice="write it as in training")


def _get_seconds(timestamp: Timestamp, column: DateColumn) -> float:
    """Return the time in seconds from midnight UTC, or NaN if the column can't settle it."""
    date_text, fields, fraction, zone_name, offset_minutes = timestamp
    if not fields:
        return 0
    if not date_text:
        unsettled = "h:mm:ss" if len(fields) == 2 else "two fields"
        if column.time_format in ("", unsettled):
            return nan
        if column.time_format == "mm:ss" and len(fields) == 2:
            fields = (0, *fields)
    if zone_name:
        standard = _ZONES[zone_name] * 60 if zone_name in _ZONES else None
        zone_offset = column.zone_offsets.get(zone_name, column.zone_offsets.get("*", standard))
        if zone_offset is None:
            return nan
        offset_minutes += zone_offset
    seconds = fields[2] + fraction if len(fields) == 3 else 60 * fraction
    return (60 * fields[0] + fields[1] - offset_minutes) * 60 + seconds


def _parse_with_format(text: str, column: DateColumn) -> float:
    format = _translate_format(column.format)
    try:
        moment = datetime.strptime(text.strip(), format)
        if "%y" in format:
            moment = moment.replace(year=expand_year(moment.year, column.first_year))
        elif not re.search("%[YG]", format):
            moment = moment.replace(year=1970)
    except ValueError as error:
        if "directive" in str(error) or "stray %" in str(error):
            message = f"{quote(column.format)} is not a date format"
            raise InputError(message, advice="write it like %d/%m/%Y") from None
        return nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400


@cache
def _translate_format(format: str) -> str:
    for directive, replacement in _DIRECTIVES.items():
        format = format.replace(directive, replacement)
    return re.sub("(?:19|20)%y", "%y", format)


def _may_hold_dates(table: Table, index: int) -> bool:
    sample = table.sample_cells(index, SAMPLE_SIZE)
    if len(sample) < SAMPLE_SIZE // 10 and table.is_text(index):  # perhaps mostly empty
        sample = table.factorize(index).texts[: 10 * SAMPLE_SIZE]
    texts = [text.strip() for text in sample if text and not is_missing(text)]
    if not any(map(is_date, texts[:: 1 + len(texts) // 8])):
        return False
    if all(parse_number(text).is_number for text in texts):  # dates only if all are like 20240131
        cells = (text for text in table.factorize(index).texts if text and not is_missing(text))
        return all(is_date(t) and not isnan(parse_date(t.strip(), "ymd", 0)) for t in cells)
    is_version = re.compile(r"\d\.\d\d?\.\d\d?").fullmatch
    return 2 * sum(is_date(text) and not is_version(text) for text in texts) > len(texts)


def _holds_months(table: Table, index: int) -> bool:
    """A spreadsheet saves a month as Jan-24. Days, as in Jan-31, would have more endings."""
    is_month = re.compile(r"[A-Za-z]{3}-\d\d").fullmatch
    if not any(is_month(text or "") for text in table.sample_cells(index, 10)):
        return False
    texts = [text for text in table.factorize(index).texts if text and not is_missing(text)]
    ending_count = len({text[4:] for text in texts})
    is_valid = all(is_month(text) and is_date(f"1-{text}") for text in texts)
    return is_valid and len(texts) > 4 * ending_count and ending_count != 31


def _infer_format(table: Table, index: int, timestamps: list[Timestamp]) -> str:
    """Return the order of the fields in dates such as 01/02/03, or "" if none depends on it."""
    texts = [t for t in dict.fromkeys(t.date_text for t in timestamps) if "first" in match_date(t)]
    matches = [match_date(text) for text in texts]
    if not matches:
        return ""
    is_dotted = any(match.get("dotted") for match in matches)
    day_first, month_first = (
        np.array([parse_date(text, order, 2000) for text in texts]) for order in ("dmy", "mdy")
    )
    lead = np.isnan(month_first).sum() - np.isnan(day_first).sum()
    if all(len(m["first"]) == len(m["y"]) == 2 and int(m["second"]) <= 12 for m in matches):
        firsts, lasts = ([int(match[field]) for match in matches] for field in ("first", "y"))
        if _are_days(lasts, years=firsts):
            return YEAR_FIRST
        if 1 <= min(lasts) <= max(lasts) <= 31 and not _are_days(firsts, years=lasts):
            short_formats = ["%d/%m/%y", *["%m/%d/%y"] * bool(lead <= 0), YEAR_FIRST]
            problem = "could have the day or the year first"
            raise _create_format_error(table, index, texts[0], problem, short_formats)
    if lead < 0:
        return MONTH_FIRST_DOTTED if is_dotted else MONTH_FIRST
    if lead > 0 or is_dotted:
        return DAY_FIRST
    differs = (day_first != month_first) & ~np.isnan(day_first)
    if not differs.any():
        return ""
    example, problem = texts[differs.argmax()], "could have the day or the month first"
    raise _create_format_error(table, index, example, problem, [DAY_FIRST, MONTH_FIRST])


def _are_days(values: list[int], years: list[int]) -> bool:
    """Return whether one two-digit field must be the day and the other the year."""
    if min(values) < 1 or max(values) > 31:
        return False
    if min(years) < 1 or max(years) > 31:
        return True
    # Days reach the end of a month, and vary more than years.
    is_wider = max(values) - min(values) >= 2 * (max(years) - min(years))
    return is_wider and max(values) >= 28 and max(values) > max(years)


def _infer_time_format(table: Table, index: int, timestamps: list[Timestamp]) -> TimeFormat:
    """Return `DateColumn.time_format`, from the cells that have a time and no date."""
    times = [timestamp for timestamp in timestamps if timestamp.fields and not timestamp.date_text]
    if len(times) <= sum(bool(match_date(timestamp.date_text)) for timestamp in timestamps):
        return ""
    short, long = ([time for time in times if len(time.fields) == count] for count in (2, 3))
    max_first_field = max((time.fields[0] for time in short), default=0)
    if any(time.fraction for time in short):
        return "mm:ss"
    has_seconds = any(time.fields[2] or time.fraction for time in long)
    if not has_seconds and max_first_field < 24:
        return "h:mm"
    if not short or not long:
        return "two fields" if short else "h:mm:ss"
    # A stopwatch shows 59:52 and then 1:00:07.
    hours = [time.fields[0] for time in long]
    if 24 <= max_first_field < 60 and 1 <= min(hours) <= max(hours) < 24:
        return "mm:ss"
    raise _create_format_error(table, index, short[0], "could be h:mm or mm:ss", ["%H:%M", "%M:%S"])


def _infer_zone_offsets(timestamps: list[Timestamp]) -> dict[str, int | None]:
    names = {timestamp.zone_name for timestamp in timestamps} - {""}
    if "CST" in names and names & _NORTH_AMERICAN_ZONES.keys():
        return {"CST": -6 * 60}
    if (
        len(names) == 1 and not names & _ZONES.keys()
    ):  # local time, which can't be mixed with others
        return {names.pop(): 0, "*": None}
    return {}


def _infer_first_year(column: DateColumn, table: Table, timestamps: list[Timestamp]) -> int | None:
    """Return the start of the hundred years centered on the column's two-digit years, if any."""
    field = "first" if column.format.startswith("%y") else "y"
    texts = {
        t: match_date(t).get(field, "") for t in dict.fromkeys(t.date_text for t in timestamps)
    }
    years = sorted({int(year) for year in texts.values() if len(year) == 2})
    century = re.search("(19|20)%y", column.format)
    if not years:
        return 100 * int(century[1]) if century else 1950 if "%y" in column.format else None
    # The years are consecutive around a circle of 100, but for their widest interval.
    interval, start = max(((year - years[i - 1] - 1) % 100, year) for i, year in enumerate(years))
    middle = (start + (99 - interval) // 2) % 100
    if century:
        return 100 * int(century[1]) + middle - 49
    if 2000 + middle <= date.today().year + 5 or middle >= 50:
        return expand_year(middle, 1950) - 49
    short_format = (column.format or "%d-%b-%y").replace("%Y", "%y")
    formats = [short_format.replace("%y", f"{prefix}%y") for prefix in (19, 20)]
    text = next(text for text, year in texts.items() if len(year) == 2)
    raise _create_format_error(table, column.position, text, "could be in either century", formats)


def _create_format_error(
    table: Table, index: int, example: str | Timestamp, problem: str, formats: list[str]
) -> InputError:
    """Return an error about the first cell that has the date text or the timestamp `example`."""
    is_example = [example in (t, t.date_text) for t in _split_cells(table, index)]
    row = int(np.array(is_example)[table.factorize(index).indices].argmax())
    suggestions = (Suggestion("date", f, column=table.get_column_key(index)) for f in formats)
    advice = f"write it like {'2024-01-31' if isinstance(example, str) else '1:05:30'}"
    return table.create_cell_error(row, index, problem, *suggestions, advice=advice)
