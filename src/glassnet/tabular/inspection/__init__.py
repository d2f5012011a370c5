"""Everything that is measured about a model, for the command line, the estimators and the lab.

training.py          `train_model`: choose a split, fit and evaluate
split_selection.py   the split that follows the table's structure, with group_detection.py
evaluation.py        what a model stores about its quality, and the warnings that follow from it
metrics.py           metrics, with confidence.py and thresholds.py
importances.py       permutation importance
leaks.py             target leakage
contributions.py     each column's part in each prediction, from the rows of references.py
intervals.py         prediction intervals, with error_scale.py
drift.py             inputs that are unlike the training rows
diagnostics.py       findings about the members' training
error_analysis.py    where the errors are
partial_dependence.py  the mean prediction as one column varies
"""

from glassnet.tabular.inspection.contributions import Contributions, compute_contributions
from glassnet.tabular.inspection.evaluation import evaluate_dataset, find_warnings
from glassnet.tabular.inspection.importances import (
    EvaluationSet,
    compute_importances,
    compute_permutation_importances,
    create_evaluation_sets,
)
from glassnet.tabular.inspection.intervals import compute_prediction_intervals
from glassnet.tabular.inspection.leaks import find_leaks
from glassnet.tabular.inspection.metrics import (
    compute_baseline_metrics,
    compute_log_losses,
    compute_loss,
    compute_metrics,
)
from glassnet.tabular.inspection.thresholds import apply_threshold
from glassnet.tabular.inspection.training import TrainingResult, select_sample_weight, train_model

__all__ = [
    "Contributions",
    "EvaluationSet",
    "TrainingResult",
    "apply_threshold",
    "compute_baseline_metrics",
    "compute_contributions",
    "compute_importances",
    "compute_log_losses",
    "compute_loss",
    "compute_metrics",
    "compute_permutation_importances",
    "compute_prediction_intervals",
    "create_evaluation_sets",
    "evaluate_dataset",
    "find_leaks",
    "find_warnings",
    "select_sample_weight",
    "train_model",
]
