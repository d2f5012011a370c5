"""Target statistics: the mean target and the row count of each level, or pair of levels.

A row's own target must not reach its inputs, or the network would learn to trust what it never
gets at prediction. So training rows get out-of-fold values, and only prediction uses the table
that is computed from all rows.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import msgspec
import numpy as np

from glassnet.tabular.preprocessing.numeric import find_codes
from glassnet.tabular.schema import INFREQUENT_CODE, RawFeatures, Schema

MIN_LEVEL_COUNT = 30  # one-hot inputs suffice for fewer levels
MIN_KEY_ROWS = 2  # the statistics of a single row would be that row's target
MAX_PAIR_COUNT = 10
MAX_INTEGER_COLUMNS = 8
MAX_STATISTIC_CLASSES = 8
PRIOR_WEIGHT = 2.0  # in rows
LOG_COUNT_SCALE = 0.25
MIN_ROUGHNESS = 3.0
MIN_NOISE_VARIANCE = 1e-3  # of the standardized target
CHI_SQUARED_MEDIAN = 0.455  # with one degree of freedom


class KeySource(msgspec.Struct, frozen=True):
    """A column whose values are levels. Code 0 stands for any unknown level."""

    feature_index: int
    """The index in `Schema.feature_columns`."""
    code_count: int
    integers: np.ndarray | None = None
    """For a numeric column, the sorted float64 values that have the codes 1, 2, and so on."""

    def get_codes(self, features: RawFeatures) -> np.ndarray:
        if self.integers is None:
            return features.codes[:, self.feature_index - features.numbers.shape[1]]
        return find_codes(self.integers, features.numbers[:, self.feature_index])


class TargetStatistics(msgspec.Struct, frozen=True):
    """A table from a column's code, or from code_a × code_count_b + code_b, to network inputs."""

    sources: list[KeySource]
    keys: np.ndarray
    """Sorted int64. A key that is absent gives zeros."""
    values: np.ndarray
    """float32, a row for each key: the mean of each standardized target, then the log count."""

    def get_key_codes(self, features: RawFeatures) -> np.ndarray:
        """Return 1 + the index in `keys` for each row, or 0 if its key is absent."""
        return find_codes(self.keys, _compute_keys(self.sources, features))

    def transform(self, features: RawFeatures) -> np.ndarray:
        codes = self.get_key_codes(features)
        values: np.ndarray = self.values.take(codes - 1, axis=0) * (codes > 0)[:, None]
        return values

    def is_compatible_with(self, schema: Schema) -> bool:
        numbers = range(len(schema.numeric_columns))
        categories = range(len(numbers), len(schema.feature_columns))
        return (
            len(self.sources) in (1, 2)
            and all(
                source.feature_index in (categories if source.integers is None else numbers)
                for source in self.sources
            )
            and self.values.ndim == 2
            and len(self.values) == len(self.keys) > 0
        )


class StatisticTargets(NamedTuple):
    """What the statistics average, for every row of the dataset."""

    values: np.ndarray
    """(rows, targets), standardized: the target, or indicators of the most frequent classes."""
    weights: np.ndarray

    def sum_by_code(self, codes: np.ndarray, code_count: int, rows: np.ndarray) -> np.ndarray:
        """Return, for each code, the sums over `rows` of: weighted targets, weight, and 1."""
        codes, weights = codes[rows], self.weights[rows]
        terms = [*(column[rows] * weights for column in self.values.T), weights, weights > 0]
        return np.column_stack([np.bincount(codes, term, code_count) for term in terms])

    def compute_table(self, sums: np.ndarray) -> np.ndarray:
        """Return the inputs of each code, from `sum_by_code` of some rows."""
        counts = sums[:, -1]
        table = np.empty((len(sums), sums.shape[1] - 1), np.float32)
        table[:, :-1] = sums[:, :-2] / (sums[:, -2:-1] + PRIOR_WEIGHT)
        # Counts are extrapolated to all rows, so that they mean the same in every fold.
        full_counts = counts * (len(self.weights) / max(counts.sum(), 1))
        table[:, -1] = LOG_COUNT_SCALE * np.log(np.maximum(full_counts, 1))
        table[counts < MIN_KEY_ROWS] = table[0] = 0
        return table


def build_statistic_targets(
    y: np.ndarray, sample_weight: np.ndarray | None, class_count: int
) -> StatisticTargets:
    """`y` holds class indices, or the scaled target if `class_count` is 0."""
    weights = np.ones(len(y), np.float32) if sample_weight is None else sample_weight
    if not class_count:
        return StatisticTargets(y[:, None], weights)
    frequencies = np.bincount(y, weights, class_count) / weights.sum(dtype=np.float64)
    by_frequency = np.argsort(-frequencies, kind="stable")
    classes = np.array([1]) if class_count == 2 else np.sort(by_frequency[:MAX_STATISTIC_CLASSES])
    means = frequencies[classes]
    values = ((y[:, None] == classes) - means) / np.sqrt(np.maximum(means * (1 - means), 1e-4))
    return StatisticTargets(values.astype(np.float32), weights)


