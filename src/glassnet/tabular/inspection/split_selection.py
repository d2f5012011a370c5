"""Choose the split that makes validation rows differ from training rows as new data will."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassnet.errors import InputError, Suggestion, quote
from glassnet.tabular.ensemble.duplicates import has_copied_rows
from glassnet.tabular.ensemble.split_columns import read_groups, read_times
from glassnet.tabular.ensemble.splits import LATE_FRACTION, Split, split_by_time
from glassnet.tabular.inspection import column_names
from glassnet.tabular.inspection.group_detection import find_group_column
from glassnet.tabular.schema import (
    Dataset,
    DateColumn,
    IgnoredColumn,
    drop_feature,
    read_ordered_values,
)

MIN_ROW_COUNT = 30  # a table with fewer shows no structure
MIN_TIME_COUNT = 4
MIN_STEP_COUNT = 20
MIN_MONOTONE_FRACTION = 0.8
MIN_ORDER_CORRELATION = 0.95
MIN_LATE_GROUP_COUNT = 300
REQUESTED = "as requested"


class TimeColumn(NamedTuple):
    is_sorted: bool
    """False if the times are in order only within runs of rows, such as each store's."""
    is_date: bool
    name: str


def choose_split(
    dataset: Dataset, group: str | None = None, time: str | None = None, split: str | None = None
) -> tuple[Split, Dataset]:
    """Return the split, and the dataset without the identifier that it groups by.

    With `group`, `time` and `split` all None, the table's structure decides.
    """
    if split not in (None, "random"):
        raise InputError(f"split must be 'random', got {split!r}")
    if split and (group is not None or time is not None):
        raise InputError("a random split can't be combined with a group or time column")
    if group is not None or time is not None:
        return _create_requested_split(dataset, group, time)
    if not split and len(dataset.y) >= MIN_ROW_COUNT and (found := _detect_structure(dataset)):
        return found
    has_copies = has_copied_rows(dataset)
    reasons = [REQUESTED] if split else []
    reasons += ["copies of a row stay in one fold"] if has_copies else []
    reason = "; ".join(reasons) or "no repeated identifier or time order found"
    return Split(
        "random", reason, is_grouped_by_duplicates=has_copies, is_requested=bool(split)
    ), dataset


def resolve_column_name(dataset: Dataset, column: str, role: str) -> str:
    """Return the name of the column that a user means by a name or position."""
    index = dataset.table.find_column(column)
    name = dataset.table.names[index]
    if index == dataset.schema.target.position:
        raise InputError(f"{quote(name)} is the target, so it can't be the {role} column")
    dataset.table.find_column(name)  # the model stores the name, so it must be unique
    return name


def ignore_column(dataset: Dataset, name: str, reason: str) -> Dataset:
    column = next(column for column in dataset.schema.columns if column.name == name)
    if isinstance(column, IgnoredColumn):
        return dataset
    return drop_feature(dataset, column.position, reason)


def _create_requested_split(
    dataset: Dataset, group: str | None, time: str | None
) -> tuple[Split, Dataset]:
    if time is not None:
        time = resolve_column_name(dataset, time, "time")
        times = read_times(dataset, time)
        if times.min() == times.max():
            raise InputError(f"the time column {quote(time)} needs at least 2 different values")
    if group is not None:
        group = resolve_column_name(dataset, group, "group")
        if not read_groups(dataset, group).any():
            raise InputError(
                f"the group column {quote(group)} needs at least 2 different values",
                Suggestion("split", "random"),
            )
        if group != time:
            dataset = ignore_column(dataset, group, "group")
    return Split(
        "time" if group is None else "group", REQUESTED, group, time, is_requested=True
    ), dataset


def _detect_structure(dataset: Dataset) -> tuple[Split, Dataset] | None:
    time = max(_find_time_columns(dataset), key=lambda column: column[:2], default=None)
    group = find_group_column(dataset)
    if group is None or (time and time.name == group.name):
        return (Split("time", "rows are in time order", time=time.name), dataset) if time else None
    groups = read_groups(dataset, group.name)
    split = Split("group", f"{groups.max() + 1:,} values in {len(groups):,} rows", group.name)
    if time and time.is_sorted and _supports_both(read_times(dataset, time.name), groups):
        split = replace(split, reason=f"{split.reason}, in time order", time=time.name)
    if group.is_identifier and len(dataset.schema.feature_columns) > 1:
        dataset = ignore_column(dataset, group.name, "identifier")
    return split, dataset


def _supports_both(times: np.ndarray, groups: np.ndarray) -> bool:
    """Return whether enough late rows remain to score once their groups must be unseen too."""
    rows = split_by_time(times, groups, seed=0).validation_rows
    return (
        len(rows) >= 2 / 3 * LATE_FRACTION * len(times)
        or len(np.unique(groups[rows])) >= MIN_LATE_GROUP_COUNT
    )


def _find_time_columns(dataset: Dataset) -> Iterator[TimeColumn]:
    for column in dataset.schema.columns:
        name, is_date = column.name, isinstance(column, DateColumn)
        if column_names.is_birth_date_name(name) or len(dataset.table.match_columns(name)) > 1:
            continue
        has_time_name = column_names.is_time_name(name)
        if isinstance(column, IgnoredColumn) or (has_time_name and column.kind == "category"):
            try:
                parsed = read_ordered_values(dataset.table, column.position)
            except InputError:  # an ambiguous column that the model doesn't use is no error
                parsed = None
            if parsed is None:
                continue
            is_date = parsed[0]
        elif column.kind == "text":
            continue
        if not is_date and not has_time_name:
            continue
        times = read_times(dataset, name)
        times = times[np.isfinite(times)]
        if len(times) < 0.8 * len(dataset.y) or len(np.unique(times)) < MIN_TIME_COUNT:
            continue
        if _is_sorted(times):
            yield TimeColumn(True, is_date, name)
        # A month or day number that starts again is a cycle, and not a second series.
        elif (is_date or column_names.is_year_name(name)) and _has_sorted_runs(times):
            yield TimeColumn(False, is_date, name)


def _is_sorted(times: np.ndarray) -> bool:
    """Return whether `times` ascend or descend, but for local disorder as in a log."""
    steps = np.diff(times)
    if (steps >= 0).all() or (steps <= 0).all():
        return True
    sample = times[:: len(times) // 5000 + 1]
    ranks = np.sort(sample).searchsorted(sample)
    if not ranks.any():
        return False
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) >= MIN_ORDER_CORRELATION)


def _has_sorted_runs(times: np.ndarray) -> bool:
    steps = np.diff(times)
    counts = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(
        sum(counts) >= MIN_STEP_COUNT and max(counts) >= MIN_MONOTONE_FRACTION * sum(counts)
    )
