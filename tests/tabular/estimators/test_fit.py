"""Parameters, weights, splits and out-of-fold results."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss, recall_score, roc_auc_score, root_mean_squared_error

from glassnet import GlassClassifier, GlassRegressor, InputError, load
from glassnet.cli.main import main
from glassnet.datasets import penguins
from tests.tabular.estimators.helpers import (
    SMALL,
    get_parameter_bytes,
    make_linear_problem,
    read_penguins,
)


@pytest.mark.filterwarnings("ignore::glassnet.errors.InputWarning")
@pytest.mark.parametrize(
    "estimator_class, target, read",
    [
        (GlassClassifier, "species", pd.read_csv),
        (GlassRegressor, "body_mass_g", lambda path: pl.read_csv(path, null_values="NA")),
    ],
)
def test_fit_matches_the_train_command(estimator_class, target, read, tmp_path, capsys):
    command_path, estimator_path = str(tmp_path / "command"), str(tmp_path / "estimator")
    table = str(penguins.PATH)
    options = ["--target", target, "--seed", "3", "--epochs", "5", "--out", command_path, "--json"]
    assert main(["train", table, *options]) == 0
    report, loaded, frame = json.loads(capsys.readouterr().out), load(command_path), read(table)
    X = frame[[name for name in frame.columns if name != target]]
    estimator = estimator_class(random_state=3, epochs=5).fit(X, frame[target])
    assert type(loaded) is estimator_class
    assert get_parameter_bytes(estimator) == get_parameter_bytes(loaded)
    assert estimator.oof_metrics_ == loaded.oof_metrics_ == report["held_out"]
    np.testing.assert_array_equal(loaded.predict(frame), estimator.predict(X))
    np.testing.assert_allclose(loaded.feature_importances_, estimator.feature_importances_)

    estimator.save(estimator_path)
    outputs = []
    for path in command_path, estimator_path:
        assert main(["predict", path, table]) == main(["evaluate", path, table, "--json"]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("split", [{"group": "nest"}, {"time": "seen"}, {"split": "random"}])
def test_loaded_estimator_has_the_parameters_that_trained_it(split, tmp_path):
    X, y = read_penguins()
    random = np.random.default_rng(0)
    X = X.assign(seen=[f"0{month}/02/2020" for month in random.integers(1, 10, len(X))])
    X = X.assign(nest=[f"n{row // 4}" for row in range(len(X))], note=X["island"] + " island")
    parameters = {"learning_rate": 0.01, "class_weight": "balanced", "ignore": "island", **split}
    parameters |= {"category": "year", "date": "seen=%m/%d/%Y", "text": "note"}
    fitted = GlassClassifier(random_state=None, **parameters, **SMALL).fit(X, y)
    fitted.save(tmp_path / "model")
    refitted = clone(load(tmp_path / "model")).fit(X, y)
    assert refitted.columns_ == fitted.columns_
    np.testing.assert_allclose(refitted.predict_proba(X), fitted.predict_proba(X), atol=1e-3)


def test_model_depends_on_random_state_but_not_n_jobs():
    def fit(**parameters):
        estimator = GlassRegressor(members=3, epochs=3, **parameters)
        return get_parameter_bytes(estimator.fit(*make_linear_problem()))

    assert fit() == fit(n_jobs=1) == fit(n_jobs=-2) == fit(n_jobs=3, random_state=0)
    assert fit() != fit(random_state=1)
    assert fit(random_state=None) != fit(random_state=None)


def test_class_weight_raises_the_recall_of_a_rare_class():
    X, scores = make_linear_problem(6000)
    scores += 2 * np.random.default_rng(1).normal(size=6000)
    y = (scores > np.quantile(scores, 0.99)).astype(int)
    models = [
        GlassClassifier(class_weight=class_weight, **SMALL).fit(X[:3000], y[:3000])
        for class_weight in (None, "balanced", {1: 99})
    ]
    assert roc_auc_score(y[3000:], models[0].predict_proba(X[3000:])[:, 1]) > 0.8
    assert models[0].predict_proba(X)[:, 1].mean() == pytest.approx(0.01, abs=0.005)
    unweighted, *weighted = (recall_score(y[3000:], model.predict(X[3000:])) for model in models)
    assert unweighted + 0.2 < min(weighted)


def test_sample_weight_gives_the_weighted_mean_and_weighted_metrics():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(1000, 2)), 10.0 * random.integers(0, 2, 1000)
    y[:5] = np.nan  # the weights must stay aligned when rows are left out
    weights = np.where(y > 0, 9, 1)
    with pytest.warns(UserWarning):
        model = GlassRegressor(**SMALL).fit(X, y, sample_weight=weights)
    assert model.predict(X).mean() == pytest.approx(9, abs=0.4)
    rows = ~np.isnan(model.oof_predictions_)
    assert not rows[:5].any()
    expected = root_mean_squared_error(
        y[rows], model.oof_predictions_[rows], sample_weight=weights[rows]
    )
    assert model.oof_metrics_["rmse"] == pytest.approx(expected)


def test_oof_metrics_are_those_of_oof_predictions():
    X, y = read_penguins()
    model = GlassClassifier(epochs=5).fit(X, y)
    assert model.oof_predictions_.shape == (344, 3)
    rows = ~np.isnan(model.oof_predictions_[:, 0])
    expected = log_loss(y[rows], model.oof_predictions_[rows])
    assert model.oof_metrics_["log_loss"] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::glassnet.errors.InputWarning")
def test_group_keeps_a_customers_rows_in_one_fold():
    random = np.random.default_rng(0)
    customers = np.repeat(np.arange(100), 6)
    frame = pd.DataFrame(random.normal(size=(100, 6))[customers], columns=list("abcdef"))
    frame = (frame + random.normal(0, 0.01, frame.shape)).assign(customer=customers)
    y = random.integers(0, 2, 100)[customers]  # can only be memorized
    for key in "customer", 6:
        grouped = GlassClassifier(group=key, members=2, epochs=30).fit(frame, y)
        assert (grouped.split_.kind, grouped.split_.column) == ("group", "customer")
        assert grouped.columns_["customer"] == "ignored"
        assert grouped.oof_metrics_["accuracy"] < 0.7
    ungrouped = GlassClassifier(split="random", members=2, epochs=30).fit(frame, y)
    assert ungrouped.oof_metrics_["accuracy"] > 0.85


def test_time_holds_out_only_the_latest_rows():
    X, y = make_linear_problem()
    days = np.random.default_rng(0).permutation(300)
    frame = pd.DataFrame({"value": X[:, 0], "day": np.datetime64("2024-01-01") + days})
    model = GlassRegressor(time="day", **SMALL).fit(frame, y)
    is_held_out = ~np.isnan(model.oof_predictions_)
    assert model.split_.kind == "time"
    assert days[is_held_out].min() > days[~is_held_out].max()


def test_rows_without_a_target_are_left_out():
    X, y = read_penguins()
    with pytest.warns(UserWarning, match="left out 4 rows"):
        model = GlassClassifier(**SMALL).fit(X, y.where(y.index >= 4))
    expected = GlassClassifier(**SMALL).fit(X[4:], y[4:])
    assert get_parameter_bytes(model) == get_parameter_bytes(expected)
    np.testing.assert_array_equal(model.oof_predictions_[4:], expected.oof_predictions_)


@pytest.mark.filterwarnings("ignore::glassnet.errors.InputWarning")
def test_validation_rows_choose_the_epoch():
    X, y = make_classification(200, 10, flip_y=0.4, random_state=0)
    model = GlassClassifier(members=1, epochs=40)
    model.fit(X[:120], y[:120], X_val=X[120:], y_val=y[120:])
    (losses,), (best_epoch,) = model.validation_loss_, model.kept_epochs_
    assert len(losses) == len(model.train_loss_[0])
    assert best_epoch == np.argmin(losses) + 1 < 40
    assert min(losses) == pytest.approx(log_loss(y[120:], model.predict_proba(X[120:])), 1e-5)
    assert model.oof_predictions_.shape == (120, 2) and np.isnan(model.oof_predictions_).all()


@pytest.mark.parametrize(
    "parameters, message",
    [
        ({"class_weight": {"Adélie": 2}}, "'Adélie', which is not among the classes"),
        ({"class_weight": "even"}, '"balanced" or a dict'),
        ({"class_weight": [1, 2, 3]}, '"balanced" or a dict'),
        ({"class_weight": np.ones(3)}, '"balanced" or a dict'),
        ({"class_weight": {"Adelie": -1}}, "negative"),
        ({"hidden": 64}, "hidden must"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"ignore": [7]}, "counted from 0"),
        ({"ignore": 1.5}, "a column index in ignore must be"),
        ({"category": ["yaer"]}, "the nearest is 'year'"),
        ({"group": "iland"}, "the nearest is 'island'"),
        ({"group": np.arange(344)}, "group must be a column of X"),
        ({"time": "island"}, "'island'"),
        ({"split": "shuffled"}, "split must be"),
    ],
)
def test_invalid_parameter_is_named(parameters, message):
    with pytest.raises(InputError, match=message):
        GlassClassifier(**parameters).fit(*read_penguins())
