"""The regressor."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from glassnet.tabular.estimators.arguments import resolve_thread_count
from glassnet.tabular.estimators.base import BaseGlassEstimator
from glassnet.tabular.estimators.docstrings import document_estimator
from glassnet.tabular.inspection import compute_prediction_intervals
from glassnet.tabular.io import as_column


@document_estimator()
class GlassRegressor(RegressorMixin, BaseGlassEstimator):  # type: ignore[misc]
    """An ensemble of small neural networks that predicts a number from a table's columns."""

    _task = "regression"

    def predict(self, X: Any) -> np.ndarray:
        """Predict the target.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            Columns are matched by name if they have names, and otherwise by position.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._predict(X)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Predict a range for the target, calibrated on the out-of-fold errors.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        coverage : float, default=0.9
            The fraction of new rows whose target should be in its interval, between 0 and 1.

        Returns
        -------
        lower, upper : ndarray of shape (n_samples,)
        """
        _, lower, upper = compute_prediction_intervals(
            self._fitted_model, self._read_features(X), coverage, resolve_thread_count(self.n_jobs)
        )
        return lower, upper

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² on the rows whose target is not missing.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), default=None
        """
        predictions, targets, weights = self._predict_labeled_rows(X, y, sample_weight)
        return float(r2_score(targets, predictions, sample_weight=weights))

    def _check_target(self, y: Any) -> Any:
        y = super()._check_target(y)
        values = np.asarray(as_column(y))
        return values.astype(np.float64) if values.dtype == bool else y
