"""Activation functions, a = f(z), each beside its derivative.

z         a unit's pre-activation, the weighted sum of its inputs
a         its activation
upstream  ∂loss/∂a, which each `*_backward` function multiplies by f′(z) to give δ = ∂loss/∂z

All matrices have the shape (rows, units).
"""

from math import exp, tanh

from glassnet.core.linalg import Matrix, flatten, reduce_max, reduce_sum
from glassnet.core.neuron import sigmoid, sigmoid_backward

ACTIVATIONS = ("linear", "relu", "tanh", "sigmoid", "softmax")
LINEAR, RELU, TANH, SIGMOID, SOFTMAX = range(len(ACTIVATIONS))


def relu(z: float) -> float:
    """a = max(z, 0)."""
    return 0.0 if z < 0.0 else z


def relu_backward(upstream: float, a: float) -> float:
    """f′(z) is 1 for z > 0, and 0 for z ≤ 0."""
    return upstream if a > 0.0 else 0.0


def tanh_backward(upstream: float, a: float) -> float:
    """f′(z) = 1 − a², where a = tanh(z)."""
    return upstream * (1.0 - a * a)


def softmax(pre_activations: Matrix, activations: Matrix) -> None:
    """a = e^z / Σ e^z along each row. Its derivative is part of `losses.compute_cross_entropy`."""
    row_count, unit_count = pre_activations.shape
    for row in range(row_count):
        # Subtracting the maximum changes no result, and e^z cannot overflow.
        maximum = reduce_max(pre_activations[row])
        for unit in range(unit_count):
            activations[row, unit] = pre_activations[row, unit] - maximum
    a = flatten(activations)
    for i in range(len(a)):
        a[i] = exp(a[i])
    for row in range(row_count):
        total = reduce_sum(activations[row])
        for unit in range(unit_count):
            activations[row, unit] /= total


def activation_forward(activation: int, pre_activations: Matrix, activations: Matrix) -> None:
    """a = f(z), for every unit of every row."""
    z, a = flatten(pre_activations), flatten(activations)
    if activation == LINEAR:
        for i in range(len(z)):
            a[i] = z[i]
    elif activation == RELU:
        for i in range(len(z)):
            a[i] = relu(z[i])
    elif activation == TANH:
        for i in range(len(z)):
            a[i] = tanh(z[i])
    elif activation == SIGMOID:
        for i in range(len(z)):
            a[i] = sigmoid(z[i])
    else:
        softmax(pre_activations, activations)


def activation_backward(activation: int, activations: Matrix, deltas: Matrix) -> None:
    """Turn ∂loss/∂a, which `deltas` holds, into δ = ∂loss/∂z. A linear unit has f′(z) = 1."""
    a, delta = flatten(activations), flatten(deltas)
    if activation == RELU:
        for i in range(len(a)):
            delta[i] = relu_backward(delta[i], a[i])
    elif activation == TANH:
        for i in range(len(a)):
            delta[i] = tanh_backward(delta[i], a[i])
    elif activation == SIGMOID:
        for i in range(len(a)):
            delta[i] = sigmoid_backward(delta[i], a[i])
