from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.inspection import compute_contributions, train_model
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import ColumnOverrides, infer_schema
from glassnet.tabular.serialization import model_file
from tests.tabular.examples import QUICK
from tests.tabular.inspection.shapley import compute_exact_shapley_values
from tests.tabular.inspection.tables import make_daily_sales

RELEASED = Path(__file__).parents[1] / "serialization" / "format_1"
TASKS = ["regression", "two classes", "four classes"]


def make_table(row_count, seed):
    """Return eight columns, and a target with curves and an interaction. `noise` has no effect."""
    generator = np.random.default_rng(seed)
    x, colors = generator.normal(size=(7, row_count)), generator.integers(0, 3, row_count)
    y = 2 * x[0] + 2 * np.sin(2 * x[1]) + 1.5 * x[2] * x[3] + x[4] ** 2 + abs(x[5]) + 1.5 * colors
    frame = pl.DataFrame(x.T, [*"abcdef", "noise"])
    frame = frame.with_columns(color=np.array(["red", "green", "blue"])[colors])
    return frame, y + generator.normal(0, 0.5, row_count)


@cache
def train_for(task):
    frame, y = make_table(3200, seed=0)
    targets = dict(zip(TASKS, [1e5 * y, y > 3, np.digitize(y, [1, 3, 5])], strict=True))
    return train_model(infer_schema(frame, targets[task]), importances=False).model


def explain_rows(model, frame):
    """Return the contributions, after checking that they add up to the prediction."""
    base_values, values, predictions = compute_contributions(model, model.schema.read(frame))
    np.testing.assert_array_equal(predictions, model.predict(frame))
    np.testing.assert_allclose(base_values + values.sum(axis=1), predictions, rtol=0, atol=1e-6)
    return values


@pytest.mark.parametrize(("task", "minimum"), [*zip(TASKS, [0.95, 0.92, 0.85], strict=True)])
def test_contributions_match_exact_shapley_values(task, minimum):
    """The exact values have sampling noise of their own, from so few rows."""
    model, rows = train_for(task), make_table(8, seed=1)[0]
    exact = compute_exact_shapley_values(model.predict, rows, make_table(100, seed=2)[0])
    values = explain_rows(model, rows)
    assert np.corrcoef(values.ravel(), exact.ravel())[0, 1] > minimum
    tolerance = 0.4 if task == "four classes" else 0.2  # its estimates are noisier
    assert values.std() == pytest.approx(exact.std(), rel=tolerance)


@pytest.mark.parametrize("task", TASKS)
def test_noise_gets_almost_nothing_and_each_column_averages_zero(task):
    values = explain_rows(train_for(task), make_table(1000, seed=1)[0])
    assert abs(values[:, 6]).sum() < 0.02 * abs(values).sum()
    assert abs(values.mean(axis=0)).max() < 0.15 * values[:, 0].std()


def test_a_linear_model_gets_its_own_terms():
    x = np.random.default_rng(0).uniform(-1, 1, (2000, 3))
    model = train_model(infer_schema(x, x @ [3, -2, 0]), Hyperparameters(hidden=[])).model
    np.testing.assert_allclose(explain_rows(model, x[:200]), x[:200] * [3, -2, 0], atol=0.25)


def test_a_trend_counts_for_the_time_column():
    frame = make_daily_sales(500).insert_column(1, pl.Series("noise", np.arange(500) * 37 % 11))
    model = train_model(infer_schema(frame[:360]), QUICK).model
    day, noise = explain_rows(model, frame[360:]).T
    np.testing.assert_allclose(day, np.arange(360, 500) - 180, atol=15)
    assert abs(noise).max() < 5


def test_a_row_does_not_depend_on_its_batch_or_on_saving(tmp_path):
    model, frame = train_for("four classes"), make_table(300, seed=1)[0]
    model_file.save(model, tmp_path / "model.safetensors")
    alone = explain_rows(model_file.load(tmp_path / "model.safetensors"), frame[250:251])
    np.testing.assert_allclose(alone[0], explain_rows(model, frame)[250], atol=1e-6)
    assert explain_rows(model, frame[:0]).shape == (0, 8, 4)


def test_tokens_and_large_categories_count_for_their_columns():
    generator = np.random.default_rng(0)
    shops, colors, is_senior = (generator.integers(0, n, 4000) for n in (150, 40, 2))
    effects = generator.normal(0, 3, 150)[shops]
    frame = pl.DataFrame(
        {
            "shop": [f"shop{shop}" for shop in shops],
            "color": [f"color{color}" for color in colors],
            "title": [f"{'senior' * senior} clerk {row}" for row, senior in enumerate(is_senior)],
        }
    )
    y = effects + 4 * is_senior + generator.normal(0, 0.5, 4000)
    model = train_model(infer_schema(frame, y, overrides=ColumnOverrides(text=["title"]))).model
    shop, color, title = explain_rows(model, frame[:500]).T
    assert (shop - effects[:500]).std() < 0.5
    assert (title - 4 * is_senior[:500]).std() < 0.4
    assert color.std() < 0.3


def test_a_sparse_matrix_gets_contributions_for_its_entries():
    X = sparse.random_array((3000, 300), density=0.03, rng=0, format="csr").ceil()
    model = train_model(infer_schema(X, 5 * X[:, 7].toarray() + 0.01 * X.sum(axis=1))).model
    values, dense = explain_rows(model, X[:300]), X[:300].toarray()
    assert not values[dense == 0].any()
    np.testing.assert_allclose(values[:, 7], 5 * dense[:, 7], atol=1)


@pytest.mark.parametrize(
    ("name", "table"), [("classes", "houses"), ("numbers", "houses"), ("playground", "houses")]
)
def test_format_1_models_are_explained(name, table):
    model = model_file.load(RELEASED / f"{name}.safetensors")
    assert explain_rows(model, read_table(RELEASED / f"{table}.csv")).std() > 0


@pytest.mark.parametrize("repeat_count", [1, 6])
def test_references_hold_no_salary(repeat_count):
    generator = np.random.default_rng(0)
    salaries = generator.uniform(30_000, 90_000, (13, 2)).repeat(repeat_count, axis=0)
    y = salaries[:, 0] / 7 + generator.normal(size=len(salaries))
    model = train_model(infer_schema(salaries, y), QUICK).model
    references = model.training.evaluation.contribution_references.numbers
    assert references.size
    assert not np.isin(references, salaries).any()
