"""Bound the cost of a measurement by making it on a sample of the rows."""

from itertools import pairwise

import numpy as np

from glassnet.tabular.ensemble.model import Model

LOOKUP_COST = 4  # multiply-adds that take as long as one column's lookup for one unit


def estimate_row_cost(model: Model) -> int:
    """Estimate the multiply-adds in one row's prediction."""
    column_count = len(model.schema.feature_columns) + 1
    return sum(
        LOOKUP_COST * column_count * network.sizes[1]
        + sum(inputs * units for inputs, units in pairwise(network.sizes[1:]))
        for network in model.networks
    )


def sample_row_indices(row_indices: np.ndarray, max_count: int) -> np.ndarray:
    """Return up to `max_count` of `row_indices` in random order, the same on every call."""
    count = min(max_count, len(row_indices))
    return np.random.default_rng(0).choice(row_indices, count, replace=False)
