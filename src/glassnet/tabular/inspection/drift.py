"""Detect columns that are all missing, or far outside their training range, at prediction.

Each check is a significance test against the hypothesis that the rows are a new sample from the
training distribution, so a skewed column's occasional outlier gives no warning.
"""

from collections.abc import Iterator
from math import exp, floor, lgamma, log10
from typing import NamedTuple

import numpy as np

from glassnet.errors import InputWarning, format_count, quote
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.io import Table
from glassnet.tabular.preprocessing.column_statistics import TAIL_FRACTION, ColumnStatistics
from glassnet.tabular.schema import RawFeatures, count_missing

SIGNIFICANCE_LEVEL = 1e-4
MIN_MISSING_ROWS = 3
MAX_SAMPLE_ROWS = 2000  # of each batch; enough to estimate the fraction that is out of range
MIN_UNIT_RATIO = 3  # a positive column is far below its range at `lower` / MIN_UNIT_RATIO
# (distance from the training range in multiples of its width, the probability that a value
# outside the range is that far out)
OUTLIER_MARGINS = {"number": [(3, 1 / 16), (20, 1 / 400)], "date": [(1, 1 / 400), (20, 1e-6)]}
TEST_COUNT = 3


class RangeTest(NamedTuple):
    """A test on the number of values below `lower`, and one on the number above `upper`."""

    lower: float = -np.inf
    upper: float = np.inf
    probability: float = 1.0
    """That a value from the training distribution exceeds one of the limits."""
    min_fraction: float = 0.0
    """Of the values that must exceed it."""


class DriftCounts(NamedTuple):
    """Counts over one or more batches of rows."""

    row_count: int
    all_missing: np.ndarray
    """(feature columns,) bool."""
    sampled: np.ndarray
    """(numeric columns,): the number of values that were compared with the limits."""
    exceeding: np.ndarray
    """(2, TEST_COUNT, numeric columns): the number below and above each test's limits."""

    def merge(self, other: DriftCounts) -> DriftCounts:
        return DriftCounts(
            self.row_count + other.row_count,
            self.all_missing & other.all_missing,
            self.sampled + other.sampled,
            self.exceeding + other.exceeding,
        )


