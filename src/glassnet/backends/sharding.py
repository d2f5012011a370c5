"""The arguments that `Kernel.TRAIN_PARALLEL` has beyond those of `Kernel.TRAIN`."""

from typing import NamedTuple

import numpy as np

from glassnet.backends.packing import WORD_SIZE
from glassnet.core.layers import Layer
from glassnet.core.linalg import IndexVector, Vector
from glassnet.core.training import ParameterGroup

COUNTER_STRIDE = 128  # bytes, since processors fetch cache lines in pairs


class PartialGradients(NamedTuple):
    """Gradients from another shard's rows, and this shard's own, to which they are added."""

    source: Vector
    total: Vector


class Shard(NamedTuple):
    """One thread's work in an update. The last two are empty unless it is data-parallel."""

    groups: list[ParameterGroup]
    layers: list[Layer]  # compute their gradients from this shard's rows alone
    partial_gradients: list[PartialGradients]


def create_counters(shard_count: int) -> IndexVector:
    """Return the counters through which the threads of one call synchronise."""
    return np.zeros((shard_count + 2) * COUNTER_STRIDE // WORD_SIZE, np.int64)
