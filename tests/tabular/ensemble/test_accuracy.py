"""The default configuration learns known rules, also from awkward tables."""

import numpy as np
import polars as pl
import pytest
import scipy.sparse
from sklearn.metrics import r2_score, roc_auc_score

from glassnet.errors import InputError
from glassnet.tabular.ensemble.fitting import fit
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.schema import infer_schema
from tests.tabular.examples import make_dataset, make_houses

TWO_FOLDS = Hyperparameters(members=6)


def make_normal(row_count, column_count=3, seed=0):
    return np.random.default_rng(seed).normal(size=(row_count, column_count))


def fit_model(table, target=None, **options):
    return fit(infer_schema(table, target, **options), TWO_FOLDS).model


def test_the_error_is_near_the_noise_in_the_target():
    model, new = fit(make_dataset("price", 1000)).model, make_houses(2000, seed=1)
    assert np.std(model.predict(new) - new["price"].to_numpy()) < 1.12 * 15


def test_it_learns_an_interaction():
    x, new = make_normal(1500, 8), make_normal(1000, 8, seed=1)
    predicted = fit_model(x, x[:, 0] * x[:, 1] > 0).predict(new).argmax(axis=1)
    assert np.mean(predicted == (new[:, 0] * new[:, 1] > 0)) > 0.95


@pytest.mark.parametrize("as_integers", [False, True])
def test_it_learns_a_category_with_many_levels(as_integers):
    rng = np.random.default_rng(0)
    effects, levels = rng.normal(size=600), rng.integers(0, 600, 5000)
    column = levels if as_integers else [f"shop{level}" for level in levels]
    frame = pl.DataFrame({"shop": column, "y": effects[levels] + rng.normal(0, 0.3, 5000)})
    predictions = fit_model(frame[:4000], "y").predict(frame[4000:])
    assert r2_score(frame["y"][4000:], predictions) > 0.8


def test_an_unseen_title_is_predicted_from_its_words():
    ranks, trades = {"Junior": 0, "Acting": 5, "Senior": 20}, [f"trade{n}" for n in range(30)]
    rows = [
        (f"{rank} {trade} Officer", 30.5 + bonus + index)
        for rank, bonus in ranks.items()
        for index, trade in enumerate(trades)
        if (rank, index) != ("Senior", 25)
    ]
    model = fit_model(pl.DataFrame(rows * 8, ["title", "pay"], orient="row"), "pay")
    (prediction,) = model.predict(pl.DataFrame({"title": ["senior TRADE25 officer"]}))
    assert prediction == pytest.approx(30.5 + 20 + 25, abs=8)


def test_it_learns_from_a_sparse_matrix():
    matrix = scipy.sparse.random_array((2000, 400), density=0.03, format="csr", rng=0)
    y = matrix[:, :20].sum(axis=1) > 0
    probabilities = fit_model(matrix[:1500], y[:1500]).predict(matrix[1500:])
    assert roc_auc_score(y[1500:], probabilities[:, 1]) > 0.93


def test_a_non_negative_target_gets_no_negative_prediction():
    x, new = make_normal(300), 3 * make_normal(1000, seed=1)
    assert fit_model(x, x[:, 0] - x[:, 0].min()).predict(new).min() == 0


def test_a_gross_outlier_in_the_target_does_not_hide_the_rule():
    x, new = make_normal(1000), make_normal(300, seed=1)
    assert r2_score(new[:, 0], fit_model(x, np.append(x[:-1, 0], 1e9)).predict(new)) > 0.8


@pytest.mark.parametrize("row_count", [2, 3, 5, 20])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_very_few_rows(row_count, task):
    y = np.arange(row_count) % 2
    x = y[:, None] + make_normal(row_count, 1) / 10
    model, out_of_fold = fit(infer_schema(x, y, task=task))
    assert np.isfinite(out_of_fold.predictions).all()
    predictions = model.predict(x).reshape(row_count, -1)[:, -1]
    assert -0.5 < predictions.min() <= predictions.max() < 1.5
    assert predictions[y == 1].min() > predictions[y == 0].max()


def test_one_row_is_refused():
    with pytest.raises(InputError, match="at least 2 rows"):
        fit(infer_schema(make_normal(1), [0.5], task="regression"))


def test_a_class_with_one_row():
    x = make_normal(200)
    model = fit_model(x, ["lone", *np.where(x[1:, 0] > 0, "up", "down")])
    assert model.schema.target.classes == ["down", "lone", "up"]
    assert model.predict(np.array([[-2.0, 0, 0], [2, 0, 0]])).argmax(axis=1).tolist() == [0, 2]


def test_one_positive_in_a_hundred():
    x, new = make_normal(2000), make_normal(5000, seed=1)
    probabilities, expected = fit_model(x, x[:, 0] > 2.33).predict(new)[:, 1], new[:, 0] > 2.33
    assert roc_auc_score(expected, probabilities) > 0.99
    assert np.mean(probabilities[expected] > 0.5) > 0.6


def test_a_constant_column_an_empty_one_and_an_outlier():
    x, new = make_normal(300, 4), make_normal(300, 4, seed=1)
    y = x[:, 0].copy()
    x[:, 1], x[:, 2], x[0, 0] = 5, np.nan, 1e9
    new[:, 1] = 6
    assert r2_score(new[:, 0], fit_model(x, y).predict(new)) > 0.95


@pytest.mark.parametrize(("center", "scale"), [(1e12, 1), (0, 1e-12), (0, 1e200)])
def test_a_target_of_any_magnitude(center, scale):
    x, new = make_normal(300), make_normal(300, seed=1)
    predictions = fit_model(x, center + scale * x[:, 0]).predict(new)
    assert r2_score(new[:, 0], (predictions - center) / scale) > 0.95


def test_a_constant_target():
    model = fit_model(make_normal(50), np.full(50, 2.5), task="regression")
    np.testing.assert_allclose(model.predict(make_normal(5, seed=1)), 2.5, atol=1e-3)


def test_more_columns_than_rows():
    x, new = make_normal(120, 200), make_normal(500, 200, seed=1)
    predictions = fit_model(x, x[:, 7] - x[:, 90]).predict(new)
    assert r2_score(new[:, 7] - new[:, 90], predictions) > 0.8


def test_a_truth_table():
    frame = pl.DataFrame({"a": [*"0011"] * 10, "b": [*"0101"] * 10, "xor": [*"fttf"] * 10})
    assert fit_model(frame).predict(frame[:4]).argmax(axis=1).tolist() == [0, 1, 1, 0]
