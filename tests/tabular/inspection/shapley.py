"""Exact Shapley values, by predicting every subset of the columns."""

from math import comb

import numpy as np
import polars as pl


def compute_exact_shapley_values(predict, rows, background):
    """Return (rows, columns[, classes]). Absent columns take each background row's values."""
    column_count = rows.width
    subsets = np.arange(2**column_count)[:, None] >> np.arange(column_count) & 1
    sizes = subsets.sum(axis=1, keepdims=True) - subsets  # without the column itself
    weights = np.array([1 / column_count / comb(column_count - 1, n) for n in range(column_count)])
    coefficients = (2 * subsets - 1) * weights[sizes]
    values = []
    for row in rows.iter_slices(1):
        indices = np.where(subsets[:, None], len(background), np.arange(len(background))[:, None])
        columns = zip(
            pl.concat([background, row]), indices.reshape(-1, column_count).T, strict=True
        )
        predictions = predict(pl.DataFrame([column[index] for column, index in columns]))
        means = predictions.reshape(len(subsets), len(background), *predictions.shape[1:]).mean(1)
        values.append(coefficients.T @ means)
    return np.array(values)
