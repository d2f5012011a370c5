"""The values that one layer passes to the next, and the deltas that come back."""

from typing import NamedTuple

from glassnet.core.linalg import Matrix


class Units(NamedTuple):
    """A layer's outputs for one batch. Each matrix has the shape (rows, units)."""

    activation: int  # f, as an index into `activations.ACTIVATIONS`
    pre_activations: Matrix  # z
    activations: Matrix  # a = f(z)
    deltas: Matrix  # δ = ∂loss/∂z
