"""From gradients to an update. Each parameter p moves by its own gradient g and nothing else.

An optimizer's `apply_update(multiplier, count)` moves its parameters for the `count`th time. A
schedule sets `multiplier`, a factor on the learning rate.
"""

from math import sqrt
from typing import NamedTuple

from glassnet.core.linalg import Vector


class OptimizerState(NamedTuple):
    """Vectors of the same length. The moments start at 0."""

    parameters: Vector  # p
    gradients: Vector  # g
    first_moment: Vector  # m, a running sum or average of g
    second_moment: Vector  # v, a running average of g²


class Sgd(NamedTuple):
    learning_rate: float
    momentum: float
    weight_decay: float
    l1: float
    state: OptimizerState

    def apply_update(self, multiplier: float, count: int) -> None:
        """Gradient descent. With no momentum and no decay it is p ← p − learning_rate·g.

        m ← momentum·m + g + weight_decay·p
        p ← p − learning_rate·m
        """
        p, g, m = self.state.parameters, self.state.gradients, self.state.first_moment
        dtype = p.dtype.type  # hyperparameters are float64; the loop runs in p's precision
        learning_rate, momentum = dtype(self.learning_rate * multiplier), dtype(self.momentum)
        weight_decay, l1 = dtype(self.weight_decay), dtype(self.l1)
        for i in range(len(p)):
            m[i] = momentum * m[i] + add_l1_gradient(g[i], p[i], l1) + weight_decay * p[i]
            p[i] -= learning_rate * m[i]


class Adam(NamedTuple):
    learning_rate: float
    beta1: float
    beta2: float
    eps: float
    weight_decay: float
    l1: float
    state: OptimizerState

    def apply_update(self, multiplier: float, count: int) -> None:
        """AdamW: a step of about learning_rate for any size of g, and less where its sign varies.

        m ← β₁·m + (1 − β₁)·g       m̂ = m / (1 − β₁ᵗ)     the divisions correct for
        v ← β₂·v + (1 − β₂)·g²      v̂ = v / (1 − β₂ᵗ)     the start at m = v = 0
        p ← p·(1 − learning_rate·weight_decay) − learning_rate·m̂ / (√v̂ + ε)
        """
        p, g = self.state.parameters, self.state.gradients
        m, v = self.state.first_moment, self.state.second_moment
        dtype, learning_rate = p.dtype.type, self.learning_rate * multiplier
        beta1, one_minus_beta1 = dtype(self.beta1), dtype(1.0 - self.beta1)
        beta2, one_minus_beta2 = dtype(self.beta2), dtype(1.0 - self.beta2)
        step_size = dtype(learning_rate / (1.0 - self.beta1**count))
        bias_correction = dtype(1.0 / sqrt(1.0 - self.beta2**count))
        decay_factor = dtype(1.0 - learning_rate * self.weight_decay)
        eps, l1 = dtype(self.eps), dtype(self.l1)
        for i in range(len(p)):
            gradient = add_l1_gradient(g[i], p[i], l1)
            first = beta1 * m[i] + one_minus_beta1 * gradient
            second = beta2 * v[i] + one_minus_beta2 * gradient * gradient
            p[i] = p[i] * decay_factor - step_size * first / (sqrt(second) * bias_correction + eps)
            m[i], v[i] = first, second


def add_l1_gradient(g: float, p: float, l1: float) -> float:
    """Return the gradient of loss + l1·|p|, a penalty that drives little-used parameters to 0."""
    if l1 == 0.0:
        return g
    return g + (l1 if p > 0.0 else -l1 if p < 0.0 else 0.0)
