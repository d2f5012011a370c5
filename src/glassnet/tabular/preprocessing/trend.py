"""A linear trend in time, which networks can't extrapolate reliably by themselves."""

import msgspec
import numpy as np

from glassnet.tabular.preprocessing.encoder import Encoded, get_dense_part


class Trend(msgspec.Struct, frozen=True):
    """Adds coefficient × X[:, column] to the networks' output. They learn the remainder."""

    column: int
    """The time's index in the encoded dense matrix, and in `Schema.numeric_columns`."""
    coefficient: float

    def compute_values(self, X: Encoded) -> np.ndarray:
        return self.coefficient * get_dense_part(X)[:, self.column].astype(np.float64)


def fit_trends(
    X: Encoded,
    column: int,
    y: np.ndarray,
    sample_weight: np.ndarray | None,
    early_rows: np.ndarray,
    late_rows: np.ndarray,
) -> tuple[Trend, Trend] | None:
    """Return the least-squares trend of the early rows, and that of all rows.

    Returns None unless the first predicts the late rows better than its last value does.
    """
    times = get_dense_part(X)[:, column].astype(np.float64)
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    early_times = times[early_rows][weights[early_rows] > 0]
    if not len(early_times) or not np.ptp(early_times):
        return None

    def fit_line(rows: np.ndarray | slice) -> np.ndarray:
        return np.polyfit(times[rows], y[rows], 1, w=np.sqrt(weights[rows]))

    def compute_late_error(late_times: np.ndarray) -> float:
        errors = np.polyval(early_line, late_times) - y[late_rows]
        return float((weights[late_rows] * errors**2).sum())

    early_line = fit_line(early_rows)
    clamped = times[late_rows].clip(early_times.min(), early_times.max())
    if compute_late_error(times[late_rows]) >= compute_late_error(clamped):
        return None
    return Trend(column, float(early_line[0])), Trend(column, float(fit_line(slice(None))[0]))
