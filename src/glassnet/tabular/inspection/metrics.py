"""Metrics of predictions as `Model.predict` returns them, against targets as in `Dataset.y`."""

import numpy as np

from glassnet.errors import InputError
from glassnet.tabular.ensemble.evaluation import ClassMetrics, Metrics
from glassnet.tabular.inspection.confidence import ConfidenceEstimator, Interval
from glassnet.tabular.inspection.thresholds import compute_threshold_metrics

MIN_PROBABILITY = 1e-15
ERROR_PERCENTILES = (5, 25, 50, 75, 95)
CALIBRATION_BIN_COUNT = 10


def compute_metrics(
    predictions: np.ndarray,
    y: np.ndarray,
    sample_weight: np.ndarray | None = None,
    group_indices: np.ndarray | None = None,
) -> Metrics:
    """Compute every metric of the task, with confidence intervals.

    Parameters
    ----------
    predictions : ndarray of shape (rows,) or (rows, classes)
    y : ndarray of shape (rows,)
        Numbers, or class indices with -1 for a class that the model lacks.
    sample_weight : ndarray of shape (rows,), optional
    group_indices : ndarray of shape (rows,), optional
        The intervals treat rows with equal indices as dependent.
    """
    weights = _normalize_weights(sample_weight, len(y))
    confidence = ConfidenceEstimator(weights, group_indices)
    if predictions.ndim == 1:
        return _compute_regression_metrics(predictions, y, weights, confidence)
    return _compute_classification_metrics(predictions, y, weights, confidence)


def predict_baseline(
    y: np.ndarray, class_count: int, sample_weight: np.ndarray | None = None
) -> np.ndarray:
    """Return the best constant prediction: the mean of `y`, or its class frequencies."""
    weights = _normalize_weights(sample_weight, len(y))
    if not class_count:
        return np.array((weights * y).sum())
    frequencies = np.bincount(y[y >= 0], weights[y >= 0], class_count)
    return frequencies / total if (total := frequencies.sum()) else frequencies + 1 / class_count


def compute_baseline_metrics(
    y: np.ndarray, class_count: int, sample_weight: np.ndarray | None = None
) -> Metrics:
    """Compute the metrics of the best constant prediction for these rows."""
    constant = predict_baseline(y, class_count, sample_weight)
    return compute_metrics(np.broadcast_to(constant, (len(y), *constant.shape)), y, sample_weight)


def compute_loss(
    predictions: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None
) -> float:
    """Compute the log loss or RMSE."""
    weights = _normalize_weights(sample_weight, len(y))
    if predictions.ndim == 1:
        errors, unit = _rescale_values(predictions - y)
        return unit * float(np.sqrt((weights * errors**2).sum()))
    return float((weights * compute_log_losses(predictions, y)).sum())


