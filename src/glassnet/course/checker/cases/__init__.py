"""The requests that a program is tested with, the same on every run.

Within a stage, every two mistakes differ on some case, and no correct response is near a rounding
tie. The tests assert both.
"""

from functools import cache

from glassnet.course.checker.cases import network, neuron
from glassnet.course.checker.cases.base import Case, Json

__all__ = ["Case", "Json", "get_cases"]

CASE_FACTORIES = (
    neuron.make_linear_cases,
    neuron.make_activate_cases,
    neuron.make_loss_cases,
    neuron.make_step_cases,
    neuron.make_train_epoch_cases,
    neuron.make_train_and_predict_cases,
    network.make_forward_cases,
    network.make_backward_cases,
    network.make_train_network_cases,
)


@cache
def get_cases(stage: int) -> list[Case]:
    if not 1 <= stage <= len(CASE_FACTORIES):
        raise ValueError(f"stage must be from 1 to {len(CASE_FACTORIES)}, got {stage}")
    return CASE_FACTORIES[stage - 1]()
