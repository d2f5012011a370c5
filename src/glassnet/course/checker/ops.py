"""The operations of training that a mistake can replace. Each default is the correct one.

They are as small as possible, so that two mistakes rarely replace the same operation and can be
simulated together. Weights are (units, inputs), as in a request.
"""

import operator
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from glassnet.core import activations, losses, neuron

Vector = list[float]
Matrix = list[Vector]
Derivative = Callable[[float, float], float]  # f′ from (z, a)
Reduction = Callable[[Vector], float]
Carry = Literal["nothing", "sums", "means"]

ALL = slice(None)


class UndefinedBehavior(Exception):
    """The result of a mistaken operation depends on the language, as an out-of-range index does."""


class BatchShape(NamedTuple):
    """The counts that a program might divide a sum by."""

    row_count: int  # of this batch: the correct divisor
    batch_size: int
    sample_count: int
    network_input_count: int
    layer_input_count: int


def softmax(z: Vector) -> Vector:
    result = np.empty((1, len(z)))
    activations.softmax(np.array([z]), result)
    return list(map(float, result[0]))


def compute_binary_cross_entropy(z: Vector, a: Vector, y: Vector) -> float:
    z_row, a_row, y_row, deltas = np.array([[z], [a], [y], [y]], float)
    loss = np.ones(1)
    losses.compute_binary_cross_entropy(z_row, a_row, y_row, np.ones(1), loss, deltas)
    return float(loss[0])


def compute_cross_entropy(z: Vector, a: Vector, y: Vector) -> float:
    """Ignores `a`, as the protocol's formula does."""
    z_row, a_row, deltas = np.array([[z], [softmax(z)], [y]], float)
    loss = np.ones(1)
    losses.compute_cross_entropy(z_row, a_row, np.array([[y.index(1)]]), np.ones(1), loss, deltas)
    return float(loss[0])


def compute_sigmoid_derivative(z: float, a: float) -> float:
    return neuron.sigmoid_backward(1.0, a)


def compute_tanh_derivative(z: float, a: float) -> float:
    return activations.tanh_backward(1.0, a)


def compute_relu_derivative(z: float, a: float) -> float:
    return activations.relu_backward(1.0, a)


def identity[T](value: T) -> T:
    return value


class TrainingOps(NamedTuple):
    """A `_range` is the part of its indices that a loop visits."""

    # Forward pass
    get_forward_weights: Callable[[Matrix], Matrix] = identity
    multiply_input: Callable[[float, float], float] = operator.mul
    input_range: slice = ALL
    sum_inputs: Reduction = sum
    get_bias_term: Callable[[float, int], float] = lambda bias, input_count: bias
    add_biases: Callable[[Vector, Vector], Vector] = lambda s, b: list(
        map(operator.add, s, b, strict=True)
    )
    sigmoid: Callable[[float], float] = neuron.sigmoid
    softmax: Callable[[Vector], Vector] = softmax
    get_next_input: Callable[[Vector, Vector], Vector] = lambda z, a: a

    # Loss
    squared_error: Callable[[float, float], float] = lambda a, y: neuron.loss([a], [y])
    squared_error_factor: float = 1
    binary_cross_entropy: Callable[[Vector, Vector, Vector], float] = compute_binary_cross_entropy
    cross_entropy: Callable[[Vector, Vector, Vector], float] = compute_cross_entropy
    cross_entropy_factor: float = 1
    losses_averaged_over_outputs: tuple[str, ...] = ()
    loss_row_range: slice = ALL
    sum_losses: Reduction = sum
    get_loss_divisor: Callable[[BatchShape], float] = lambda shape: shape.row_count
    loss_timing: Literal["as specified", "before", "during", "last batch", "after"] = "as specified"

    # Backward pass
    compute_error: Callable[[float, float], float] = operator.sub
    squared_error_delta_factor: float = 1
    deltas_averaged_over_outputs: tuple[str, ...] = ()
    has_extra_derivative: Callable[[str], bool] = lambda loss: False  # in a cross-entropy's δ
    applies_output_derivative: bool = True
    applies_hidden_derivatives: bool = True
    output_sigmoid_derivative: Derivative = compute_sigmoid_derivative
    hidden_sigmoid_derivative: Derivative = compute_sigmoid_derivative
    extra_sigmoid_derivative: Derivative = compute_sigmoid_derivative
    output_tanh_derivative: Derivative = compute_tanh_derivative
    hidden_tanh_derivative: Derivative = compute_tanh_derivative
    output_relu_derivative: Derivative = compute_relu_derivative
    hidden_relu_derivative: Derivative = compute_relu_derivative
    propagates_after_update: bool = False
    get_backward_weights: Callable[[Matrix], Matrix] = identity
    multiply_delta: Callable[[float, float], float] = operator.mul  # (δ, weight)
    backward_range: slice = ALL
    sum_backward: Reduction = sum

    # Gradients
    get_gradient_input: Callable[[Vector, Vector, Vector], Vector] = lambda x, z, a: x
    get_gradient_factors: Callable[[Vector, Vector], Vector] = lambda x, weights: x
    gradient_input_range: slice = ALL
    gradient_row_range: slice = ALL
    sum_weight_gradients: Reduction = sum
    sum_bias_gradients: Reduction = sum
    get_bias_gradient_count: Callable[[int], int] = lambda input_count: 1
    get_gradient_divisor: Callable[[BatchShape], float] = lambda shape: shape.row_count
    averages_weight_gradients: bool = True
    averages_bias_gradients: bool = True
    gradient_layer_range: slice = ALL

    # Update
    get_weight_learning_rate: Callable[[float], float] = identity
    get_bias_learning_rate: Callable[[float], float] = identity
    apply_step: Callable[[float, float], float] = operator.sub
    update_range: slice = ALL
    get_bias_update_count: Callable[[int], int] = lambda input_count: 1

    # Training loop. A carry is what an accumulator still holds from the previous update.
    extra_epochs: int = 0
    uses_batch_size: bool = True
    uses_short_batch: bool = True
    row_carry: Carry | None = None  # None: one update per batch, not per row
    weight_carry: Carry = "nothing"
    bias_carry: Carry = "nothing"
    carries_across_epochs: bool = True

    # Inference
    uses_bias_in_inference: bool = True
    get_decision_value: Callable[[float, float], float] = lambda z, probability: probability
    is_positive_class: Callable[[float, float], bool] = operator.ge  # (value, 0.5)


REFERENCE_OPS = TrainingOps()
