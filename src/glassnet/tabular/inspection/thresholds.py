"""Decision thresholds for two classes. The second class is the positive one."""

import numpy as np

from glassnet.errors import InputError
from glassnet.tabular.ensemble.evaluation import ThresholdMetrics

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
RARE_CLASS_THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05)


def apply_threshold(probabilities: np.ndarray, threshold: float) -> np.ndarray:
    """Return 1 where the second class's probability is `threshold` or more, and otherwise 0."""
    if probabilities.ndim != 2 or probabilities.shape[1] != 2:
        found = "is a regression" if probabilities.ndim == 1 else f"has {probabilities.shape[1]}"
        raise InputError(f"a threshold needs a model with 2 classes, but this model {found}")
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a probability from 0 to 1, got {threshold:g}")
    return (probabilities[:, 1] >= threshold).astype(np.int64)


def compute_threshold_metrics(
    probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> list[ThresholdMetrics]:
    """Evaluate each round threshold that selects some rows, but not all. `weights` sum to 1."""
    positive_weights = weights * (y == 1)
    frequency = float(positive_weights.sum())
    if not frequency:
        return []
    table = []
    for threshold in [*(t for t in RARE_CLASS_THRESHOLDS if t >= frequency / 2), *THRESHOLDS]:
        is_selected = apply_threshold(probabilities, threshold)
        selected, hits = (float((w * is_selected).sum()) for w in (weights, positive_weights))
        if selected and not is_selected.all():
            precision, recall = hits / selected, hits / frequency
            lift = precision / frequency
            table.append(ThresholdMetrics(threshold, selected, precision, recall, lift))
    return table
