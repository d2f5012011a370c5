"""The ways in which a program may turn an exact number into the one that it prints."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from math import floor, log10
from typing import NamedTuple

DECIMALS = 4


class Rounding(NamedTuple):
    mistake: str  # the id of the format mistake; empty if there is none to add
    matches: Callable[[float, float], bool]  # (printed, exact)


def get_tolerance(exact: float) -> float:
    """Return a bound on the effect of evaluating the same formulas in another order."""
    return 1e-9 + 1e-10 * abs(exact)


def is_rounded(printed: float, exact: float, decimals: int = DECIMALS) -> bool:
    """Accept `exact` rounded to `decimals` or more."""
    return abs(printed - exact) <= 0.5 * 10.0**-decimals + get_tolerance(exact)


def is_rounded_to_digits(printed: float, exact: float, digits: int) -> bool:
    exponent = floor(log10(abs(exact))) if exact else 0
    return is_rounded(printed, exact, min(DECIMALS, digits - 1 - exponent))


def is_floored(printed: float, exact: float) -> bool:
    tolerance = get_tolerance(exact)
    return -tolerance <= exact - printed <= 10.0**-DECIMALS + tolerance


def is_truncated(printed: float, exact: float) -> bool:
    return is_floored(printed, exact) if exact > 0 else is_floored(-printed, -exact)


def list_roundings(printed_numbers: list[float]) -> list[Rounding]:
    """Return the roundings that could have produced these numbers, the correct one first."""
    numbers = [Decimal(repr(number)).normalize().as_tuple() for number in printed_numbers]
    decimals = max((-int(number.exponent) for number in numbers), default=0)
    digits = max((len(number.digits) for number in numbers), default=0)
    roundings = [Rounding("", is_rounded)]
    if decimals == DECIMALS:
        roundings += [Rounding("truncated", is_truncated), Rounding("truncated", is_floored)]
    elif 0 < decimals < DECIMALS:
        roundings.append(Rounding("too-few-decimals", partial(is_rounded, decimals=decimals)))
    # printf's %g and C++'s streams count significant digits, by default six.
    if digits in (4, 6):
        mistake = "too-few-decimals" if digits == 4 else "not-rounded"
        roundings.append(Rounding(mistake, partial(is_rounded_to_digits, digits=digits)))
    return roundings
