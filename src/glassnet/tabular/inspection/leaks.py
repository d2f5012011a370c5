"""Detect target leakage: columns that determine the target are rarely known at prediction time."""

import numpy as np

from glassnet.errors import quote
from glassnet.tabular.ensemble.evaluation import Leak
from glassnet.tabular.ensemble.splits import Split, compute_group_indices
from glassnet.tabular.schema import Dataset

MIN_ROW_COUNT = 30  # in fewer rows, a column may match the target by chance
MAX_ROW_COUNT = 5000
MIN_MINORITY_ROW_COUNT = 10
SINGLE_COLUMN_THRESHOLD = 0.02  # the fraction of the baseline's error that a leak leaves
LINEAR_RESIDUAL_THRESHOLD = 1e-6  # the same, for a linear function of several columns
MAX_LINEAR_TERMS = 4


def find_leaks(dataset: Dataset, split: Split | None = None) -> list[Leak]:
    """Find each column that determines the target, or else a few whose weighted sum it is.

    With `split`, a column that only tells groups apart is no leak, and neither is the time.
    """
    rows = np.random.default_rng(0).choice(
        len(dataset.y), min(len(dataset.y), MAX_ROW_COUNT), False
    )
    if split and (groups := compute_group_indices(split, dataset)) is not None:
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
    if len(rows) < MIN_ROW_COUNT:
        return []
    schema, numbers, y = dataset.schema, dataset.features.numbers[rows], dataset.y[rows]
    is_classification, target = bool(schema.target.values), quote(schema.target.name)
    if not np.ptp(y):
        return []
    if not is_classification:
        y = _standardize_values(y)
    elif len(y) - np.bincount(y).max() < MIN_MINORITY_ROW_COUNT:
        return []

    leaks = []
    columns = zip(
        schema.feature_columns, [*numbers.T, *dataset.features.codes[rows].T], strict=True
    )
    for column, values in columns:
        if split and column.name == split.time:
            continue
        estimate_error = _estimate_class_error if is_classification else _estimate_residual_variance
        if (error := estimate_error(values, y)) <= SINGLE_COLUMN_THRESHOLD:
            explained = f"{1 - error:.1%} of its variance"
            evidence = "the class of nearly every row" if is_classification else explained
            message = f"{quote(column.name)} leaks {target}: alone, it explains {evidence}"
            leaks.append(Leak([column.name], message))
    if leaks or is_classification:
        return leaks
    names = [
        schema.numeric_columns[index].name for index in sorted(_find_linear_dependency(numbers, y))
    ]
    if len(names) < 2:
        return []
    listed = f"{', '.join(map(quote, names[:-1]))} and {quote(names[-1])}"
    return [Leak(names, f"{listed} leak {target}: it is a weighted sum of them")]


def _estimate_class_error(values: np.ndarray, y: np.ndarray) -> float:
    """Count the class changes in the order of `values`, as a fraction of the baseline's errors."""
    change_count = int(np.count_nonzero(np.diff(y[np.argsort(values, kind="stable")])))
    # Even a perfect column has a change at each boundary: between its values if many rows share
    # them, and otherwise between classes.
    segment_count = len(np.unique(values))
    if 5 * segment_count > len(y):
        segment_count = min(len(np.unique(y)), len(y) // 5)
    return max(change_count - segment_count + 1, 0) / 2 / int(len(y) - np.bincount(y).max())


def _estimate_residual_variance(values: np.ndarray, y: np.ndarray) -> float:
    """Estimate the variance of `y` around any smooth function of `values` (Rice 1984)."""
    order = np.argsort(values, kind="stable")
    values, differences = values[order], np.diff(y[order])
    is_tied = (values[1:] == values[:-1]) | np.isnan(values[:-1])
    return float(np.mean((differences[is_tied] if is_tied.mean() >= 0.8 else differences) ** 2) / 2)


def _find_linear_dependency(numbers: np.ndarray, y: np.ndarray) -> list[int]:
    """Find a few columns of which `y` is an exact linear function, by forward selection."""
    candidates = np.flatnonzero(np.isnan(numbers).mean(axis=0) < 0.2)
    is_complete = ~np.isnan(numbers[:, candidates]).any(axis=1)
    if is_complete.sum() < MIN_ROW_COUNT or not len(candidates):
        return []
    columns = np.array(
        [_standardize_values(column) for column in numbers[is_complete][:, candidates].T]
    )
    y = _standardize_values(y[is_complete])
    orthogonalized, residuals, selected = columns.copy(), y.copy(), []
    for _ in range(MAX_LINEAR_TERMS + 2):  # a greedy search may select a column that isn't needed
        square_norms = np.maximum(np.square(orthogonalized).sum(axis=1), 1e-9)
        selected.append(index := int(np.argmax((orthogonalized @ residuals) ** 2 / square_norms)))
        direction = orthogonalized[index] / square_norms[index] ** 0.5
        residuals -= direction * (direction @ residuals)
        orthogonalized -= np.outer(orthogonalized @ direction, direction)
        if np.mean(residuals**2) < LINEAR_RESIDUAL_THRESHOLD:
            coefficients = np.linalg.lstsq(columns[selected].T, y)[0]
            terms: list[int] = candidates[selected][abs(coefficients) > 1e-3].tolist()
            return terms if len(terms) <= MAX_LINEAR_TERMS else []
    return []


def _standardize_values(values: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = values / (abs(values).max() or 1)
    scaled -= scaled.mean()
    scaled /= scaled.std() or 1.0
    return scaled
