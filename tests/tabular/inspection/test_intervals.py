from functools import cache
from pathlib import Path

import numpy as np
import pytest

from glassnet.errors import InputError
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.inspection import compute_prediction_intervals, train_model
from glassnet.tabular.schema import infer_schema
from glassnet.tabular.serialization import model_file
from tests.tabular.examples import QUICK, make_dataset, make_houses, train_quick_model

NOISE = {
    "constant": lambda x, z: z,
    "grows with the target": lambda x, z: z * (0.1 + 2 * x[:, 0]),
    "grows with another column": lambda x, z: z * (0.1 + 2 * x[:, 1]),
    "skewed": lambda x, z: np.exp(z),
    "none where the target is 0": lambda x, z: np.where(x[:, 0] < 0.5, -10 * x[:, 0], abs(z)),
}
SMALL = Hyperparameters(members=10, epochs=8, hidden=[32])


def make_rows(noise, row_count, seed):
    generator = np.random.default_rng(seed)
    x = generator.random((row_count, 3))
    return x, 10 * x[:, 0] + NOISE[noise](x, generator.normal(size=row_count))


@cache
def train_for(noise):
    return train_model(
        infer_schema(*make_rows(noise, 2500, seed=0)), SMALL, importances=False
    ).model


def predict_intervals(model, X, coverage=0.9):
    return compute_prediction_intervals(model, model.schema.read(X), coverage)


@pytest.mark.parametrize("noise", NOISE)
def test_intervals_cover_new_rows_in_each_fifth_of_the_predictions(noise):
    x, y = make_rows(noise, 10_000, seed=1)
    predictions, lower, upper = predict_intervals(train_for(noise), x)
    is_covered = (lower <= y) & (y <= upper)
    assert 0.88 <= is_covered.mean() <= 0.93
    assert is_covered[predictions.argsort()].reshape(5, -1).mean(axis=1).min() >= 0.83
    assert ((lower <= predictions) & (predictions <= upper)).all()


@pytest.mark.parametrize(
    ("noise", "column"), [("grows with the target", 0), ("grows with another column", 1)]
)
def test_intervals_are_wider_where_the_noise_is(noise, column):
    x, _ = make_rows(noise, 2000, seed=1)
    _, lower, upper = predict_intervals(train_for(noise), x)
    widths = upper - lower
    assert widths[x[:, column] > 0.8].mean() > 3 * widths[x[:, column] < 0.2].mean()


def test_any_coverage_is_met_and_intervals_are_nested():
    (x, y), previous_widths = make_rows("constant", 10_000, seed=1), 0
    for coverage in (0.05, 0.5, 0.77, 0.93, 0.99):
        _, lower, upper = predict_intervals(train_for("constant"), x, coverage)
        assert np.mean((lower <= y) & (y <= upper)) == pytest.approx(coverage, abs=0.03)
        assert (upper - lower >= previous_widths).all()
        previous_widths = upper - lower


def test_a_saved_model_gives_the_same_intervals(tmp_path):
    model, x = train_for("grows with another column"), make_rows("constant", 50, seed=1)[0]
    model_file.save(model, tmp_path / "model.safetensors")
    loaded = model_file.load(tmp_path / "model.safetensors")
    np.testing.assert_array_equal(predict_intervals(loaded, x), predict_intervals(model, x))


def test_a_nonnegative_target_gets_no_negative_bound():
    x, y = make_rows("constant", 400, seed=0)
    model = train_model(infer_schema(x, np.maximum(y - 3, 0)), QUICK).model
    assert predict_intervals(model, x)[1].min() == 0


@pytest.mark.parametrize("coverage", [0, 1, 90, np.nan, "90%"])
def test_coverage_must_be_a_fraction(coverage):
    with pytest.raises(InputError, match="between 0 and 1"):
        predict_intervals(train_quick_model("price"), make_houses(5), coverage)


def test_unsupported_requests_name_the_cause():
    with pytest.raises(InputError, match="need a regression"):
        predict_intervals(train_quick_model("band"), make_houses(5))
    with pytest.raises(InputError, match="with 40 held-out rows"):
        predict_intervals(train_model(make_dataset("price", 40)).model, make_houses(5), 0.99)
    released = Path(__file__).parents[1] / "serialization" / "format_1" / "numbers.safetensors"
    with pytest.raises(InputError, match="train it again"):
        compute_prediction_intervals(model_file.load(released), None)
