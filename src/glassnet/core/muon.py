"""Muon: momentum, orthogonalised. It updates one whole weight matrix.

A few directions dominate a matrix of gradients. Muon sets all its singular values to about 1, so
that the weights move as far along the weak directions as along the strong ones.
"""

from math import sqrt
from typing import NamedTuple

from glassnet.core.linalg import Matrix, copy_values, dot, flatten, matmul
from glassnet.core.optimizers import OptimizerState

# Repeating s ← A·s + B·s³ + C·s⁵ takes any singular value s in (0, 1] to between 0.7 and 1.2.
A, B, C = 3.4445, -4.7750, 2.0315
NORM_EPS = 1e-7


class Muon(NamedTuple):
    learning_rate: float
    momentum: float
    weight_decay: float
    update_scale: float
    iterations: int
    state: OptimizerState
    direction: Matrix  # X, shaped like the weights
    product: Matrix  # the same shape
    gram: Matrix  # square, with the smaller of X's two dimensions
    polynomial: Matrix  # the same shape

    def apply_update(self, multiplier: float, count: int) -> None:
        """m ← momentum·m + (1 − momentum)·g
        X = orthogonalise(momentum·m + (1 − momentum)·g)        Nesterov's momentum
        p ← p·(1 − learning_rate·weight_decay) − learning_rate·update_scale·√max(shape)·X
        """
        p, g, m = self.state.parameters, self.state.gradients, self.state.first_moment
        x, dtype = flatten(self.direction), p.dtype.type
        momentum, one_minus_momentum = dtype(self.momentum), dtype(1.0 - self.momentum)
        for i in range(len(p)):
            m[i] = momentum * m[i] + one_minus_momentum * g[i]
            x[i] = momentum * m[i] + one_minus_momentum * g[i]

        inverse_norm = 1.0 / (sqrt(dot(x, x)) + NORM_EPS)  # no singular value is then above 1
        for i in range(len(x)):
            x[i] *= inverse_norm
        for _ in range(self.iterations):
            apply_newton_schulz_step(self.direction, self.gram, self.polynomial, self.product)

        learning_rate = self.learning_rate * multiplier
        size = dtype(max(self.direction.shape[0], self.direction.shape[1]))
        step_size = dtype(learning_rate * self.update_scale * sqrt(size))
        decay_factor = dtype(1.0 - learning_rate * self.weight_decay)
        for i in range(len(p)):
            p[i] = p[i] * decay_factor - step_size * x[i]


def apply_newton_schulz_step(x: Matrix, gram: Matrix, polynomial: Matrix, product: Matrix) -> None:
    """X ← X·(A + B·G + C·G²) with G = XᵀX, or the mirror image of that if X is wide."""
    is_tall = x.shape[0] >= x.shape[1]
    if is_tall:
        matmul(x.T, x, gram)
    else:
        matmul(x, x.T, gram)
    matmul(gram, gram, polynomial)
    for i in range(len(gram)):
        for j in range(len(gram)):
            polynomial[i, j] = B * gram[i, j] + C * polynomial[i, j]
        polynomial[i, i] += A
    if is_tall:
        matmul(x, polynomial, product)
    else:
        matmul(polynomial, x, product)
    copy_values(flatten(product), flatten(x))
