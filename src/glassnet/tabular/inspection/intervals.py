"""Prediction intervals for a regression, by conformal calibration on out-of-fold errors.

An interval has two parts:

    offsets   the error quantiles among rows with similar predictions
    factor    how much larger or smaller errors are than those of such rows, as small networks
              predict it from the features; 1 if cross-validation shows no gain from them

The offsets are then scaled so that the requested fraction of the out-of-fold errors is covered.
"""

from numbers import Real
from statistics import NormalDist

import numpy as np

from glassnet.errors import InputError
from glassnet.tabular.ensemble.evaluation import IntervalCalibration
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.out_of_fold import OutOfFold
from glassnet.tabular.inspection.error_scale import fit_error_scale, predict_error_scale
from glassnet.tabular.inspection.sampling import sample_row_indices
from glassnet.tabular.schema import Dataset, RawFeatures

COVERAGES = (0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
MAX_ROW_COUNT = 20_000
MAX_KNOT_COUNT = 12
ROWS_PER_KNOT = 150
MIN_TAIL_ROW_COUNT = 10  # a knot's quantiles rest on enough rows to have this many outside
MIN_INEXACT_FRACTION = 0.8
MAX_FACTOR = 4


def compute_prediction_intervals(
    model: Model, features: RawFeatures, coverage: float = 0.9, threads: int | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's prediction, and the lower and upper end of an interval around it."""
    calibration = _get_calibration(model, coverage)
    predictions = model.predict_raw_features(features, threads)
    factors = predict_error_scale(model, calibration, features, threads)
    lower, upper = (
        predictions + factors * np.interp(predictions, calibration.knots, offsets)
        for offsets in _interpolate_offsets(calibration, coverage)
    )
    if (minimum := model.target_scaling.minimum) is not None:
        lower = np.maximum(lower, minimum)
    return predictions, lower, upper


def calibrate_intervals(
    dataset: Dataset, out_of_fold: OutOfFold, cluster_indices: np.ndarray | None
) -> IntervalCalibration | None:
    """Calibrate on the rows with a prediction. `cluster_indices` has one value for each of them."""
    scored = np.flatnonzero(~np.isnan(out_of_fold.predictions))
    weights = (
        np.ones(len(scored)) if dataset.sample_weight is None else dataset.sample_weight[scored]
    )
    sample = np.sort(sample_row_indices(np.flatnonzero(weights), MAX_ROW_COUNT))
    rows, weights = scored[sample], weights[sample] / weights.max()
    if len(rows) < 2:
        return None
    predictions = out_of_fold.predictions[rows]
    errors = dataset.y[rows] - predictions
    windows = _Windows(predictions, weights)
    clusters = sample if cluster_indices is None else cluster_indices[sample]
    scale = fit_error_scale(
        dataset, out_of_fold, rows, windows.divide_by_mean(abs(errors)), clusters
    )
    errors = errors / scale.factors
    coverages = [coverage for coverage in COVERAGES if coverage < len(rows) / (len(rows) + 1)]
    coverages.append(len(rows) / (len(rows) + 1))
    offsets = np.array([_fit_offsets(errors, windows, coverage) for coverage in coverages])
    # Estimates from different windows could cross, and a larger coverage must never be narrower.
    offsets[:, 0] = np.minimum.accumulate(offsets[:, 0])
    offsets[:, 1] = np.maximum.accumulate(offsets[:, 1])
    return IntervalCalibration(
        len(rows), windows.knots.tolist(), coverages, offsets, scale.parameters, scale.coefficient
    )


class _Windows:
    """Overlapping ranges of the rows in order of prediction, each around one knot."""

    def __init__(self, predictions: np.ndarray, weights: np.ndarray) -> None:
        self.predictions, self.weights = predictions, weights
        self._order = np.argsort(predictions, kind="stable")
        count = int(np.clip(len(predictions) // ROWS_PER_KNOT, 1, MAX_KNOT_COUNT))
        parts = np.array_split(predictions[self._order], count)
        # Errors change fastest among the largest predictions of a skewed target.
        parts[-1:] = np.array_split(parts[-1], 1 + (len(parts[-1]) >= 1.5 * ROWS_PER_KNOT))
        self.knots, firsts = np.unique([part.mean() for part in parts], return_index=True)
        self._sizes = np.array([len(parts[index]) for index in firsts])

    def get_rows(self, min_size: float = 0) -> list[np.ndarray]:
        """Return each knot's nearest rows by rank, with all rows that tie with the knot."""
        ordered = self.predictions[self._order]
        size = self._sizes.clip(int(min_size), None).clip(None, len(ordered))
        firsts, stops = (ordered.searchsorted(self.knots, side) for side in ("left", "right"))
        starts = ((firsts + stops - size) // 2).clip(0, len(ordered) - size)
        bounds = zip(np.minimum(starts, firsts), np.maximum(starts + size, stops), strict=True)
        return [self._order[start:stop] for start, stop in bounds]

    def interpolate_knots(self, knot_values: np.ndarray | list[float]) -> np.ndarray:
        return np.asarray(np.interp(self.predictions, self.knots, knot_values))

    def divide_by_mean(self, values: np.ndarray) -> np.ndarray:
        means = self.interpolate_knots([values[rows].mean() for rows in self.get_rows()])
        ratios: np.ndarray = np.divide(values, means, out=np.ones_like(values), where=means > 0)
        return ratios


def _fit_offsets(errors: np.ndarray, windows: _Windows, coverage: float) -> np.ndarray:
    """Return (2, knots): local quantiles, scaled to give `coverage` in each window and overall."""
    weights, window_rows = windows.weights, windows.get_rows(MIN_TAIL_ROW_COUNT / (1 - coverage))

    def compute_quantile(values: np.ndarray, rows: np.ndarray, level: float) -> float:
        if not len(rows):
            return 1.0
        return float(np.quantile(values[rows], level, method="inverted_cdf", weights=weights[rows]))

    # An interval contains its prediction, even where most errors have one sign.
    offsets = np.array(
        [
            [min(compute_quantile(errors, rows, (1 - coverage) / 2), 0) for rows in window_rows],
            [max(compute_quantile(errors, rows, (1 + coverage) / 2), 0) for rows in window_rows],
        ]
    )

    def compute_scores() -> np.ndarray:
        """Return the factor on the offsets that each row needs to be covered."""
        limits = abs(np.where(errors < 0, *map(windows.interpolate_knots, offsets)))
        scores: np.ndarray = abs(errors) / np.maximum(limits, abs(errors) / MAX_FACTOR + 1e-300)
        return scores

    # Exact predictions, such as those clipped to 0, are always covered. The other rows then need
    # less coverage for the same total, but give up only a little of it.
    is_inexact = errors != 0
    inexact_fraction = float(np.average(is_inexact, weights=weights))
    level = 1 - (1 - coverage) / max(inexact_fraction, MIN_INEXACT_FRACTION)
    # The conformal rank, with half a row more for each knot that was fitted to these same rows.
    level = float(
        np.clip(level * (1 + (1 + len(windows.knots)) / 2 / len(errors)), coverage / 2, 1)
    )
    scores = compute_scores()
    offsets *= [compute_quantile(scores, rows[is_inexact[rows]], level) for rows in window_rows]
    offsets *= compute_quantile(compute_scores(), np.flatnonzero(is_inexact), level)
    return np.asarray(offsets)


def _interpolate_offsets(calibration: IntervalCalibration, coverage: float) -> np.ndarray:
    """Interpolate between the stored coverages, linearly in the width of a normal interval."""
    *widths, width = (NormalDist().inv_cdf((1 + c) / 2) for c in (*calibration.coverages, coverage))
    curves = calibration.offsets.reshape(len(widths), -1).T
    return np.reshape([np.interp(width, [0, *widths], [0, *curve]) for curve in curves], (2, -1))


def _get_calibration(model: Model, coverage: float) -> IntervalCalibration:
    if model.class_count:
        raise InputError("prediction intervals need a regression, but this model predicts classes")
    if not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
        raise InputError(f"coverage must be between 0 and 1, such as 0.9, got {coverage!r}")
    evaluation = model.training.evaluation if model.training else None
    if evaluation is None or (calibration := evaluation.interval_calibration) is None:
        raise InputError(
            "this model stores no out-of-fold errors to calibrate intervals on",
            advice="train it again with this version, on enough rows to hold some out",
        )
    if coverage > calibration.coverages[-1]:
        raise InputError(
            f"coverage must be at most {int(calibration.coverages[-1] * 1e4) / 1e4:g} for a model "
            f"with {calibration.row_count:,} held-out rows, got {coverage:g}"
        )
    return calibration
