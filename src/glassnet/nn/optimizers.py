"""The optimizers' hyperparameters. Their arithmetic is in `core`."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from glassnet.core import muon, optimizers
from glassnet.core.optimizers import OptimizerState
from glassnet.errors import InputError
from glassnet.nn.memory import allocate_aligned
from glassnet.nn.validation import check_float, check_integer


@dataclass
class BaseOptimizer(ABC):
    """What `SGD`, `Adam` and `Muon` have in common. Hyperparameters may be changed at any time."""

    learning_rate: float
    identity: str = field(init=False, repr=False, compare=False)
    """Survives pickling, so that a network can tell whose moments it holds."""

    def __post_init__(self) -> None:
        self.identity = os.urandom(16).hex()
        self.check_hyperparameters()

    @abstractmethod
    def check_hyperparameters(self) -> tuple[float, ...]:
        """Return all hyperparameters, or raise an InputError that names an invalid one."""

    @abstractmethod
    def create_record(self, state: OptimizerState) -> optimizers.Sgd | optimizers.Adam:
        """Return `core`'s optimizer for a vector of parameters."""


@dataclass
class SGD(BaseOptimizer):
    """Gradient descent, with the steps of PyTorch's `SGD`.

    Parameters
    ----------
    learning_rate : float, default=0.01
    momentum : float in [0, 1), default=0
    weight_decay, l1 : float, default=0
        Add the gradients of ½·weight_decay·p² and l1·|p|, for each parameter p.
    """

    learning_rate: float = 0.01
    momentum: float = 0.0
    weight_decay: float = 0.0
    l1: float = 0.0

    def check_hyperparameters(self) -> tuple[float, float, float, float]:
        return (
            check_float("learning_rate", self.learning_rate),
            check_float("momentum", self.momentum, 0, 1),
            check_float("weight_decay", self.weight_decay, 0),
            check_float("l1", self.l1, 0),
        )

    def create_record(self, state: OptimizerState) -> optimizers.Sgd:
        return optimizers.Sgd(*self.check_hyperparameters(), state)


@dataclass
class Adam(BaseOptimizer):
    """Adam with decoupled weight decay, with the steps of PyTorch's `AdamW`.

    Parameters
    ----------
    learning_rate : float, default=0.001
    betas : (float, float), default=(0.9, 0.999)
        The decay rates of the first and second moments.
    eps : float, default=1e-8
        Added to the square root of the second moment.
    weight_decay : float, default=0
        Each update multiplies the parameters by 1 − learning_rate × weight_decay.
    l1 : float, default=0
        Adds the gradient of l1·|p|, for each parameter p.
    """

    learning_rate: float = 1e-3
    betas: tuple[float, float] = (0.9, 0.999)
    eps: float = 1e-8
    weight_decay: float = 0.0
    l1: float = 0.0

    def check_hyperparameters(self) -> tuple[float, float, float, float, float, float]:
        return _check_adam(self)

    def create_record(self, state: OptimizerState) -> optimizers.Adam:
        return optimizers.Adam(*_check_adam(self), state)


@dataclass
class Muon(BaseOptimizer):
    """Orthogonalised momentum for the weights between two hidden layers, and AdamW for the rest.

    Parameters
    ----------
    learning_rate : float, default=0.001
    momentum : float in [0, 1), default=0.95
        Nesterov momentum, before the orthogonalisation.
    weight_decay : float, default=0
        As in `Adam`, for all parameters.
    betas, eps, l1
        As in `Adam`, for the first and last layers and the biases.
    iterations : int, default=5
        The number of Newton–Schulz steps.
    update_scale : float, default=0.2
        The orthogonal matrix is multiplied by learning_rate × update_scale × √max(shape). The
        default gives about the step size of AdamW, so that one learning rate serves both.
    """

    learning_rate: float = 1e-3
    momentum: float = 0.95
    weight_decay: float = 0.0
    betas: tuple[float, float] = (0.9, 0.999)
    eps: float = 1e-8
    iterations: int = 5
    update_scale: float = 0.2
    l1: float = 0.0

    def check_hyperparameters(self) -> tuple[float, ...]:
        return (
            *_check_adam(self),
            check_float("momentum", self.momentum, 0, 1),
            check_float("update_scale", self.update_scale, 0),
            check_integer("iterations", self.iterations),
        )

    def create_record(self, state: OptimizerState) -> optimizers.Adam:
        return optimizers.Adam(*_check_adam(self), state)

    def create_matrix_record(self, state: OptimizerState, shape: tuple[int, ...]) -> muon.Muon:
        """Return `core`'s optimizer for one hidden weight matrix."""
        square = (min(shape), min(shape))
        return muon.Muon(
            float(self.learning_rate),
            float(self.momentum),
            float(self.weight_decay),
            float(self.update_scale),
            int(self.iterations),
            state,
            *allocate_aligned(state.parameters.dtype, shape, shape, square, square),
        )


Optimizer = SGD | Adam | Muon


def _check_adam(optimizer: Adam | Muon) -> tuple[float, float, float, float, float, float]:
    if not isinstance(optimizer.betas, tuple | list) or len(optimizer.betas) != 2:
        raise InputError(f"betas must be two numbers, got {optimizer.betas!r}")
    return (
        check_float("learning_rate", optimizer.learning_rate, 0),
        check_float("betas[0]", optimizer.betas[0], 0, 1),
        check_float("betas[1]", optimizer.betas[1], 0, 1),
        check_float("eps", optimizer.eps, 0),
        check_float("weight_decay", optimizer.weight_decay, 0),
        check_float("l1", optimizer.l1, 0),
    )