class DriftDetector:
    """Compares rows with a model's `column_statistics`. It has no mutable state."""

    def __init__(self, model: Model) -> None:
        self._schema, self._statistics = model.schema, model.column_statistics
        self._tests = [
            _create_range_tests(statistics, column.kind)
            for column, statistics in zip(
                model.schema.numeric_columns, self._statistics, strict=False
            )
        ]
        limits = np.array(self._tests).reshape(-1, TEST_COUNT, len(RangeTest._fields)).T
        self._lower, self._upper = limits[:2, :, None, :]
        self._inner_lower, self._inner_upper = self._lower.max(axis=0), self._upper.min(axis=0)

    def find_warnings(self, table: Table, features: RawFeatures) -> list[InputWarning]:
        """Return the warnings for one batch. `features` are those read from `table`."""
        if len(features) < MIN_MISSING_ROWS and self._statistics:
            # A request for one row usually ends here, after a few microseconds.
            numbers = features.numbers
            if not ((numbers < self._inner_lower) | (numbers > self._inner_upper)).any():
                return []
        return self.create_warnings(self.count(table, features))

    def create_empty_counts(self) -> DriftCounts:
        return DriftCounts(
            row_count=0,
            all_missing=np.ones(len(self._statistics), bool),
            sampled=np.zeros(len(self._tests), np.int64),
            exceeding=np.zeros((2, TEST_COUNT, len(self._tests)), np.int64),
        )

    def count(self, table: Table, features: RawFeatures) -> DriftCounts:
        sample = features.numbers[:: len(features) // MAX_SAMPLE_ROWS + 1, : len(self._tests)]
        sampled = (~np.isnan(sample)).sum(axis=0)
        exceeding = [(sample < self._lower).sum(axis=1), (sample > self._upper).sum(axis=1)]
        all_missing = np.zeros(len(self._statistics), bool)
        for index in np.flatnonzero(sampled == 0).tolist():
            all_missing[index] = np.isnan(features.numbers[:, index]).all()
        for index in range(len(self._tests), len(self._statistics)):
            all_missing[index] = self._is_category_missing(table, features, index)
        return DriftCounts(len(features), all_missing, sampled, np.array(exceeding))

    def create_warnings(self, counts: DriftCounts) -> list[InputWarning]:
        return [*self._check_missing(counts), *self._check_ranges(counts)]

    def _is_category_missing(self, table: Table, features: RawFeatures, feature_index: int) -> bool:
        index = feature_index - len(self._tests)
        codes, code = features.codes[:, index], self._schema.categorical_columns[index].missing_code
        if len(codes) and (codes[0] != code or (codes != code).any()):
            return False
        # Unknown labels have the same code if training had no missing value.
        column_index = self._schema.resolve_column_indices(table)[feature_index]
        return count_missing(table, column_index) == len(codes)

    def _check_missing(self, counts: DriftCounts) -> Iterator[InputWarning]:
        if counts.row_count < MIN_MISSING_ROWS:
            return
        for index in np.flatnonzero(counts.all_missing):
            statistics = self._statistics[index]
            if _compute_all_missing_p_value(statistics, counts.row_count) < SIGNIFICANCE_LEVEL:
                training_row_count = statistics.present_count + statistics.missing_count
                yield InputWarning(
                    f"column {quote(self._schema.feature_columns[index].name)} is missing in all "
                    f"{format_count(counts.row_count, 'row')}, but had a value in "
                    f"{statistics.present_count:,} of {training_row_count:,} training rows"
                )

    def _check_ranges(self, counts: DriftCounts) -> Iterator[InputWarning]:
        for index in np.flatnonzero(counts.exceeding.any(axis=(0, 1))):
            sampled = int(counts.sampled[index])
            for is_above, exceeding in enumerate(counts.exceeding[:, :, index].tolist()):
                significant = [
                    count
                    for count, test in zip(exceeding, self._tests[index], strict=True)
                    if count > test.min_fraction * sampled
                    and _compute_p_value(count, test.probability * sampled) < SIGNIFICANCE_LEVEL
                ]
                if significant:
                    yield self._create_range_warning(
                        int(index), bool(is_above), max(exceeding) / sampled
                    )

    def _create_range_warning(self, index: int, is_above: bool, fraction: float) -> InputWarning:
        column, value_range = (
            self._schema.numeric_columns[index],
            self._statistics[index].value_range,
        )
        assert value_range is not None
        prefix = (
            f"column {quote(column.name)} has {fraction:.{int(fraction < 0.01)}%} of its values"
        )
        if column.kind == "date":
            bound = value_range.maximum if is_above else value_range.minimum
            return InputWarning(
                f"{prefix} {'after the last' if is_above else 'before the first'} training date "
                f"(about {np.datetime64(round(bound), 'D')}), so the model is extrapolating"
            )
        side, opposite = ("above", "below") if is_above else ("below", "above")
        bound = value_range.upper if is_above else value_range.lower
        resolution = min(abs(bound), value_range.upper - value_range.lower)
        rounded_bound = round(bound, 1 - floor(log10(resolution)))
        return InputWarning(
            f"{prefix} far {side} the training range, where nearly all were {opposite} "
            f"{rounded_bound:,.15g}",
            advice="check its unit",
        )


def _create_range_tests(statistics: ColumnStatistics, kind: str) -> list[RangeTest]:
    """Return a test for a shift of most values, then tests for a few outliers."""
    if statistics.value_range is None:
        return [RangeTest()] * TEST_COUNT
    bounds = statistics.value_range
    # The probability that a new value exceeds all n training values, in any distribution.
    record_probability = 1 / (statistics.present_count + 1)
    if kind == "date":
        shift_test = RangeTest(bounds.minimum, bounds.maximum, record_probability, 0.5)
    else:
        width = bounds.upper - bounds.lower
        lower = max(
            bounds.lower - width, bounds.lower / MIN_UNIT_RATIO if bounds.lower > 0 else -np.inf
        )
        shift_test = RangeTest(lower, bounds.upper + width, TAIL_FRACTION + record_probability, 0.5)
    width = bounds.maximum - bounds.minimum
    return [shift_test] + [
        RangeTest(
            bounds.minimum - margin * width,
            bounds.maximum + margin * width,
            record_probability * probability,
        )
        for margin, probability in OUTLIER_MARGINS[kind]
    ]


def _compute_p_value(count: int, expected_count: float) -> float:
    """Return P(X ≥ count) for a geometric X.

    The count would be Poisson if the probability of exceeding a limit were known. It is estimated
    from the training sample's extremes, and an exponential prior on it makes the count geometric.
    """
    return (expected_count / (1 + expected_count)) ** count


def _compute_all_missing_p_value(statistics: ColumnStatistics, row_count: int) -> float:
    """Return the beta-binomial probability, under Jeffreys' prior, that every row is missing."""
    missing = statistics.missing_count + 0.5
    total = missing + statistics.present_count + 0.5
    return exp(
        lgamma(missing + row_count) - lgamma(missing) - lgamma(total + row_count) + lgamma(total)
    )
