"""The wording of the training checks. Each states its evidence, whether it passes or fails."""

import numpy as np

from glassnet.errors import format_count
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.messages import Diagnostic
from glassnet.lab.model_view.performance import get_evaluation
from glassnet.tabular.inspection import diagnostics, find_leaks
from glassnet.tabular.inspection.evaluation import MAX_USEFUL_LOSS_RATIO
from glassnet.tabular.schema import UNSEEN_CLASS

MAX_COST = 3e9  # parameters × rows
MIN_DEAD_UNIT_ROWS = 100
MAX_DEAD_FRACTION = 0.75  # of one layer
MAX_LISTED_LEAKS = 3
LOSS_NAMES = {"log_loss": "log loss", "rmse": "RMSE"}
NO_RECORD = "This model has no record of its training."


def run_diagnostics(context: ModelContext) -> list[Diagnostic]:
    """Return the failed checks first, and the skipped ones last."""
    checks = (
        _check_baseline,
        _check_leaks,
        _check_stability,
        _check_overfitting,
        _check_dead_units,
    )
    results = [result for check in checks if (result := check(context))]
    return sorted(results, key=lambda result: ("failed", "passed", "skipped").index(result.status))


def _check_baseline(context: ModelContext) -> Diagnostic | None:
    """The metrics already show a model that beats the baseline, so this can only fail."""
    if context.recorded_evaluation is None and context.dataset is None:
        return None
    evaluation = get_evaluation(context)
    metric = next(metric for metric in evaluation.metrics if metric.name in LOSS_NAMES)
    loss, baseline_loss = metric.value or 0.0, metric.baseline or 0.0
    # A baseline loss of 0 only means that the table has one target value.
    if loss < MAX_USEFUL_LOSS_RATIO * baseline_loss or baseline_loss == 0:
        return None
    return Diagnostic(
        "failed",
        "No better than the baseline",
        f"On {evaluation.source}, the {LOSS_NAMES[metric.name]} is {_format_loss(loss)}, and the "
        f"baseline's is {_format_loss(baseline_loss)}.",
        "Don't rely on the model for rows like these.",
    )


def _check_leaks(context: ModelContext) -> Diagnostic:
    record, dataset = context.recorded_evaluation, context.dataset
    if record:
        leaks, source = record.leaks, "training rows"
    elif dataset and not (context.class_names and (dataset.y == UNSEEN_CLASS).any()):
        leaks, source = find_leaks(dataset), context.describe_rows(len(dataset.y))
    else:
        return Diagnostic("skipped", "Leaks not checked", "This needs the training table.")
    if not leaks:
        evidence = f"In the {source}, no column or sum of columns determines the target."
        return Diagnostic("passed", "No leak found", evidence)
    column_count = len({column for leak in leaks for column in leak.columns})
    return Diagnostic(
        "failed",
        "A column may leak the target" if column_count == 1 else "Columns may leak the target",
        " ".join(f"{leak.message}." for leak in leaks[:MAX_LISTED_LEAKS]),
        "If a column isn't known at the time of prediction, these metrics are too good. "
        "Train again without it (--ignore).",
    )


def _check_stability(context: ModelContext) -> Diagnostic:
    if context.model.training is None:
        return Diagnostic("skipped", "Stability not checked", NO_RECORD)
    histories = context.model.training.members
    spikes = diagnostics.find_loss_spikes(context.model)
    if 2 * len(spikes) <= len(histories):
        stable = _format_member_count(len(histories) - len(spikes), len(histories))
        evidence = f"In {stable}, the training loss never rose sharply."
        return Diagnostic("passed", "Training was stable", evidence)
    spike = max(spikes, key=lambda spike: spike.high - spike.low)
    affected = _format_member_count(len(spikes), len(histories))
    learning_rate = histories[spike.member].config.learning_rate
    return Diagnostic(
        "failed",
        "Training was unstable",
        f"The training loss rose sharply in {affected}. Member {spike.member + 1}'s went from "
        f"{'about ' * (spike.low_epoch == 0)}{_format_loss(spike.low)} up to "
        f"{_format_loss(spike.high)} in epoch {spike.high_epoch}.",
        "The usual cause is too high a learning rate. "
        f"Try --learning-rate {learning_rate / 10:.2g}.",
        (spike.member, spike.high_epoch - 1),
    )


