import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from glassnet import load
from tests.tabular.examples import make_houses, train_quick_model


def parse_csv(text):
    return pl.read_csv(io.StringIO(text))


@pytest.fixture
def binary_model_path(glassnet):
    make_houses().select("area", "town", is_high=pl.col("band") == "high").write_csv("binary.csv")
    glassnet("train binary.csv --members 2 --epochs 8")
    return "binary.safetensors"


def test_kept_columns_come_before_the_prediction_and_probabilities(glassnet):
    output = parse_csv(glassnet("predict band.safetensors houses.csv --keep town"))
    classes = ["high", "low", "middle"]
    assert output.columns == ["town", "prediction", *(f"probability_{name}" for name in classes)]
    expected = train_quick_model("band").predict(make_houses())
    np.testing.assert_array_equal(output[:, 2:], expected)
    assert output["prediction"].to_list() == [classes[i] for i in expected.argmax(axis=1)]
    assert output["town"].equals(make_houses()["town"])


def test_every_data_row_gets_an_output_row(glassnet):
    rows = [
        "100,Ayr,,",
        "100,Ayr,,",
        ",Total,,",
        "200,Bath,0.5,2020-01-01",
        "400,Total,0.5,",
    ]
    Path("new.csv").write_text("\n".join(["area,town,noise,sold", *rows]) + "\n")
    output = parse_csv(glassnet("predict price.safetensors new.csv --keep area"))
    assert output["area"].to_list() == [100, 100, None, 200, 400]
    assert output["prediction"].is_finite().all()


def test_table_without_rows_gives_only_the_header(glassnet):
    make_houses().head(0).write_csv("empty.csv")
    output = glassnet("predict price.safetensors empty.csv --explain 1 --interval 0.9")
    assert output == "prediction,lower,upper,reason_1,contribution_1\n"
    assert "has no data rows" in glassnet.errors


def test_columns_are_matched_by_name_in_a_single_row(glassnet):
    make_houses(1).select("sold", "noise", TOWN="town", extra=7, Area="area").write_csv("one.csv")
    header, value = glassnet("predict price.safetensors one.csv").split()
    assert (header, float(value)) == (
        "prediction",
        *train_quick_model("price").predict(make_houses(1)),
    )


def test_interval_matches_the_estimator(glassnet):
    output = parse_csv(glassnet("predict price.safetensors houses.csv --interval 0.8"))
    estimator = load("price.safetensors")
    assert output.columns == ["prediction", "lower", "upper"]
    expected = [estimator.predict(make_houses()), *estimator.predict_interval(make_houses(), 0.8)]
    np.testing.assert_array_equal(output.to_numpy().T, expected)


@pytest.mark.parametrize("target", ["price", "band"])
def test_explain_lists_the_largest_contributions(glassnet, target):
    output = parse_csv(glassnet(f"predict {target}.safetensors houses.csv --explain 2"))
    assert output.columns[-4:] == ["reason_1", "contribution_1", "reason_2", "contribution_2"]
    estimator = load(f"{target}.safetensors")
    explanation = estimator.explain(make_houses())
    for row, values in zip(output.iter_rows(named=True), explanation.values, strict=True):
        if target == "band":
            values = values[:, estimator.classes_.tolist().index(row["prediction"])]
        pairs = sorted(
            zip(explanation.feature_names, values, strict=True), key=lambda p: -abs(p[1])
        )
        assert [(row[f"reason_{n}"], row[f"contribution_{n}"]) for n in (1, 2)] == pairs[:2]


def test_explain_lists_each_feature_column_at_most_once(glassnet):
    output = parse_csv(glassnet("predict price.safetensors houses.csv --explain 99"))
    assert sorted(output.select("^reason_.*$").row(0)) == ["area", "noise", "sold", "town"]


def test_threshold_is_inclusive_and_changes_only_the_prediction(glassnet, binary_model_path):
    command = f"predict {binary_model_path} binary.csv"
    default = parse_csv(glassnet(command))
    probabilities = default[:, -1]
    threshold = probabilities.sort()[100]
    output = parse_csv(glassnet(f"{command} --threshold {threshold!r}"))
    assert output.drop("prediction").equals(default.drop("prediction"))
    assert output["prediction"].to_list() == (probabilities >= threshold).to_list()
    assert output["prediction"].sum() > default["prediction"].sum()


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("band.safetensors houses.csv --interval 0.9", 1, "regression"),
        ("band.safetensors houses.csv --threshold 0.5", 1, "2 classes"),
        ("price.safetensors houses.csv --threshold 0.5", 1, "2 classes"),
        ("price.safetensors houses.csv --interval 90", 2, "such as 0.9"),
        ("band.safetensors houses.csv --threshold nan", 2, "from 0 to 1"),
        ("band.safetensors houses.csv --explain 0", 2, "at least 1"),
        ("houses.csv price.safetensors", 1, "not a glassnet model"),
        ("nothing.safetensors houses.csv", 1, "nothing.safetensors"),
        ("price.safetensors houses.csv --out houses.csv", 1, "is an input"),
    ],
)
def test_invalid_arguments_are_explained(glassnet, arguments, status, message):
    assert message in glassnet.error(f"predict {arguments}", status)


def test_parquet_output_is_exact(glassnet):
    assert glassnet("predict price.safetensors houses.csv --out out.parquet") == ""
    expected = train_quick_model("price").predict(make_houses())
    np.testing.assert_array_equal(pl.read_parquet("out.parquet")["prediction"], expected)


def test_formulas_in_labels_and_reasons_are_escaped(glassnet):
    labels = pl.col("band").replace({"low": "=1+1", "high": "-3"})
    make_houses().select(pl.col("area").alias("=area"), y=labels).write_csv("table")
    glassnet("train table --epochs 10 --members 1")
    output = parse_csv(glassnet("predict table.safetensors table --explain 1"))
    assert set(output["prediction"]) == {"'=1+1", "-3", "middle"}
    assert set(output["reason_1"]) == {"'=area"}


def test_failure_keeps_the_previous_output(glassnet):
    make_houses().drop("area").write_csv("short.csv")
    Path("out.csv").write_text("previous")
    assert "area" in glassnet.error("predict price.safetensors short.csv --out out.csv")
    assert Path("out.csv").read_text() == "previous"


def test_unknown_labels_and_drift_are_noted(glassnet):
    new = make_houses(4).with_columns(town=pl.Series([None, "Atlantis", "Oz", "n/a"]))
    new.with_columns(area=pl.lit("#REF!")).write_csv("new.csv")
    glassnet("predict price.safetensors new.csv")
    assert "'town' has 2 rows" in glassnet.errors and "'Atlantis'" in glassnet.errors
    assert "'area' is missing in all 4 rows" in glassnet.errors
    make_houses(seed=1).write_csv("ordinary.csv")
    glassnet("predict price.safetensors ordinary.csv")
    assert glassnet.errors == ""


def test_reading_options_resolve_ambiguous_cells(glassnet):
    make_houses(1).with_columns(sold=pl.lit("2020-03-05"), area=None).write_csv("clean.csv")
    make_houses(1).with_columns(sold=pl.lit("05/03/2020"), area=pl.lit("big")).write_csv(
        "typed.csv"
    )
    command = "predict price.safetensors typed.csv --number area"
    assert "--date 'sold=%d/%m/%Y'" in glassnet.error(command)
    expected = glassnet("predict price.safetensors clean.csv")
    assert glassnet(f"{command} --date sold=%d/%m/%Y") == expected
    assert "'town' as a date" in glassnet.error(f"{command} --date town")
