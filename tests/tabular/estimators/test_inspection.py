"""Explanations, intervals, importances, activations and replay, through the estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline

from glassnet import GlassClassifier, GlassRegressor, InputError, load
from glassnet.tabular.estimators import base
from tests.tabular.estimators.helpers import (
    SMALL,
    get_parameter_bytes,
    make_linear_problem,
    read_penguins,
)


def test_contributions_follow_the_columns_of_x():
    X, _ = make_linear_problem(600)
    labels = np.where(X[:, 1] > 0, "high", "low")
    frame = pd.DataFrame({"label": labels, "constant": 1, "noise": X[:, 2], "value": X[:, 0]})
    model = GlassRegressor(members=2).fit(frame, 3 * X[:, 0] + 2 * (labels == "high"))
    explanation = model.explain(frame)
    assert explanation.feature_names == frame.columns.tolist()
    total = explanation.base_values + explanation.values.sum(axis=1)
    np.testing.assert_allclose(total, model.predict(frame), atol=1e-4)
    label, constant, noise, value = explanation.values.T
    assert np.corrcoef(label, labels == "high")[0, 1] > 0.95
    assert np.corrcoef(value, X[:, 0])[0, 1] > 0.95
    assert not constant.any() and noise.std() < 0.1


def test_classifier_contributions_add_up_to_predict_proba(tmp_path):
    X, y = read_penguins()
    model = GlassClassifier(**SMALL).fit(X, y)
    explanation = model.explain(X)
    assert explanation.values.shape == (344, 7, 3)
    total = explanation.base_values + explanation.values.sum(axis=1)
    np.testing.assert_allclose(total, model.predict_proba(X), atol=1e-4)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").explain(X).values, explanation.values)


def test_interval_covers_new_rows_and_survives_saving(tmp_path):
    X, y = make_linear_problem(6000)
    y += np.random.default_rng(1).normal(size=6000)
    model = GlassRegressor(members=2).fit(X[:3000], y[:3000])
    for coverage in 0.5, 0.9:
        lower, upper = model.predict_interval(X[3000:], coverage=coverage)
        is_covered = (lower <= y[3000:]) & (y[3000:] <= upper)
        assert is_covered.mean() == pytest.approx(coverage, abs=0.05)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        load(tmp_path / "model").predict_interval(X[3000:]), (lower, upper)
    )
    with pytest.raises(InputError, match="coverage"):
        model.predict_interval(X, coverage=90)


def test_hidden_activations_lead_to_the_prediction():
    X, y = make_linear_problem(2500)
    model = GlassRegressor(hidden=(7, 5), activation="tanh", members=1, epochs=2).fit(X, y)
    first, second = model.hidden_activations(X)
    weights, biases = model.model_.networks[0].weights, model.model_.networks[0].biases
    np.testing.assert_allclose(second, np.tanh(first @ weights[1].T + biases[1]), atol=1e-5)
    output = second @ weights[2][0] + biases[2]
    np.testing.assert_allclose(y.mean() + y.std() * output, model.predict(X), atol=1e-4)
    with pytest.raises(InputError, match="member must be from 0 to 0"):
        model.hidden_activations(X, member=1)


def test_importances_are_computed_lazily_and_once(monkeypatch):
    calls, compute = [], base.compute_importances
    monkeypatch.setattr(base, "compute_importances", lambda *a: calls.append(1) or compute(*a))
    X, y = make_linear_problem()
    overwritten = X.copy()
    model = GlassRegressor(**SMALL).fit(overwritten, y)
    overwritten[:] = 0
    dir(model), model._repr_mimebundle_(), model.predict(X)
    Pipeline([("model", model)])._repr_html_()
    assert not calls
    first, second, *others = model.feature_importances_
    assert first > 2 * second > 10 * max(np.abs(others))
    assert sorted(model.feature_importances_)[::-1] == list(model.importances(X, y).values())
    assert len(calls) == 1
    assert list(model.importances(*make_linear_problem(seed=1)))[:2] == [0, 1]
    assert model.fit(X[:, ::-1], y).feature_importances_.argmax() == 3


@pytest.mark.parametrize("sample_weight", [None, np.arange(100) % 3 + 1])
def test_replay_reaches_the_saved_parameters(sample_weight):
    X, y = make_linear_problem(100)
    model = GlassRegressor(members=2, epochs=3, batch_size=100).fit(X, y, sample_weight)
    update = model.kept_epochs_[1] - 1
    replayed = model.replay(X, y, update=update, member=1, sample_weight=sample_weight)
    assert replayed.update.after.tobytes() == get_parameter_bytes(model)[1]
