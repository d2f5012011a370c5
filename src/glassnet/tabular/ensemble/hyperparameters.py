"""The training options that a user can set. The model file stores them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassnet.core.activations import ACTIVATIONS
from glassnet.errors import InputError
from glassnet.nn.validation import check_float, check_integer, check_option

MAX_MEMBERS = 1000


@dataclass(frozen=True)
class Hyperparameters:
    """Overrides of the default configuration. None keeps the default.

    Parameters
    ----------
    hidden : sequence of int, optional
        The size of each hidden layer.
    activation : {"relu", "tanh", "sigmoid", "linear"}, optional
        The activation of the hidden layers.
    epochs : int, optional
        The number of passes over a member's training rows.
    batch_size : int, optional
        The number of rows in each update.
    learning_rate : float, optional
        The learning rate at the peak of the schedule.
    members : int, optional
        The number of networks.
    """

    hidden: Sequence[int] | None = None
    activation: str | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    members: int | None = None

    def __post_init__(self) -> None:
        fields = vars(self)  # a grid search passes NumPy scalars, which JSON can't encode
        if self.hidden is not None:
            if isinstance(self.hidden, str) or not np.iterable(self.hidden):
                raise InputError(f"hidden must list sizes, such as (64, 64), got {self.hidden!r}")
            fields["hidden"] = tuple(check_integer("each hidden size", n) for n in self.hidden)
        if self.activation is not None:
            activation = check_option("activation", self.activation, ACTIVATIONS[:-1])
            fields["activation"] = str(activation)
        for name in ("epochs", "batch_size", "members"):
            if fields[name] is not None:
                fields[name] = check_integer(name, fields[name])
        if self.learning_rate is not None:
            fields["learning_rate"] = check_float("learning_rate", self.learning_rate)
            if self.learning_rate <= 0:
                raise InputError(f"learning_rate must be above 0, got {self.learning_rate:g}")
        if (self.members or 0) > MAX_MEMBERS:
            raise InputError(f"members must be at most {MAX_MEMBERS:,}, got {self.members:,}")
