"""Partial dependence: the mean prediction when one column is set to the same value in every row."""

from dataclasses import dataclass

import numpy as np

from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.schema import INFREQUENT_CODE, CategoricalColumn, RawFeatures, TextColumn

GRID_SIZE = 17
MAX_LABELS = 8
MIN_LABEL_ROWS = 5  # a rarer label may identify a row


@dataclass(frozen=True)
class PartialDependence:
    """`values` are numbers, days since 1970, or category codes."""

    values: np.ndarray
    mean_predictions: np.ndarray
    """(values, classes), or (values, 1) for a regression."""


def compute_partial_dependence(
    model: Model, features: RawFeatures, feature_index: int, row_indices: np.ndarray
) -> PartialDependence:
    """Average over the rows `row_indices`, at values that are common among all of `features`."""
    schema = model.schema
    column = schema.feature_columns[feature_index]
    original = get_feature_values(features, feature_index)
    is_categorical = isinstance(column, CategoricalColumn)
    values = get_frequent_codes(original)[:MAX_LABELS] if is_categorical else _get_grid(original)
    if not len(values):
        return PartialDependence(values, np.empty((0, len(schema.target.values) or 1)))

    modified = features.take(np.tile(row_indices, len(values)))
    get_feature_values(modified, feature_index)[:] = np.repeat(values, len(row_indices))
    if isinstance(column, TextColumn) and modified.texts is not None:
        labels = np.array([column.levels[code - 1] for code in values], object)
        modified.texts[:, schema.text_columns.index(column)] = np.repeat(labels, len(row_indices))
    predictions = model.predict_raw_features(modified)
    return PartialDependence(values, predictions.reshape(len(values), len(row_indices), -1).mean(1))


def get_feature_values(features: RawFeatures, feature_index: int) -> np.ndarray:
    """Return a writable view of the numbers or codes of `Schema.feature_columns[feature_index]`."""
    numeric_count = features.numbers.shape[1]
    if feature_index < numeric_count:
        return features.numbers[:, feature_index]
    return features.codes[:, feature_index - numeric_count]


def get_frequent_codes(codes: np.ndarray) -> np.ndarray:
    """Return the codes of the known labels with MIN_LABEL_ROWS rows or more, commonest first."""
    counts = np.bincount(codes, minlength=1)
    counts[INFREQUENT_CODE] = 0
    order = np.argsort(-counts, kind="stable")
    return order[counts[order] >= MIN_LABEL_ROWS]


def _get_grid(numbers: np.ndarray) -> np.ndarray:
    """Return up to GRID_SIZE quantiles, without the outer 2% on each side."""
    numbers = numbers[~np.isnan(numbers)]
    distinct = np.unique(numbers)
    if len(distinct) <= GRID_SIZE:
        return distinct
    grid = np.unique(np.quantile(numbers, np.linspace(0.02, 0.98, GRID_SIZE), method="nearest"))
    # Where one value takes several quantiles, those of the distinct values fill the grid.
    levels = np.linspace(0.1, 0.9, GRID_SIZE - len(grid))
    return np.union1d(grid, np.quantile(distinct, levels, method="nearest"))
