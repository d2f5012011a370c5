"""Numeric features: robust scaling, soft clipping, calendar features and bin edges."""

import math
from collections.abc import Iterator

import msgspec
import numpy as np

SOFT_LIMIT = 3.0
HARD_LIMIT = 1e6  # applied before the soft limit, so that squaring can't overflow
CALENDAR_TOLERANCE = 1e-6  # in steps, so that 09:30 isn't rounded down to 09:29

# (shift, period, steps per day). The feature is floor(((days + shift) mod period) × steps per day).
CALENDAR_FEATURES = {
    "day of the year": (0, 365.2425, 1),
    "weekday": (3, 7, 1),
    "minute of the day": (0, 1, 1440),
}

# `center` and `scale` are rounded to grids with this irrational offset. Neither they nor the bin
# edges derived from them can then equal a training value, even if the values are round numbers.
GRID_OFFSET = math.sqrt(2) - 1
CENTER_STEPS_PER_SCALE = 16
SCALE_STEPS_PER_OCTAVE = 4
TAIL_EMPHASIS = 0.3  # 0 spaces bin edges evenly in rank, and 1 like Chebyshev nodes
MIN_ROWS_PER_BIN = 4


class NumericFeature(msgspec.Struct, frozen=True):
    """A number, a date or a calendar feature of a date, as `soft_clip(value, center, scale)`."""

    column_index: int
    """The index in `Schema.numeric_columns`."""
    calendar_feature: str | None
    center: float
    """Near the median."""
    scale: float
    """Near the interquartile range."""
    bin_edges: list[float]
    """Of its piecewise-linear encoding (Gorishniy et al. 2022), after clipping. May be empty."""

    def get_raw_edges(self) -> list[float]:
        """Return the bin edges in the column's own unit."""
        edges = np.array(self.bin_edges)
        z = edges / np.sqrt(np.maximum(1 - (edges / SOFT_LIMIT) ** 2, 1e-9))
        raw_edges: list[float] = (self.center + self.scale * z).tolist()
        return raw_edges


@np.errstate(over="ignore")
def soft_clip(
    values: np.ndarray, center: np.ndarray | float, scale: np.ndarray | float
) -> np.ndarray:
    """Return z / √(1 + (z/3)²), where z = (values − center) / scale, and 0 for NaN."""
    z: np.ndarray = values - center
    z /= scale
    z[np.isnan(z)] = 0
    np.minimum(np.maximum(z, -HARD_LIMIT, out=z), HARD_LIMIT, out=z)
    z /= np.sqrt(1 + z * z / SOFT_LIMIT**2)
    return z


def extract_values(
    numbers: np.ndarray, column_index: int, calendar_feature: str | None
) -> np.ndarray:
    """Return a column of `numbers`, or a calendar feature of its days since 1970."""
    column = numbers[:, column_index]
    if calendar_feature is None:
        return column
    shift, period, steps = CALENDAR_FEATURES[calendar_feature]
    values: np.ndarray = np.floor((column + shift) % period * steps + CALENDAR_TOLERANCE)
    return values


def find_calendar_features(days: np.ndarray) -> Iterator[str]:
    """Yield the calendar features that vary, and whose period recurs within the dates' range."""
    days = days[~np.isnan(days)]
    for name, (_, period, _) in CALENDAR_FEATURES.items():
        recurs = len(days) and np.ptp(days) > 1.25 * period
        if recurs and np.ptp(extract_values(days[:, None], 0, name)):
            yield name


def fit_numeric_feature(
    numbers: np.ndarray,
    column_index: int,
    calendar_feature: str | None,
    max_bin_count: int,
    scale_multiplier: float = 1,
) -> NumericFeature:
    values = extract_values(numbers, column_index, calendar_feature)
    values = np.sort(values[~np.isnan(values)])
    if not len(values):
        return NumericFeature(column_index, calendar_feature, 0.0, 1.0, [])
    center, scale = _compute_center_and_scale(values)
    scale *= scale_multiplier
    edges = _compute_bin_edges(soft_clip(values, center, scale), max_bin_count)
    return NumericFeature(column_index, calendar_feature, center, scale, edges)


