"""A model's metrics and errors, each with the rows that it is from."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache

import numpy as np

from glassnet.errors import InputError, format_count
from glassnet.lab.model_view import messages
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.messages import ConfusionRow, RowPrediction
from glassnet.tabular.ensemble.evaluation import Metrics
from glassnet.tabular.ensemble.splits import restore_sample_weight
from glassnet.tabular.inspection import (
    compute_baseline_metrics,
    compute_metrics,
    error_analysis,
    evaluate_dataset,
)
from glassnet.tabular.schema import UNSEEN_CLASS

MAX_WORST_ROWS = 200
MAX_CLOSEST_ROWS = 10  # listed if no row is misclassified
MAX_POINTS = 1500
MAX_SEGMENTS = 8
MAX_UNKNOWN_CLASSES = 30


@dataclass(frozen=True)
class EvaluatedRows:
    """Indices into `ModelContext.dataset`, and the predictions that those rows are judged by."""

    indices: np.ndarray
    predictions: np.ndarray
    source: str
    is_held_out: bool


@lru_cache(maxsize=1)
def evaluate_rows(context: ModelContext) -> EvaluatedRows:
    """Use the held-out predictions if there are any, and otherwise those of the saved model."""
    dataset = context.get_dataset()
    if out_of_fold := context.get_out_of_fold():
        indices = np.flatnonzero(
            ~np.isnan(out_of_fold.predictions.reshape(len(dataset.y), -1)[:, 0])
        )
        source = f"{format_count(len(indices), 'row')} held out in training"
        return EvaluatedRows(indices, out_of_fold.predictions[indices], source, True)
    indices = np.arange(len(dataset.y))
    source = context.describe_rows(len(indices))
    if context.row_match != "different":
        source += ", where errors are smaller than on new rows"
    predictions = context.model.predict_raw_features(dataset.features)
    return EvaluatedRows(indices, predictions, source, False)


@lru_cache(maxsize=1)
def get_evaluation(context: ModelContext) -> messages.Evaluation:
    """Return the metrics on the table if its rows are new, and otherwise the recorded ones."""
    record, training = context.recorded_evaluation, context.model.training
    has_new_rows = context.dataset is not None and context.row_match == "different"
    if record and training and not has_new_rows:
        split = training.run.split
        noun = "row" if split.time is None else "later row"
        source = f"{format_count(record.held_out.rows, noun)} held out in training"
        if training.run.has_sample_weight:
            source += ", with their sample weights"
        return _pack_evaluation(
            context, record.held_out, record.baseline, source, split.description
        )
    rows = evaluate_rows(context)
    dataset, source = context.get_dataset(), rows.source
    with suppress(InputError):  # the table lacks training's column of weights
        dataset = restore_sample_weight(training.run.split, dataset) if training else dataset
    y, weights = dataset.y[rows.indices], dataset.sample_weight
    if weights is not None:
        weights, source = weights[rows.indices], f"{source}, with their sample weights"
    if rows.is_held_out:
        metrics = compute_metrics(rows.predictions, y, weights)
    else:
        metrics = evaluate_dataset(context.model, dataset)
    baseline = compute_baseline_metrics(y, len(context.class_names), weights)
    evaluation = _pack_evaluation(context, metrics, baseline, source, None)
    if context.schema.target.values:
        evaluation.confusion += _count_unknown_classes(context, rows)
    return evaluation


def analyze_errors(context: ModelContext) -> messages.ErrorAnalysis:
    rows = evaluate_rows(context)
    dataset, predictions = context.get_dataset(), rows.predictions
    y, is_regression = dataset.y[rows.indices], predictions.ndim == 1
    errors = error_analysis.compute_row_errors(predictions, y)
    misclassified_count = None if is_regression else int(errors.sum())
    listed_count = MAX_WORST_ROWS if is_regression else misclassified_count or MAX_CLOSEST_ROWS
    worst = error_analysis.rank_by_error(predictions, y)[: min(listed_count, MAX_WORST_ROWS)]
    plotted = np.random.default_rng(0).permutation(len(y))[: MAX_POINTS * is_regression]
    features = dataset.features.take(rows.indices)
    segments = error_analysis.find_error_segments(context.schema, features, errors)
    bins = error_analysis.bin_predictions(predictions, y) if is_regression else []
    return messages.ErrorAnalysis(
        source=rows.source,
        is_held_out=rows.is_held_out,
        misclassified_count=misclassified_count,
        mean_error=float(errors.mean()),
        segments=[
            messages.ErrorSegment(s.feature_index, s.label, s.bounds, s.row_count, s.mean_error)
            for s in segments[:MAX_SEGMENTS]
        ],
        prediction_bins=[messages.PredictionBin(**asdict(item)) for item in bins],
        details=messages.RowDetails(
            pack_row_predictions(context, rows.indices[worst], predictions[worst]),
            list(zip(predictions[plotted].tolist(), y[plotted].tolist(), strict=True)),
        ),
    )


def pack_row_predictions(
    context: ModelContext, dataset_rows: np.ndarray, predictions: np.ndarray
) -> list[RowPrediction]:
    class_names, packed = context.class_names, []
    for row, prediction in zip(dataset_rows.tolist(), predictions.tolist(), strict=True):
        number = int(context.row_numbers[context.dataset_rows[row]])
        y, actual = context.get_dataset().y[row].item(), get_actual_value(context, row)
        if not class_names:
            packed.append(RowPrediction(number, actual, prediction, error=prediction - y))
            continue
        predicted = prediction.index(max(prediction))
        packed.append(
            RowPrediction(
                number,
                actual,
                class_names[predicted],
                is_unknown_class=y == UNSEEN_CLASS,
                actual_probability=None if y == UNSEEN_CLASS else prediction[y],
                predicted_probability=prediction[predicted],
            )
        )
    return packed


def get_actual_value(context: ModelContext, dataset_row: int) -> str | float:
    """Return a row's target: a number, or a class name even if the model lacks that class."""
    y = context.get_dataset().y[dataset_row]
    if not context.class_names:
        return float(y)
    return context.get_target_text(dataset_row) if y == UNSEEN_CLASS else context.class_names[y]


