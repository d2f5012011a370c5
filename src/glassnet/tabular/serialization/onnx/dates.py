"""Text to days since 1970-01-01, as `read_dates` gives them."""

import re

import numpy as np

from glassnet.errors import InputError, quote
from glassnet.tabular.io.missing import NUMERIC_MISSING_TOKENS
from glassnet.tabular.schema import DateColumn
from glassnet.tabular.schema.dates import MONTH_FIRST
from glassnet.tabular.serialization.onnx.graph import STRING, Tensor
from glassnet.tabular.serialization.onnx.labels import escape_words, split_strings

_MISSING = rf"\s*(?i:{escape_words(NUMERIC_MISSING_TOKENS)})\s*"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}"
_EIGHT_DIGITS = r" *(?:19|20)\d{6}(?:\.0)? *"
_TIME = r"(?:[T ]\d{1,5}:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:Z|[-+]\d\d(?::\d\d)?)?)?"
_TWO_FIELDS, _THREE_FIELDS = r"\d{1,2}:\d\d(?:\.\d+)?", r"\d{1,5}:\d\d:.*"
_YEAR_LAST_EXAMPLES = {"%d": " or 31/01/2024", "%m": " or 01/31/2024"}
_DAYS_AT_MARCH_OF_YEAR_0 = -719_468


def format_example(column: DateColumn) -> str:
    if column.time_format in ("mm:ss", "h:mm:ss", "two fields"):
        return "45:30" if column.time_format == "two fields" else "1:05:30"
    return (
        f"2024-01-31{_YEAR_LAST_EXAMPLES.get(column.format[:2], '')}{' 09:30:00' * column.has_time}"
    )


def parse_days(column: DateColumn, text: Tensor) -> Tensor:
    """Return float64 days, with NaN for a missing value. Any other invalid text stops the run."""
    if re.match("%Y.?%d", column.format):
        raise InputError(
            f"column {quote(column.name)} has the day between the year and the month, which an "
            "export can't read",
            advice="train with dates like 2024-01-31",
        )
    is_missing = text.matches(_MISSING)
    text = _add_epoch(column, text.replace_where(is_missing, "1970-01-01"))
    if column.format in ("", "%Y%m%d"):
        text = _insert_dashes(text)
    order = column.format[:2]
    forms = f"{_YEAR_FIRST}|{_YEAR_LAST}" if order in _YEAR_LAST_EXAMPLES else _YEAR_FIRST
    text = text.replace_where(text.matches(rf" *(?:{forms}){_TIME} *").apply("Not"), "0-0-0")

    date, time = split_strings(_replace_with_spaces(text, "T", 2), "", 2)
    for separator in "-/.":
        date = _replace_with_spaces(date, separator, 3)
    first, second, third = map(_parse_number, split_strings(date, "", 3))
    year, month, day = first, second, third
    if order in _YEAR_LAST_EXAMPLES:
        is_year_last = text.matches(f" *{_YEAR_LAST}.*")
        year = year.replace_where(is_year_last, third)
        day = day.replace_where(is_year_last, first)
        if order == "%m":
            # Points go with the day first, unless training showed otherwise.
            separators = "[-/]" if column.format == MONTH_FIRST else "[-/.]"
            is_month_first = text.matches(rf" *\d\d?{separators}.*")
            month = month.replace_where(is_month_first, first)
            day = day.replace_where(is_month_first, second)
    days = _compute_month_start(year, month) + day - 1
    is_valid = month.clip(1, 12).equals(month).apply("And", day.clip(1, 31).equals(day))
    is_valid = is_valid.apply("And", days < _compute_month_start(year, month + 1))

    time, east = split_strings(time, "+", 2)
    time, west = split_strings(time, "-", 2)
    seconds = _parse_seconds(split_strings(time, "Z", 2)[0])
    seconds = seconds - _parse_seconds(east) + _parse_seconds(west)
    # ONNX can raise an error only by an index out of range. The runtime quotes the node's name.
    problem = f"column {quote(column.name)} has a cell that is not a date like "
    zeros = text.graph.as_tensor([0], np.float64).apply(
        "Gather",
        is_valid.apply("Not").cast(np.int64),
        name=f"{problem}{format_example(column)} ({column.position + 1})",
    )
    return (days + seconds / 86_400 + zeros).replace_where(is_missing, np.nan)


def _add_epoch(column: DateColumn, text: Tensor) -> Tensor:
    """Put 1970-01-01 before each time without a date that `column.time_format` accepts."""
    prefixes = {}
    if column.time_format in ("h:mm", "mm:ss", "h:mm:ss"):
        prefixes[_THREE_FIELDS] = "1970-01-01 "
    if column.time_format == "mm:ss" or column.format.startswith("%M"):
        prefixes[_TWO_FIELDS] = "1970-01-01 0:"
    elif column.time_format in ("h:mm", "two fields"):
        prefixes[_TWO_FIELDS] = "1970-01-01 "
    for pattern, prefix in prefixes.items():
        # One digit of minutes needs a second.
        padded = text.replace_where(
            text.matches(r"\d:\d\d(?:\.\d+)?"), text.graph.as_tensor("0", STRING) + text
        )
        text = text.replace_where(
            text.matches(pattern), text.graph.as_tensor(prefix, STRING) + padded
        )
    return text


def _insert_dashes(text: Tensor) -> Tensor:
    """Rewrite 20240131 as 2024-1-31."""
    is_compact = text.matches(_EIGHT_DIGITS)
    number = _parse_number(text.replace_where(is_compact.apply("Not"), "0")).cast(np.int64)
    fields = number / 10_000, (number / 100).apply("Mod", 100), number.apply("Mod", 100)
    year, month, day = (field.cast(STRING) for field in fields)
    return text.replace_where(is_compact, year + "-" + month + "-" + day)


def _compute_month_start(year: Tensor, month: Tensor) -> Tensor:
    """Count years from March, so that the leap day comes last."""
    is_early = (month < 3).cast(np.float64)
    year, month = year - is_early, month + is_early * 12 - 3
    leap_days = (
        (year / 4).apply("Floor") - (year / 100).apply("Floor") + (year / 400).apply("Floor")
    )
    month_days = ((month * 153 + 2) / 5).apply("Floor")
    return year * 365 + leap_days + month_days + _DAYS_AT_MARCH_OF_YEAR_0


def _parse_seconds(time: Tensor) -> Tensor:
    hours, minutes, seconds = map(_parse_number, split_strings(time, ":", 3))
    return (hours * 60 + minutes) * 60 + seconds


def _parse_number(digits: Tensor) -> Tensor:
    return digits.replace_where(digits.matches(" *"), "0").cast(np.float64)


def _replace_with_spaces(text: Tensor, separator: str, part_count: int) -> Tensor:
    joined, *others = split_strings(text, separator, part_count)
    for other in others:
        joined = joined + " " + other
    return joined
