"""Parse dates and times as people write them."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from glassnet.tabular.io.cells import Cells, is_polars_text

FieldOrder = Literal["dmy", "mdy", "ymd"]

EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
SPREADSHEET_EPOCH_DAYS = 25_569

# English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTH_NAMES = [
    "jan january januar jän jänner janv janvier ene enero janeiro gen gennaio januari",
    "feb february februar févr février febrero fev fevereiro febbraio februari",
    "mar march mär mrz märz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo maio mag maggio mei",
    "jun june juni juin junio junho giu giugno",
    "jul july juli juil juillet julio julho lug luglio",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set setembro settembre",
    "oct october okt oktober octobre octubre out outubro ott ottobre",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dezembro dicembre",
]
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_FIELDS = {
    "YEAR": r"(?P<y>\d{4})",
    "MODERN": r"(?P<y>(?:19|20)\d\d)",
    "ANY": r"(?P<y>\d{4}|\d\d)",
    "MONTH": r"(?P<m>\d\d?)",
    "NAME": r"(?P<m>[^\W\d]{3,}?)",
    "DAY": r"(?P<d>\d\d?)(?:st|nd|rd|th|er)?",
}
# In the last two patterns, the order of the fields is not known.
_DATE_PATTERNS = [
    re.compile(re.sub("|".join(_FIELDS), lambda field: _FIELDS[field[0]], pattern))
    for pattern in [
        r"YEAR[-/.年년] ?MONTH[-/.月월] ?DAY[.日일]?(?:/\d{4}-\d\d-\d\d)?",  # an interval's start
        r"MODERN(?P<m>\d\d)(?P<d>\d\d)(?:\.0)?",
        r"MODERN[-/m](?P<m>\d\d)",
        r"MONTH[-/]MODERN",
        r"MODERN[- ]?(?:q(?P<quarter>[1-4])|w(?P<week>\d\d))",
        r"q(?P<quarter>[1-4])[-/ ]MODERN",
        r"NAME[-/., ]+YEAR",
        r"NAME[-/. ]+DAY[-/, ]+ANY",
        r"YEAR[-/ ]NAME[-/ ]DAY",
        r"DAY(?: of| de)?[-/. ]*NAME(?: de)?[-/., ]*ANY",
        r"(?P<serial>[1-7]\d{4}(?:\.\d+)?)",  # a spreadsheet's date that lost its format
        r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]ANY",
        r"(?P<first>\d\d?)(?P<dotted>\.) ?(?P<second>\d\d?)\. ?ANY",
    ]
]
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +")
_TIME = re.compile(
    r"(?:(.*?\d\.?)(?:[t ,]+| at |(?<=\d{4}):))??(\d{1,5}):([0-5]\d)(?::([0-6]\d))?(?:[.,](\d+))?"
    r" ?(?:([ap])\.? ?m\.?)? ?(z|[a-z]{3,4})?(?:([-+])(\d\d?):?(\d\d)?)?(?: (\d{4}))?"
)
_TIMES_WITHOUT_COLONS = [
    (re.compile(r"^(\d{8})t(\d\d)(\d\d)(\d\d)"), r"\1 \2:\3:\4"),
    (re.compile(r"(\d{4}) (\d\d?)\.(\d\d)$"), r"\1 \2:\3"),
]


class Timestamp(NamedTuple):
    """A cell, split into the text of its date and its parsed time."""

    date_text: str
    fields: tuple[int, ...] = ()
    """Hours, minutes and perhaps seconds. Without a date, two may be minutes and seconds."""
    fraction: float = 0.0
    """Of the last field."""
    zone_name: str = ""
    offset_minutes: int = 0


def split_timestamp(text: str) -> Timestamp:
    text = unicodedata.normalize("NFKC", text[:100]).strip().lower()
    if ":" not in text and len(text) > 12:
        for pattern, replacement in _TIMES_WITHOUT_COLONS:
            text = pattern.sub(replacement, text)
    if ":" not in text or not (match := _TIME.fullmatch(text)):
        return Timestamp(text)
    day, hour, minute, second, fraction, half, zone, sign, hours, minutes, year = match.groups("")
    fields = [int(hour) % 12 + 12 * (half == "p") if half else int(hour), int(minute)]
    if second or half:
        fields.append(int(second or 0))
    return Timestamp(
        f"{day} {year}" if year else day,
        tuple(fields),
        float(f"0.{fraction[:6]}") if fraction else 0.0,
        "" if zone in ("z", "uhr") else zone.upper(),
        int(f"{sign}1") * (60 * int(hours) + int(minutes or 0)) if sign else 0,
    )


@lru_cache(maxsize=50_000)
def match_date(date_text: str) -> dict[str, str]:
    """Return the fields of a date, by the names in `_DATE_PATTERNS`. Empty if it is no date."""
    date_text = _WEEKDAY.sub("", date_text)
    for pattern in _DATE_PATTERNS:
        if match := pattern.fullmatch(date_text):
            month = match.groupdict().get("m", "1")
            return match.groupdict("") if month.isdecimal() or month in _MONTHS else {}
    return {}


def parse_date(date_text: str, order: FieldOrder, first_year: int) -> float:
    """Return days since 1970-01-01, or NaN.

    `order` applies to dates such as 01/02/03. A two-digit year is in the century from `first_year`.
    """
    fields = match_date(date_text)
    if "serial" in fields:
        return float(fields["serial"]) - SPREADSHEET_EPOCH_DAYS
    if "first" in fields:
        fields = dict(zip(order, [fields["first"], fields["second"], fields["y"]], strict=True))
    try:
        year, month = int(fields["y"]), fields.get("m", "1")
        year = expand_year(year, first_year) if len(fields["y"]) <= 2 else year
        if fields.get("week"):
            return date.fromisocalendar(year, int(fields["week"]), 1).toordinal() - EPOCH_ORDINAL
        month_number = (_MONTHS.get(month) or int(month)) + 3 * (int(fields.get("quarter", 1)) - 1)
        return date(year, month_number, int(fields.get("d", 1))).toordinal() - EPOCH_ORDINAL
    except KeyError, ValueError:
        return np.nan


def expand_year(year: int, first_year: int) -> int:
    return first_year + (year - first_year) % 100


def is_date(text: str) -> bool:
    """Return whether a cell has the syntax of a date or a time. A serial number doesn't count."""
    timestamp = split_timestamp(text)
    if not timestamp.date_text:
        return bool(timestamp.fields)
    return match_date(timestamp.date_text).keys() - {"serial"} != set()


def cast_iso_dates(cells: Cells) -> np.ndarray | None:
    """Parse a long column with Polars, if all of it has one ISO 8601 format."""
    if not is_polars_text(cells):
        return None
    first = cells.first(ignore_nulls=True) or ""
    if not (match := re.fullmatch(r"\d{4}-\d\d-\d\d(?:([T ])[\d:.]+(Z|[-+][\d:]+)?)?", first)):
        return None
    format = "%Y-%m-%d" + (f"{match[1]}%H:%M:%S%.f" if match[1] else "") + "%#z" * bool(match[2])
    times = cells.str.to_datetime(format, time_unit="us", strict=False)
    # %Y also accepts the 24 of 24-01-31, as a year in antiquity.
    if times.null_count() > cells.null_count() or times.dt.year().min() < 1000:
        return None
    return np.asarray(times.to_numpy())
