"""What a model stores about its own quality. `glassnet.tabular.inspection` computes all of it.

These structs are part of the model file. Every number in them summarizes several rows.
"""

import numpy as np
from msgspec import Struct


class ClassMetrics(Struct, frozen=True):
    rows: int
    precision: float | None
    """None if the class was never predicted."""
    recall: float | None
    """None if no row has the class."""


class ThresholdMetrics(Struct, frozen=True):
    """The result of predicting the second class where its probability is `threshold` or more."""

    threshold: float
    selected_fraction: float
    precision: float
    recall: float
    lift: float
    """Precision divided by the frequency of the second class."""


class Metrics(Struct, frozen=True):
    """The quality of some predictions. Row counts are unweighted; all else uses sample weights."""

    rows: int
    summary: dict[str, float | None]
    """accuracy, log_loss and for two classes roc_auc; or rmse, mae and r2. None if undefined."""
    classes: list[ClassMetrics] = []
    confusion: list[tuple[int, int, int]] = []
    """The nonzero cells, as (actual class, predicted class, row count)."""
    calibration: list[tuple[float, float, int]] = []
    """(mean predicted probability, observed frequency, row count) for up to ten bins. With two
    classes the probability is that of the second, and otherwise that of the predicted class."""
    errors: dict[int, float] = {}
    """Percentiles of prediction − target, for a regression."""
    intervals: dict[str, tuple[float, float]] = {}
    """The 95% confidence interval of each metric in `summary` for which one can be estimated."""
    thresholds: list[ThresholdMetrics] = []
    """For two classes, in ascending order of threshold."""

    @property
    def loss(self) -> float:
        """Log loss or RMSE."""
        return self.summary["log_loss" if self.classes else "rmse"] or 0.0

    def is_compatible_with(self, class_count: int) -> bool:
        indices = (index for *pair, _ in self.confusion for index in pair)
        return len(self.classes) == class_count and all(0 <= i < class_count for i in indices)


class Leak(Struct, frozen=True):
    """Columns that determine the target, and so are probably unknown at prediction time."""

    columns: list[str]
    message: str


class IntervalCalibration(Struct, frozen=True):
    """The distribution of a regression's out-of-fold errors; see `inspection.intervals`."""

    row_count: int
    knots: list[float]
    """Predictions in ascending order, between which `offsets` are interpolated."""
    coverages: list[float]
    """In ascending order."""
    offsets: np.ndarray
    """(coverages, 2, knots): each interval's lower and upper end, minus the prediction."""
    scale_parameters: np.ndarray
    """(networks, parameters) of the networks that predict a factor on the offsets; maybe none."""
    scale_coefficient: float


class ContributionReferences(Struct, frozen=True):
    """Synthetic rows that stand for the training distribution; see `inspection.contributions`."""

    numbers: np.ndarray
    """(references, numeric columns), as in `RawFeatures`."""
    codes: np.ndarray
    """(references, categorical columns)."""
    mean_prediction: list[float]
    """One value for a regression, or one for each class."""
    mean_contributions: np.ndarray
    """(feature columns, outputs): subtracted, so that each column's contributions average 0."""


class Evaluation(Struct, frozen=True):
    held_out: Metrics
    """Of the out-of-fold predictions."""
    baseline: Metrics
    """Of predicting the training rows' mean or class frequencies, on the same rows."""
    importances: dict[str, float] | None
    """The increase in log loss or RMSE when a column is permuted, largest first."""
    leaks: list[Leak]
    interval_calibration: IntervalCalibration | None = None
    contribution_references: ContributionReferences | None = None

    def is_compatible_with(self, class_count: int) -> bool:
        return all(m.is_compatible_with(class_count) for m in (self.held_out, self.baseline))
