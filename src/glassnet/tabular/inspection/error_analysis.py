"""Where a model's errors are concentrated. Every result summarizes many rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glassnet.tabular.inspection.metrics import compute_log_losses
from glassnet.tabular.inspection.partial_dependence import get_feature_values, get_frequent_codes
from glassnet.tabular.schema import CategoricalColumn, RawFeatures, Schema

MIN_BIN_ROWS = 20
MAX_PREDICTION_BINS = 10
MAX_SEGMENT_LABELS = 30
MIN_SEGMENT_FRACTION = 0.01
MIN_ERROR_RATIO = 1.25
MIN_Z_SCORE = 4  # high, because hundreds of segments are tested


@dataclass(frozen=True)
class ErrorSegment:
    """The rows with `label` in one column ("" is missing), or with a value within `bounds`."""

    feature_index: int
    label: str | None
    bounds: tuple[float, float] | None
    row_count: int
    mean_error: float
    z_score: float


@dataclass(frozen=True)
class PredictionBin:
    """`actual_lower` and `actual_upper` are the 5th and 95th percentiles of the targets."""

    row_count: int
    mean_prediction: float
    mean_actual: float
    actual_lower: float
    actual_upper: float


def compute_row_errors(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return each row's absolute error, or 1 where it is misclassified and 0 elsewhere."""
    errors = abs(predictions - y) if predictions.ndim == 1 else predictions.argmax(1) != y
    return np.asarray(errors, np.float64)


def rank_by_error(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the row indices, worst first: misclassified rows lead, in order of log loss."""
    errors = compute_row_errors(predictions, y)
    losses = errors if predictions.ndim == 1 else compute_log_losses(predictions, y)
    return np.lexsort((-losses, -errors))


def find_error_segments(
    schema: Schema, features: RawFeatures, errors: np.ndarray
) -> list[ErrorSegment]:
    """Return each column's most significant segment with a high mean error, worst first.

    A segment is a label, the missing values, or a fifth of a column's numbers. Its mean error must
    exceed the overall mean by MIN_ERROR_RATIO and by MIN_Z_SCORE standard errors.
    """
    min_row_count = max(MIN_BIN_ROWS, MIN_SEGMENT_FRACTION * len(errors))
    overall_mean, overall_deviation = errors.mean(), errors.std()
    segments = []
    for feature_index in range(len(schema.feature_columns) if overall_deviation else 0):
        candidates = []
        for label, bounds, mask in _generate_segments(schema, features, feature_index):
            selected = errors[mask]
            if len(selected) < min_row_count or selected.mean() < MIN_ERROR_RATIO * overall_mean:
                continue
            # With the segment's own deviation, a few outliers can't make it significant.
            standard_error = max(overall_deviation, selected.std()) / np.sqrt(len(selected))
            z_score = float((selected.mean() - overall_mean) / standard_error)
            mean_error = float(selected.mean())
            candidates.append(
                ErrorSegment(feature_index, label, bounds, len(selected), mean_error, z_score)
            )
        best = max(candidates, key=lambda segment: segment.z_score, default=None)
        if best and best.z_score >= MIN_Z_SCORE:
            segments.append(best)
    return sorted(segments, key=lambda segment: -segment.mean_error)


def bin_predictions(predictions: np.ndarray, y: np.ndarray) -> list[PredictionBin]:
    """Divide a regression's rows into bins of equal size, in ascending order of prediction."""
    bin_count = min(MAX_PREDICTION_BINS, len(y) // MIN_BIN_ROWS)
    if not bin_count:
        return []
    return [
        PredictionBin(
            len(rows),
            float(predictions[rows].mean()),
            float(y[rows].mean()),
            *np.percentile(y[rows], [5, 95]).tolist(),
        )
        for rows in np.array_split(np.argsort(predictions, kind="stable"), bin_count)
    ]


def _generate_segments(
    schema: Schema, features: RawFeatures, feature_index: int
) -> Iterator[tuple[str | None, tuple[float, float] | None, np.ndarray]]:
    """Yield the label, the bounds and the row mask of each segment of one column."""
    column = schema.feature_columns[feature_index]
    values = get_feature_values(features, feature_index)
    if isinstance(column, CategoricalColumn):
        for code in get_frequent_codes(values)[:MAX_SEGMENT_LABELS]:
            yield column.levels[code - 1], None, values == code
        return
    is_missing = np.isnan(values)
    yield "", None, is_missing
    if is_missing.all():
        return
    edges = np.unique(np.quantile(values[~is_missing], [0.2, 0.4, 0.6, 0.8], method="lower"))
    for low, high in zip([-np.inf, *edges], [*edges, np.inf], strict=True):
        mask = (values > low) & (values <= high)
        if mask.any():
            yield None, (float(values[mask].min()), float(values[mask].max())), mask
