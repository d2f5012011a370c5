"""Dropout: in training, each activation is set to 0 with the probability `rate`.

The others are divided by 1 − rate, so that the expected value stays the same and prediction can
skip the layer. The mask is a hash of the seed, the update and the position in the batch. It thus
needs no random state, and any update can be repeated exactly.
"""

from typing import NamedTuple

from glassnet.core.activations import activation_backward
from glassnet.core.layers.units import Units
from glassnet.core.linalg import Matrix, Vector, flatten

UINT32_MAX = 2**32 - 1


class Dropout(NamedTuple):
    previous: Units
    outputs: Units
    mask: Matrix  # (rows, units): 0, or 1 / (1 − rate)
    rate: float
    seed: int

    def precompute_tables(self) -> None:
        """Dropout has no parameters."""

    def forward(self, rows: slice, step: int) -> None:
        """output = input × mask."""
        mask = flatten(self.mask[rows])
        first_counter = hash_uint32(self.seed + hash_uint32(step)) + rows.start * self.mask.shape[1]
        threshold, scale = int(self.rate * UINT32_MAX), mask.dtype.type(1.0 / (1.0 - self.rate))
        for i in range(len(mask)):
            mask[i] = 0.0 if hash_uint32(first_counter + i) < threshold else scale
        apply_mask(mask, self.previous.activations[rows], self.outputs.activations[rows])

    def backward(self, rows: slice) -> None:
        """For the previous layer, ∂loss/∂a = δ × mask, then δ = ∂loss/∂a × f′(z)."""
        previous = self.previous
        apply_mask(flatten(self.mask[rows]), self.outputs.deltas[rows], previous.deltas[rows])
        activation_backward(previous.activation, previous.activations[rows], previous.deltas[rows])

    def compute_gradients(self, rows: slice) -> None:
        """Dropout has no parameters."""


def apply_mask(mask: Vector, values: Matrix, out: Matrix) -> None:
    source, target = flatten(values), flatten(out)
    for i in range(len(mask)):
        target[i] = source[i] * mask[i]


def hash_uint32(value: int) -> int:
    """Mix the low 32 bits of `value`, so that consecutive values give unrelated results."""
    value &= UINT32_MAX
    value = (value ^ value >> 16) * 0x21F0AAAD & UINT32_MAX
    value = (value ^ value >> 15) * 0x735A2D97 & UINT32_MAX
    return value ^ value >> 15