def compute_log_losses(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Compute each row's log loss. Class -1 has probability 0, and so the largest loss."""
    true_class_probabilities = np.where(y >= 0, probabilities[np.arange(len(y)), y], 0)
    losses: np.ndarray = -np.log(np.maximum(true_class_probabilities, MIN_PROBABILITY))
    return losses


def _normalize_weights(sample_weight: np.ndarray | None, row_count: int) -> np.ndarray:
    if sample_weight is None:
        return np.full(row_count, 1 / row_count)
    if not sample_weight.any():
        raise InputError(f"all {row_count:,} rows to be scored have a sample weight of 0")
    weights = _rescale_values(sample_weight)[0]
    weights /= weights.sum()
    return weights


def _rescale_values(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Divide by the largest magnitude, so that the squares of 1e200 don't overflow."""
    unit = float(abs(values).max()) or 1.0
    return values / unit, unit


def _compute_regression_metrics(
    predictions: np.ndarray, y: np.ndarray, weights: np.ndarray, confidence: ConfidenceEstimator
) -> Metrics:
    errors, unit = _rescale_values(predictions - y)
    deviations, deviation_unit = _rescale_values(y - (weights * y).sum())
    mean_square = float((weights * errors**2).sum())
    summary: dict[str, float | None] = {
        "rmse": unit * mean_square**0.5,
        "mae": unit * float((weights * abs(errors)).sum()),
        "r2": None,
    }
    intervals: dict[str, Interval] = {}
    if interval := confidence.estimate_mean(errors**2):
        intervals["rmse"] = unit * interval[0] ** 0.5, unit * interval[1] ** 0.5
    if interval := confidence.estimate_mean(abs(errors)):
        intervals["mae"] = unit * interval[0], unit * interval[1]
    if np.ptp(y[weights > 0]):
        factor = min(unit / deviation_unit, 1e100) ** 2
        summary["r2"] = 1 - factor * mean_square / float((weights * deviations**2).sum())
        if interval := confidence.estimate_ratio(errors**2, deviations**2):
            intervals["r2"] = 1 - factor * interval[1], 1 - factor * interval[0]
    percentiles = unit * np.percentile(
        errors, ERROR_PERCENTILES, method="inverted_cdf", weights=weights
    )
    errors_by_percentile = dict(zip(ERROR_PERCENTILES, percentiles.tolist(), strict=True))
    return Metrics(len(y), summary, errors=errors_by_percentile, intervals=intervals)


def _compute_classification_metrics(
    probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray, confidence: ConfidenceEstimator
) -> Metrics:
    class_count, is_known = probabilities.shape[1], y >= 0
    predicted = probabilities.argmax(axis=1)
    is_correct, losses = predicted == y, compute_log_losses(probabilities, y)
    accuracy = float(np.average(is_correct, weights=weights / weights.max()))
    summary: dict[str, float | None] = {
        "accuracy": accuracy,
        "log_loss": float((weights * losses).sum()),
    }
    intervals = {
        "accuracy": confidence.estimate_proportion(
            accuracy, is_correct - accuracy, confidence.effective_count
        ),
        "log_loss": confidence.estimate_mean(losses),
    }
    if class_count == 2:
        summary["roc_auc"], intervals["roc_auc"] = _compute_roc_auc(
            probabilities[:, 1], y, weights, confidence
        )
        calibration = _compute_calibration(probabilities[:, 1], y == 1, weights)
        thresholds = compute_threshold_metrics(probabilities, y, weights)
    else:
        calibration = _compute_calibration(probabilities.max(axis=1), is_correct, weights)
        thresholds = []
    cells, counts = np.unique(y[is_known] * class_count + predicted[is_known], return_counts=True)
    return Metrics(
        rows=len(y),
        summary=summary,
        classes=_compute_class_metrics(predicted, y, weights, class_count),
        confusion=[
            (*divmod(cell, class_count), count)
            for cell, count in zip(cells.tolist(), counts.tolist(), strict=True)
        ],
        calibration=calibration,
        intervals={name: interval for name, interval in intervals.items() if interval},
        thresholds=thresholds,
    )


def _compute_class_metrics(
    predicted: np.ndarray, y: np.ndarray, weights: np.ndarray, class_count: int
) -> list[ClassMetrics]:
    is_known = y >= 0
    columns = (
        np.bincount(y[is_known], minlength=class_count),
        np.bincount(predicted, weights * (predicted == y), class_count),
        np.bincount(predicted, weights, class_count),
        np.bincount(y[is_known], weights[is_known], class_count),
    )
    return [
        ClassMetrics(rows, hits / selected if selected else None, hits / actual if actual else None)
        for rows, hits, selected, actual in zip(*(c.tolist() for c in columns), strict=True)
    ]


def _compute_roc_auc(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, confidence: ConfidenceEstimator
) -> tuple[float | None, Interval | None]:
    """The probability that a positive row scores above a negative one; a tie counts half.

    The influences are DeLong's: each row's fraction of correctly ordered pairs, less the mean.
    """
    _, ranks = np.unique(scores, return_inverse=True)
    negatives, positives = (np.bincount(ranks, weights * (y == index)) for index in (0, 1))
    negative_total, positive_total = float(negatives.sum()), float(positives.sum())
    if not negative_total or not positive_total:
        return None, None
    negatives_below = (negatives.cumsum() - negatives / 2) / negative_total
    positives_above = 1 - (positives.cumsum() - positives / 2) / positive_total
    auc = min(float((positives * negatives_below).sum()) / positive_total, 1.0)
    influences = (y == 1) * (negatives_below[ranks] - auc) / positive_total
    influences += (y == 0) * (positives_above[ranks] - auc) / negative_total
    minority_count = confidence.effective_count * min(negative_total, positive_total)
    return auc, confidence.estimate_proportion(auc, influences, minority_count)


def _compute_calibration(
    probabilities: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
) -> list[tuple[float, float, int]]:
    bins = np.minimum(probabilities * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
    factors = (weights, weights * probabilities, weights * outcomes, None)
    sums = (np.bincount(bins, factor).tolist() for factor in factors)
    return [
        (probability / weight, outcome / weight, count)
        for weight, probability, outcome, count in zip(*sums, strict=True)
        if weight
    ]
