"""Models of every origin open, with tables in every form."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from glassnet import GlassRegressor
from glassnet.cli.main import main
from glassnet.lab.api import Lab
from glassnet.lab.messages import OpenRun
from glassnet.lab.playground.messages import ExportRun
from glassnet.lab.playground.view import create_playground_view
from glassnet.tabular.serialization import model_file
from tests.lab.browser import run_lab, send_request
from tests.lab.model_view.models import AREA, Client, get_house_model, make_houses, train

SMALL = {"hidden": [6], "epochs": 2, "members": 2}
FORMAT_1_DIRECTORY = Path(__file__).parents[2] / "tabular" / "serialization" / "format_1"
PARAMETERLESS_REQUESTS = (
    "GetSummary",
    "GetEncodings",
    "GetEvaluation",
    "GetErrorAnalysis",
    "GetDiagnostics",
    "GetImportances",
)


def collect_errors(client):
    """Send one request of each type, and return the error messages by type."""
    responses = {name: client.send_request(name) for name in PARAMETERLESS_REQUESTS}
    for column in responses["GetSummary"]["columns"]:
        index = column["featureIndex"]
        responses[index] = client.send_request("GetPartialDependence", featureIndex=index)
    responses["typical row"] = client.explain()
    responses["ExplainRow"] = client.explain(client.send_request("GetRandomRow")["rowNumber"])
    responses["OpenRun"] = client.open_run("update=1&phase=update")
    return {name: response["error"] for name, response in responses.items() if "error" in response}


@pytest.mark.parametrize("form", ["frame", "unnamed targets", "arrays", "validation"])
def test_estimator_model_opens(form):
    frame = make_houses().select(AREA, "age", "price")
    X, y = frame.drop("price"), frame["price"]
    X, y = X.to_numpy() if form == "arrays" else X, y if form == "frame" else y.to_numpy()
    validation = {"X_val": X[:40], "y_val": y[:40]} if form == "validation" else {}
    client = Client(GlassRegressor(**SMALL).fit(X, y, **validation).model_, frame)
    assert collect_errors(client) == {}
    assert client.send_request("GetErrorAnalysis")["isHeldOut"] == (form != "validation")


def test_model_with_a_split_by_time_opens():
    frame = make_houses().sort("sold").with_columns(pl.col("price") + 9 * pl.int_range(300))
    model = train(frame, {"time": "sold", "split": None}, **SMALL | {"members": 1})
    client = Client(model, frame)
    assert model.trend and collect_errors(client) == {}
    prediction = client.explain(290)["prediction"]
    assert prediction["memberValues"][0][1] == pytest.approx(prediction["value"])
    state = client.open_run("update=1&phase=update")["state"]
    errors = np.array([row["error"] for row in state["batchPredictions"]])
    expected_losses = (errors / model.target_scaling.scale) ** 2 / 2
    assert state["batchRowLosses"] == pytest.approx(expected_losses, abs=1e-4)
    evaluation = client.send_request("GetEvaluation")
    assert "later rows" in evaluation["source"] and "sold" in evaluation["split"]


def test_unnamed_targets_in_other_rows_are_not_guessed():
    frame, other = make_houses(), make_houses(50, seed=1)
    model = GlassRegressor(**SMALL).fit(frame.drop("price"), frame["price"].to_numpy()).model_
    assert "--target" in Client(model, other).send_request("GetErrorAnalysis")["error"]
    assert (
        Client(model, other, "price").send_request("GetEvaluation")["source"]
        == "50 rows of rows.csv"
    )


@pytest.mark.parametrize(
    ("name", "reason"),
    [("classes", "earlier version"), ("numbers", "earlier version"), ("playground", "no record")],
)
def test_format_1_model_does_all_but_replay(name, reason):
    model = model_file.load(FORMAT_1_DIRECTORY / f"{name}.safetensors")
    client = Client(model, (FORMAT_1_DIRECTORY / "houses.csv").read_text("utf-8"))
    errors = collect_errors(client)
    assert reason in errors.pop("OpenRun")
    assert errors == {}
    has_curves = [
        member["curves"] is not None for member in client.send_request("GetSummary")["members"]
    ]
    assert set(has_curves) == {name != "playground"}


@pytest.mark.parametrize(
    "query", ["data=xor", "data=three&hidden=none", "data=slope", "data=moons&loss=squared-error"]
)
def test_playground_model_does_all_but_replay(query, tmp_path):
    lab = Lab([create_playground_view()])
    lab.dispatch(OpenRun("playground", "test", query))
    (tmp_path / "model").write_bytes(lab.dispatch(ExportRun("test", "model")).content)
    table = lab.dispatch(ExportRun("test", "rows")).content.decode()
    errors = collect_errors(Client(model_file.load(tmp_path / "model"), table))
    assert list(errors) == ["OpenRun"] and "no record" in errors["OpenRun"]


@pytest.mark.parametrize("index", [0, 1, 299])
def test_row_without_a_target_is_explained(index):
    model, frame = get_house_model(), make_houses()
    frame[index, "price"] = None
    client = Client(model, frame)
    explanation = client.explain(index + 2)
    assert explanation["actual"] is None
    assert explanation["prediction"]["value"] == pytest.approx(model.predict(frame[index])[0])
    assert client.explain(4)["actual"] == frame[2, "price"]


def test_lab_command_takes_the_reading_options_of_training(tmp_path):
    import xlsxwriter

    table, model = str(tmp_path / "book.xlsx"), str(tmp_path / "model.safetensors")
    with xlsxwriter.Workbook(table) as book:
        make_houses(9, seed=1).write_excel(book, "old")
        make_houses().write_excel(book, "new", include_header=False)
    options = ["--sheet", "new", "--no-header"]
    assert main(["train", table, "--out", model, "--epochs", "1", "--members", "1", *options]) == 0
    with run_lab(model, "--data", table, *options) as origin:
        summary = send_request(origin, {"type": "GetSummary"})
    assert (summary["replayUnavailableReason"], summary["targetName"]) == (None, "column 5")


def test_unreadable_table_is_one_error(tmp_path, capsys):
    model, table = str(tmp_path / "model.safetensors"), tmp_path / "other.csv"
    model_file.save(get_house_model(), model)
    make_houses().drop("age").write_csv(table)
    assert main(["lab", model, "--data", str(table), "--no-browser"]) == 1
    assert "has no column 'age'" in capsys.readouterr().err
