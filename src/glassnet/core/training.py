"""The training loop: backpropagate a batch, update the parameters, and repeat."""

from math import isfinite
from typing import NamedTuple

from glassnet.core.layers import Layer
from glassnet.core.linalg import IndexVector, Vector
from glassnet.core.muon import Muon
from glassnet.core.network import (
    Dataset,
    Workspace,
    backpropagate,
    compute_batch_loss,
)
from glassnet.core.optimizers import Adam, Sgd

type Optimizer = Sgd | Adam | Muon


class ParameterGroup(NamedTuple):
    """Layers, and the optimizers that update their parameters. A small network is one group."""

    layers: list[Layer]
    optimizers: list[Optimizer]


class Steps(NamedTuple):
    """Consecutive updates. Update n trains on the rows order[offsets[n]:offsets[n + 1]]."""

    order: IndexVector
    offsets: IndexVector
    multipliers: Vector  # for each update, a factor on the learning rate
    losses: Vector  # receives each batch's loss, from before its update
    first_step: int  # how many updates the run has made before these
    first_count: int  # how many the optimizers have made


def train(net: Workspace, dataset: Dataset, groups: list[ParameterGroup], steps: Steps) -> None:
    """Make the updates, but stop at the first loss that is not finite."""
    for n in range(len(steps.losses)):
        batch = steps.order[steps.offsets[n] : steps.offsets[n + 1]]
        backpropagate(net, dataset, batch, slice(0, len(batch)), steps.first_step + n)
        steps.losses[n] = compute_batch_loss(net, len(batch))
        if not isfinite(steps.losses[n]):
            return
        update_parameters(groups, steps, n)


def update_parameters(groups: list[ParameterGroup], steps: Steps, n: int) -> None:
    """Compute the gradients from the deltas of batch n, and apply them."""
    rows = slice(0, steps.offsets[n + 1] - steps.offsets[n])
    for group in groups:
        for layer in group.layers:
            layer.compute_gradients(rows)
        for optimizer in group.optimizers:
            optimizer.apply_update(steps.multipliers[n], steps.first_count + n + 1)
        for layer in group.layers:
            layer.precompute_tables()