def fit_target_statistics(
    schema: Schema, features: RawFeatures, targets: StatisticTargets, time_columns: list[int]
) -> list[TargetStatistics]:
    """Build tables for large categories and integer codes, and for their pairs with others."""
    categories = [
        KeySource(len(schema.numeric_columns) + index, len(column.levels) + 1)
        for index, column in enumerate(schema.categorical_columns)
        if column.levels
    ]
    integers = _find_integer_sources(features, targets, time_columns)
    large = integers + [source for source in categories if source.code_count > MIN_LEVEL_COUNT]
    large_indices = {source.feature_index for source in large}
    largest = sorted(integers + categories, key=lambda source: -source.code_count)
    pairs = [
        pair
        for pair in combinations(largest[: MAX_PAIR_COUNT + 1], 2)
        if any(source.feature_index in large_indices for source in pair)
    ]
    pairs.sort(key=lambda pair: -pair[0].code_count * pair[1].code_count)
    source_lists = [[source] for source in large] + [list(pair) for pair in pairs[:MAX_PAIR_COUNT]]
    tables = (_fit_table(sources, features, targets) for sources in source_lists)
    return [table for table in tables if len(table.keys)]


def compute_fold_statistics(
    key_codes: np.ndarray, targets: StatisticTargets, parts: list[np.ndarray], is_ordered: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return one table's inputs for every row, and its `values`, from the rows in `parts` alone.

    A row of a part gets the statistics of the other parts, or of the earlier parts if
    `is_ordered`. Any other row gets the statistics of all parts.
    """
    code_count = int(key_codes.max()) + 1
    total = targets.sum_by_code(key_codes, code_count, np.concatenate(parts))
    table = targets.compute_table(total)
    inputs, earlier = table[key_codes], np.zeros_like(total)
    for rows in parts:
        sums = targets.sum_by_code(key_codes, code_count, rows)
        part_table = targets.compute_table(earlier if is_ordered else total - sums)
        inputs[rows] = part_table[key_codes[rows]]
        earlier += sums
    return inputs, table[1:]


def _fit_table(
    sources: list[KeySource], features: RawFeatures, targets: StatisticTargets
) -> TargetStatistics:
    row_keys = _compute_keys(sources, features)
    keys, counts = np.unique(row_keys[targets.weights > 0], return_counts=True)
    keys = keys[(counts >= MIN_KEY_ROWS) & (keys != INFREQUENT_CODE)]
    if not len(keys):
        return TargetStatistics(sources, keys, np.empty((0, 0), np.float32))
    sums = targets.sum_by_code(find_codes(keys, row_keys), len(keys) + 1, np.arange(len(row_keys)))
    return TargetStatistics(sources, keys, targets.compute_table(sums)[1:])


def _compute_keys(sources: list[KeySource], features: RawFeatures) -> np.ndarray:
    keys = sources[0].get_codes(features).astype(np.int64)
    for source in sources[1:]:
        keys = keys * source.code_count + source.get_codes(features)
    return keys


def _find_integer_sources(
    features: RawFeatures, targets: StatisticTargets, time_columns: list[int]
) -> list[KeySource]:
    """Return the numeric columns that hold codes, such as postcodes, most clearly first."""
    candidates = []
    for index, column in _iter_integer_columns(features.numbers, time_columns):
        rows = np.flatnonzero(~np.isnan(column) & (targets.weights > 0))
        levels, codes, counts = np.unique(column[rows], return_inverse=True, return_counts=True)
        is_repeated = counts >= MIN_KEY_ROWS
        if is_repeated.sum() < MIN_LEVEL_COUNT or 2 * counts[is_repeated].sum() < len(rows):
            continue
        roughness = max(_compute_roughness(levels, codes, y[rows]) for y in targets.values.T)
        if roughness > MIN_ROUGHNESS:
            levels = levels[is_repeated]
            candidates.append((roughness, KeySource(index, len(levels) + 1, levels)))
    candidates.sort(key=lambda candidate: -candidate[0])
    return [source for _, source in candidates[:MAX_INTEGER_COLUMNS]]


def _iter_integer_columns(
    numbers: np.ndarray, excluded: list[int]
) -> Iterator[tuple[int, np.ndarray]]:
    for index, column in enumerate(numbers.T):
        if index not in excluded and not any((p % 1 > 0).any() for p in (column[:100], column)):
            yield index, column


def _compute_roughness(levels: np.ndarray, codes: np.ndarray, y: np.ndarray) -> float:
    """Return how far each level's mean target is from the line through its neighbors' means.

    It is a median squared distance in units of sampling noise: near 1 if the target is a smooth
    function of the value, and much larger if the values are unordered.
    """
    counts = np.bincount(codes)
    means = np.bincount(codes, y) / counts
    variance = max(((y - means[codes]) ** 2).sum() / (len(y) - len(counts)), MIN_NOISE_VARIANCE)
    is_repeated = counts >= MIN_KEY_ROWS
    levels, means, counts = levels[is_repeated], means[is_repeated], counts[is_repeated]
    t = (levels[1:-1] - levels[:-2]) / (levels[2:] - levels[:-2])
    distances = means[1:-1] - (1 - t) * means[:-2] - t * means[2:]
    noise = variance * (1 / counts[1:-1] + (1 - t) ** 2 / counts[:-2] + t**2 / counts[2:])
    return float(np.median(distances**2 / noise)) / CHI_SQUARED_MEDIAN
