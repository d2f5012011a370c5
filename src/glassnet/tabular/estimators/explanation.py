"""Per-row contributions, laid out like X and named as in SHAP."""

from dataclasses import dataclass

import numpy as np

from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.estimators.columns import ColumnKey, get_column_keys, get_feature_indices
from glassnet.tabular.inspection import compute_contributions
from glassnet.tabular.schema import RawFeatures


@dataclass(frozen=True, eq=False)
class Explanation:
    """Each column's contribution to each prediction.

    `base_values + values.sum(axis=1)` equals `predict(X)`, or `predict_proba(X)` for a classifier.

    Attributes
    ----------
    base_values : ndarray of shape (n_samples,) or (n_samples, n_classes)
        The prediction from which the contributions are measured.
    values : ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_classes)
        The contributions, in the order of the training columns. 0 for an ignored column.
    feature_names : list of str or int
        The columns' names, or their indices if X had no names.
    """

    base_values: np.ndarray
    values: np.ndarray
    feature_names: list[ColumnKey]


def create_explanation(model: Model, features: RawFeatures, threads: int | None) -> Explanation:
    schema = model.schema
    contributions = compute_contributions(model, features, threads)
    if schema.sparse_count:
        indices: list[ColumnKey] = list(range(schema.sparse_count))
        return Explanation(contributions.base_values, contributions.values, indices)
    values = np.zeros((len(features), len(schema.columns), *contributions.values.shape[2:]))
    values[:, get_feature_indices(schema)] = contributions.values
    keys = get_column_keys(schema)
    return Explanation(
        contributions.base_values, values, [keys[column.name] for column in schema.columns]
    )
