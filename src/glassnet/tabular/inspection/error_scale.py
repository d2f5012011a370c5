"""Predict from a row's features how large its error will be, for `intervals`.

Small networks regress √(relative error) on the encoded columns. The square root keeps a few large
errors from dominating the fit. They are cross-validated, so that each calibration row gets its
factor from a network that didn't train on it; a new row gets their mean.
"""

from typing import NamedTuple

import numpy as np

from glassnet.nn import Adam, Encoding, Network, Trainer
from glassnet.tabular.ensemble.evaluation import IntervalCalibration
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.out_of_fold import OutOfFold
from glassnet.tabular.preprocessing.encoder import Encoder, get_dense_part
from glassnet.tabular.schema import Dataset, RawFeatures

MIN_ROW_COUNT = 200
FOLD_COUNT = 4
HIDDEN_SIZE = 32
MAX_BIN_COUNT = 8
BATCH_SIZE = 64
EPOCH_COUNT = 8
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.3
MIN_Z_SCORE = 2.5  # of the correlation between the networks' outputs and the errors
ROOT_FACTOR_BOUNDS = (0.45, 2.5)


class ErrorScale(NamedTuple):
    factors: np.ndarray
    """For the calibration rows."""
    parameters: np.ndarray
    coefficient: float


def fit_error_scale(
    dataset: Dataset,
    out_of_fold: OutOfFold,
    rows: np.ndarray,
    relative_errors: np.ndarray,
    cluster_indices: np.ndarray,
) -> ErrorScale:
    """Fit the networks to `relative_errors`, which has one value for each of the sorted `rows`."""
    constant = ErrorScale(np.ones(len(rows)), np.empty((0, 0), np.float32), 0.0)
    encoder, roots = out_of_fold.folds[0].model.encoder, np.sqrt(relative_errors)
    clusters, inverse_indices = np.unique(cluster_indices, return_inverse=True)
    is_possible = (
        len(clusters) >= FOLD_COUNT and roots.std() > 0 and not dataset.schema.sparse_count
    )
    if len(rows) < MIN_ROW_COUNT or not is_possible:
        return constant
    assert isinstance(encoder, Encoder)
    X = np.empty((len(rows), encoder.batch_encoding.column_count), np.float32)
    for fold in out_of_fold.folds:  # its target statistics exclude the targets of its own rows
        is_member = np.isin(rows, fold.row_indices)
        features = dataset.features.take(rows[is_member])
        X[is_member] = get_dense_part(fold.model.encoder.transform(features))
    y = (roots - roots.mean()) / roots.std()

    folds = np.random.default_rng(0).permutation(len(clusters))[inverse_indices] % FOLD_COUNT
    outputs, parameters = np.empty(len(rows)), []
    for index in range(FOLD_COUNT):
        network = _train_network(encoder, X, y, np.flatnonzero(folds != index), seed=index)
        outputs[folds == index] = network.predict(X[folds == index], threads=1)[:, 0]
        parameters.append(network.parameters)
    covariance, variance = float(np.mean(outputs * y)), float(np.mean(outputs**2))
    if covariance * len(rows) ** 0.5 <= MIN_Z_SCORE * variance**0.5:
        return constant
    coefficient = covariance / variance * float(roots.std() / roots.mean())
    return ErrorScale(_compute_factors(outputs, coefficient), np.array(parameters), coefficient)


def predict_error_scale(
    model: Model, calibration: IntervalCalibration, features: RawFeatures, threads: int | None
) -> np.ndarray:
    """Return the factor on each row's interval."""
    if not calibration.scale_coefficient or not isinstance(model.encoder, Encoder):
        return np.ones(len(features))
    X, network = get_dense_part(model.encoder.transform(features)), _create_network(model.encoder)
    outputs = np.zeros(len(features))
    for parameters in calibration.scale_parameters:
        network.parameters = parameters
        outputs += network.predict(X, threads=threads)[:, 0] / len(calibration.scale_parameters)
    return _compute_factors(outputs, calibration.scale_coefficient)


def _compute_factors(outputs: np.ndarray, coefficient: float) -> np.ndarray:
    factors: np.ndarray = (1 + coefficient * outputs).clip(*ROOT_FACTOR_BOUNDS) ** 2
    return factors


def _create_network(encoder: Encoder, seed: int = 0) -> Network:
    """The model file stores only parameters, so this architecture is part of its format."""
    full = encoder.batch_encoding
    coarse = Encoding(
        full.column_count,
        passthrough=full.passthrough,
        bins=[(column, _select_edges(edges)) for column, edges in full.bins],
        one_hot=full.one_hot,
    )
    sizes = [coarse.input_count, HIDDEN_SIZE, 1]
    return Network(sizes, "relu", "squared-error", seed=seed, engine="compiled", encoding=coarse)


def _select_edges(edges: np.ndarray) -> np.ndarray:
    count = min(len(edges), MAX_BIN_COUNT + 1)
    return np.take(edges, np.arange(count) * (len(edges) - 1) // (count - 1))


def _train_network(
    encoder: Encoder, X: np.ndarray, y: np.ndarray, rows: np.ndarray, seed: int
) -> Network:
    network = _create_network(encoder, seed)
    network.weights[-1][:] = 0
    optimizer = Adam(LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    trainer = Trainer(
        network, X, y, batch_size=BATCH_SIZE, optimizer=optimizer, seed=seed, threads=1, rows=rows
    )
    update_count = EPOCH_COUNT * trainer.updates_per_epoch
    trainer.schedule = lambda updates: 1 - updates / update_count
    trainer.advance(update_count)
    return network
