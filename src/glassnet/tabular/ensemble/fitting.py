"""Fit a model: plan its members, train them in parallel, and combine them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.out_of_fold import OutOfFold, ValidationFold, predict_folds
from glassnet.tabular.ensemble.planning import TrainingPlan, build_validation_sets, plan_training
from glassnet.tabular.ensemble.pool import MemberPool
from glassnet.tabular.ensemble.records import MemberHistory, TrainingRecord
from glassnet.tabular.ensemble.selection import Subensemble, round_losses, select_subensembles
from glassnet.tabular.ensemble.splits import Split, Splitter
from glassnet.tabular.preprocessing.column_statistics import compute_column_statistics
from glassnet.tabular.schema import Dataset

TIME_VALIDATION_PROGRESS = 0.4  # the fraction of the work that precedes the runs on all rows


class FitResult(NamedTuple):
    model: Model
    out_of_fold: OutOfFold
    """For the rows of the dataset, or of the validation set if there is one."""


def fit(
    dataset: Dataset,
    hyperparameters: Hyperparameters = Hyperparameters(),  # noqa: B008 (frozen)
    *,
    split: Split = Split(),  # noqa: B008 (frozen)
    seed: int = 0,
    threads: int | None = None,
    class_weights: Sequence[float] | None = None,
    validation: Dataset | None = None,
    progress: Callable[[float], object] | None = None,
) -> FitResult:
    """Fit a model to `dataset`. The result doesn't depend on the number of threads.

    Parameters
    ----------
    dataset : Dataset
        The training rows, with their sample weights if any.
    hyperparameters : Hyperparameters
        Overrides of the default configuration.
    split : Split
        How rows are held out. After a split by time, members are trained again on all rows.
    seed : int
        Determines the folds, the initial weights and the batches.
    threads : int, optional
        The number of members that train at once. See `pool.get_job_count` for the default.
    class_weights : sequence of float, optional
        A factor on the loss of each class, in the order of the schema's classes.
    validation : Dataset, optional
        Rows that replace the folds. Every member then trains on all of `dataset`.
    progress : callable, optional
        Called with the completed fraction of the work, from the members' threads.
    """
    if validation is not None:
        split = Split("validation", weight=split.weight)
    plan = plan_training(dataset, hyperparameters, split, seed, class_weights)
    source = dataset if validation is None else validation
    validation_sets = build_validation_sets(plan, source)
    splitter = plan.splitter if validation is None else Splitter(Split(), validation)
    assign_halves = partial(splitter.partition, part_count=2, seed=plan.run.seed)

    with MemberPool(plan.data, threads, progress) as pool:
        end_fraction = 1 if split.time is None else TIME_VALIDATION_PROGRESS
        runs = pool.train_and_validate(plan.tasks, validation_sets, end_fraction)
        saved, scored = select_subensembles(runs, validation_sets, assign_halves)
        pool.ensure_checkpoints(
            (tasks[member], selection.best_epoch)
            for tasks, subensembles in ((plan.final_tasks, saved), (plan.tasks, scored))
            for subensemble in subensembles
            for member, selection in subensemble.selections.items()
        )
    model = _build_model(dataset, plan, pool, saved)
    folds = [_build_validation_fold(model, plan, pool, subensemble) for subensemble in scored]
    return FitResult(model, predict_folds(folds, source.features, threads))


def _build_model(
    dataset: Dataset, plan: TrainingPlan, pool: MemberPool, subensembles: list[Subensemble]
) -> Model:
    selections = {member: s for part in subensembles for member, s in part.selections.items()}
    networks, histories, weights = [], [], []
    for task in plan.final_tasks:
        run, (validation_loss, best_epoch, weight) = pool.get_run(task), selections[task.member]
        train_loss = round_losses(run.train_loss)
        networks.append(run.restore_network(best_epoch))
        histories.append(
            MemberHistory(task.config, task.fold, train_loss, validation_loss, best_epoch)
        )
        weights.append(weight / len(subensembles))
    return Model(
        dataset.schema,
        plan.encoder,
        networks,
        plan.target_scaling,
        training=TrainingRecord(plan.run, histories),
        member_weights=weights,
        column_statistics=compute_column_statistics(dataset.schema, dataset.features),
        trend=plan.data.folds[plan.final_tasks[0].fold].trend,
    )


def _build_validation_fold(
    model: Model, plan: TrainingPlan, pool: MemberPool, subensemble: Subensemble
) -> ValidationFold:
    fold, selections = plan.data.folds[subensemble.fold], subensemble.selections
    fold_model = Model(
        model.schema,
        fold.encoder,
        [pool.get_run(plan.tasks[m]).restore_network(s.best_epoch) for m, s in selections.items()],
        model.target_scaling,
        member_weights=[selection.weight for selection in selections.values()],
        trend=fold.trend,
    )
    return ValidationFold(subensemble.row_indices, list(selections), fold_model)
