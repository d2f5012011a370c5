"""The columns that `glassnet predict` computes for one batch of rows."""

import numpy as np
import polars as pl

from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.inspection import (
    apply_threshold,
    compute_contributions,
    compute_prediction_intervals,
)
from glassnet.tabular.io.writing import Batch
from glassnet.tabular.schema import RawFeatures, Target

MAX_CONTRIBUTION_COUNT = 1 << 22  # rows × columns × classes in memory at once


def compute_output_columns(
    model: Model,
    features: RawFeatures,
    reason_count: int,
    coverage: float | None,
    threshold: float | None,
) -> Batch:
    """Return the prediction, then any probabilities, interval and reasons."""
    interval_columns: Batch = []
    if coverage is None:
        predictions = model.predict_raw_features(features)
    else:
        predictions, lower, upper = compute_prediction_intervals(model, features, coverage)
        interval_columns = [("lower", lower), ("upper", upper)]
    class_indices = None
    if threshold is not None:
        class_indices = apply_threshold(predictions, threshold)
    elif model.schema.target.values:
        class_indices = predictions.argmax(axis=1)
    if class_indices is None:
        columns: Batch = [("prediction", predictions), *interval_columns]
    else:
        columns = _create_class_columns(model.schema.target, predictions, class_indices)
    if reason_count:
        columns += _compute_reason_columns(model, features, class_indices, reason_count)
    return columns


def _create_class_columns(
    target: Target, probabilities: np.ndarray, class_indices: np.ndarray
) -> Batch:
    has_one_type = len(set(map(type, target.values))) == 1
    labels = pl.Series(target.values if has_one_type else target.classes)
    return [
        ("prediction", labels.gather(class_indices)),
        *((f"probability_{name}", probabilities[:, i]) for i, name in enumerate(target.classes)),
    ]


def _compute_reason_columns(
    model: Model, features: RawFeatures, class_indices: np.ndarray | None, reason_count: int
) -> Batch:
    """Rank by absolute contribution to the prediction, or to the predicted class's probability."""
    schema = model.schema
    names = [column.name for column in schema.feature_columns]
    names += [str(index + 1) for index in range(schema.sparse_count)]
    reasons = np.empty((len(features), min(reason_count, len(names))), np.int64)
    contributions = np.empty(reasons.shape)
    chunk_size = MAX_CONTRIBUTION_COUNT // (len(names) * (len(schema.target.values) or 1)) + 1
    for start in range(0, len(features), chunk_size):
        chunk = slice(start, start + chunk_size)
        values = compute_contributions(model, features.take(chunk)).values
        if class_indices is not None:
            values = values[np.arange(len(values)), :, class_indices[chunk]]
        reasons[chunk] = np.argsort(-abs(values), axis=1, kind="stable")[:, :reason_count]
        contributions[chunk] = np.take_along_axis(values, reasons[chunk], axis=1)
    columns: Batch = []
    for rank in range(reasons.shape[1]):
        columns.append((f"reason_{rank + 1}", pl.Series(names).gather(reasons[:, rank])))
        columns.append((f"contribution_{rank + 1}", contributions[:, rank]))
    return columns
