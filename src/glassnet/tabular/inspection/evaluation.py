"""Evaluate a model: on its out-of-fold predictions after training, or on any labelled table."""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from glassnet.errors import InputError, InputWarning, Suggestion, quote
from glassnet.tabular.ensemble.evaluation import Evaluation, Metrics
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.out_of_fold import OutOfFold
from glassnet.tabular.ensemble.split_columns import read_times
from glassnet.tabular.ensemble.splits import Split, compute_group_indices
from glassnet.tabular.inspection.column_names import is_birth_date_name
from glassnet.tabular.inspection.importances import compute_permutation_importances
from glassnet.tabular.inspection.intervals import calibrate_intervals
from glassnet.tabular.inspection.leaks import find_leaks
from glassnet.tabular.inspection.metrics import compute_metrics, predict_baseline
from glassnet.tabular.inspection.references import fit_contribution_references
from glassnet.tabular.schema import UNSEEN_CLASS, Dataset

TIME_BLOCK_COUNT = 10
MAX_USEFUL_LOSS_RATIO = 0.99


def evaluate_training(
    model: Model,
    dataset: Dataset,
    out_of_fold: OutOfFold,
    validation: Dataset | None = None,
    *,
    importances: bool = True,
) -> Evaluation:
    """Compute all that a newly fitted model stores about its quality.

    `out_of_fold` is for the rows of `validation` if there is one, and else those of `dataset`.
    """
    assert model.training is not None
    split, scored = model.training.run.split, validation or dataset
    predictions = out_of_fold.predictions
    is_scored = ~np.isnan(predictions.reshape(len(predictions), -1)[:, 0])
    if model.class_count:
        # No member can choose its epoch on a class that it lacks, but such a row is an error.
        is_scored |= scored.y == UNSEEN_CLASS
        predictions = np.nan_to_num(predictions, nan=1 / model.class_count)
    rows = np.flatnonzero(is_scored)
    predictions, y = predictions[rows], scored.y[rows]
    weights = None if scored.sample_weight is None else scored.sample_weight[rows]
    clusters = _compute_cluster_indices(split, scored, rows)

    # Like the model, the baseline of a split by time has not seen the validation period.
    seen = ~is_scored if split.time is not None else slice(None)
    seen_weights = None if dataset.sample_weight is None else dataset.sample_weight[seen]
    constant = predict_baseline(dataset.y[seen], model.class_count, seen_weights)
    baseline = compute_metrics(np.broadcast_to(constant, predictions.shape), y, weights, clusters)
    has_importances = importances and not model.schema.sparse_count
    return Evaluation(
        held_out=compute_metrics(predictions, y, weights, clusters),
        baseline=replace(baseline, errors={}),  # the errors of a constant would reveal targets
        importances=(
            compute_permutation_importances(model, scored, out_of_fold) if has_importances else None
        ),
        leaks=find_leaks(dataset, split),
        interval_calibration=(
            None if model.class_count else calibrate_intervals(scored, out_of_fold, clusters)
        ),
        contribution_references=fit_contribution_references(model, dataset),
    )


def evaluate_dataset(model: Model, dataset: Dataset) -> Metrics:
    """Score the model's predictions. The intervals respect the split's columns, where present."""
    clusters = None
    if model.training is not None:
        with suppress(InputError):
            rows = np.arange(len(dataset.y))
            clusters = _compute_cluster_indices(model.training.run.split, dataset, rows)
    predictions = model.predict_raw_features(dataset.features)
    return compute_metrics(predictions, dataset.y, dataset.sample_weight, clusters)


def find_warnings(model: Model) -> list[InputWarning]:
    """Return the reasons to distrust an evaluated model or its scores."""
    if model.training is None or (evaluation := model.training.evaluation) is None:
        return []
    warnings = []
    for leak in evaluation.leaks:
        subject = "and likewise the others if they are" if leak.columns[1:] else "if it is"
        purpose = f"{subject} unknown when you predict"
        suggestion = Suggestion("ignore", column=leak.columns[0], purpose=purpose)
        warnings.append(InputWarning(leak.message, suggestion))
    if evaluation.held_out.loss >= MAX_USEFUL_LOSS_RATIO * evaluation.baseline.loss:
        warnings.append(InputWarning("the model does no better than the baseline"))
    elif evaluation.importances and not model.training.run.split.is_requested:
        name = next(iter(evaluation.importances))
        is_date = any(c.name == name and c.kind == "date" for c in model.schema.feature_columns)
        if is_date and model.training.run.split.kind == "random" and not is_birth_date_name(name):
            warnings.append(
                InputWarning(
                    f"{quote(name)} matters most, and the scores are for dates within its range",
                    Suggestion("time", column=name, purpose="to score on later dates"),
                )
            )
    return warnings


def _compute_cluster_indices(split: Split, dataset: Dataset, rows: np.ndarray) -> np.ndarray | None:
    """Return, for each of `rows`, the group or period within which errors may be correlated."""
    if split.time is not None:
        times = read_times(dataset, split.time)[rows]
        blocks: np.ndarray = np.sort(times).searchsorted(times) * TIME_BLOCK_COUNT // len(rows)
        return blocks
    groups = compute_group_indices(split, dataset)
    return None if groups is None else groups[rows]
