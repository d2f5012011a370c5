"""One neuron: stages 1 to 6 of the course, each built on the ones before it.

    weights, x, grad_w    one number for each input
    xs                    one x for each row
    ys, predictions       one number for each row

Every sum runs from left to right in a loop of its own. `sum()` rounds differently from Python 3.12
on, and the last bit can decide a class.
"""

from math import exp

Numbers = list[float]


def linear(weights: Numbers, bias: float, x: Numbers) -> float:
    """Stage 1, the pre-activation: z = Σ wⱼxⱼ + b."""
    total = 0.0
    for j in range(len(weights)):
        total += weights[j] * x[j]
    return total + bias


def sigmoid(z: float) -> float:
    """Stage 2, the activation: σ(z) = 1 / (1 + e^−z)."""
    if z < -709.782712893384:  # e^−z would be too large for a float
        return 0.0
    return 1.0 / (1.0 + exp(-z))


def sigmoid_backward(upstream: float, a: float) -> float:
    """∂loss/∂z from ∂loss/∂a, where a = σ(z)."""
    return upstream * a * (1.0 - a)


def loss(predictions: Numbers, ys: Numbers) -> float:
    """Stage 3: the mean over rows of ½(ŷ − y)². A row's ∂loss/∂ŷ is ŷ − y."""
    total = 0.0
    for row in range(len(ys)):
        error = predictions[row] - ys[row]
        total += 0.5 * error * error
    return total / len(ys)


def step(
    weights: Numbers, bias: float, grad_w: Numbers, grad_b: float, learning_rate: float
) -> float:
    """Stage 4, the update: w ← w − learning_rate × gradient, in place. Returns the new bias."""
    for j in range(len(weights)):
        weights[j] -= learning_rate * grad_w[j]
    return bias - learning_rate * grad_b


def gradients(xs: list[Numbers], ys: Numbers, predictions: Numbers, grad_w: Numbers) -> float:
    """Write the mean of δ·xⱼ over the rows to `grad_w`, and return that of δ = ∂loss/∂z."""
    for j in range(len(grad_w)):
        grad_w[j] = 0.0
    grad_b = 0.0
    for row in range(len(ys)):
        x = xs[row]
        delta = sigmoid_backward(predictions[row] - ys[row], predictions[row])
        for j in range(len(grad_w)):
            grad_w[j] += delta * x[j]
        grad_b += delta
    for j in range(len(grad_w)):
        grad_w[j] /= len(ys)
    return grad_b / len(ys)


def train_epoch(
    weights: Numbers,
    bias: float,
    xs: list[Numbers],
    ys: Numbers,
    learning_rate: float,
    predictions: Numbers,
    grad_w: Numbers,
) -> float:
    """Stage 5: one update from all rows. Changes `weights` and returns the new bias.

    `predictions` and `grad_w` are buffers. They end up holding the values from before the
    update.
    """
    for row in range(len(ys)):
        predictions[row] = sigmoid(linear(weights, bias, xs[row]))
    grad_b = gradients(xs, ys, predictions, grad_w)
    return step(weights, bias, grad_w, grad_b, learning_rate)


def train(
    weights: Numbers,
    bias: float,
    xs: list[Numbers],
    ys: Numbers,
    learning_rate: float,
    epochs: int,
    predictions: Numbers,
    grad_w: Numbers,
) -> float:
    """Stage 6, training: one epoch after another. Changes `weights` and returns the new bias."""
    for _ in range(epochs):
        bias = train_epoch(weights, bias, xs, ys, learning_rate, predictions, grad_w)
    return bias


def classify(weights: Numbers, bias: float, x: Numbers) -> int:
    """Stage 6, inference, which changes nothing: class 1 from a probability of ½ upwards."""
    return 1 if sigmoid(linear(weights, bias, x)) >= 0.5 else 0
