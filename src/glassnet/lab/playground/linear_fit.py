"""The best that any linear model can do on a toy set, which bounds a network with no nonlinearity.

Both problems are convex, so the fits are global optima and don't depend on any run.
"""

from functools import lru_cache

import numpy as np

from glassnet.lab.playground.rows import PlaygroundDataset
from glassnet.nn.validation import Array

MAX_NEWTON_ITERATIONS = 50
GRADIENT_TOLERANCE = 1e-9


@lru_cache(maxsize=8)
def compute_linear_error(dataset: PlaygroundDataset) -> float:
    """Return the error of the best linear model on the training rows, from 0 to 1.

    For a regression it is the unexplained fraction of the variance under least squares. For
    classes it is the error rate of logistic regression, which is 0 if a linear model separates
    them: only then can its loss approach 0. It is also 0 if the fit fails, which proves nothing.
    """
    y = dataset.y[: dataset.training]
    X = np.column_stack([dataset.X[: dataset.training], np.ones(len(y))])
    if dataset.class_names is None:
        return float(np.var(X @ np.linalg.lstsq(X, y)[0] - y) / np.var(y))
    probabilities = _fit_logistic_regression(X, np.eye(len(dataset.class_names))[y])
    return 0.0 if probabilities is None else float(np.mean(probabilities.argmax(1) != y))


def _fit_logistic_regression(X: Array, targets: Array) -> Array | None:
    """Return the probabilities at the optimum, or None if Newton's method doesn't converge."""
    class_count = targets.shape[1]
    weights = np.zeros((X.shape[1], class_count))
    for _ in range(MAX_NEWTON_ITERATIONS):
        logits = X @ weights
        p: Array = np.exp(logits - logits.max(1, keepdims=True))
        p /= p.sum(1, keepdims=True)
        gradient = X.T @ (p - targets) / len(X)
        if np.abs(gradient).max() < GRADIENT_TOLERANCE:
            return p
        covariances = p[:, :, None] * (np.eye(class_count) - p[:, None, :])
        hessian = np.einsum("ni,nj,nkl->ikjl", X, X, covariances) / len(X)
        step = np.linalg.lstsq(hessian.reshape(weights.size, -1), gradient.ravel(), rcond=1e-12)[0]
        weights -= step.reshape(weights.shape)
    return None
