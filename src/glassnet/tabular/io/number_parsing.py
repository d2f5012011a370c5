"""Parse numbers as people write them: with either decimal separator, a currency or a unit."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from math import nan
from typing import NamedTuple

import numpy as np

from glassnet.tabular.io.cells import Cells, Factorized, is_polars_text
from glassnet.tabular.io.missing import is_missing

# A plain number whose point or comma can't be a thousands separator.
SHOWS_SEPARATOR = re.compile(r" *-?(?:0([.,])[0-9]+|[0-9]+([.,])(?:[0-9]{1,2}|[0-9]{4,})) *")

_CURRENCY = (
    r"(?:[A-Z]{0,2}[$¢-¥֏؋৳฿៛﷼\u20a0-\u20c1]|(?:Rs|Rp|[kK]r|Fr|руб)\.?|zł|Kč|USD|EUR|GBP|CHF|JPY"
    r"|CNY|INR|CAD|AUD|NZD|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|RUB|TRY|KRW|HKD|SGD|AED)"
)
_CURRENCY_CODES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "zł": "PLN"}
_FORMATTED_NUMBER = re.compile(
    rf"(?P<sign>[-+(]?) ?(?:(?P<prefix>{_CURRENCY}|%) *(?P<inner_sign>[-+(]?) ?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '’](?=[0-9]))*(?:[eE][-+]?[0-9]+)?)(?P<early_end>[-)]?) ?"
    rf"(?P<unit>%|(?:[^\W\d]|°)(?:[^\W\d]|[°/. ]){{0,9}}?[23]?)?? ?(?P<suffix>{_CURRENCY})?"
    r"(?P<end>[-)]?)"
)
_ACCOUNTING_ZERO = re.compile(rf"({_CURRENCY}) *-|- *({_CURRENCY})")
_DIGITS = r"(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:G[0-9]{2})*(?:G[0-9]{3})+)(?:D[0-9]*)?|D[0-9]+)"
_DIGITS += r"(?:[eE][-+]?[0-9]+)?"
# For each decimal separator: the pattern of a number, and its translation to Python's syntax.
_SYNTAXES = [
    (
        re.compile(_DIGITS.replace("G", f"[{group} '’]").replace("D", f"[{decimal}]")),
        str.maketrans(decimal, ".", f"{group} '’"),
    )
    for decimal, group in (".,", ",.")
]
_INVISIBLE = "\0\xad\u061c\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff"
_TO_ASCII = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹٫−–", "0123456789" * 2 + ".--", _INVISIBLE)
# In a column of answers to a multiple-choice question, "1,3" means options 1 and 3.
_OPTION_LIST = re.compile(r"\s*(?:[1-9]|1[0-9])(?:,(?:[1-9]|1[0-9]))*\s*")


class ParsedNumber(NamedTuple):
    """A cell's value under each decimal separator, with NaN where it can't be read so."""

    with_point: float = nan
    with_comma: float = nan
    currency: str = ""
    unit: str = ""

    @property
    def is_number(self) -> bool:
        return self.with_point == self.with_point or self.with_comma == self.with_comma


def parse_number(text: str | None) -> ParsedNumber:
    if not text or len(text) > 400:
        return ParsedNumber()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TO_ASCII)
    text = text.strip("\0\t\r\n '\"").removeprefix('="')  # ="007" and '007 are spreadsheet text
    if not (match := _FORMATTED_NUMBER.fullmatch(text)):
        if zero := _ACCOUNTING_ZERO.fullmatch(text):
            return parse_number(f"0{zero[1] or zero[2]}")
        return ParsedNumber()
    sign, prefix, inner_sign, digits, early_end, unit, suffix, end = match.groups("")
    signs = sign + inner_sign + early_end + end
    if signs == "-" and early_end and digits[-1] in ".,":  # 12,- has no cents
        signs, digits = "", digits[:-1]
    if signs not in ("", "+", "-", "()"):
        return ParsedNumber()
    factor = 1 if signs in ("", "+") else -1
    with_point, with_comma = [
        factor * float(digits.translate(table)) if pattern.fullmatch(digits) else nan
        for pattern, table in _SYNTAXES
    ]
    currency, unit = (suffix, "%") if prefix == "%" else (suffix or prefix, unit.strip())
    unit = unit.removesuffix("s") if len(unit) > 2 else unit
    return ParsedNumber(with_point, with_comma, _CURRENCY_CODES.get(currency, currency), unit)


class ParsedNumbers:
    """Each distinct cell of a column, parsed. `cells.indices` maps the arrays to rows."""

    def __init__(self, cells: Factorized) -> None:
        self.cells = cells
        self.counts = cells.count_rows()
        parsed = [parse_number(text) for text in cells.texts]
        self.values = {
            ".": np.array([number.with_point for number in parsed]),
            ",": np.array([number.with_comma for number in parsed]),
        }
        self.currencies = np.array([number.currency for number in parsed], object)
        self.units = np.array([number.unit for number in parsed], object)
        has_point, has_comma = (~np.isnan(values) for values in self.values.values())
        self.is_number = has_point | has_comma
        self.is_ambiguous = has_point & has_comma & (self.values["."] != self.values[","])
        self._evidence = {".": has_point & ~has_comma, ",": has_comma & ~has_point}

    @cached_property
    def is_missing(self) -> np.ndarray:
        pairs = zip(self.is_number.tolist(), self.cells.texts, strict=True)
        return np.array([not is_number and is_missing(text) for is_number, text in pairs], bool)

    @cached_property
    def decimal_separator(self) -> str:
        """The separator that the column shows, or "". `1,5` shows one and `1,234` doesn't."""
        votes = {key: self.counts[mask].sum() for key, mask in self._evidence.items()}
        separator, other = sorted(votes, key=votes.__getitem__, reverse=True)
        # One mistyped `12,5` must not turn a column of `12.345` into thousands.
        is_grouped = self.is_ambiguous & (abs(self.values[separator]) > abs(self.values[other]))
        return separator if 10 * votes[separator] > self.counts[is_grouped].sum() else ""

    @property
    def implied_separator(self) -> str:
        """The separator that magnitudes suggest, or "": `1,536` beside `996` is likely 1536."""
        points, commas = abs(self.values["."]), abs(self.values[","])
        if not (self.is_ambiguous.any() and ((points == commas) & (points >= 100)).any()):
            return ""
        return "." if (points > commas).any() else ","

    @property
    def may_be_option_lists(self) -> bool:
        texts = (text for text in self.cells.texts if text and not is_missing(text))
        return self.decimal_separator == "," and all(map(_OPTION_LIST.fullmatch, texts))

    def count_affixes(self, affixes: np.ndarray) -> Counter[str]:
        """Count the rows with each of `self.currencies` or `self.units`."""
        counts: Counter[str] = Counter()
        for affix, count in zip(affixes[self.is_number], self.counts[self.is_number], strict=True):
            counts[affix] += int(count)
        return counts


def cast_plain_numbers(cells: Cells) -> tuple[np.ndarray, str] | None:
    """Parse a column with Polars, if it holds only plain numbers and missing values.

    Returns the values and the decimal separator that they show, as `ParsedNumbers` would.
    """
    if not is_polars_text(cells, min_length=30):
        return None
    head = [cell for cell in cells.head(100).to_list() if cell]
    if not all(parse_number(cell).is_number or is_missing(cell) for cell in head[:2]):
        return None
    shown = (SHOWS_SEPARATOR.fullmatch(cell) for cell in head if not _OPTION_LIST.fullmatch(cell))
    separator = next((match[1] or match[2] for match in shown if match), "")
    text = cells.str.strip_chars() if any(cell != cell.strip() for cell in head) else cells
    if separator == ",":
        text = text.str.replace_many([".", ","], ["?", "."])
    values = text.cast(float if separator else int, strict=False).to_numpy()
    is_finite = np.isfinite(values)
    if is_finite.all() or all(map(is_missing, cells.filter(~is_finite).unique())):
        return values, separator
    return None
