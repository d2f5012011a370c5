"""Evidence of faults in training: loss spikes, overfitting and dead units."""

import math
from dataclasses import dataclass

import numpy as np

from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.schema import RawFeatures

# A loss must increase by both fractions: one of its minimum, and one of the initial loss, because
# a loss near 0 is mostly noise.
SPIKE_THRESHOLDS = (0.3, 0.1)
OVERFITTING_THRESHOLDS = (0.15, 0.02)


@dataclass(frozen=True)
class LossIncrease:
    """A member's loss was `low` after `low_epoch` epochs, and `high` after `high_epoch`."""

    member: int
    low_epoch: int
    low: float
    high_epoch: int
    high: float


@dataclass(frozen=True)
class DeadUnitCount:
    """The units of one ReLU layer whose activation is 0 on every row."""

    member: int
    layer: int
    dead_count: int
    unit_count: int


def find_loss_spikes(model: Model) -> list[LossIncrease]:
    """Return each member's largest increase in training loss, if it exceeds SPIKE_THRESHOLDS.

    The loss at epoch 0 is that of `estimate_initial_loss`.
    """
    initial_loss, spikes = estimate_initial_loss(model), []
    for member, history in enumerate(model.training.members if model.training else []):
        losses = np.array([initial_loss, *history.train_loss])
        high_epoch = int(np.argmax(losses - np.minimum.accumulate(losses)))
        low_epoch = int(np.argmin(losses[: high_epoch + 1]))
        spike = LossIncrease(member, low_epoch, losses[low_epoch], high_epoch, losses[high_epoch])
        if _exceeds_thresholds(spike, initial_loss, SPIKE_THRESHOLDS):
            spikes.append(spike)
    return spikes


def find_overfitting(model: Model) -> list[LossIncrease]:
    """Return the validation losses of the members whose saved parameters are overfitted.

    Such a member's validation loss is higher at the saved epoch than at an earlier one, while its
    training loss is lower. Epochs after the saved one don't affect the model.
    """
    initial_loss, increases = estimate_initial_loss(model), []
    for member, history in enumerate(model.training.members if model.training else []):
        losses = history.validation_loss[: history.best_epoch]
        best = int(np.argmin(losses))
        increase = LossIncrease(member, best + 1, losses[best], len(losses), losses[-1])
        fits_better = history.train_loss[len(losses) - 1] < history.train_loss[best]
        if fits_better and _exceeds_thresholds(increase, initial_loss, OVERFITTING_THRESHOLDS):
            increases.append(increase)
    return increases


def count_dead_units(model: Model, features: RawFeatures) -> list[DeadUnitCount]:
    """Return a count for each hidden ReLU layer, from 0, of each member with a weight above 0."""
    X = model.encoder.transform(features)
    return [
        DeadUnitCount(member, layer, int((activations.max(0) <= 0).sum()), activations.shape[1])
        for member, network in enumerate(model.networks)
        if "relu" in network.activations and model.member_weights[member] > 0
        for layer, activations in enumerate(network.trace(X).activations[:-1])
        if network.activations[layer] == "relu"
    ]


def estimate_initial_loss(model: Model) -> float:
    """Return the baseline's training loss, at which members start, or an upper bound on it."""
    class_count = len(model.schema.target.values)
    if not class_count:
        return 0.5  # half the variance of a standardized target
    evaluation = model.training.evaluation if model.training else None
    if evaluation is None or (model.training and model.training.run.class_weights):
        return math.log(class_count)
    return min(evaluation.baseline.loss, math.log(class_count))


def _exceeds_thresholds(
    increase: LossIncrease, initial_loss: float, thresholds: tuple[float, float]
) -> bool:
    limit = max(thresholds[0] * increase.low, thresholds[1] * initial_loss)
    return bool(increase.high - increase.low > limit)
