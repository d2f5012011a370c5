"""exp and tanh for float32, without calls or branches, so that a loop over them vectorises.

Both are within two units in the last place, and keep NaN.
"""

import math

from glassnet.backends.codegen.intrinsics import convert_bits_to_float, convert_float_to_bits

# Adding this leaves a float32 with no fraction, and the integer in its low bits.
ROUNDING_OFFSET = 1.5 * 2**23
LN2_HIGH = 0.693359375  # has so few bits that n × LN2_HIGH is exact
LN2_LOW = math.log(2) - LN2_HIGH


def reduce_argument(x: float) -> tuple[float, float]:
    """Return 2ⁿ and e^r − 1, where x = n·ln 2 + r and |r| ≤ ½ ln 2."""
    rounded = x * 1.4426950408889634 + ROUNDING_OFFSET
    n = rounded - ROUNDING_OFFSET
    r = x - n * LN2_HIGH - n * LN2_LOW
    power = convert_bits_to_float((convert_float_to_bits(rounded) + 127) << 23)
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    return power, r + r * r * (1 / 2 + r * (1 / 6 + r * tail))


def exp(x: float) -> float:
    power, remainder = reduce_argument(88.0 if x > 88.0 else x)
    return 0.0 if x < -87.0 else power * remainder + power


def tanh(x: float) -> float:
    """(e²ˣ − 1) / (e²ˣ + 1), with the numerator kept exact near 0."""
    power, remainder = reduce_argument(20.0 if x > 10.0 else -20.0 if x < -10.0 else x + x)
    numerator = power * remainder + (power - 1.0)
    return numerator / (numerator + 2.0)
