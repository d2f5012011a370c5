"""Choose the epochs and weights of members from validation outputs.

Rows that make a choice would overrate it. So the members of a fold get the epochs and weights that
do best on the other folds, where members with the same configurations were validated.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from glassnet.tabular.ensemble.members import MemberRun, ValidationSet
from glassnet.tabular.ensemble.model import MIN_PROBABILITY

# Weights are multiples of 1 / WEIGHT_STEPS. Coarse ones are often 0, which speeds up prediction.
WEIGHT_STEPS = 6


class Selection(NamedTuple):
    """The choice for one member."""

    validation_loss: list[float]
    best_epoch: int
    weight: float


class Subensemble(NamedTuple):
    """The members that held out some rows. Their weights have a sum of 1."""

    fold: int | None
    row_indices: np.ndarray
    selections: dict[int, Selection]
    """By member index."""


class _Outputs(NamedTuple):
    """What the members that held out some rows gave for them."""

    by_config: dict[str, np.ndarray]
    """For each configuration's name, the mean of its `MemberRun.validation_outputs`."""
    targets: np.ndarray | None
    sample_weight: np.ndarray

    def take(self, rows: np.ndarray) -> _Outputs:
        return _Outputs(
            {name: outputs[:, rows] for name, outputs in self.by_config.items()},
            None if self.targets is None else self.targets[rows],
            self.sample_weight[rows],
        )


def select_subensembles(
    runs: list[MemberRun],
    validation_sets: Mapping[int | None, ValidationSet],
    assign_halves: Callable[[np.ndarray], np.ndarray],
) -> tuple[list[Subensemble], list[Subensemble]]:
    """Return the subensembles to save, and those to score.

    With several folds they are the same. A single fold has to make its own choice, so each of its
    halves, which `assign_halves` labels 0 and 1, is scored with the choice of the other half.
    """
    fold_runs = {fold: [run for run in runs if run.task.fold == fold] for fold in validation_sets}
    outputs = {fold: _collect_outputs(fold_runs[fold], validation_sets[fold]) for fold in fold_runs}
    saved = []
    for fold, validation in validation_sets.items():
        others = [outputs[other] for other in outputs if other != fold] or [outputs[fold]]
        selections = _select_members(fold_runs[fold], others)
        saved.append(Subensemble(fold, validation.row_indices, selections))
    fold, rows, _ = saved[0]
    if len(saved) > 1 or not (is_second := assign_halves(rows) == 1).any():
        return saved, saved
    return saved, [
        Subensemble(fold, rows[half], _select_members(runs, [outputs[fold].take(~half)]))
        for half in (~is_second, is_second)
    ]


def _collect_outputs(runs: list[MemberRun], validation: ValidationSet) -> _Outputs:
    by_config: dict[str, list[np.ndarray]] = {}
    for run in runs:
        by_config.setdefault(run.task.config.name, []).append(run.validation_outputs)
    means = {name: sum(rest, first) / (1 + len(rest)) for name, (first, *rest) in by_config.items()}
    return _Outputs(means, validation.targets, validation.sample_weight)


def _select_members(runs: list[MemberRun], folds: list[_Outputs]) -> dict[int, Selection]:
    """Members of one configuration share its epoch, and divide its weight."""
    counts = Counter(run.task.config.name for run in runs)
    by_config = _select_configs(list(counts), folds)
    selections = {}
    for run in runs:
        curve, epoch, weight = by_config[name := run.task.config.name]
        selections[run.task.member] = Selection(curve, epoch, weight / counts[name])
    return selections


def _select_configs(names: list[str], folds: list[_Outputs]) -> dict[str, Selection]:
    """Choose each configuration's epoch, then the weights, on the `folds` that have them all."""
    folds = [fold for fold in folds if fold.by_config.keys() >= set(names)]
    sample_weight = np.concatenate([fold.sample_weight for fold in folds])
    sample_weight /= sample_weight.sum() or 1
    fold_targets = [fold.targets for fold in folds if fold.targets is not None]
    targets = np.concatenate(fold_targets) if fold_targets else None

    def compute_loss(outputs: np.ndarray) -> float:
        if targets is None:
            return float((-np.log(np.maximum(outputs, MIN_PROBABILITY)) * sample_weight).sum())
        return float(((outputs - targets) ** 2 * sample_weight).sum()) / 2

    curves, epochs, best_outputs = [], [], []
    for name in names:
        outputs = np.hstack([fold.by_config[name] for fold in folds])
        curves.append(round_losses([compute_loss(row) for row in outputs]))
        epochs.append(len(outputs) - int(np.argmin(curves[-1][::-1])))  # the last of equal ones
        best_outputs.append(outputs[epochs[-1] - 1])

    # Greedy ensemble selection with replacement (Caruana et al. 2004).
    counts, total = np.zeros(len(names)), np.zeros(len(sample_weight))
    for step in range(1, WEIGHT_STEPS + 1):
        best = np.argmin([compute_loss((total + outputs) / step) for outputs in best_outputs])
        counts[best] += 1
        total += best_outputs[best]
    weights = (counts / WEIGHT_STEPS).tolist()
    return dict(zip(names, map(Selection, curves, epochs, weights, strict=True), strict=True))


def round_losses(losses: list[float]) -> list[float]:
    """Round to the seven significant digits that float32 holds, to keep the model file small."""
    return [float(f"{loss:.7g}") for loss in losses]
