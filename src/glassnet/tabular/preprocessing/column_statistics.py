"""What a model stores about each training column, to detect drift at prediction."""

import math
import sys

import msgspec
import numpy as np

from glassnet.tabular.schema import INFREQUENT_CODE, RawFeatures, Schema

TAIL_FRACTION = 0.02
MAX_QUANTILE_ROWS = 20_000
# Bounds are rounded outward to a grid with at least this many steps in the column's range. The
# grid is coarse for numbers, which may be confidential, and fine for dates.
GRID_STEP_COUNTS = {"number": 8, "date": 128}


class ValueRange(msgspec.Struct, frozen=True):
    """Bounds on a column's training values. No bound is the value of a row."""

    minimum: float
    lower: float
    """At most TAIL_FRACTION of the values are below it."""
    upper: float
    """At most TAIL_FRACTION of the values are above it."""
    maximum: float


class ColumnStatistics(msgspec.Struct, frozen=True):
    present_count: int
    missing_count: int
    value_range: ValueRange | None
    """None for a categorical column, or a column with fewer than 2 distinct values."""


def compute_column_statistics(schema: Schema, features: RawFeatures) -> list[ColumnStatistics]:
    """Return the statistics of each of `schema.feature_columns`."""
    statistics = []
    for column, values in zip(schema.numeric_columns, features.numbers.T, strict=True):
        present = values[~np.isnan(values)]
        is_varying = len(present) and present.min() < present.max()
        value_range = _compute_range(present, column.kind) if is_varying else None
        statistics.append(ColumnStatistics(len(present), len(values) - len(present), value_range))
    for category, codes in zip(schema.categorical_columns, features.codes.T, strict=True):
        # Missing values have no code of their own if fewer than 2 rows have one.
        has_code = category.missing_code != INFREQUENT_CODE
        missing_count = int((codes == category.missing_code).sum()) if has_code else 0
        statistics.append(ColumnStatistics(len(codes) - missing_count, missing_count, None))
    return statistics


def _compute_range(values: np.ndarray, kind: str) -> ValueRange:
    sample = np.sort(values[:: len(values) // MAX_QUANTILE_ROWS + 1])
    # Quantiles of the distinct values count too, so that a rare flag's 1 is not in the tail.
    tails = [
        (ordered[index := int(TAIL_FRACTION * len(ordered))], ordered[-1 - index])
        for ordered in (sample, np.unique(sample))
    ]
    lower, upper = float(np.min(tails)), float(np.max(tails))
    minimum, maximum = float(values.min()), float(values.max())
    step = (upper - lower or abs(upper) or 1) / GRID_STEP_COUNTS[kind]
    tail_step = max(step, (maximum - minimum) / GRID_STEP_COUNTS[kind])
    # A positive bound stays positive, so that a change of unit shows as a ratio.
    lower_step = min(step, lower / 4) if kind == "number" and lower > 0 else step
    return ValueRange(
        minimum=_round_down(minimum, tail_step),
        lower=_round_down(lower, lower_step),
        upper=-_round_down(-upper, step),
        maximum=-_round_down(-maximum, tail_step),
    )


def _round_down(value: float, max_step: float) -> float:
    """Round to a multiple of a power of 2, and subtract a third of that step.

    No finite decimal has that third, so the result is not a value in a table.
    """
    step = 2.0 ** math.floor(math.log2(min(max(max_step, 8 * math.ulp(value)), 1e300)))
    return max((math.floor(value / step) - 1 / 3) * step, -sys.float_info.max)
