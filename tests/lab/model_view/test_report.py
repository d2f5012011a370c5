"""`glassnet report`, and its file in a real browser."""

import json
import re

import polars as pl
import pytest

from glassnet.cli.main import main
from glassnet.tabular.serialization import model_file
from tests.lab.model_view.models import (
    get_customer_model,
    get_house_model,
    get_letter_model,
    make_customers,
    make_houses,
    make_letters,
    train,
)


def write_report(directory, model, frame, *options):
    model_path, table_path, report_path = (directory / n for n in ("model", "rows.csv", "out.html"))
    model_file.save(model, model_path)
    if frame is not None:
        frame.write_csv(table_path)
        options = ("--data", str(table_path), *options)
    assert main(["report", str(model_path), "--out", str(report_path), *options]) == 0
    return report_path


def read_embedded_json(path):
    return re.search(r'id="report">(.*?)</script>', path.read_text("utf-8"))[1]


@pytest.fixture
def open_report(new_tab):
    def open_file(path):
        tab = new_tab(path.as_uri())
        tab.page.goto(path.as_uri())
        tab.page.locator(".chart text, .report-section").first.wait_for(state="attached")
        tab.errors[:] = [error for error in tab.errors if not error.startswith("data:")]
        return tab

    return open_file


@pytest.mark.parametrize(
    ("get_model", "make_frame", "card"),
    [
        (get_customer_model, make_customers, "Decision thresholds"),
        (get_letter_model, make_letters, "Commonest errors"),
        (get_house_model, make_houses, "Actual against predicted"),
    ],
)
def test_healthy_model_reads_as_healthy(open_report, tmp_path, get_model, make_frame, card):
    tab = open_report(write_report(tmp_path, get_model(), make_frame()))
    metrics = get_model().training.evaluation.held_out
    assert tab.get_text(".verdict") == "4 checks passed"
    assert f"On {metrics.rows} rows held out in training" in tab.get_text(".lead")
    assert tab.page.get_by_role("heading", name=card).is_visible()
    assert tab.find_layout_errors() + tab.find_accessibility_errors() == []
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", tab.page.pdf(format="A4"))) <= 5


def test_names_stay_text(open_report, tmp_path):
    target = '</script></title><!--<script>$title "price"'
    frame = make_houses().rename({"price": target})
    tab = open_report(write_report(tmp_path, train(frame, epochs=2), frame, "--include-rows"))
    assert tab.get_text("h1") == f"Predicting {target}"
    assert tab.page.title() == f"Model report: {target}"
    assert tab.page.locator("img, b:text-is('north')").count() == 0
    assert len(tab.read_table("Rows with the largest errors")) > 10


def test_rows_are_included_only_on_request(tmp_path):
    frame = make_houses(400, seed=1).with_columns(pl.col("price") + 0.000123)
    frame[7, "price"] = 98765.4321
    prices = {repr(price) for price in frame["price"]}
    for options, expected in [((), False), (("--include-rows",), True)]:
        text = read_embedded_json(write_report(tmp_path, get_house_model(), frame, *options))
        assert bool(prices & set(re.findall(r"[\d.]+", text))) == expected


def test_text_and_rare_labels_are_left_out(tmp_path):
    frame = make_customers()
    text = read_embedded_json(write_report(tmp_path, get_customer_model(), frame))
    rare_stores = frame["store"].value_counts().filter(pl.col("count") < 5)["store"]
    assert not any(json.dumps(cell) in text for cell in [*frame["message"], *rare_stores])


def test_report_needs_no_table(open_report, tmp_path):
    tab = open_report(write_report(tmp_path, get_customer_model(), None))
    assert len(tab.read_table("Decision thresholds")) > 3
    assert "--data" not in tab.get_text("main")


def test_report_never_overwrites_an_input(tmp_path, capsys):
    model_path = tmp_path / "model"
    model_file.save(get_house_model(), model_path)
    original = model_path.read_bytes()
    assert main(["report", str(model_path), "--out", str(model_path)]) == 1
    assert "input" in capsys.readouterr().err and model_path.read_bytes() == original
