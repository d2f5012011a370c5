"""Everything that precedes training: the encoder, the folds and each member's task."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glassnet.errors import InputError
from glassnet.nn.validation import check_array, check_integer
from glassnet.tabular.ensemble.config import EnsembleConfig, build_default_config
from glassnet.tabular.ensemble.fingerprints import (
    compute_fingerprint,
    compute_unordered_fingerprint,
)
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.members import MemberTask, ValidationSet
from glassnet.tabular.ensemble.records import TRAINING_VERSION, RunConfig
from glassnet.tabular.ensemble.splits import Split, Splitter, get_time_feature_index
from glassnet.tabular.ensemble.training_data import (
    Targets,
    TrainingData,
    build_fold_data,
    build_targets,
    combine_weights,
    create_folds,
)
from glassnet.tabular.preprocessing.encoder import Encoder, fit_encoder
from glassnet.tabular.preprocessing.target_scaling import (
    TargetScaling,
    fit_target_scaling,
    winsorize,
)
from glassnet.tabular.preprocessing.target_statistics import (
    build_statistic_targets,
    fit_target_statistics,
)
from glassnet.tabular.preprocessing.trend import fit_trends
from glassnet.tabular.schema import UNSEEN_CLASS, Dataset

TIME_SAMPLE_SIZE = 2000
MAX_REVERSAL_RATIO = 0.01


class TrainingPlan(NamedTuple):
    run: RunConfig
    encoder: Encoder
    target_scaling: TargetScaling
    splitter: Splitter
    data: TrainingData
    tasks: list[MemberTask]
    """The runs that are validated."""
    final_tasks: list[MemberTask]
    """The runs that are saved: the same, or after a split by time, runs on all rows."""


def plan_training(
    dataset: Dataset,
    hyperparameters: Hyperparameters,
    split: Split,
    seed: int,
    class_weights: Sequence[float] | None,
) -> TrainingPlan:
    schema, row_count = dataset.schema, len(dataset.y)
    if row_count < 2:
        raise InputError(f"training needs at least 2 rows, got {row_count} sample")
    config = build_default_config(row_count, len(schema.numeric_columns), hyperparameters)
    class_weights = _check_class_weights(class_weights, len(schema.target.values))
    scaling = TargetScaling()
    if not schema.target.values:
        scaling = fit_target_scaling(dataset.y, combine_weights(dataset, None))
    targets = build_targets(dataset, scaling, class_weights)
    splitter = Splitter(split, dataset)
    encoder = _fit_encoder(dataset, targets, splitter.times, config.max_bin_count)
    X = encoder.transform(dataset.features)
    run = RunConfig(
        training_version=TRAINING_VERSION,
        seed=check_integer("seed", seed, 0),
        row_count=row_count,
        fingerprint=compute_fingerprint(X, dataset.y),
        unordered_fingerprint=compute_unordered_fingerprint(X, dataset.y),
        split=split,
        fold_count=config.fold_count,
        class_weights=class_weights,
        has_sample_weight=dataset.sample_weight is not None,
        hyperparameters=hyperparameters,
    )

    folds = create_folds(
        run, splitter, math.ceil(len(config.member_configs) / config.members_per_fold)
    )
    tasks = _create_tasks(config, [index for index in folds if index is not None] or [None])
    final_tasks = tasks if split.time is None else [task._replace(fold=None) for task in tasks]
    folds = {task.fold: folds[task.fold] for task in tasks + final_tasks}
    fold_data = build_fold_data(dataset, encoder, targets, splitter, folds, run.seed)
    time_column = get_time_feature_index(split, schema)
    if time_column is not None and not targets.class_count:
        trends = fit_trends(X, time_column, targets.y, targets.sample_weight, *folds[0])
        for fold, trend in zip((0, None), trends or (), strict=False):
            fold_data[fold] = fold_data[fold]._replace(trend=trend)
    data = TrainingData(run.seed, X, targets, fold_data)
    return TrainingPlan(run, encoder, scaling, splitter, data, tasks, final_tasks)


def build_validation_sets(plan: TrainingPlan, source: Dataset) -> dict[int | None, ValidationSet]:
    """Encode each fold's rows of `source`, or all of them if it is a separate validation set."""
    is_classification = plan.data.targets.class_count > 0
    weights = combine_weights(source, plan.run.class_weights)
    weights = np.ones(len(source.y)) if weights is None else weights.astype(np.float64)
    if is_classification:
        if (source.y == UNSEEN_CLASS).all():
            raise InputError("no validation row has a class that the training rows have")
        y, weights = source.y, weights * (source.y != UNSEEN_CLASS)
    else:
        y = plan.target_scaling.transform(winsorize(source.y))
    validation_sets = {}
    for index in dict.fromkeys(task.fold for task in plan.tasks):
        fold = plan.data.folds[index]
        rows = np.arange(len(y)) if index is None else fold.validation_rows
        X = fold.encoder.transform(source.features.take(rows))
        values = y[rows] - fold.trend.compute_values(X) if fold.trend else y[rows]
        classes, targets = (values, None) if is_classification else (None, values)
        validation_sets[index] = ValidationSet(rows, X, classes, targets, weights[rows])
    return validation_sets


def _create_tasks(config: EnsembleConfig, folds: Sequence[int | None]) -> list[MemberTask]:
    return [
        MemberTask(member, member_config, folds[member // config.members_per_fold % len(folds)])
        for member, member_config in enumerate(config.member_configs)
    ]


def _check_class_weights(weights: Sequence[float] | None, class_count: int) -> list[float] | None:
    if weights is None:
        return None
    array = check_array("class_weights", weights, np.dtype(np.float64))
    if array.shape != (class_count,) or (array < 0).any() or not array.any():
        raise InputError(
            f"class weights must be {class_count} non-negative numbers, not all 0, got {array}"
        )
    checked: list[float] = array.tolist()
    return checked


def _fit_encoder(
    dataset: Dataset, targets: Targets, times: np.ndarray | None, max_bin_count: int
) -> Encoder:
    schema, features = dataset.schema, dataset.features
    time_columns = [] if times is None else _find_time_columns(features.numbers, times)
    statistic_targets = build_statistic_targets(*targets)
    statistics = fit_target_statistics(schema, features, statistic_targets, time_columns)
    return fit_encoder(schema, features, max_bin_count, statistics, time_columns)


def _find_time_columns(numbers: np.ndarray, times: np.ndarray) -> list[int]:
    """Return the columns that move with time: the time itself, a row counter, a running total."""
    rows = np.argsort(times, kind="stable")[:: len(times) // TIME_SAMPLE_SIZE + 1]
    ordered = numbers[rows[np.isfinite(times[rows])]]
    lag = len(ordered) // 10 + 1
    increases, decreases = ordered[lag:] > ordered[:-lag], ordered[lag:] < ordered[:-lag]
    counts = np.sort([increases.sum(axis=0), decreases.sum(axis=0)], axis=0)
    is_monotonic = (counts[0] <= MAX_REVERSAL_RATIO * counts[1]) & (counts[1] > 0)
    indices: list[int] = np.flatnonzero(is_monotonic).tolist()
    return indices
