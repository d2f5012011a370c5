"""Loss functions. Each gives every row's loss, and the deltas that start the backward pass.

z, a, deltas    (rows, units): the last layer's pre-activations, activations and δ = ∂loss/∂z
y               (rows, units); for cross-entropy (rows, 1), the class index
losses          (rows,)
loss_weights    (rows,): each row's factor in the batch's loss; 1/n in a plain mean over n rows
"""

from math import exp, log, log1p

from glassnet.core.linalg import Matrix, Vector, reduce_max

LOSSES = ("squared-error", "binary-cross-entropy", "cross-entropy")
SQUARED_ERROR, BINARY_CROSS_ENTROPY, CROSS_ENTROPY = range(len(LOSSES))


def compute_squared_error(
    a: Matrix, y: Matrix, loss_weights: Vector, losses: Vector, deltas: Matrix
) -> None:
    """loss = ½ Σ (a − y)², so ∂loss/∂a = a − y. The caller still has to multiply by f′(z)."""
    for row in range(len(a)):
        total = 0.0
        for unit in range(a.shape[1]):
            error = a[row, unit] - y[row, unit]
            total += 0.5 * error * error
            deltas[row, unit] = error * loss_weights[row]
        losses[row] = total


def compute_binary_cross_entropy(
    z: Matrix, a: Matrix, y: Matrix, loss_weights: Vector, losses: Vector, deltas: Matrix
) -> None:
    """loss = −Σ y·ln a + (1 − y)·ln(1 − a), where a = σ(z). σ′(z) cancels, so δ = a − y.

    The loss is computed from z, as max(z, 0) − y·z + ln(1 + e^−|z|), which never takes ln 0.
    """
    for row in range(len(a)):
        total = 0.0
        for unit in range(a.shape[1]):
            logit = z[row, unit]
            total += max(logit, 0.0) - y[row, unit] * logit + log1p(exp(-abs(logit)))
            deltas[row, unit] = (a[row, unit] - y[row, unit]) * loss_weights[row]
        losses[row] = total


def compute_cross_entropy(
    z: Matrix, a: Matrix, y: Matrix, loss_weights: Vector, losses: Vector, deltas: Matrix
) -> None:
    """loss = −ln a of the true class, where a = softmax(z). δ = a − 1 there, and a elsewhere.

    The true class's a can round to 0, but the largest a cannot. Their logarithms differ as their
    pre-activations do, so loss = (max z − z of the true class) − ln(max a).
    """
    for row in range(len(a)):
        true_class = int(y[row, 0])
        for unit in range(a.shape[1]):
            deltas[row, unit] = a[row, unit] * loss_weights[row]
        deltas[row, true_class] = (a[row, true_class] - 1.0) * loss_weights[row]
        losses[row] = reduce_max(z[row]) - z[row, true_class] - log(reduce_max(a[row]))
