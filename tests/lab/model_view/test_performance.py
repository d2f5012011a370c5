"""Metrics, errors and the effects of columns, on tables whose truth is known."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import confusion_matrix, root_mean_squared_error

from tests.lab.model_view.models import (
    AREA,
    DISTRICT,
    NORTH,
    Client,
    get_customer_model,
    get_feature_index,
    get_house_model,
    get_letter_model,
    make_customers,
    make_houses,
    make_letters,
    train,
)


def get_metrics(evaluation):
    return {metric["name"]: metric["value"] for metric in evaluation["metrics"]}


@pytest.mark.parametrize("table", ["training", "sorted", "none"])
def test_training_rows_show_the_recorded_metrics(table):
    model = get_house_model()
    frame = {"training": make_houses(), "sorted": make_houses().sort("age"), "none": None}[table]
    evaluation, record = (
        Client(model, frame).send_request("GetEvaluation"),
        model.training.evaluation,
    )
    assert get_metrics(evaluation) == record.held_out.summary
    assert evaluation["metrics"][0]["interval"] == list(record.held_out.intervals["rmse"])
    assert evaluation["source"] == f"{record.held_out.rows} rows held out in training"
    assert evaluation["split"].startswith("random")


def test_reordered_training_rows_are_recognized():
    client = Client(get_house_model(), make_houses().sort("age"))
    assert "training rows in another order" in client.send_request("GetSummary")["notes"][0]
    assert "training rows in another order" in str(client.notes[0])
    assert (
        "300 training rows of rows.csv, where" in client.send_request("GetErrorAnalysis")["source"]
    )


def test_edited_training_table_gets_a_warning():
    frame = make_houses()
    frame[0, "age"] += 1
    assert "edited copy" in Client(get_house_model(), frame).send_request("GetSummary")["notes"][0]
    assert Client(get_house_model(), make_houses()).send_request("GetSummary")["notes"] == []


def test_new_rows_are_evaluated_and_the_worst_is_found():
    model, frame = get_house_model(), make_houses(80, seed=1)
    frame[17, "price"] = 5000
    client = Client(model, frame)
    evaluation, analysis = (
        client.send_request("GetEvaluation"),
        client.send_request("GetErrorAnalysis"),
    )
    expected = root_mean_squared_error(frame["price"], model.predict(frame))
    assert get_metrics(evaluation)["rmse"] == pytest.approx(expected)
    assert evaluation["source"] == analysis["source"] == "80 rows of rows.csv"
    assert client.send_request("GetImportances")["source"] == "rows held out in training"
    worst = analysis["details"]["worstRows"][0]
    assert (worst["rowNumber"], worst["actual"]) == (19, 5000)  # the header is row 1


@pytest.mark.parametrize(
    ("get_model", "make_frame"),
    [(get_letter_model, make_letters), (get_customer_model, make_customers)],
)
def test_worst_rows_are_the_errors_of_the_confusion_matrix(get_model, make_frame):
    client = Client(get_model(), make_frame())
    confusion, analysis = (
        client.send_request("GetEvaluation")["confusion"],
        client.send_request("GetErrorAnalysis"),
    )
    expected = sorted(
        (row["className"], confusion[int(predicted)]["className"])
        for row in confusion
        for predicted, count in row["counts"].items()
        for _ in range(count * (int(predicted) != row["classIndex"]))
    )
    rows = analysis["details"]["worstRows"]
    assert expected and analysis["misclassifiedCount"] == len(expected)
    assert sorted((row["actual"], row["predicted"]) for row in rows) == expected
    for row in rows[:3]:
        prediction = client.explain(row["rowNumber"], heldOut=True)["prediction"]
        assert prediction["value"] == pytest.approx(row["predictedProbability"])


def test_validation_model_labels_its_training_rows():
    model = get_house_model()
    validation = model.schema.read_dataset(make_houses(60, seed=1))
    client = Client(train(make_houses(), {"validation": validation}, epochs=2), make_houses())
    assert client.send_request("GetEvaluation")["source"] == "60 rows held out in training"
    assert client.send_request("GetErrorAnalysis")["source"].startswith("300 training rows")


def test_unknown_class_is_named_in_the_confusion_matrix():
    model, frame = get_letter_model(), make_letters(200)
    frame[3, "letter"] = "Ω"
    client = Client(model, frame)
    confusion, labels = (
        client.send_request("GetEvaluation")["confusion"],
        [*model.schema.target.classes, "Ω"],
    )
    matrix = [[row["counts"].get(str(index), 0) for index in range(27)] for row in confusion]
    predicted = np.array(labels)[model.predict(frame).argmax(1)]
    assert [row["className"] for row in confusion] == labels
    assert matrix == confusion_matrix(frame["letter"], predicted, labels=labels).tolist()
    worst = client.send_request("GetErrorAnalysis")["details"]["worstRows"][0]
    assert (worst["rowNumber"], worst["actual"], worst["isUnknownClass"]) == (5, "Ω", True)
    explanation = client.explain(5)
    assert (explanation["actual"], explanation["isUnknownClass"]) == ("Ω", True)


@pytest.mark.parametrize("is_recorded", [True, False])
def test_importances_and_partial_dependence_recover_the_formula(is_recorded):
    model = get_house_model() if is_recorded else train(make_houses(), {"importances": False})
    client = Client(model, make_houses())
    (area, _), (district, _), *_ = client.send_request("GetImportances")["lossIncreases"]
    assert (area, district) == (get_feature_index(model, AREA), get_feature_index(model, DISTRICT))
    line = client.send_request("GetPartialDependence", featureIndex=area)
    assert np.polyfit(line["values"], line["meanPredictions"][0], 1)[0] == pytest.approx(3, rel=0.1)
    levels = client.send_request("GetPartialDependence", featureIndex=district)
    means = dict(zip(levels["labels"], levels["meanPredictions"][0], strict=True))
    assert means[NORTH] - means["south"] == pytest.approx(100, rel=0.1)
    assert "below 4" in client.send_request("GetPartialDependence", featureIndex=4)["error"]


def test_segment_with_shifted_targets_is_reported():
    model, frame = get_house_model(), make_houses(400, seed=1)
    shifted = frame.with_columns(pl.col("price") + 40 * (pl.col(DISTRICT) == "south"))
    segment = Client(model, shifted).send_request("GetErrorAnalysis")["segments"][0]
    assert (segment["featureIndex"], segment["label"]) == (
        get_feature_index(model, DISTRICT),
        "south",
    )
    assert segment["meanError"] == pytest.approx(40, rel=0.1)
