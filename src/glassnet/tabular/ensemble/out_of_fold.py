"""Predictions for rows by the members that didn't train on them."""

from typing import NamedTuple

import numpy as np

from glassnet.errors import InputError
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.training_data import restore_training_data
from glassnet.tabular.schema import Dataset, RawFeatures


class ValidationFold(NamedTuple):
    row_indices: np.ndarray
    member_indices: list[int]
    model: Model
    """Those members alone, with target statistics that come from their training rows alone."""


class OutOfFold(NamedTuple):
    predictions: np.ndarray
    """As `Model.predict`, with NaN for a row that no member held out."""
    folds: list[ValidationFold]


def predict_folds(
    folds: list[ValidationFold], features: RawFeatures, threads: int | None
) -> OutOfFold:
    class_count = folds[0].model.class_count
    predictions = np.full((len(features), class_count) if class_count else len(features), np.nan)
    for rows, _, model in folds:
        predictions[rows] = model.predict_raw_features(features.take(rows), threads)
    return OutOfFold(predictions, folds)


def compute_out_of_fold(model: Model, dataset: Dataset, threads: int | None = None) -> OutOfFold:
    """Reproduce `FitResult.out_of_fold` from a saved model and its training rows.

    Raises an InputError with the reason if `dataset` has other rows, or no member held any out.
    """
    data = restore_training_data(model, dataset, list(range(len(model.networks))))
    assert model.training is not None
    if None in data.folds:
        raise InputError(
            f"every member trained on all rows; the model was scored on "
            f"{model.training.run.split.description}"
        )
    folds = []
    for index, fold in data.folds.items():
        members = [i for i, member in enumerate(model.training.members) if member.fold == index]
        weights = np.array([model.member_weights[member] for member in members])
        fold_model = Model(
            model.schema,
            fold.encoder,
            [model.networks[member] for member in members],
            model.target_scaling,
            member_weights=(weights / weights.sum()).tolist(),
        )
        folds.append(ValidationFold(fold.validation_rows, members, fold_model))
    return predict_folds(folds, dataset.features, threads)
