"""The parameters, methods and fitted attributes that the classifier and the regressor share."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_consistent_length

from glassnet.errors import InputError
from glassnet.files import FilePath
from glassnet.nn.validation import check_integer
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.records import MemberHistory, TrainingRecord
from glassnet.tabular.ensemble.replay import Replayed, replay
from glassnet.tabular.ensemble.splits import Split
from glassnet.tabular.estimators import columns
from glassnet.tabular.estimators.arguments import (
    check_target,
    resolve_seed,
    resolve_thread_count,
    warn_caller,
)
from glassnet.tabular.estimators.columns import ColumnKey, ColumnKeys
from glassnet.tabular.estimators.explanation import Explanation, create_explanation
from glassnet.tabular.estimators.html_repr import render_html
from glassnet.tabular.inspection import (
    EvaluationSet,
    compute_importances,
    compute_permutation_importances,
    create_evaluation_sets,
    train_model,
)
from glassnet.tabular.inspection.drift import DriftDetector
from glassnet.tabular.io import Table
from glassnet.tabular.schema import (
    Dataset,
    RawFeatures,
    Schema,
    Task,
    UnknownCategoryCounter,
    infer_schema,
)
from glassnet.tabular.serialization import model_file
from glassnet.tabular.serialization.onnx import save_onnx

TRACE_CHUNK_SIZE = 2000  # rows; a trace holds each row's fully expanded inputs


class BaseGlassEstimator(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[Task]
    model_: Model
    oof_predictions_: np.ndarray
    _drift_detector: DriftDetector
    _evaluation_sets: list[EvaluationSet]
    _importances: dict[str, float] | None

    def __init__(
        self,
        *,
        hidden: Sequence[int] | None = None,
        activation: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        members: int | None = None,
        category: ColumnKeys = None,
        number: ColumnKeys = None,
        date: ColumnKeys = None,
        text: ColumnKeys = None,
        ignore: ColumnKeys = None,
        group: ColumnKey | None = None,
        time: ColumnKey | None = None,
        split: Literal["random"] | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.members = members
        self.category = category
        self.number = number
        self.date = date
        self.text = text
        self.ignore = ignore
        self.group = group
        self.time = time
        self.split = split
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train the ensemble.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            It may hold numbers, labels, dates, text and missing values.
        y : array-like of shape (n_samples,)
            Rows with a missing value are left out, with a warning.
        sample_weight : array-like of shape (n_samples,), default=None
            Each row's weight in the loss, the choice of epoch and `oof_metrics_`.
        X_val, y_val : like X and y, default=None
            Validation rows to use in place of folds of X. Every member then trains on all of X.

        Returns
        -------
        self
        """
        if (X_val is None) != (y_val is None):
            raise InputError("X_val and y_val go together", advice="give both or neither")
        hyperparameters = Hyperparameters(
            **{field.name: getattr(self, field.name) for field in fields(Hyperparameters)}
        )
        table = columns.convert_to_table(X, "X")
        dataset = self._infer_dataset(table, self._check_target(y))
        notes, validation = list(dataset.notes), None
        if X_val is not None:
            validation = self._read_dataset(X_val, y_val, dataset.schema, "X_val")
            notes += [note.with_prefix("in X_val, ") for note in validation.notes]
        for note in notes:
            warn_caller(note)
        result = train_model(
            dataset,
            hyperparameters,
            group=columns.resolve_column("group", self.group, table),
            time=columns.resolve_column("time", self.time, table),
            split=self.split,
            weight=None if sample_weight is None else np.asarray(sample_weight),
            validation=validation,
            class_weights=self._compute_class_weights(dataset),
            seed=resolve_seed(self.random_state),
            threads=resolve_thread_count(self.n_jobs),
            importances=False,
        )
        self._set_fitted_model(result.model)
        self._evaluation_sets = create_evaluation_sets(
            result.model, result.validation or result.dataset, result.out_of_fold
        )
        predictions = result.out_of_fold.predictions
        self.oof_predictions_ = np.full((table.row_count, *predictions.shape[1:]), np.nan)
        if validation is None:
            self.oof_predictions_[result.dataset.row_mask] = predictions
        ignored_warnings = columns.create_ignored_warnings(self.model_.schema, self.split_)
        for warning in ignored_warnings + result.warnings:
            warn_caller(warning)
        return self

    def explain(self, X: Any) -> Explanation:
        """Compute each column's contribution to each row's prediction.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        Explanation
            With `base_values`, `values` and `feature_names`.
        """
        threads = resolve_thread_count(self.n_jobs)
        return create_explanation(self._fitted_model, self._read_features(X), threads)

    def importances(self, X: Any, y: Any) -> dict[ColumnKey, float]:
        """Compute permutation importances.

        Parameters
        ----------
        X, y : as for `fit`
            If they are the training rows, each member is scored on those that it held out.

        Returns
        -------
        dict
            For each column, the increase in log loss or RMSE when it is shuffled, largest first.
        """
        model = self._fitted_model
        increases = compute_permutation_importances(model, self._read_dataset(X, y, model.schema))
        keys = columns.get_column_keys(model.schema)
        return {keys[name]: increase for name, increase in increases.items()}

    def hidden_activations(self, X: Any, member: int = 0) -> list[np.ndarray]:
        """Compute one member's hidden activations.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        member : int, default=0
            An index into `model_.networks`.

        Returns
        -------
        list of ndarray of shape (n_samples, n_units)
            One array for each hidden layer.
        """
        model = self._fitted_model
        if check_integer("member", member, 0) >= len(model.networks):
            raise InputError(f"member must be from 0 to {len(model.networks) - 1}, got {member}")
        network, encoded = model.networks[member], model.encoder.transform(self._read_features(X))
        layers = [np.empty((len(encoded), size), network.dtype) for size in network.sizes[1:-1]]
        for start in range(0, len(encoded), TRACE_CHUNK_SIZE):
            chunk = slice(start, start + TRACE_CHUNK_SIZE)
            activations = network.trace(encoded[chunk]).activations
            for layer, values in zip(layers, activations, strict=False):
                layer[chunk] = values
        return layers

    def replay(
        self, X: Any, y: Any, *, update: int, member: int = 0, sample_weight: Any = None
    ) -> Replayed:
        """Repeat part of a member's training, and trace the next update.

        Parameters
        ----------
        X, y, sample_weight : the arguments of `fit`
        update : int
            The number of updates to repeat.
        member : int, default=0
            An index into `model_.networks`.

        Returns
        -------
        Replayed
            A `Trace` that also has the batch's `rows`, the `network` and the `update`.
        """
        model = self._fitted_model
        table, y = self._convert_to_table(X, model.schema), self._check_target(y)
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        check_consistent_length(y, weights)
        return replay(model, table, y, update=update, member=member, sample_weight=weights)

    def save(self, path: FilePath) -> None:
        """Write the model file, which `glassnet.load` and the `glassnet` command open.

        Parameters
        ----------
        path : str or path-like
            It is replaced atomically.
        """
        model_file.save(self._fitted_model, path)

    def export_onnx(self, path: FilePath) -> None:
        """Write an ONNX file that takes the raw columns, as `glassnet export` does.

        Parameters
        ----------
        path : str or path-like
            It is replaced atomically.
        """
        save_onnx(self._fitted_model, path)

    @property
    def feature_importances_(self) -> np.ndarray:
        schema = self._fitted_model.schema
        if schema.sparse_count:
            raise AttributeError("feature_importances_ is not computed for a wide sparse X")
        if self._importances is None:
            if not self._evaluation_sets:
                raise AttributeError(
                    "feature_importances_ needs training rows, which a saved or pickled model "
                    "doesn't keep; call importances(X, y)"
                )
            self._importances = compute_importances(self._evaluation_sets)
        values = np.zeros(len(schema.columns))
        values[columns.get_feature_indices(schema)] = [
            self._importances[column.name] for column in schema.feature_columns
        ]
        return values

    @property
    def oof_metrics_(self) -> dict[str, float | None]:
        evaluation = self._training_record.evaluation
        if evaluation is None:
            raise AttributeError("oof_metrics_ is not stored in this model's file")
        return dict(evaluation.held_out.summary)

    @property
    def split_(self) -> Split:
        return self._training_record.run.split

    @property
    def n_features_in_(self) -> int:
        return _count_columns(self._fitted_model.schema)

    @property
    def feature_names_in_(self) -> np.ndarray:
        schema = self._fitted_model.schema
        if not schema.has_header:
            raise AttributeError("feature_names_in_ is not defined, as X had no column names")
        return np.array([column.name for column in schema.columns], object)

    @property
    def columns_(self) -> dict[ColumnKey, str]:
        schema = self._fitted_model.schema
        if schema.sparse_count:
            return dict.fromkeys(range(schema.sparse_count), "number")
        keys = columns.get_column_keys(schema)
        return {keys[column.name]: column.kind for column in schema.columns}

    @property
    def train_loss_(self) -> list[list[float]]:
        return [history.train_loss for history in self._member_histories]

    @property
    def validation_loss_(self) -> list[list[float]]:
        return [history.validation_loss for history in self._member_histories]

    @property
    def kept_epochs_(self) -> list[int]:
        return [history.best_epoch for history in self._member_histories]

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the validation rows: like a model file, a pickle holds no training rows."""
        state = dict(super().__getstate__())
        return state | {"_evaluation_sets": []} if "_evaluation_sets" in state else state

    def __dir__(self) -> list[str]:
        """Hide the lazy attribute, since scikit-learn reads every listed one to draw a pipeline."""
        return [name for name in object.__dir__(self) if name != "feature_importances_"]

    @property
    def _repr_html_(self) -> Callable[[], str]:
        # This raises AttributeError under `sklearn.set_config(display="text")`.
        render_diagram: Callable[[], str] = super()._repr_html_
        if not self.__sklearn_is_fitted__():
            return render_diagram
        return partial(render_html, repr(self), self.model_)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **html}

    @property
    def _fitted_model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            name = type(self).__name__
            raise NotFittedError(f"this {name} is not fitted yet; call fit(X, y) first") from None

    @property
    def _training_record(self) -> TrainingRecord:
        if (training := self._fitted_model.training) is None:
            raise AttributeError("a model from the playground has no training record")
        return training

    @property
    def _member_histories(self) -> list[MemberHistory]:
        training = self._fitted_model.training
        return training.members if training else []

    def _set_fitted_model(self, model: Model) -> None:
        evaluation = model.training.evaluation if model.training else None
        self.model_ = model
        self._drift_detector = DriftDetector(model)
        self._evaluation_sets = []
        self._importances = evaluation.importances if evaluation else None

    def _infer_dataset(self, table: Table, y: Any) -> Dataset:
        if not table.names and table.sparse is None:  # scikit-learn's checks match this message
            raise InputError(
                f"X has 0 feature(s) (shape=({table.row_count}, 0)) while a minimum of 1 is "
                "required."
            )
        return infer_schema(table, y, *columns.resolve_overrides(vars(self), table), self._task)

    def _check_target(self, y: Any) -> Any:
        return check_target(y)

    def _compute_class_weights(self, dataset: Dataset) -> list[float] | None:
        return None

    def _predict(self, X: Any) -> np.ndarray:
        model, features = self._fitted_model, self._read_features(X)
        return model.predict_raw_features(features, resolve_thread_count(self.n_jobs))

    def _predict_labeled_rows(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return the predictions, encoded targets and weights of the rows that have a target."""
        model = self._fitted_model
        dataset = self._read_dataset(X, y, model.schema)
        self._warn_about_features(dataset.table, dataset.features)
        for note in dataset.notes:
            warn_caller(note)
        check_consistent_length(dataset.row_mask, sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight)[dataset.row_mask]
        threads = resolve_thread_count(self.n_jobs)
        return model.predict_raw_features(dataset.features, threads), dataset.y, weights

    def _read_features(self, X: Any) -> RawFeatures:
        schema = self._fitted_model.schema
        table = self._convert_to_table(X, schema)
        features = schema.read(table)
        self._warn_about_features(table, features)
        return features

    def _read_dataset(self, X: Any, y: Any, schema: Schema, source: str = "X") -> Dataset:
        return schema.read_dataset(self._convert_to_table(X, schema, source), self._check_target(y))

    def _warn_about_features(self, table: Table, features: RawFeatures) -> None:
        """Give the warnings that `glassnet predict` prints."""
        counter = UnknownCategoryCounter(self.model_.schema)
        counter.count(table, features)
        for warning in (
            *counter.get_warnings(),
            *self._drift_detector.find_warnings(table, features),
        ):
            warn_caller(warning)

    def _convert_to_table(self, X: Any, schema: Schema, source: str = "X") -> Table:
        table = columns.convert_to_table(X, source, schema)
        column_count = len(table.names) if table.sparse is None else table.sparse.shape[1]
        if not table.has_header and column_count != _count_columns(schema):
            raise InputError(  # scikit-learn's checks match this message
                f"{source} has {column_count} features, but {type(self).__name__} is expecting "
                f"{_count_columns(schema)} features as input"
            )
        return table


def _count_columns(schema: Schema) -> int:
    return len(schema.columns) + schema.sparse_count
