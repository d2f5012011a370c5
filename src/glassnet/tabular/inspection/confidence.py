"""95% confidence intervals of metrics, by the delta method with cluster-robust variances.

To first order, a metric's sampling error is a sum of one term for each row, the row's influence.
Rows of one cluster (a customer, a period) are not independent, so their influences are added up
before they are squared (Liang and Zeger 1986).
"""

import math

import numpy as np

NORMAL_QUANTILE = 1.959964
MIN_CLUSTER_COUNT = 3

type Interval = tuple[float, float]


class ConfidenceEstimator:
    """Intervals for one set of rows. `weights` sum to 1. An undefined interval is None."""

    def __init__(self, weights: np.ndarray, cluster_indices: np.ndarray | None) -> None:
        self._weights, self._cluster_indices = weights, cluster_indices
        cluster_weights = self._sum_clusters(weights)
        self._cluster_count = int(np.count_nonzero(cluster_weights))
        self.effective_count = 1 / float(np.square(cluster_weights).sum())

    def estimate_mean(self, values: np.ndarray) -> Interval | None:
        """For the mean of nonnegative `values`."""
        return self.estimate_ratio(values, np.ones_like(values))

    def estimate_ratio(self, numerators: np.ndarray, denominators: np.ndarray) -> Interval | None:
        """For a ratio of two means. Losses are skewed, so it is symmetric on a log scale."""
        top, bottom = (float((self._weights * v).sum()) for v in (numerators, denominators))
        if self._cluster_count < MIN_CLUSTER_COUNT or not top or not bottom:
            return None
        variance = self._estimate_variance(numerators / top - denominators / bottom)
        factor = math.exp(self._get_t_quantile() * math.sqrt(variance))
        return top / bottom / factor, top / bottom * factor

    def estimate_proportion(
        self, value: float, influences: np.ndarray, fallback_count: float
    ) -> Interval | None:
        """Wilson's interval, at the sample size that has the variance of `influences`.

        A `value` of 0 or 1 has no variance, and takes `fallback_count` as its sample size.
        """
        if self._cluster_count < MIN_CLUSTER_COUNT:
            return None
        variance, spread = self._estimate_variance(influences), value * (1 - value)
        count = spread / variance if variance > 0 and spread > 1e-12 else fallback_count
        shift = self._get_t_quantile() ** 2 / count
        center = (value + shift / 2) / (1 + shift)
        margin = math.sqrt(shift * (max(spread, 0) + shift / 4)) / (1 + shift)
        return min(max(center - margin, 0.0), value), max(min(center + margin, 1.0), value)

    def _estimate_variance(self, influences: np.ndarray) -> float:
        totals = self._sum_clusters(self._weights * influences)
        return float(np.square(totals).sum()) * self._cluster_count / (self._cluster_count - 1)

    def _sum_clusters(self, values: np.ndarray) -> np.ndarray:
        indices = self._cluster_indices
        return values if indices is None else np.bincount(indices, values)

    def _get_t_quantile(self) -> float:
        """Student's t at 0.975, by Fisher's expansion in 1 / degrees of freedom."""
        z, inverse = NORMAL_QUANTILE, 1 / (self._cluster_count - 1)
        return (
            z
            + (z**3 + z) / 4 * inverse
            + (5 * z**5 + 16 * z**3 + 3 * z) / 96 * inverse**2
            + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384 * inverse**3
        )