def _pack_evaluation(
    context: ModelContext, metrics: Metrics, baseline: Metrics, source: str, split: str | None
) -> messages.Evaluation:
    confusion = [
        ConfusionRow(name, index, item.rows, {}, item.precision, item.recall)
        for index, (name, item) in enumerate(zip(context.class_names, metrics.classes, strict=True))
    ]
    for actual, predicted, row_count in metrics.confusion:
        confusion[actual].counts[predicted] = row_count
    return messages.Evaluation(
        source=source,
        split=split,
        metrics=[
            messages.Metric(name, value, baseline.summary.get(name), metrics.intervals.get(name))
            for name, value in metrics.summary.items()
        ],
        confusion=confusion,
        calibration=[messages.CalibrationBin(*item) for item in metrics.calibration],
        thresholds=[
            messages.ThresholdRow(t.threshold, t.selected_fraction, t.precision, t.recall, t.lift)
            for t in metrics.thresholds
        ],
        error_percentiles=metrics.errors,
    )


def _count_unknown_classes(context: ModelContext, rows: EvaluatedRows) -> list[ConfusionRow]:
    """Return confusion rows for the commonest classes that the model was not trained on."""
    is_unknown = context.get_dataset().y[rows.indices] == UNSEEN_CLASS
    predicted_classes = rows.predictions[is_unknown].argmax(1).tolist()
    counters: dict[str, Counter[int]] = defaultdict(Counter)
    for row, predicted in zip(rows.indices[is_unknown], predicted_classes, strict=True):
        counters[context.get_target_text(row)][predicted] += 1
    commonest = sorted(counters.items(), key=lambda item: -item[1].total())[:MAX_UNKNOWN_CLASSES]
    return [ConfusionRow(name, None, c.total(), dict(c), None, 0.0) for name, c in commonest]
