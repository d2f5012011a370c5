"""A dense layer: every unit is a neuron that sees every input."""

from typing import NamedTuple

from glassnet.core.activations import activation_backward, activation_forward
from glassnet.core.layers.units import Units
from glassnet.core.linalg import Matrix, MatrixView, Vector, apply_affine, matmul, sum_rows


class Dense(NamedTuple):
    inputs: MatrixView  # x, (rows, inputs): the same array as `previous.activations`
    previous: Units
    outputs: Units
    weights: Matrix  # W, (inputs, units)
    biases: Vector  # b, (units,)
    weight_gradients: Matrix
    bias_gradients: Vector

    def precompute_tables(self) -> None:
        """A dense layer uses its parameters as they are."""

    def forward(self, rows: slice, step: int) -> None:
        """z = x·W + b, then a = f(z)."""
        z, a = self.outputs.pre_activations[rows], self.outputs.activations[rows]
        apply_affine(self.inputs[rows], self.weights, self.biases, z)
        activation_forward(self.outputs.activation, z, a)

    def backward(self, rows: slice) -> None:
        """For the previous layer, ∂loss/∂a = δ·Wᵀ, then δ = ∂loss/∂a × f′(z).

        A unit affects the loss through every unit that it feeds, in proportion to the weight
        between them.
        """
        previous = self.previous
        matmul(self.outputs.deltas[rows], self.weights.T, previous.deltas[rows])
        activation_backward(previous.activation, previous.activations[rows], previous.deltas[rows])

    def compute_gradients(self, rows: slice) -> None:
        """∂loss/∂W = xᵀ·δ: a weight's input times its unit's delta, summed over the rows.

        A bias is a weight on an input that is always 1, so ∂loss/∂b = Σ δ.
        """
        deltas = self.outputs.deltas[rows]
        matmul(self.inputs[rows].T, deltas, self.weight_gradients)
        sum_rows(deltas, self.bias_gradients)
