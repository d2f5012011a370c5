"""A selected, edited or typed row gets the prediction that `Model.predict` gives it."""

import numpy as np
import polars as pl
import pytest

from tests.lab.model_view.models import (
    AREA,
    DISTRICT,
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


@pytest.fixture(scope="module")
def model():
    return get_house_model()


@pytest.fixture(scope="module")
def client(model):
    return Client(model, make_houses())


def test_trace_matches_a_numpy_forward_pass():
    model = train(make_houses(), activation="tanh", epochs=3)
    explanation, row = Client(model, make_houses()).explain(12, member=1), make_houses()[10]
    prediction, network = explanation["prediction"], model.networks[1]
    assert explanation["actual"] == row[0, "price"]
    assert prediction["value"] == pytest.approx(model.predict(row)[0])
    trace = prediction["trace"]
    inputs = np.array(trace["encodedInputs"]) * network.scales
    for layer, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
        assert trace["activations"][layer] == pytest.approx(inputs, abs=1e-5)
        scores = weights @ inputs + biases
        assert trace["scores"][layer] == pytest.approx(scores, abs=1e-5)
        inputs = np.tanh(scores)
    expected = model.target_scaling.center + model.target_scaling.scale * scores[0]
    assert dict(prediction["memberValues"])[1] == pytest.approx(expected)


@pytest.mark.parametrize("unit", [(0, 39), (1, 0), (2, 0)])
def test_unit_sum_terms_add_up_to_the_score(client, unit):
    trace = client.explain(2, unit=unit)["prediction"]["trace"]
    unit_sum = trace["unitSum"]
    total = sum(term["product"] for term in unit_sum["terms"]) + unit_sum["omittedSum"]
    assert total + unit_sum["bias"] == pytest.approx(trace["scores"][unit[0]][unit[1]], abs=1e-5)


@pytest.mark.parametrize(
    ("name", "text", "value", "note"),
    [
        (AREA, " 77.5 ", 77.5, ""),
        (AREA, "1,200", 1200, "read as 1200"),
        (AREA, "", None, ""),
        (DISTRICT, "SOUTH", "south", "read as south"),
        (DISTRICT, "east", "east", "'east' is unknown to the model"),
        ("sold", "3 March 2021", "2021-03-03", "read as 2021-03-03"),
    ],
)
def test_edited_cell_is_read_like_a_file(model, client, name, text, value, note):
    index = get_feature_index(model, name)
    explanation = client.explain(2, edits={index: text})
    edited_row = make_houses()[0].with_columns(pl.lit(value).alias(name))
    prediction = explanation["prediction"]
    assert prediction["value"] == pytest.approx(model.predict(edited_row)[0])
    assert prediction["uneditedValue"] == pytest.approx(model.predict(make_houses()[0])[0])
    assert explanation["cells"][index]["note"].split(":")[0] == note


@pytest.mark.parametrize("row_number", [None, 2, 17])
def test_retyping_every_cell_keeps_the_prediction_of_a_decimal_comma_table(row_number):
    lines = [
        f"{3 + index / 1000:.3f};{1 + index % 9}.{index:03d},5;{13 + index % 15}.03.2021;{index}"
        for index in range(1, 120)
    ]
    table = "\n".join(["density;cost;day;y", *(line.replace(".", ",", 1) for line in lines)])
    client = Client(train(table, epochs=3), table)
    original = client.explain(row_number)
    texts = [cell["text"] for cell in original["cells"]]
    assert 3 < float(texts[0]) < 3.2
    for retyped in (texts, [text.replace(".", ",") for text in texts]):
        prediction = client.explain(row_number, edits=dict(enumerate(retyped)))["prediction"]
        assert prediction["value"] == original["prediction"]["value"]


@pytest.mark.parametrize("held_out", [False, True])
def test_contributions_sum_to_the_prediction(held_out):
    client = Client(get_letter_model(), make_letters())
    row_number = client.send_request("GetErrorAnalysis")["details"]["worstRows"][0]["rowNumber"]
    explanation = client.explain(row_number, heldOut=held_out)
    prediction, contributions = (
        explanation["prediction"],
        explanation["prediction"]["contributions"],
    )
    assert explanation["isHeldOut"] == held_out
    total = contributions["baseValue"] + sum(contributions["values"])
    assert total == pytest.approx(prediction["value"], abs=1e-6)


def test_contribution_and_interval_match_the_formula_of_the_table(model, client):
    area, age = get_feature_index(model, AREA), get_feature_index(model, "age")
    prediction = client.explain(2, edits={area: "110"})["prediction"]
    assert prediction["contributions"]["values"][area] == pytest.approx(3 * (110 - 70), rel=0.25)
    assert abs(prediction["contributions"]["values"][age]) < 10
    interval = prediction["interval"]
    assert interval["lower"] < prediction["value"] < interval["upper"] < interval["lower"] + 100


def test_edited_text_changes_the_tokens():
    model, frame = get_customer_model(), make_customers()
    index, text = get_feature_index(model, "message"), "Refund, please!"
    prediction = Client(model, frame).explain(2, edits={index: text})["prediction"]
    expected = model.predict(frame[0].with_columns(message=pl.lit(text)))[0]
    assert prediction["probabilities"] == pytest.approx(expected)
    trace = prediction["trace"]
    inputs = zip(trace["unitNames"][0], trace["encodedInputs"], strict=True)
    assert [name for name, value in inputs if "has" in name and value > 0] == [
        "message: has 'refund'"
    ]


def test_typical_row_needs_no_table(model):
    client = Client(model)
    explanation = client.explain()
    names = [column.name for column in model.schema.feature_columns]
    row = pl.DataFrame([[cell["text"] for cell in explanation["cells"]]], names, orient="row")
    assert explanation["prediction"]["value"] == pytest.approx(model.predict(row)[0])
    assert "--data" in client.explain(2)["error"]


def test_invalid_cell_gets_an_error_and_no_prediction(model, client):
    area, sold = get_feature_index(model, AREA), get_feature_index(model, "sold")
    explanation = client.explain(2, edits={area: "big", sold: "soon"})
    assert explanation["prediction"] is None
    assert explanation["cells"][area]["error"].startswith("'big' is not a")
    assert explanation["cells"][sold]["error"].startswith("'soon' is not a date")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"row_number": 1}, "from 2 to 301"),
        ({"row_number": 302}, "from 2 to 301"),
        ({"member": 4}, "no member 5"),
        ({"unit": [0, 40]}, "has no unit"),
        ({"edits": {4: "1"}}, "cell 4 can't be edited"),
        ({"row_number": -1}, "malformed"),
    ],
)
def test_out_of_range_request_is_rejected(client, fields, message):
    assert message in client.explain(**fields)["error"]
