import polars as pl
import pytest
from sklearn import metrics

from tests.tabular.examples import make_houses, train_quick_model

NEW = make_houses(90, seed=1)


def test_scores_agree_with_scikit_learn(glassnet):
    NEW.write_csv("new.csv")
    model = train_quick_model("band")
    probabilities = model.predict(NEW)
    predicted = model.schema.target.get_labels()[probabilities.argmax(axis=1)]
    result = glassnet.json("evaluate band.safetensors new.csv")
    low, high = result.pop("intervals")["accuracy"]
    assert low < result["accuracy"] < high
    assert result == pytest.approx(
        {
            "rows": 90,
            "accuracy": metrics.accuracy_score(NEW["band"], predicted),
            "log_loss": metrics.log_loss(NEW["band"], probabilities),
        }
    )
    rmse = metrics.root_mean_squared_error(NEW["price"], train_quick_model("price").predict(NEW))
    assert glassnet.json("evaluate price.safetensors new.csv")["rmse"] == pytest.approx(rmse)
    assert glassnet.errors == ""


def test_it_says_when_these_are_the_training_rows(glassnet):
    report = glassnet("evaluate band.safetensors houses.csv")
    assert all(word in report for word in ("400 rows", "precision", "middle"))
    assert "these are the training rows" in glassnet.errors


def test_it_recognizes_the_training_rows_in_another_order(glassnet):
    make_houses().sort("area").write_csv("sorted.csv")
    glassnet("evaluate price.safetensors sorted.csv")
    assert "these are the training rows in another order" in glassnet.errors


def test_weighted_scores_agree_with_scikit_learn(glassnet):
    NEW.write_csv("new.csv")
    predictions = train_quick_model("price").predict(NEW)
    expected = metrics.mean_absolute_error(NEW["price"], predictions, sample_weight=NEW["area"])
    result = glassnet.json("evaluate price.safetensors new.csv --weight area")
    assert result["mae"] == pytest.approx(expected)


def test_rows_without_a_target_are_left_out_and_counted(glassnet):
    NEW.with_columns(price=pl.when(pl.int_range(90) == 3).then("price")).write_csv("new.csv")
    result = glassnet.json("evaluate price.safetensors new.csv")
    assert (result["rows"], result["r2"]) == (1, None)
    assert "left out 89 rows" in glassnet.errors


def test_a_table_without_the_target_is_an_error(glassnet):
    NEW.drop("price").write_csv("new.csv")
    assert "price" in glassnet.error("evaluate price.safetensors new.csv")
