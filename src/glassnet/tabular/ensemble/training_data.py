"""The encoded training rows, and each fold's leak-free view of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassnet.errors import InputError
from glassnet.nn import Features
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.records import RunConfig
from glassnet.tabular.ensemble.splits import Fold, Splitter, restore_sample_weight
from glassnet.tabular.preprocessing.encoder import Encoded, Encoder, get_dense_part
from glassnet.tabular.preprocessing.target_scaling import TargetScaling, winsorize
from glassnet.tabular.preprocessing.target_statistics import (
    StatisticTargets,
    build_statistic_targets,
    compute_fold_statistics,
)
from glassnet.tabular.preprocessing.trend import Trend
from glassnet.tabular.schema import Dataset, TextColumn

INNER_FOLD_COUNT = 10
# So many training rows get no statistics of text columns, as an unseen text doesn't. The networks
# would otherwise never learn to predict from the tokens alone.
TEXT_MASK_FRACTION = 0.15


class Targets(NamedTuple):
    """What the networks are trained to output, for each row of a dataset."""

    y: np.ndarray
    """Class indices, or the winsorized and scaled target."""
    sample_weight: np.ndarray | None
    """Sample weights times class weights, with a mean of 1."""
    class_count: int


class FoldData(NamedTuple):
    """What the members that hold out one fold train on."""

    encoder: Encoder
    """Its target statistics come from `training_rows` alone."""
    training_rows: np.ndarray
    validation_rows: np.ndarray
    statistics: np.ndarray
    """For every row of the dataset, the values of `encoder.statistic_columns`."""
    trend: Trend | None = None


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Everything that a member's task needs. Rows are aligned with the dataset's."""

    seed: int
    X: Encoded
    """Its target statistics include each row's own target: train on `get_features` instead."""
    targets: Targets
    folds: dict[int | None, FoldData]
    """By `MemberHistory.fold`."""

    def get_features(self, fold: int | None) -> Encoded:
        """Return X with the fold's out-of-fold target statistics."""
        data, X = self.folds[fold], self.X
        if not data.encoder.statistics:
            return X
        dense = get_dense_part(X).copy()
        dense[:, data.encoder.statistic_columns] = data.statistics
        return Features(dense, X.offsets, X.indices, X.values) if isinstance(X, Features) else dense

    def get_targets(self, fold: int | None) -> np.ndarray:
        """Return `targets.y` without the fold's trend."""
        trend, y = self.folds[fold].trend, self.targets.y
        return y - trend.compute_values(self.X).astype(y.dtype) if trend else y

    def __sizeof__(self) -> int:
        # joblib's Dask backend scatters an argument once, instead of pickling it into every task,
        # only if sys.getsizeof reports it as large.
        return 4096 + get_dense_part(self.X).nbytes + self.targets.y.nbytes


def build_targets(
    dataset: Dataset, scaling: TargetScaling, class_weights: list[float] | None
) -> Targets:
    class_count = len(dataset.schema.target.values)
    y = dataset.y if class_count else scaling.transform(winsorize(dataset.y)).astype(np.float32)
    return Targets(y, combine_weights(dataset, class_weights), class_count)


def combine_weights(dataset: Dataset, class_weights: list[float] | None) -> np.ndarray | None:
    """Return each row's loss weight. A mean of 1 keeps the strength of the penalties."""
    weights = dataset.sample_weight
    if class_weights is not None:
        weights = np.array(class_weights)[dataset.y] * (1 if weights is None else weights)
    if weights is None:
        return None
    if not weights.any():
        raise InputError("every row has a weight of zero; at least one must be positive")
    weights = weights / weights.max()
    normalized: np.ndarray = (weights / weights.mean()).astype(np.float32)
    return normalized


def create_folds(run: RunConfig, splitter: Splitter, max_count: int) -> dict[int | None, Fold]:
    """Return the first `max_count` folds by index, and under None one that trains on every row."""
    folds: dict[int | None, Fold] = {None: Fold(np.arange(run.row_count), np.arange(0))}
    if run.split.kind != "validation":
        folds.update(enumerate(splitter.create_folds(run.fold_count, run.seed, max_count)))
    return folds


