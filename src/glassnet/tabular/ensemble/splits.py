"""Divide a dataset into training and validation rows, as a `Split` prescribes.

`glassnet.tabular.inspection.choose_split` chooses the `Split`. The model stores it, so the same
folds can be rebuilt from the training table.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from glassnet.errors import InputError
from glassnet.tabular.ensemble.duplicates import hash_rows
from glassnet.tabular.ensemble.split_columns import read_groups, read_sample_weight, read_times
from glassnet.tabular.schema import Dataset, Schema

# Errors grow with the distance from the training rows, so the validation period is a long one.
LATE_FRACTION = 0.3
TARGET_STRATUM_COUNT = 10


class Split(Struct, frozen=True):
    kind: Literal["random", "group", "time", "validation"] = "random"
    reason: str = ""
    group: str | None = None
    """The column whose equal values stay in one fold."""
    time: str | None = None
    """The column by which validation rows are later than training rows."""
    is_grouped_by_duplicates: bool = False
    weight: str | None = None
    """The column of sample weights."""
    is_requested: bool = False
    """Whether the user chose it, instead of the table's structure."""

    @property
    def column(self) -> str | None:
        return self.time if self.kind == "time" else self.group

    @property
    def description(self) -> str:
        """The method and its reason, in one line."""
        if self.kind == "validation":
            return "the given validation rows"
        parts = [f"grouped by {self.group}"] if self.group is not None else []
        parts += [f"later rows by {self.time}"] if self.time is not None else []
        method = " and ".join(parts) or "random"
        return f"{method}: {self.reason}" if self.reason else method


class Fold(NamedTuple):
    """Row indices, in ascending order."""

    training_rows: np.ndarray
    validation_rows: np.ndarray


class Splitter:
    """The folds of one dataset.

    Attributes
    ----------
    group_indices : ndarray of shape (rows,) or None
        Rows with equal indices are never separated. None if all rows are independent.
    times : ndarray of shape (rows,) or None
        Each row's time, or -inf where it is missing. None unless the split is by time.
    """

    def __init__(self, split: Split, dataset: Dataset) -> None:
        self.group_indices = compute_group_indices(split, dataset)
        self.times = None if split.time is None else read_times(dataset, split.time)
        self._strata = _compute_strata(dataset)
        self._has_weight = None if dataset.sample_weight is None else dataset.sample_weight > 0
        if self._has_weight is not None:  # so that every fold gets rows that count
            self._strata[~self._has_weight] = np.iinfo(self._strata.dtype).max

    def create_folds(self, fold_count: int, seed: int, max_count: int | None = None) -> list[Fold]:
        """Return up to `fold_count` folds, or a single fold for a split by time.

        Only the first `max_count` are built, as each holds an index for every row.
        """
        if self.times is not None:
            return [split_by_time(self.times, self.group_indices, seed, self._has_weight)]
        parts = self.partition(np.arange(len(self._strata)), fold_count, seed)
        masks = (parts == index for index in range(parts.max() + 1)[:max_count])
        return [Fold(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]

    def partition(self, row_indices: np.ndarray, part_count: int, seed: int) -> np.ndarray:
        """Assign each of `row_indices` to a part, stratified by target and keeping groups whole.

        With fewer groups than `part_count`, the last parts are empty.
        """
        strata, groups = self._strata[row_indices], None
        if self.group_indices is not None:
            _, first_rows, groups = np.unique(
                self.group_indices[row_indices], return_index=True, return_inverse=True
            )
            strata = strata[first_rows]
        order = np.random.default_rng(seed).permutation(len(strata))
        order = order[np.argsort(strata[order], kind="stable")]
        parts = np.empty(len(order), np.int32)
        parts[order] = np.arange(len(order), dtype=np.int32) % part_count
        return parts if groups is None else parts[groups]


def compute_group_indices(split: Split, dataset: Dataset) -> np.ndarray | None:
    """Number the groups of rows that `split` keeps together. None if there are no such groups."""
    if split.group is not None:
        return read_groups(dataset, split.group)
    if split.is_grouped_by_duplicates:
        return np.unique(hash_rows(dataset), return_inverse=True)[1]
    return None


def split_by_time(
    times: np.ndarray,
    group_indices: np.ndarray | None,
    seed: int,
    has_weight: np.ndarray | None = None,
) -> Fold:
    """Validate on about the last `LATE_FRACTION` of the rows that have weight.

    Equal times stay on one side. A group with both early and late rows goes to one side, and its
    other rows are left out.
    """
    distinct_times, counts = np.unique(
        times if has_weight is None else times[has_weight], return_counts=True
    )
    if len(distinct_times) < 2:
        raise InputError("a split by time needs at least 2 different times, found 1")
    late_fractions = 1 - counts.cumsum()[:-1] / counts.sum()
    is_late = times > distinct_times[abs(late_fractions - LATE_FRACTION).argmin()]
    is_early = ~is_late
    if group_indices is not None:
        is_validated = np.bincount(group_indices, is_late) > 0
        spanning = np.flatnonzero(is_validated & (np.bincount(group_indices, is_early) > 0))
        trained_count = int((1 - LATE_FRACTION) * len(spanning))
        is_validated[np.random.default_rng(seed).permutation(spanning)[:trained_count]] = False
        is_late &= is_validated[group_indices]
        is_early &= ~is_validated[group_indices]
        if not is_early.any():
            raise InputError("no group is left to train on before the validation period")
    return Fold(np.flatnonzero(is_early), np.flatnonzero(is_late))


def get_time_feature_index(split: Split, schema: Schema) -> int | None:
    """Return the index of `split.time` in `schema.numeric_columns`, or None if it is absent."""
    return next(
        (i for i, column in enumerate(schema.numeric_columns) if column.name == split.time), None
    )


def restore_sample_weight(split: Split, dataset: Dataset) -> Dataset:
    """Return `dataset` with the weights in the column `split.weight`, unless it has weights."""
    if split.weight is None or dataset.sample_weight is not None:
        return dataset
    return replace(dataset, sample_weight=read_sample_weight(dataset, split.weight))


def _compute_strata(dataset: Dataset) -> np.ndarray:
    """Return each row's class, or the decile of its target. NumPy radix-sorts 16-bit integers."""
    if dataset.schema.target.values:
        return dataset.y.astype(np.uint16)
    levels = np.arange(1, TARGET_STRATUM_COUNT) / TARGET_STRATUM_COUNT
    edges = np.quantile(dataset.y, levels, method="nearest")
    strata: np.ndarray = edges.searchsorted(dataset.y).astype(np.uint16)
    return strata
