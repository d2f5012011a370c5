"""The reported metrics must be those of the saved model on new data."""

import numpy as np
import polars as pl
import pytest

from glassnet.errors import InputError
from glassnet.tabular.ensemble.out_of_fold import compute_out_of_fold
from glassnet.tabular.inspection import compute_metrics, evaluate_dataset, train_model
from glassnet.tabular.schema import infer_schema
from tests.tabular.examples import QUICK, make_dataset, make_houses
from tests.tabular.inspection.tables import (
    make_answers,
    make_customers,
    make_daily_sales,
    make_people,
    make_stores,
)


def get_loss_ratio(model, new_frame):
    new_metrics = evaluate_dataset(model, model.schema.read_dataset(new_frame))
    return model.training.evaluation.held_out.loss / new_metrics.loss


def get_baseline_ratio(model):
    return model.training.evaluation.held_out.loss / model.training.evaluation.baseline.loss


DEPENDENT = {
    "groups": (make_customers(), make_customers(1000, seed=1, month_count=1)),
    "trend": (make_daily_sales(), make_daily_sales(120, first_day=360, seed=1)),
    "copies": (make_answers(copy_count=5), make_answers(1000, seed=1)),
}


@pytest.mark.parametrize(("frame", "new_frame"), DEPENDENT.values(), ids=DEPENDENT)
def test_dependent_rows_do_not_flatter_the_loss(frame, new_frame):
    model = train_model(infer_schema(frame)).model
    assert 1 / 1.3 < get_loss_ratio(model, new_frame) < 1.3
    assert model.training.evaluation.leaks == []


@pytest.mark.parametrize(
    "make_table",
    [make_people, make_stores, lambda rows, seed: make_answers(rows, 4, seed, is_learnable=True)],
    ids=["date of birth", "store id", "few distinct rows"],
)
def test_independent_rows_are_not_scored_harshly(make_table):
    model = train_model(infer_schema(make_table(1500, seed=0))).model
    assert 0.88 < get_loss_ratio(model, make_table(4000, seed=1)) < 1.15
    assert get_baseline_ratio(model) < 0.6


@pytest.mark.parametrize("target", ["band", "price"])
def test_a_shuffled_target_does_not_beat_the_baseline(target):
    """On so few rows, an epoch that was chosen and scored on the same rows would."""
    frames = [make_houses(80, seed).select("area", "town", "noise", target) for seed in range(4)]
    shuffled = [frame.with_columns(pl.col(target).shuffle(0)) for frame in frames]
    models = [train_model(infer_schema(frame), importances=False).model for frame in shuffled]
    assert 0.99 <= np.mean([get_baseline_ratio(model) for model in models]) < 1.15


def test_the_saved_model_reproduces_the_reported_metrics():
    frame = make_customers(60).with_columns(weight=pl.col("age") / 10)
    result = train_model(infer_schema(frame, "churn"), QUICK, weight="weight")
    reread = result.model.schema.read_dataset(frame)
    predictions = compute_out_of_fold(result.model, reread).predictions
    np.testing.assert_array_equal(predictions, result.out_of_fold.predictions)
    rows = ~np.isnan(predictions[:, 0])
    metrics = compute_metrics(predictions[rows], reread.y[rows], frame["weight"].to_numpy()[rows])
    reported = result.model.training.evaluation.held_out
    assert reported.summary == pytest.approx(metrics.summary)
    # Six rows of one customer are nearly one observation.
    assert np.ptp(reported.intervals["accuracy"]) > 1.7 * np.ptp(metrics.intervals["accuracy"])


def test_the_baseline_predicts_the_class_frequencies():
    bands = make_dataset("band")
    frequencies = np.bincount(bands.y) / len(bands.y)
    baseline = train_model(bands).model.training.evaluation.baseline.summary
    assert baseline == pytest.approx(
        {"accuracy": max(frequencies), "log_loss": -frequencies @ np.log(frequencies)}
    )


def test_the_baseline_of_a_time_split_has_not_seen_the_late_rows():
    frame = make_daily_sales(100)
    early, late = np.split(frame["sales"].to_numpy(), [70])
    baseline = train_model(infer_schema(frame), QUICK).model.training.evaluation.baseline
    assert baseline.summary["mae"] == pytest.approx(abs(late - early.mean()).mean())


def test_validation_rows_are_the_ones_scored():
    prices = make_dataset("price")
    later = prices.schema.read_dataset(make_houses(70, seed=1).with_columns(pl.col("price") + 500))
    training = train_model(prices, QUICK, validation=later).model.training
    assert training.run.split.kind == "validation"
    assert training.evaluation.held_out.rows == 70
    assert training.evaluation.held_out.errors[50] == pytest.approx(-500, abs=60)


def test_validation_rows_lose_the_identifier_too():
    customers = infer_schema(make_customers(40))
    validation = customers.schema.read_dataset(make_customers(10, seed=1))
    result = train_model(customers, QUICK, validation=validation)
    assert result.validation.schema == result.model.schema != customers.schema


def test_a_validation_row_of_a_new_class_counts_as_an_error():
    bands, frame = make_dataset("band"), make_houses(40, seed=1)
    later = bands.schema.read_dataset(pl.concat([frame, frame.with_columns(band=pl.lit("palace"))]))
    held_out = train_model(bands, QUICK, validation=later).model.training.evaluation.held_out
    assert held_out.rows == 80
    assert held_out.summary["accuracy"] <= 0.5


def test_weights_decide_between_conflicting_rows_and_skip_rows_without_a_target():
    x = np.random.default_rng(0).uniform(-1, 1, (600, 1))
    is_trusted = np.arange(600) % 2 == 0
    y = np.where(np.arange(600) < 5, np.nan, np.where(is_trusted, x[:, 0], -x[:, 0]))
    model = train_model(infer_schema(x, y), weight=is_trusted).model
    assert model.training.evaluation.held_out.summary["r2"] > 0.95
    assert model.predict(np.array([[0.8]])) == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        (np.ones(399), r"shape \(400,\), got \(399,\)"),
        (np.zeros(400), "every weight is zero"),
        (np.arange(400) - 2, "2 rows; the first has -2"),
        (["heavy"] * 400, "must hold numbers"),
        ("noise", "the first has a missing value"),
        ("town", "must hold numbers"),
        ("price", "is the target"),
    ],
)
def test_invalid_weights_are_errors(weight, message):
    with pytest.raises(InputError, match=message):
        train_model(make_dataset("price"), QUICK, weight=weight)


def test_a_shuffled_time_series_gets_a_suggestion():
    frame = make_daily_sales().with_columns(pl.col("sales") + 60 * (pl.int_range(360) * 7 % 11 < 5))
    frame = frame.sample(fraction=1, shuffle=True, seed=0)
    (warning,) = train_model(infer_schema(frame), QUICK).warnings
    assert "time='day'" in str(warning)