def build_fold_data(
    dataset: Dataset,
    encoder: Encoder,
    targets: Targets,
    splitter: Splitter,
    folds: dict[int | None, Fold],
    seed: int,
) -> dict[int | None, FoldData]:
    if not encoder.statistics:
        empty = np.empty((len(dataset.y), 0), np.float32)
        return {index: FoldData(encoder, *fold, empty) for index, fold in folds.items()}
    statistic_targets = build_statistic_targets(*targets)
    key_codes = [table.get_key_codes(dataset.features) for table in encoder.statistics]
    is_masked = np.random.default_rng(seed).random(len(dataset.y)) < TEXT_MASK_FRACTION
    columns = dataset.schema.feature_columns
    text_inputs = [
        any(isinstance(columns[index], TextColumn) for index in sources)
        for sources in encoder.get_source_columns()[encoder.statistic_columns]
    ]
    fold_data = {}
    for index, fold in folds.items():
        fold_data[index] = _build_fold(fold, encoder, key_codes, statistic_targets, splitter, seed)
        fold_data[index].statistics[np.ix_(is_masked, text_inputs)] = 0
    return fold_data


def restore_training_data(model: Model, dataset: Dataset, members: list[int]) -> TrainingData:
    """Rebuild what these members trained on, or raise an InputError that says why it can't be."""
    if model.training is None or not isinstance(model.encoder, Encoder):
        raise InputError("this model has no record of its training")
    run = model.training.run
    if not model.training.is_replayable:
        raise InputError(
            "another version of glassnet trained this model, and its folds and updates can't be "
            "reproduced",
            advice="train it again",
        )
    if (comparison := model.compare_rows(dataset)) != "same":
        difference = "other values" if run.row_count == len(dataset.y) else "another length"
        raise InputError(
            f"this is not the table of {run.row_count:,} rows that the model was trained on: it "
            f"has {'the same rows in another order' if comparison == 'reordered' else difference}"
        )
    dataset = restore_sample_weight(run.split, dataset)
    if run.has_sample_weight != (dataset.sample_weight is not None):
        raise InputError(
            f"the model was trained {'with' if run.has_sample_weight else 'without'} sample "
            "weights, and the same weights are needed to reproduce its training"
        )
    splitter = Splitter(run.split, dataset)
    indices = [model.training.members[member].fold for member in members]
    all_folds = create_folds(run, splitter, max(index or 0 for index in indices) + 1)
    if not all_folds.keys() >= set(indices):
        raise InputError(f"this table gives other folds than in training ({run.split.description})")
    targets = build_targets(dataset, model.target_scaling, run.class_weights)
    folds = {index: all_folds[index] for index in indices}
    fold_data = build_fold_data(dataset, model.encoder, targets, splitter, folds, run.seed)
    fold_data = {index: fold._replace(trend=model.trend) for index, fold in fold_data.items()}
    return TrainingData(run.seed, model.encoder.transform(dataset.features), targets, fold_data)


def _build_fold(
    fold: Fold,
    encoder: Encoder,
    key_codes: list[np.ndarray],
    targets: StatisticTargets,
    splitter: Splitter,
    seed: int,
) -> FoldData:
    rows, times = fold.training_rows, splitter.times
    if times is None:
        labels = splitter.partition(rows, INNER_FOLD_COUNT, seed)
    else:  # consecutive periods, with equal times in one
        labels = np.sort(times[rows]).searchsorted(times[rows]) * INNER_FOLD_COUNT // len(rows)
    parts = [rows[labels == label] for label in range(INNER_FOLD_COUNT)]
    inputs, tables = [], []
    for table, codes in zip(encoder.statistics, key_codes, strict=True):
        table_inputs, values = compute_fold_statistics(codes, targets, parts, times is not None)
        inputs.append(table_inputs)
        tables.append(replace(table, values=values))
    return FoldData(replace(encoder, statistics=tables), *fold, np.hstack(inputs))
