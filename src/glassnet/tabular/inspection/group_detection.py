"""Find a column that identifies individuals who have several rows each.

A model can recognize an individual by its other columns and recall its target, so a random split
would score recall instead of prediction.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glassnet.tabular.ensemble.split_columns import read_groups
from glassnet.tabular.inspection import column_names
from glassnet.tabular.inspection.sampling import sample_row_indices
from glassnet.tabular.schema import Dataset, DateColumn, IgnoredColumn, read_group_codes

MIN_NAMED_GROUP_COUNT = 10
MIN_GROUP_COUNT = 30
MAX_GROUP_SIZE = 30
MAX_SAMPLE_ROWS = 10_000
MAX_COMPARED_COLUMNS = 32
MIN_PAIR_COUNT = 30
MIN_SIMILARITY = 0.7


class GroupColumn(NamedTuple):
    name: str
    is_identifier: bool
    """False for a measurement that happens to tell individuals apart; it stays a feature."""


def find_group_column(dataset: Dataset) -> GroupColumn | None:
    """Look for an identifier by name, and then for any column that acts as one."""
    row_indices = np.arange(len(dataset.y))
    sample_mask = np.zeros(len(dataset.y), bool)
    sample_mask[sample_row_indices(row_indices, MAX_SAMPLE_ROWS)] = True
    if candidates := list(_find_named_identifiers(dataset, sample_mask)):
        return GroupColumn(min(candidates)[-1], True)
    return _find_unnamed_identifier(dataset, sample_mask)


def _find_named_identifiers(
    dataset: Dataset, sample_mask: np.ndarray
) -> Iterator[tuple[bool, int, str]]:
    """Yield sort keys that put individuals first, and a customer before that customer's orders."""
    for name in _get_unique_names(dataset):
        if not column_names.is_identifier_name(name):
            continue
        if np.bincount(_read_sample_codes(dataset, name, sample_mask)).max() == 1:
            continue  # which spares reading a million distinct values
        sizes = np.bincount(read_groups(dataset, name))
        if not 1 < sizes.max() <= len(dataset.y) / 2:
            continue
        if column_names.is_individual_name(name):
            if len(sizes) >= MIN_NAMED_GROUP_COUNT:
                yield False, len(sizes), name
        # A few values with many rows each are the levels of a category, whatever it is called.
        elif len(sizes) >= MIN_GROUP_COUNT and sizes.mean() <= min(MAX_GROUP_SIZE, len(sizes) / 5):
            yield True, len(sizes), name


def _find_unnamed_identifier(dataset: Dataset, sample_mask: np.ndarray) -> GroupColumn | None:
    """Find a key whose rows resemble each other in the target and in most other columns."""
    schema, row_count = dataset.schema, len(dataset.y)
    rows = np.flatnonzero(sample_mask)
    numbers, codes = dataset.features.numbers, dataset.features.codes
    sources = [*numbers.T, *codes.T]
    # Labels come first, as a wide table has only its first columns compared.
    indices = sorted(range(len(sources)), key=lambda index: index < numbers.shape[1])
    compared = {
        schema.feature_columns[index].name: _Column(sources[index][rows], index < numbers.shape[1])
        for index in indices[:MAX_COMPARED_COLUMNS]
    }
    if len(compared) < 2:
        return None
    target = _Column(dataset.y[rows], not schema.target.values)

    best: tuple[float, GroupColumn] | None = None
    unique_names = set(_get_unique_names(dataset))
    for column in schema.columns:
        if column.name not in unique_names or isinstance(column, DateColumn):
            continue
        if (key := compared.get(column.name)) is None:
            if not isinstance(column, IgnoredColumn):
                continue
            key = _Column(_read_sample_codes(dataset, column.name, sample_mask), is_ordered=False)
        # Rows with equal numbers are close in every correlated column, and so are a store's rows.
        is_label = not key.is_ordered and not column_names.is_category_name(column.name)
        others = [other for other in compared.values() if other is not key]
        score = _score_key(key, target, others, row_count, allows_correlation=is_label)
        if score and (best is None or score + is_label > best[0]):
            best = score + is_label, GroupColumn(column.name, is_label)
    return best[1] if best else None


class _Column:
    """A sample of one column, as ranks among its distinct values."""

    def __init__(self, values: np.ndarray, is_ordered: bool) -> None:
        _, self.ranks, self.counts = np.unique(values, return_inverse=True, return_counts=True)
        self.is_ordered = is_ordered
        pair_count = max(len(values) * (len(values) - 1), 1)
        self.match_probability = float((self.counts * (self.counts - 1)).sum()) / pair_count

    def compute_similarity(self, pairs: np.ndarray, allows_correlation: bool) -> float:
        """Return Cohen's kappa or the rank correlation within `pairs`: 0 by chance, 1 if equal."""
        first, second = self.ranks[pairs]
        if len(self.counts) == 1:
            return 0.0
        if self.is_ordered and allows_correlation:
            return 1 - float(np.mean((first - second) ** 2) / (2 * self.ranks.var()))
        return 1 - float(np.mean(first != second)) / (1 - self.match_probability)


def _score_key(
    key: _Column, target: _Column, others: list[_Column], row_count: int, allows_correlation: bool
) -> float:
    """Return the mean similarity of rows that share a value of `key`, or 0 if it is no key."""
    group_size = 1 + key.match_probability * (row_count - 1)
    if not 1.5 <= group_size <= min(MAX_GROUP_SIZE, row_count / MIN_GROUP_COUNT):
        return 0.0
    order = np.argsort(key.ranks, kind="stable")
    pairs = np.array([order[:-1], order[1:]])[:, np.diff(key.ranks[order]) == 0]
    if not pairs.size or target.compute_similarity(pairs, allows_correlation) < MIN_SIMILARITY:
        return 0.0
    # Exact copies of a row agree in every column, and are no evidence for this one.
    pairs = pairs[:, np.any([np.diff(other.ranks[pairs], axis=0)[0] for other in others], axis=0)]
    if pairs.shape[1] < MIN_PAIR_COUNT:
        return 0.0
    similarities = np.array([c.compute_similarity(pairs, allows_correlation) for c in others])
    is_key = (
        np.count_nonzero(similarities >= MIN_SIMILARITY) >= max(2, len(others) / 2)
        and target.compute_similarity(pairs, allows_correlation) >= MIN_SIMILARITY
    )
    return float(similarities.mean()) if is_key else 0.0


def _read_sample_codes(dataset: Dataset, name: str, sample_mask: np.ndarray) -> np.ndarray:
    """Return a code for each sampled row. Every missing value has a code of its own."""
    table = dataset.table.select_columns([dataset.table.find_column(name)])
    codes = read_group_codes(table.filter_rows(sample_mask), 0)
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _get_unique_names(dataset: Dataset) -> list[str]:
    names = (column.name for column in dataset.schema.columns)
    return [name for name in names if len(dataset.table.match_columns(name)) == 1]
