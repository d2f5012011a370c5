import polars as pl
import pytest

from glassnet.tabular.inspection import compute_loss, compute_permutation_importances, train_model
from glassnet.tabular.schema import ColumnOverrides, infer_schema
from tests.tabular.examples import make_dataset, make_houses, train_quick_model


@pytest.mark.parametrize("target", ["band", "price"])
def test_informative_columns_come_first(target):
    importances = train_quick_model(target).training.evaluation.importances
    assert list(importances)[:2] == ["area", "town"]
    assert max(abs(importances["noise"]), abs(importances["sold"])) < importances["town"] / 4


def test_the_training_table_gives_the_stored_importances():
    model = train_quick_model("price")
    importances = compute_permutation_importances(model, make_dataset("price"))
    assert importances == model.training.evaluation.importances


def test_importances_match_shuffling_the_table():
    titles = pl.format("flat {} in {}", pl.int_range(pl.len()), "town")
    training, frame = (
        make_houses(n, seed).with_columns(town=titles) for n, seed in [(600, 0), (3000, 1)]
    )
    overrides = ColumnOverrides(text=["town"])
    model = train_model(infer_schema(training, "price", ["band"], overrides)).model
    y = frame["price"].to_numpy()
    importances = compute_permutation_importances(model, model.schema.read_dataset(frame))
    for name in ("area", "town"):
        shuffled = model.predict(frame.with_columns(pl.col(name).shuffle(0)))
        expected = compute_loss(shuffled, y) - compute_loss(model.predict(frame), y)
        assert importances[name] == pytest.approx(expected, rel=0.06)
        assert expected > 10