def _check_overfitting(context: ModelContext) -> Diagnostic:
    if context.model.training is None:
        return Diagnostic("skipped", "Overfitting not checked", NO_RECORD)
    histories = context.model.training.members
    increases = diagnostics.find_overfitting(context.model)
    if 2 * len(increases) <= len(histories):
        best_count = sum(
            h.validation_loss[h.best_epoch - 1] <= min(h.validation_loss) for h in histories
        )
        members = _format_member_count(best_count, len(histories))
        evidence = f"The epoch with the lowest validation loss was saved in {members}."
        if best_count < len(histories):
            affected = _format_member_count(len(increases), len(histories))
            evidence += f" A clearly overfitted later epoch was saved in {affected}."
        return Diagnostic("passed", "Saved before overfitting", evidence)
    worst = max(increases, key=lambda increase: increase.high - increase.low)
    return Diagnostic(
        "failed",
        f"Overfitting in {_format_member_count(len(increases), len(histories))}",
        f"Member {worst.member + 1}'s validation loss was {_format_loss(worst.low)} after epoch "
        f"{worst.low_epoch}, but {_format_loss(worst.high)} after the saved epoch, "
        f"{worst.high_epoch}. Its training loss fell meanwhile.",
        "Train the model again: each member is then saved at its lowest validation loss.",
        (worst.member, worst.low_epoch),
    )


def _check_dead_units(context: ModelContext) -> Diagnostic:
    members = zip(context.model.networks, context.model.member_weights, strict=True)
    if not any("relu" in network.activations[:-1] for network, weight in members if weight):
        return Diagnostic(
            "passed", "No dead units", "Only ReLU units can die, and no member in use has any."
        )
    parameter_count = sum(network.parameters.size for network in context.model.networks)
    row_count = int(np.clip(MAX_COST / parameter_count, 200, 2000))
    rows = context.sample_rows(row_count) if context.table else np.empty(0)
    if len(rows) < MIN_DEAD_UNIT_ROWS and context.row_match == "different":
        evidence = f"This needs the training table, or {MIN_DEAD_UNIT_ROWS} other rows."
        return Diagnostic("skipped", "Dead units not checked", evidence)
    layers = diagnostics.count_dead_units(context.model, context.get_features().take(rows))
    total = sum(layer.unit_count for layer in layers)
    active_count = total - sum(layer.dead_count for layer in layers)
    evidence = (
        f"{active_count:,} of {format_count(total, 'ReLU unit')} "
        f"respond to at least one of {context.describe_rows(len(rows))}."
    )
    worst = max(layers, key=lambda layer: layer.dead_count / layer.unit_count)
    if worst.dead_count < MAX_DEAD_FRACTION * worst.unit_count:
        return Diagnostic("passed", "Enough active units", evidence)
    return Diagnostic(
        "failed",
        "Most units of a layer are dead",
        f"{evidence} In member {worst.member + 1}, {worst.dead_count} of the {worst.unit_count} "
        f"in layer {worst.layer + 1} never do.",
        "A dead unit outputs 0 and gets no gradient. If the metrics are poor, try a lower "
        "--learning-rate, or --activation tanh.",
    )


def _format_member_count(count: int, total: int) -> str:
    if count == 0:
        return "no member"
    if count == total:
        return "the one member" if total == 1 else "every member"
    return f"{count} of {total} members"


def _format_loss(loss: float) -> str:
    return f"{loss:,.0f}" if 1000 <= loss < 1e12 else f"{loss:.3g}"
