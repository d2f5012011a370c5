"""What is wrong with a run. Each sentence reports a measurement, or follows from one.

A diagnostic names no cause that it hasn't measured. remedies.py tests changes by trying them.
"""

import math
from functools import cached_property

import numpy as np

from glassnet.lab.messages import Focus, Losses
from glassnet.lab.naming import get_hidden_unit_names
from glassnet.lab.playground.linear_fit import compute_linear_error
from glassnet.lab.playground.messages import Diagnostic
from glassnet.lab.playground.rows import PlaygroundDataset
from glassnet.lab.playground.settings import Settings
from glassnet.lab.run import Run
from glassnet.nn import Network
from glassnet.nn.validation import Array

BLOW_UP_RATIO = 1e6  # of the training loss to its initial value, or to 1 if that is more
HIGH_LOSS_RATIO = 1.5
RECENT_MEASUREMENT_COUNT = 20  # a trend must hold for the median of these
MIN_UNDERFITTING_EPOCHS = 30
MIN_UNDERFITTING_ERROR = 0.2
BLOW_UP_SEVERITY = 4


def format_loss(loss: float) -> str:
    """Format three significant digits, or a whole number from 1,000 on."""
    if not math.isfinite(loss):
        return "too large to compute"
    return f"{loss:,.0f}" if 999.5 <= loss < 1e9 else f"{loss:#.3g}".removesuffix(".")


def find_dead_units(net: Network, X: Array) -> list[tuple[int, int]]:
    """Return the (layer, unit) pairs of the ReLU units whose score is at most 0 on all of `X`."""
    if "relu" not in net.activations:
        return []
    return [
        (layer, int(unit))
        for layer, scores in enumerate(net.trace(X).scores[:-1])
        for unit in np.flatnonzero(scores.max(0) <= 0)
    ]


