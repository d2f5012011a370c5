"""Find rows with equal features, and tell copies from observations that are equal by nature.

A validation row whose copy was trained on gets too good a score, so copies belong in one fold.
Where columns have few values, new data repeats training rows too. Separating those rows would give
too poor a score.
"""

import numpy as np

from glassnet.tabular.schema import Dataset, RawFeatures

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
HASH_CHUNK_SIZE = 8192  # rows whose hashes stay in the cache from one column to the next
MIN_DISTINCT_ROWS = 20
MAX_MEAN_COPIES = 10
MIN_CONFLICT_FRACTION = 0.3


def hash_rows(dataset: Dataset) -> np.ndarray:
    """Return a 64-bit hash of each row's features and target."""
    return _hash_columns([*_get_key_columns(dataset.features), dataset.y], len(dataset.y))


def has_copied_rows(dataset: Dataset) -> bool:
    """Return whether rows with equal features and targets are copies of one observation."""
    row_count = len(dataset.y)
    columns = _get_key_columns(dataset.features)
    feature_hashes = _hash_columns(columns, row_count)
    pattern_count = _count_distinct(feature_hashes)
    if pattern_count == row_count:
        return False
    row_hashes = _hash_columns([feature_hashes, dataset.y], row_count)
    _, first_rows, copy_counts = np.unique(row_hashes, return_index=True, return_counts=True)
    if len(first_rows) == row_count or len(first_rows) < MIN_DISTINCT_ROWS:
        return False

    # Sampling never gives every distinct row a multiple of the same count; repeating a table does.
    is_repeated_table = bool(np.gcd.reduce(copy_counts) > 1)
    _, patterns, target_counts = np.unique(
        feature_hashes[first_rows], return_inverse=True, return_counts=True
    )
    pattern_sizes = np.bincount(patterns, copy_counts)
    conflicting_row_count = pattern_sizes[target_counts > 1].sum()
    if conflicting_row_count >= MIN_CONFLICT_FRACTION * pattern_sizes[pattern_sizes > 1].sum():
        return is_repeated_table  # equal features with different targets are separate observations
    if len(columns) > 1 and _repeats_by_chance(columns, row_count, pattern_count):
        return False
    return is_repeated_table or row_count < MAX_MEAN_COPIES * len(first_rows)


def _repeats_by_chance(columns: list[np.ndarray], row_count: int, pattern_count: int) -> bool:
    """Return whether rows repeat about as often when each column is permuted independently."""
    generator = np.random.default_rng(0)
    hashes = np.zeros(row_count, np.uint64)
    for column in columns:
        hashes = _hash_columns([hashes, generator.permutation(column)], row_count)
        chance_count = _count_distinct(hashes)
        chance_repeats, repeats = row_count - chance_count, row_count - pattern_count
        if chance_count > 1.25 * pattern_count or 2 * chance_repeats < repeats:
            return False
    return True


def _get_key_columns(features: RawFeatures) -> list[np.ndarray]:
    """Return numeric columns that are all equal in two rows only if the rows' features are."""
    columns = [*features.numbers.T, *features.codes.T]
    for texts in () if features.texts is None else features.texts.T:
        codes: dict[str, int] = {}
        columns.append(np.array([codes.setdefault(text, len(codes)) for text in texts]))
    if (matrix := features.sparse) is not None:
        projection = np.random.default_rng(0).normal(size=matrix.column_count)
        rows = np.repeat(np.arange(len(matrix)), np.diff(matrix.offsets))
        columns.append(np.bincount(rows, projection[matrix.indices] * matrix.values, len(matrix)))
    return columns


def _hash_columns(columns: list[np.ndarray], row_count: int) -> np.ndarray:
    hashes = np.zeros(row_count, np.uint64)
    for start in range(0, row_count, HASH_CHUNK_SIZE):
        chunk = hashes[start : start + HASH_CHUNK_SIZE]
        for column in columns:
            values = column[start : start + HASH_CHUNK_SIZE]
            if values.dtype.kind == "f":  # one bit pattern for −0 and 0, and one for every NaN
                values = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
            chunk ^= values.astype(np.uint64, copy=False)
            chunk ^= chunk >> np.uint64(32)
            chunk *= HASH_MULTIPLIER
            chunk ^= chunk >> np.uint64(29)
    return hashes


def _count_distinct(hashes: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(hashes))))
