"""Migrate a format-1 evaluation."""

from glassnet.tabular.ensemble.evaluation import ClassMetrics, Evaluation, Leak, Metrics
from glassnet.tabular.serialization import format_1


def migrate_evaluation(stored: format_1.TrainingRecord) -> Evaluation | None:
    """Return None for a model that an estimator saved, which has no evaluation."""
    if stored.evaluation is None:
        return None
    return Evaluation(
        held_out=_migrate_metrics(stored.evaluation.validation),
        baseline=_migrate_metrics(stored.evaluation.baseline),
        importances=stored.evaluation.importances,
        leaks=[Leak(leak.columns, leak.message) for leak in stored.evaluation.leaks],
    )


def _migrate_metrics(stored: format_1.Metrics) -> Metrics:
    return Metrics(
        rows=stored.row_count,
        summary=stored.summary,
        classes=[ClassMetrics(c.row_count, c.precision, c.recall) for c in stored.classes],
        confusion=stored.confusion,
        calibration=stored.calibration,
        errors=stored.error_percentiles,
    )
