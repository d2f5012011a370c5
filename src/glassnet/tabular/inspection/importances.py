"""Permutation importance: the increase in loss when a column's values are shuffled among rows."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glassnet.errors import InputError
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.out_of_fold import OutOfFold, compute_out_of_fold
from glassnet.tabular.inspection.metrics import compute_loss
from glassnet.tabular.inspection.sampling import estimate_row_cost, sample_row_indices
from glassnet.tabular.schema import Dataset, RawFeatures

MIN_ROW_COUNT = 100
MAX_ROW_COUNT = 4000
MAX_COST = 5e9  # multiply-adds: about half a second


class EvaluationSet(NamedTuple):
    """A model, and a copy of some rows that it didn't train on, in random order."""

    model: Model
    features: RawFeatures
    y: np.ndarray
    sample_weight: np.ndarray


def compute_permutation_importances(
    model: Model, dataset: Dataset, out_of_fold: OutOfFold | None = None
) -> dict[str, float]:
    """Return each feature column's increase in log loss or RMSE, largest first."""
    return compute_importances(create_evaluation_sets(model, dataset, out_of_fold))


def create_evaluation_sets(
    model: Model, dataset: Dataset, out_of_fold: OutOfFold | None = None
) -> list[EvaluationSet]:
    """Sample `dataset`. A training row goes to the members that held it out, if there are any."""
    if out_of_fold is None:
        with suppress(InputError):
            out_of_fold = compute_out_of_fold(model, dataset)
    folds = [(model, np.arange(len(dataset.y)))]
    if out_of_fold is not None:
        folds = [(fold.model, fold.row_indices) for fold in out_of_fold.folds]
    weights = np.ones(len(dataset.y)) if dataset.sample_weight is None else dataset.sample_weight
    row_cost = (len(model.schema.feature_columns) + 1) * estimate_row_cost(folds[0][0])
    row_count = int(np.clip(MAX_COST / row_cost, MIN_ROW_COUNT, MAX_ROW_COUNT)) // len(folds)
    evaluation_sets = []
    for fold_model, row_indices in folds:
        rows = sample_row_indices(row_indices[weights[row_indices] > 0], max(row_count, 2))
        if len(rows):
            features = dataset.features.take(rows)
            evaluation_sets.append(
                EvaluationSet(fold_model, features, dataset.y[rows], weights[rows])
            )
    return evaluation_sets


def compute_importances(evaluation_sets: list[EvaluationSet]) -> dict[str, float]:
    schema = evaluation_sets[0].model.schema
    if schema.sparse_count:
        raise InputError("permutation importances are not available for a sparse matrix")
    y = np.concatenate([part.y for part in evaluation_sets])
    weights = np.concatenate([part.sample_weight for part in evaluation_sets])

    def compute_permuted_loss(feature_index: int | None) -> float:
        predictions = [
            part.model.predict_raw_features(_permute_column(part, feature_index), threads=1)
            for part in evaluation_sets
        ]
        return compute_loss(np.concatenate(predictions), y, weights)

    loss = compute_permuted_loss(None)
    importances = {
        column.name: compute_permuted_loss(index) - loss
        for index, column in enumerate(schema.feature_columns)
    }
    return dict(sorted(importances.items(), key=lambda item: -item[1]))


def _permute_column(part: EvaluationSet, feature_index: int | None) -> RawFeatures:
    """Give each row the previous row's value, which is a random other row's."""
    features, schema = part.features, part.model.schema
    if feature_index is None:
        return features

    def roll_column(matrix: np.ndarray, index: int) -> np.ndarray:
        result = matrix.copy()
        result[:, index] = np.roll(matrix[:, index], 1)
        return result

    if (category_index := feature_index - len(schema.numeric_columns)) < 0:
        return replace(features, numbers=roll_column(features.numbers, feature_index))
    features = replace(features, codes=roll_column(features.codes, category_index))
    column = schema.feature_columns[feature_index]
    for text_index, text_column in enumerate(schema.text_columns):
        if text_column is column and features.texts is not None:
            return replace(features, texts=roll_column(features.texts, text_index))
    return features
