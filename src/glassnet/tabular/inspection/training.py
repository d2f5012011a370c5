"""From a dataset to an evaluated model: the entry point of the command line and the estimators."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from glassnet.errors import InputError, InputWarning
from glassnet.tabular.ensemble.fitting import fit
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.out_of_fold import OutOfFold
from glassnet.tabular.ensemble.split_columns import check_sample_weight, read_sample_weight
from glassnet.tabular.ensemble.splits import Split
from glassnet.tabular.inspection.evaluation import evaluate_training, find_warnings
from glassnet.tabular.inspection.split_selection import (
    choose_split,
    ignore_column,
    resolve_column_name,
)
from glassnet.tabular.schema import Dataset, IgnoredColumn


class TrainingResult(NamedTuple):
    model: Model
    dataset: Dataset
    """The training rows, with their weights and without identifier and weight columns."""
    out_of_fold: OutOfFold
    """For the rows of `validation` if there is one, and otherwise for those of `dataset`."""
    warnings: list[InputWarning]
    validation: Dataset | None


def train_model(
    dataset: Dataset,
    hyperparameters: Hyperparameters | None = None,
    *,
    group: str | None = None,
    time: str | None = None,
    split: str | None = None,
    weight: str | ArrayLike | None = None,
    validation: Dataset | None = None,
    class_weights: Sequence[float] | None = None,
    seed: int = 0,
    threads: int | None = None,
    importances: bool = True,
    progress: Callable[[float], object] | None = None,
) -> TrainingResult:
    """Choose a split, fit a model and evaluate it on the rows that its members held out.

    Parameters
    ----------
    dataset : Dataset
        The training table, from `infer_schema`.
    group, time, split : str, optional
        See `choose_split`. A column is a name, or a position from 1.
    weight : str or array-like of shape (rows of the table,), optional
        Sample weights, or the column that holds them.
    validation : Dataset, optional
        Rows to score in place of folds, read with `dataset.schema`.
    importances : bool
        Whether to store permutation importances, which take up to a second.
    hyperparameters, class_weights, seed, threads, progress
        See `glassnet.tabular.ensemble.fitting.fit`.
    """
    weight_column = None
    if isinstance(weight, str):
        weight_column = resolve_column_name(dataset, weight, "weight")
        dataset = replace(dataset, sample_weight=read_sample_weight(dataset, weight_column))
        dataset = ignore_column(dataset, weight_column, "sample weight")
    elif weight is not None:
        dataset = replace(dataset, sample_weight=select_sample_weight(weight, dataset))
    chosen_split, dataset = choose_split(dataset, group, time, split)
    if validation is not None:
        chosen_split = Split("validation")
        validation = _align_validation(validation, dataset, weight_column)
    model, out_of_fold = fit(
        dataset,
        hyperparameters or Hyperparameters(),
        split=msgspec.structs.replace(chosen_split, weight=weight_column),
        seed=seed,
        threads=threads,
        class_weights=class_weights,
        validation=validation,
        progress=progress,
    )
    assert model.training is not None
    evaluation = evaluate_training(model, dataset, out_of_fold, validation, importances=importances)
    model = replace(model, training=msgspec.structs.replace(model.training, evaluation=evaluation))
    return TrainingResult(model, dataset, out_of_fold, find_warnings(model), validation)


def select_sample_weight(sample_weight: ArrayLike, dataset: Dataset) -> np.ndarray:
    """Validate one weight for each row of a table, and return those of the rows in `dataset`."""
    try:
        weights = np.asarray(sample_weight).astype(np.float64)
    except TypeError, ValueError:
        raise InputError("sample_weight must hold numbers") from None
    if not weights.ndim:
        weights = np.full(dataset.row_mask.shape, weights)
    if weights.shape != dataset.row_mask.shape:
        raise InputError(
            f"sample_weight must have shape {dataset.row_mask.shape}, got {weights.shape}"
        )
    return check_sample_weight(weights[dataset.row_mask], "sample_weight")


def _align_validation(validation: Dataset, dataset: Dataset, weight_column: str | None) -> Dataset:
    """Give `validation` the final schema of `dataset`, and weights if it has their column."""
    if weight_column is not None and validation.table.match_columns(weight_column):
        validation = replace(
            validation, sample_weight=read_sample_weight(validation, weight_column)
        )
    for before, after in zip(validation.schema.columns, dataset.schema.columns, strict=True):
        if isinstance(after, IgnoredColumn) and not isinstance(before, IgnoredColumn):
            validation = ignore_column(validation, after.name, after.reason)
    return validation
