"""A trained model: an encoder, a weighted average of networks, and the decoding of its output."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from glassnet.errors import InputError
from glassnet.nn import Network
from glassnet.nn.predictor import Predictor
from glassnet.nn.threads import parallel_for_chunks
from glassnet.nn.validation import check_thread_count, is_all_finite
from glassnet.tabular.ensemble.fingerprints import (
    compute_fingerprint,
    compute_unordered_fingerprint,
)
from glassnet.tabular.ensemble.records import TrainingRecord
from glassnet.tabular.preprocessing.basis import BasisEncoder
from glassnet.tabular.preprocessing.column_statistics import ColumnStatistics
from glassnet.tabular.preprocessing.encoder import Encoded, Encoder
from glassnet.tabular.preprocessing.target_scaling import TargetScaling
from glassnet.tabular.preprocessing.trend import Trend
from glassnet.tabular.schema import Dataset, RawFeatures, Schema

PREDICTION_CHUNK_SIZE = 7680
MIN_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class Model:
    """A model of a table.

    Parameters
    ----------
    schema : Schema
        The training table's columns and target.
    encoder : Encoder or BasisEncoder
        Maps raw features to the X of every network.
    networks : list of Network
        The members. Their parameters are copied at the first prediction, so after editing them,
        predict with a new model from `dataclasses.replace`.
    target_scaling : TargetScaling
        Maps the members' mean output to a regression's prediction.
    training : TrainingRecord, optional
        How `fit` trained it. None for a network that was trained in another way.
    member_weights : list of float, optional
        The non-negative weight of each member, with a sum of 1. Equal by default.
    column_statistics : list of ColumnStatistics, optional
        Summaries of the training columns, for drift detection.
    trend : Trend, optional
        A regression's linear trend in time, which is added to the members' mean output.
    """

    schema: Schema
    encoder: Encoder | BasisEncoder
    networks: list[Network]
    target_scaling: TargetScaling = field(default_factory=TargetScaling)
    training: TrainingRecord | None = None
    member_weights: list[float] = field(default_factory=list)
    column_statistics: list[ColumnStatistics] = field(default_factory=list)
    trend: Trend | None = None

    def __post_init__(self) -> None:
        if not (member_count := len(self.networks)):
            raise ValueError("networks must not be empty")
        weights = self.member_weights or [1 / member_count] * member_count
        if len(weights) != member_count or min(weights) < 0 or not abs(sum(weights) - 1) < 1e-6:
            raise ValueError(f"member_weights must be {member_count} fractions of 1, got {weights}")
        vars(self)["member_weights"] = weights
        self.encoder.validate(self.schema)
        self._validate_networks()
        if self.trend and self.trend.column not in range(len(self.schema.numeric_columns)):
            raise ValueError(f"trend.column must be a numeric column, got {self.trend.column}")
        if self.training:
            self.training.validate(self.networks, self.class_count)

    @property
    def class_count(self) -> int:
        """0 for a regression."""
        return len(self.schema.target.values)

    def predict(self, table: Any) -> np.ndarray:
        """Return a number, or a probability for each class, for each row of a table or frame."""
        return self.predict_raw_features(self.schema.read(table))

    def predict_raw_features(self, features: RawFeatures, threads: int | None = None) -> np.ndarray:
        """`predict`, for rows that are read already. float64, (rows,) or (rows, classes)."""
        row_count = len(features)
        if row_count <= PREDICTION_CHUNK_SIZE:
            return self.predict_encoded(self.encoder.transform(features))
        predictions = np.empty((row_count, self.class_count) if self.class_count else row_count)

        def predict_chunk(rows: slice) -> None:
            predictions[rows] = self.predict_encoded(self.encoder.transform(features.take(rows)))

        parallel_for_chunks(
            predict_chunk, row_count, PREDICTION_CHUNK_SIZE, check_thread_count(threads)
        )
        return predictions

    def predict_encoded(self, X: Encoded, members: Sequence[int] | None = None) -> np.ndarray:
        """Return the weighted prediction of `members`, by default all, for encoded rows."""
        weights = self._nonzero_weights if members is None else self._normalize_weights(members)
        total = np.zeros((len(X), self.networks[0].sizes[-1]))
        for member, weight in weights.items():
            total += weight * self._predictors[member].predict(X, threads=1)
        if self.trend:
            total[:, 0] += self.trend.compute_values(X)
        if not is_all_finite(total):
            raise InputError("the model's outputs overflow on these rows", advice="train it again")
        return self.decode(total)

    def decode(self, activations: np.ndarray) -> np.ndarray:
        """Return the predictions for a member's last activations, or for the members' mean."""
        values = activations.astype(np.float64, copy=False)
        if not self.class_count:
            return self.target_scaling.inverse_transform(values[:, 0])
        if self.networks[0].loss != "cross-entropy":
            # Such a network regresses on class indicators, or on that of the second of two classes.
            values = self.target_scaling.inverse_transform(values).clip(MIN_PROBABILITY, 1)
            if values.shape[1] == 1:
                values = np.column_stack([1 - values, values])
        probabilities: np.ndarray = values / values.sum(axis=1, keepdims=True)
        return probabilities

    def compare_rows(self, dataset: Dataset) -> Literal["same", "reordered", "different"]:
        """Compare `dataset` with the training rows. A format-1 model never gives "reordered"."""
        if self.training is None or (run := self.training.run).row_count != len(dataset.y):
            return "different"
        X = self.encoder.transform(dataset.features)
        if compute_fingerprint(X, dataset.y) == run.fingerprint:
            return "same"
        is_reordered = compute_unordered_fingerprint(X, dataset.y) == run.unordered_fingerprint
        return "reordered" if is_reordered else "different"

    @cached_property
    def _predictors(self) -> list[Predictor]:
        return [network.create_predictor() for network in self.networks]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_predictors"}

    @cached_property
    def _nonzero_weights(self) -> dict[int, np.float64]:
        return {i: np.float64(weight) for i, weight in enumerate(self.member_weights) if weight}

    def _normalize_weights(self, members: Sequence[int]) -> dict[int, np.float64]:
        weights = np.array([self.member_weights[member] for member in members])
        weights = weights if weights.any() else np.ones(len(members))
        return dict(zip(members, weights / weights.sum(), strict=True))

    def _validate_networks(self) -> None:
        first, input_count = self.networks[0], self.encoder.input_count
        has_indicator_output = self.class_count == 2 and first.loss != "cross-entropy"
        output_count = 1 if has_indicator_output and first.sizes[-1] == 1 else self.class_count or 1
        expected = (input_count, output_count, first.loss)
        for index, network in enumerate(self.networks):
            if (actual := (network.sizes[0], network.sizes[-1], network.loss)) != expected:
                raise ValueError(
                    f"networks[{index}] has (inputs, outputs, loss) {actual}, expected {expected}"
                )