def compute_bin_means(clipped: np.ndarray, bin_edges: list[float]) -> np.ndarray:
    """Return the mean of each piecewise-linear input over the `clipped` values."""
    if not bin_edges:
        return np.empty(0)
    bin_count = len(bin_edges) - 1
    positions = np.interp(clipped, bin_edges, np.arange(bin_count + 1))
    bins = positions.astype(np.int64)
    rows_above = len(bins) - np.bincount(bins, minlength=bin_count + 1).cumsum()
    totals = rows_above + np.bincount(bins, positions - bins, bin_count + 1)
    means: np.ndarray = totals[:bin_count] / len(bins)
    return means


def find_codes(sorted_values: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return 1 + the index of each of `values` in `sorted_values`, or 0 where it is absent."""
    codes = sorted_values.searchsorted(values, "right")
    codes *= sorted_values.take(codes - 1) == values
    return codes


def round_scale(scale: np.ndarray | float) -> np.ndarray:
    """Round positive scales to a logarithmic grid, which changes them by at most 9%."""
    steps = np.round(np.log2(np.clip(scale, 1e-300, 1e307)) * SCALE_STEPS_PER_OCTAVE - GRID_OFFSET)
    rounded: np.ndarray = np.exp2((steps + GRID_OFFSET) / SCALE_STEPS_PER_OCTAVE)
    return rounded


@np.errstate(over="ignore")
def _compute_center_and_scale(sorted_values: np.ndarray) -> tuple[float, float]:
    low, median, high = np.quantile(sorted_values, [0.25, 0.5, 0.75], method="nearest").tolist()
    spread = high - low
    if not spread:  # most rows have one value, so the other rows set the scale
        deviations = abs(sorted_values[sorted_values != median] - median)
        spread = float(np.quantile(deviations, 0.9, method="lower")) if len(deviations) else 0
    spread = spread or abs(median) or 1
    scale = float(round_scale(spread))
    step = scale / CENTER_STEPS_PER_SCALE
    return median - math.remainder(math.remainder(median, step) - GRID_OFFSET * step, step), scale


def _compute_bin_edges(sorted_values: np.ndarray, max_bin_count: int) -> list[float]:
    """Return edges near the quantiles, each a short binary fraction between two values."""
    # The network compares values and edges in float32.
    values, counts = np.unique(sorted_values.astype(np.float32), return_counts=True)
    if len(values) < 3 or max_bin_count < 2:
        return []
    # A frequent value, such as 0 in a zero-inflated column, counts for one bin at most.
    weights = counts.astype(np.float64)
    for _ in range(4):
        weights = np.minimum(weights, max(weights.sum() / max_bin_count, MIN_ROWS_PER_BIN))
    ranks = weights.cumsum() / weights.sum()
    even = np.linspace(0, 1, max_bin_count + 1)
    quantiles = (1 - TAIL_EMPHASIS) * even + TAIL_EMPHASIS * (1 - np.cos(np.pi * even)) / 2
    margin = 2 / len(sorted_values)
    quantiles = quantiles.clip(margin, 1 - margin)
    tolerance = np.minimum(np.minimum(quantiles, 1 - quantiles), 0.2 / max_bin_count)
    lower = ranks.searchsorted(quantiles - tolerance).clip(0, len(values) - 2)
    upper = ranks.searchsorted(quantiles + tolerance).clip(lower + 1, len(values) - 1)
    intervals = zip(values[lower].tolist(), values[upper].tolist(), strict=True)
    edges = np.unique(np.array([_find_shortest_fraction(*pair) for pair in intervals], np.float32))
    return edges.tolist() if len(edges) > 1 else []


def _find_shortest_fraction(low: float, high: float) -> float:
    """Return the binary fraction with the fewest digits in the middle half of (low, high)."""
    quarter = (high - low) / 4
    step = 2.0 ** math.ceil(math.log2(high - low))
    while (fraction := math.ceil((low + quarter) / step) * step) > high - quarter:
        step /= 2
    return fraction
