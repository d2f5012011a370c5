"""The map between a regression's target and the network's output."""

import msgspec
import numpy as np

from glassnet.errors import InputError

MAX_TARGET = 1e290
TAIL_FRACTION = 0.005
MAX_TAIL_RATIO = 10


class TargetScaling(msgspec.Struct, frozen=True):
    """A prediction is max(center + scale × output, minimum)."""

    center: float = 0.0
    scale: float = 1.0
    minimum: float | None = None
    """0 if no training target was negative."""

    def __post_init__(self) -> None:
        if not self.scale > 0:
            raise ValueError(f"the target's scale must be positive, got {self.scale}")

    def transform(self, y: np.ndarray) -> np.ndarray:
        scaled: np.ndarray = (y - self.center) / self.scale
        return scaled

    def inverse_transform(self, outputs: np.ndarray) -> np.ndarray:
        values: np.ndarray = self.center + self.scale * outputs
        return values if self.minimum is None else np.maximum(values, self.minimum)


def fit_target_scaling(y: np.ndarray, sample_weight: np.ndarray | None) -> TargetScaling:
    """Standardize by the weighted mean and standard deviation of the winsorized target."""
    if (largest := abs(y).max()) > MAX_TARGET:
        raise InputError(
            f"the target has a value of magnitude {largest:g}, over the limit of {MAX_TARGET:g}",
            advice="give it in a larger unit",
        )
    winsorized = winsorize(y)
    center = float(np.average(winsorized, weights=sample_weight))
    deviations = winsorized - center
    unit = float(abs(deviations).max()) or 1.0  # keeps the squares finite
    scale = unit * float(np.average((deviations / unit) ** 2, weights=sample_weight)) ** 0.5
    return TargetScaling(center, scale or 1.0, 0.0 if y.min() >= 0 else None)


def winsorize(y: np.ndarray) -> np.ndarray:
    """Clip targets that lie MAX_TAIL_RATIO times as far from the median as the tail quantiles.

    A skewed target such as a price is unchanged, and a few gross outliers no longer set the scale.
    """
    distinct = np.unique(y)  # so that a mostly-zero target keeps its non-zero values
    tail_count = int(np.ceil(TAIL_FRACTION * len(distinct)))
    if len(distinct) < 20:
        return y
    low, median, high = distinct[[tail_count, len(distinct) // 2, -1 - tail_count]]
    limit = MAX_TAIL_RATIO * max(high - median, median - low)
    return y.clip(median - limit, median + limit)
