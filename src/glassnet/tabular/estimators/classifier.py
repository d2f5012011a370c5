"""The classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from glassnet.errors import InputError
from glassnet.tabular.estimators.base import BaseGlassEstimator
from glassnet.tabular.estimators.columns import ColumnKey, ColumnKeys
from glassnet.tabular.estimators.docstrings import document_estimator
from glassnet.tabular.io import Table, as_column
from glassnet.tabular.schema import Dataset

MAX_LISTED_CLASSES = 12


@document_estimator(
    parameters="""
class_weight : dict or "balanced", default=None
    Factors on the loss of some classes, or "balanced" for the inverse class frequencies.""",
    attributes="""
classes_ : ndarray of shape (n_classes,)
    The sorted class labels, in the dtype of y.""",
)
class GlassClassifier(ClassifierMixin, BaseGlassEstimator):  # type: ignore[misc]
    """An ensemble of small neural networks that predicts a class from a table's columns."""

    _task = "classification"

    # scikit-learn reads an estimator's parameters from this signature, so it must list them all.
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
        class_weight: Mapping[Any, float] | str | None = None,
    ) -> None:
        super().__init__(
            hidden=hidden,
            activation=activation,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            members=members,
            category=category,
            number=number,
            date=date,
            text=text,
            ignore=ignore,
            group=group,
            time=time,
            split=split,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.class_weight = class_weight

    @property
    def classes_(self) -> np.ndarray:
        return self._fitted_model.schema.target.get_labels()

    def predict(self, X: Any) -> np.ndarray:
        """Predict the most probable class.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            Columns are matched by name if they have names, and otherwise by position.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        labels: np.ndarray = self.classes_[self._predict(X).argmax(axis=1)]
        return labels

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict each class's probability.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The columns are in the order of `classes_`.
        """
        return self._predict(X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the natural logarithm of `predict_proba(X)`."""
        probabilities = self._predict(X)
        with np.errstate(divide="ignore"):
            log_probabilities: np.ndarray = np.log(probabilities)
        return log_probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the rows whose label is not missing.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), default=None
        """
        predictions, classes, weights = self._predict_labeled_rows(X, y, sample_weight)
        return float(accuracy_score(classes, predictions.argmax(axis=1), sample_weight=weights))

    def _infer_dataset(self, table: Table, y: Any) -> Dataset:
        labels = np.asarray(as_column(y))
        if labels.dtype.kind == "f" and len(fractional := labels[labels > np.floor(labels)]):
            raise InputError(
                f"y is continuous, with values such as {fractional[0]:g}",
                advice="use GlassRegressor, or give the classes as strings",
            )
        return super()._infer_dataset(table, y)

    def _compute_class_weights(self, dataset: Dataset) -> list[float] | None:
        classes, class_weight = dataset.schema.target.values, self.class_weight
        if class_weight is None:
            return None
        if isinstance(class_weight, Mapping):
            # A cross-validation fold may lack a rare class, so an unknown key is an error only
            # if some class has no weight.
            unknown = [label for label in class_weight if label not in classes]
            if unknown and any(label not in class_weight for label in classes):
                raise InputError(
                    f"class_weight has {unknown[0]!r}, which is not among the classes: "
                    + ", ".join(map(repr, classes[:MAX_LISTED_CLASSES]))
                )
            return [class_weight.get(label, 1.0) for label in classes]
        if not isinstance(class_weight, str) or class_weight != "balanced":
            raise InputError(f'class_weight must be "balanced" or a dict, got {class_weight!r}')
        return list(1 / np.bincount(dataset.y))
