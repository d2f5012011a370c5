"""Read the columns that describe rows rather than predict the target: groups, times and weights."""

import numpy as np

from glassnet.errors import InputError, format_count, quote
from glassnet.tabular.schema import Dataset, read_group_codes, read_ordered_values


def read_groups(dataset: Dataset, column: str) -> np.ndarray:
    """Return each row's group index. A row with a missing value is a group of its own."""
    codes = read_group_codes(dataset.table, dataset.table.find_column(column))
    keys = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
    # Groups are numbered by first appearance, which doesn't depend on how the file spells them.
    _, first_rows, inverse_indices = np.unique(keys, return_index=True, return_inverse=True)
    groups: np.ndarray = first_rows.argsort().argsort()[inverse_indices]
    return groups


def read_times(dataset: Dataset, column: str) -> np.ndarray:
    """Return each row's date or number. A missing time is -inf, so that its row is trained on."""
    index = dataset.table.find_column(column)
    for feature, values in zip(
        dataset.schema.numeric_columns, dataset.features.numbers.T, strict=True
    ):
        if feature.name == dataset.table.names[index]:  # it may have a user's date format
            return np.where(np.isnan(values), -np.inf, values)
    if (parsed := read_ordered_values(dataset.table, index)) is None:
        raise InputError(f"the time column {quote(column)} must hold dates or numbers")
    return np.where(np.isnan(parsed[1]), -np.inf, parsed[1])


def read_sample_weight(dataset: Dataset, column: str) -> np.ndarray:
    parsed = read_ordered_values(dataset.table, dataset.table.find_column(column))
    if parsed is None or parsed[0]:
        raise InputError(f"the weight column {quote(column)} must hold numbers")
    return check_sample_weight(parsed[1], f"the weight column {quote(column)}")


def check_sample_weight(weights: np.ndarray, name: str) -> np.ndarray:
    if len(invalid := weights[~(np.isfinite(weights) & (weights >= 0))]):
        example = "a missing value" if np.isnan(invalid[0]) else f"{invalid[0]:g}"
        raise InputError(
            f"{name} must be finite and not negative, but isn't in "
            f"{format_count(len(invalid), 'row')}; the first has {example}"
        )
    if not weights.any():
        raise InputError(f"{name} must have a positive weight, but every weight is zero")
    return weights
