import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from glassnet.errors import InputError
from glassnet.tabular.inspection.metrics import (
    compute_baseline_metrics,
    compute_loss,
    compute_metrics,
)
from glassnet.tabular.inspection.thresholds import apply_threshold


@pytest.fixture(params=["unweighted", "weighted"])
def weights(request):
    return None if request.param == "unweighted" else np.random.default_rng(9).exponential(size=500)


def make_probabilities(class_count):
    generator = np.random.default_rng(class_count)
    y = generator.integers(0, class_count, 500)
    votes = generator.integers(1, 5, (500, class_count)) + np.eye(class_count)[y]  # many ties
    return votes / votes.sum(axis=1, keepdims=True), y


def stack_probabilities(positive):
    return np.column_stack([1 - positive, positive])


@pytest.mark.parametrize("class_count", [2, 5])
def test_classification_metrics_match_scikit_learn(class_count, weights):
    probabilities, y = make_probabilities(class_count)
    predicted = probabilities.argmax(axis=1)
    metrics = compute_metrics(probabilities, y, weights)

    expected = {
        "accuracy": reference.accuracy_score(y, predicted, sample_weight=weights),
        "log_loss": reference.log_loss(y, probabilities, sample_weight=weights),
    }
    if class_count == 2:
        expected["roc_auc"] = reference.roc_auc_score(y, probabilities[:, 1], sample_weight=weights)
    assert metrics.summary == pytest.approx(expected)
    precision, recall, *_ = reference.precision_recall_fscore_support(
        y, predicted, average=None, sample_weight=weights
    )
    np.testing.assert_allclose(
        [(c.precision, c.recall, c.rows) for c in metrics.classes],
        np.column_stack([precision, recall, np.bincount(y)]),
    )
    confusion = reference.confusion_matrix(y, predicted)
    assert metrics.confusion == [(*cell, n) for cell, n in np.ndenumerate(confusion) if n]


def test_regression_metrics_match_scikit_learn(weights):
    y, predictions = np.random.default_rng(0).normal(size=(2, 500))
    metrics = compute_metrics(predictions, y, weights)
    assert metrics.summary == pytest.approx(
        {
            "rmse": reference.root_mean_squared_error(y, predictions, sample_weight=weights),
            "mae": reference.mean_absolute_error(y, predictions, sample_weight=weights),
            "r2": reference.r2_score(y, predictions, sample_weight=weights),
        }
    )
    is_below_median = predictions - y <= metrics.errors[50]
    assert np.average(is_below_median, weights=weights) == pytest.approx(0.5, abs=0.01)


def test_threshold_metrics_match_scikit_learn(weights):
    probabilities, y = make_probabilities(2)
    table = compute_metrics(probabilities, y, weights).thresholds
    assert [row.threshold for row in table] == [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
    for row in table:
        selected = probabilities[:, 1] >= row.threshold
        precision = reference.precision_score(y, selected, sample_weight=weights)
        assert (row.selected_fraction, row.precision, row.recall, row.lift) == pytest.approx(
            (
                np.average(selected, weights=weights),
                precision,
                reference.recall_score(y, selected, sample_weight=weights),
                precision / np.average(y, weights=weights),
            )
        )


def test_a_rare_class_gets_low_thresholds():
    positive, y = np.linspace(0, 0.06, 100), (np.arange(100) >= 97).astype(int)
    table = compute_metrics(stack_probabilities(positive), y).thresholds
    assert [row.threshold for row in table] == [0.02, 0.05]


def test_apply_threshold_includes_equal_probabilities_and_checks_its_arguments():
    probabilities = stack_probabilities(np.array([0.1, 0.25, 0.9]))
    assert apply_threshold(probabilities, 0.25).tolist() == [0, 1, 1]
    for arguments, message in [
        ((probabilities, 30), "from 0 to 1, got 30"),
        ((probabilities, np.nan), "from 0 to 1"),
        ((np.ones((2, 3)), 0.5), "has 3"),
        ((np.ones(2), 0.5), "is a regression"),
    ]:
        with pytest.raises(InputError, match=message):
            apply_threshold(*arguments)


def sample_predictions(generator, task, cluster_count, cluster_size):
    """The rows of a cluster share most of their signal and noise."""
    groups = np.repeat(np.arange(cluster_count), cluster_size)
    signal, noise = generator.normal(size=(2, cluster_count))[:, groups]
    y = signal + noise + generator.normal(0, 0.3, len(groups))
    if task == "regression":
        return signal, y, groups
    return stack_probabilities(1 / (1 + np.exp(-1.6 * signal))), (y > 0).astype(int), groups


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize(("cluster_size", "is_weighted"), [(1, False), (1, True), (6, False)])
def test_confidence_intervals_cover_the_population_value(task, cluster_size, is_weighted):
    generator = np.random.default_rng(0)
    population = compute_metrics(*sample_predictions(generator, task, 200_000, 1)[:2]).summary
    is_covered = []
    for _ in range(200):
        predictions, y, groups = sample_predictions(generator, task, 150, cluster_size)
        weights = generator.uniform(size=len(y)) if is_weighted else None
        intervals = compute_metrics(predictions, y, weights, groups).intervals
        is_covered.append([low <= population[n] <= high for n, (low, high) in intervals.items()])
    np.testing.assert_allclose(np.mean(is_covered, axis=0), [0.95] * 3, atol=0.045)


@pytest.mark.parametrize("correct_count", [270, 300])
def test_the_accuracy_interval_is_wilsons(correct_count):
    y = (np.arange(300) < correct_count).astype(int)
    interval = compute_metrics(stack_probabilities(np.full(300, 0.9)), y).intervals["accuracy"]
    expected = stats.binomtest(correct_count, 300).proportion_ci(method="wilson")
    assert interval == pytest.approx(expected, abs=1e-3)


def test_calibration_has_a_point_for_each_nonempty_bin():
    probabilities = stack_probabilities(np.array([0.12, 0.18, 0.95, 1.0]))
    metrics = compute_metrics(probabilities, np.array([0, 1, 1, 1]))
    np.testing.assert_allclose(metrics.calibration, [(0.15, 0.5, 2), (0.975, 1.0, 2)])


def test_undefined_metrics_are_none():
    assert compute_metrics(np.array([1.0, 2.0]), np.array([3.0, 3.0])).summary["r2"] is None
    metrics = compute_metrics(np.array([[0.9, 0.1]]), np.array([0]))
    assert metrics.summary["roc_auc"] is None
    assert (metrics.classes[1].precision, metrics.classes[1].recall) == (None, None)
    assert metrics.intervals == {}


def test_an_unseen_class_is_an_error_with_a_finite_loss():
    summary = compute_metrics(np.array([[0.1, 0.9], [0.1, 0.9]]), np.array([1, -1])).summary
    assert summary["accuracy"] == 0.5
    assert 10 < summary["log_loss"] < np.inf


def test_the_baseline_predicts_the_weighted_mean_or_frequencies():
    weights = np.array([1.0, 1.0, 6.0])
    assert compute_baseline_metrics(np.array([0, 0, 1]), 2, weights).summary["accuracy"] == 0.75
    baseline = compute_baseline_metrics(np.array([0.0, 0.0, 4.0]), 0, weights)
    assert baseline.summary["rmse"] == pytest.approx(3**0.5)


def test_huge_errors_do_not_overflow():
    predictions, y = np.array([3e200, -3e200, 3e200]), np.zeros(3)
    assert compute_loss(predictions, y) == pytest.approx(3e200)
    assert compute_metrics(predictions, y).intervals["rmse"] == pytest.approx((3e200, 3e200))