class RunDiagnostics:
    """Examines a run at its present update. Create a new one after the run has moved."""

    def __init__(self, run: Run, settings: Settings, dataset: PlaygroundDataset) -> None:
        self._run, self._settings, self._dataset = run, settings, dataset
        self._now, self._losses = run.update_count, run.losses
        self._initial_loss = run.initial_losses.training
        self._X, self._y = dataset.X[: dataset.training], dataset.y[: dataset.training]
        # After an edit, the last step no longer ends at the present parameters.
        self._last_step = None if self._now in run.edit_losses else run.last_step
        self.dead_units = find_dead_units(run.net, self._X)

    def get_severity(self) -> int:
        """Return 1 for a dead unit, 2 for half a layer, 3 for a whole layer and 4 for a blow-up."""
        if self._is_blown_up():
            return BLOW_UP_SEVERITY
        fraction = max((self._get_dead_fraction(layer) for layer, _ in self.dead_units), default=0)
        return int(fraction > 0) + int(fraction >= 0.5) + int(fraction == 1)

    def find_diagnostic(self) -> Diagnostic | None:
        """Return the most urgent diagnostic, if the run has made an update."""
        if not self._now:
            return None
        return (
            self._detect_harmful_edit()
            or self._detect_blow_up()
            or self._detect_symmetry()
            or self._detect_dead_units()
            or self._detect_high_loss()
            or self._detect_underfitting()
            or self._detect_overfitting()
        )

    @cached_property
    def _past_losses(self) -> dict[int, Losses]:
        """All measurements up to the present, in order."""
        assert self._run.loss_log
        logged = self._run.loss_log.losses
        return {u: logged[u] for u in sorted(logged) if u < self._now} | {self._now: self._losses}

    def _get_recent_losses(self) -> list[Losses]:
        return list(self._past_losses.values())[-RECENT_MEASUREMENT_COUNT:]

    def _is_blown_up(self) -> bool:
        limit = BLOW_UP_RATIO * max(self._initial_loss, 1)
        return bool(self._run.diverged_update) or not self._losses.training < limit

    def _get_dead_fraction(self, layer: int) -> float:
        dead_count = sum(dead_layer == layer for dead_layer, _ in self.dead_units)
        return dead_count / self._run.net.sizes[layer + 1]

    def _describe_overshoot(self) -> str:
        """Return a sentence if the last step went downhill, yet raised its own batch's loss."""
        step, net = self._last_step, self._run.net
        if step is None:
            return ""
        slope = np.sum(step.trace.gradients * (step.update.after - step.update.before))
        rows = step.row_indices
        loss_after = net.mean_loss(self._X[rows], self._dataset.targets(net.loss)[rows])
        if not (slope < 0 and 1.05 * step.trace.loss < loss_after < math.inf):
            return ""
        return (
            f" Update {self._now:,} overshot: it stepped downhill, but so far that its own batch's "
            f"loss rose from {format_loss(step.trace.loss)} to {format_loss(loss_after)}."
        )

    def _detect_harmful_edit(self) -> Diagnostic | None:
        for update in sorted((u for u in self._run.edit_losses if u < self._now), reverse=True):
            before, after = (losses.training for losses in self._run.edit_losses[update])
            limit = HIGH_LOSS_RATIO * max(before, self._initial_loss)
            if not any(x.training <= limit for u, x in self._past_losses.items() if u >= update):
                return Diagnostic(
                    "edit",
                    f"Your edit at update {update:,} raised the training loss from "
                    f"{format_loss(before)} to {format_loss(after)}.",
                    f"The training loss is now {format_loss(self._losses.training)}.",
                    reference_update=update,
                )
        return None

    def _detect_blow_up(self) -> Diagnostic | None:
        if not self._is_blown_up():
            return None
        stable = [u for u, x in self._past_losses.items() if x.training <= self._initial_loss]
        update = max((u for u in stable if u < self._now), default=0)
        return Diagnostic(
            "blow-up",
            f"The run blew up: the training loss is {format_loss(self._losses.training)} "
            f"at update {self._now:,}.",
            f"At update {update:,} it was {format_loss(self._past_losses[update].training)}."
            + self._describe_overshoot(),
            focus=self._find_largest_step(),
            reference_update=update,
        )

    def _find_largest_step(self) -> Focus | None:
        if self._last_step is None:
            return None
        update = self._last_step.update
        steps = self._run.net.unflatten(np.abs(update.after - update.before)).weights
        layer = int(np.argmax([layer_steps.max() for layer_steps in steps]))
        unit, source = np.unravel_index(steps[layer].argmax(), steps[layer].shape)
        return Focus("weight", layer, int(unit), int(source))

    def _detect_symmetry(self) -> Diagnostic | None:
        net = self._run.net
        if self._settings.start != "zero" or len(net.sizes) < 3 or net.sizes[1] < 2:
            return None
        units = np.column_stack([net.weights[0], net.biases[0], net.weights[1].T])
        if not np.allclose(units, units[0], rtol=1e-9, atol=0):
            return None
        return Diagnostic(
            "symmetry",
            f"All {len(units)} units of the first layer are the same unit.",
            "They started at zero, and have equal weights in and out. So they get equal gradients, "
            "and the layer can do no more than one unit could.",
            focus=Focus("unit", 0, 0),
        )

    def _detect_dead_units(self) -> Diagnostic | None:
        if not self.dead_units:
            return None
        step = self._last_step
        dead_before = find_dead_units(step.net, self._X) if step else self.dead_units
        newly_dead = [pair for pair in self.dead_units if pair not in dead_before]
        if not newly_dead and self.get_severity() < 2:  # the diagram marks these
            return None
        layer, unit = max(
            newly_dead or self.dead_units, key=lambda p: self._get_dead_fraction(p[0])
        )
        size = self._run.net.sizes[layer + 1]
        event = f"died at update {self._now:,}" if newly_dead else "is dead"
        return Diagnostic(
            "dead-units",
            f"Unit {get_hidden_unit_names(self._run.net)[layer][unit]} {event}: its layer has lost "
            f"{round(self._get_dead_fraction(layer) * size)} of {size}.",
            "Its score is at or below zero on every training row. There ReLU's slope is 0, so no "
            "gradient reaches its weights.",
            focus=Focus("unit", layer, unit),
            reference_update=self._now - 1 if newly_dead else None,
        )

    def _detect_high_loss(self) -> Diagnostic | None:
        recent = [losses.training for losses in self._get_recent_losses()]
        limit = HIGH_LOSS_RATIO * self._initial_loss
        if len(recent) < RECENT_MEASUREMENT_COUNT or min(np.median(recent), recent[-1]) < limit:
            return None
        return Diagnostic(
            "high-loss",
            "The training loss is higher than before training.",
            f"It has gone from {format_loss(self._initial_loss)} to {format_loss(recent[-1])}."
            + self._describe_overshoot(),
        )

    def _detect_underfitting(self) -> Diagnostic | None:
        settings, class_names = self._settings, self._dataset.class_names
        has_hidden_layers = settings.hidden != "none"
        if (
            (has_hidden_layers and settings.activation != "linear")
            or settings.data == "table"
            or self._now < MIN_UNDERFITTING_EPOCHS * self._run.trainer.updates_per_epoch
            or (best_error := compute_linear_error(self._dataset)) < MIN_UNDERFITTING_ERROR
        ):
            return None
        outputs = self._run.net.predict(self._X)
        cause = "Linear layers add up to one, so" if has_hidden_layers else "With no hidden layer,"
        cause += " each score is a weighted sum of the inputs."
        if class_names is None:
            return Diagnostic(
                "underfitting",
                "This network is too simple for this set.",
                f"{cause} Even the best such sum leaves {best_error:.0%} of the target's variance.",
            )
        predictions = outputs.argmax(1) if outputs.shape[1] > 1 else outputs[:, 0] >= 0.5
        limit = "No such sums separate these classes."
        if len(class_names) == 2 and settings.inputs == "x1,x2":
            limit = "That can draw only a straight line, and no line separates these classes."
        return Diagnostic(
            "underfitting",
            f"It gets {np.mean(predictions != self._y):.0%} of the training rows wrong, and no "
            "amount of training can get them all right.",
            f"{cause} {limit}",
        )

    def _detect_overfitting(self) -> Diagnostic | None:
        past, present = self._past_losses, self._losses
        best_update = min(past, key=lambda update: past[update].validation)
        best, recent = past[best_update], [x.validation for x in self._get_recent_losses()]
        if not (
            min(np.median(recent), present.validation) > 1.3 * best.validation + 0.05
            and present.training < 0.8 * min(best.training, present.validation)
        ):
            return None
        is_sampled = len(past) <= self._now
        return Diagnostic(
            "overfitting",
            f"It is overfitting: {'the measured ' if is_sampled else ''}validation loss was lowest "
            f"at update {best_update:,}.",
            f"Since then it has risen from {format_loss(best.validation)} to "
            f"{format_loss(present.validation)}, while the training loss fell from "
            f"{format_loss(best.training)} to {format_loss(present.training)}. What the network "
            f"has since learned from its {len(self._y):,} training rows doesn't generalize.",
            reference_update=best_update,
        )
