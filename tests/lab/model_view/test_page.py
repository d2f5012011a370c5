"""/model in a real browser: a model of 26 classes, and a regression with markup in its names."""

import re
from contextlib import contextmanager

import polars as pl
import pytest

from glassnet.tabular.ensemble.replay import replay
from glassnet.tabular.serialization import model_file
from tests.lab.browser import TIMEOUT_MILLISECONDS, run_lab
from tests.lab.model_view.models import (
    AREA,
    DISTRICT,
    NORTH,
    get_house_model,
    get_letter_model,
    make_houses,
    make_letters,
    perturb_member,
)

# Elements that extend beyond their card, other than in a box that scrolls.
FIND_OVERFLOWS = """() => [...document.querySelectorAll(".card *:not(.scroller *, option)")]
  .filter((element) => {
    const [own, card] = [element, element.closest(".card")].map((e) => e.getBoundingClientRect());
    return own.width && (own.left < card.left || own.right > card.right);
  })
  .map((element) => element.outerHTML.slice(0, 80))"""


@contextmanager
def serve_model(model, frame, directory):
    model_file.save(model, directory / "model.safetensors")
    if frame is not None:
        frame.write_csv(directory / "rows.csv")
    data_arguments = [] if frame is None else ["--data", directory / "rows.csv"]
    with run_lab(directory / "model.safetensors", *data_arguments) as origin:
        yield origin


@pytest.fixture(scope="module")
def letter_origin(tmp_path_factory):
    with serve_model(get_letter_model(), make_letters(), tmp_path_factory.mktemp("lab")) as origin:
        yield origin


@pytest.fixture(scope="module")
def house_origin(tmp_path_factory):
    """Its third member can't be replayed."""
    model = perturb_member(get_house_model(), 2)
    with serve_model(model, make_houses(), tmp_path_factory.mktemp("lab")) as origin:
        yield origin


def wait_until_rendered(tab):
    script = "!document.querySelector('[aria-busy=true], [data-busy=true]')"
    tab.page.wait_for_function(f"() => {script}", timeout=TIMEOUT_MILLISECONDS)
    return tab


def open_page(new_tab, origin, query="", **options):
    tab = new_tab(origin, **options)
    tab.page.goto(f"{origin}/model{query}")
    return wait_until_rendered(tab)


def enter_number(tab, name, value):
    field = tab.page.get_by_role("spinbutton", name=name, exact=True)
    field.fill(str(value))
    field.press("Enter")
    return wait_until_rendered(tab)


def read_prediction(tab):
    return float(wait_until_rendered(tab).get_text(".headline strong"))


def test_classifier_from_the_confusion_matrix_to_one_unit(new_tab, letter_origin):
    tab, model = open_page(new_tab, letter_origin), get_letter_model()
    metrics = model.training.evaluation.held_out
    low, high = metrics.intervals["accuracy"]
    assert f"{metrics.summary['accuracy']:.1%}" in tab.get_text(".metrics")
    assert f"95% interval: {low:.1%} to {high:.1%}" in tab.get_text(".metrics")
    assert "split: random" in tab.get_text(".metrics")
    header, *matrix = tab.read_table("Confusion matrix")
    assert header[1:] == [row[0] for row in matrix] == model.schema.target.classes
    assert all(matrix[a][p + 1] == str(count) for a, p, count in metrics.confusion)
    unsourced = tab.page.locator("#how section.card:not(:has(.source))")
    labels = unsourced.evaluate_all("cards => cards.map((card) => card.ariaLabel)")
    assert labels == ["Metrics", "Training curves"]  # these two name their rows in other ways

    row_name, actual, predicted = tab.read_table("Rows with the largest errors")[1]
    tab.get_button(row_name).click()
    expected = f"Held out, predicts {predicted[0]} {predicted[1:]} actual {actual[0]}"
    assert wait_until_rendered(tab).get_text(".headline") == expected
    tab.page.get_by_role("radio", name="Saved model").check()
    row = make_letters()[int(row_name.split()[1]) - 2]
    assert f"{model.predict(row).max():.1%}" in wait_until_rendered(tab).get_text(".headline")

    layer = tab.page.locator("#why").get_by_role("application", name="Activations of layer 1")
    layer.click(position={"x": 3, "y": 3})
    wait_until_rendered(tab)
    layer.press("ArrowDown")
    title = wait_until_rendered(tab).get_text(".unit-name")
    network = model.networks[int(re.fullmatch(r"Unit h1\.33, in member (\d)", title)[1]) - 1]
    trace = network.trace(model.encoder.transform(model.schema.read(row)))
    score = tab.page.locator("#why .calculation tfoot td").last.inner_text()
    assert float(score) == pytest.approx(trace.scores[0][0, 32], abs=1e-6)


def test_replay_steps_through_the_update_that_python_returns(new_tab, letter_origin):
    tab, model = open_page(new_tab, letter_origin, "?member=2"), get_letter_model()
    assert " · Updates 23 · " in enter_number(tab, "Update", 23).status
    step = replay(model, make_letters(), update=23, member=1)
    _, *rows, mean = tab.step_phases(2).read_table("The batch's rows")
    assert [int(row[0]) for row in rows] == (step.rows[:64] + 2).tolist()
    assert [float(row[-1]) for row in rows] == pytest.approx(step.row_losses[:64], abs=1e-6)
    assert float(mean[-1]) == pytest.approx(step.loss, abs=1e-6)

    tab.page.get_by_role("combobox", name="Unit", exact=True).select_option(label="Q")
    tab.wait_until_idle().page.get_by_role("combobox", name="From").select_option(label="h2.5")
    gradient = float(tab.step_phases().get_text(".gradient-check dd >> nth=0"))
    assert gradient == pytest.approx(step.weight_gradients[2][16, 4], abs=1e-6)
    status = tab.status
    tab.page.reload()
    assert wait_until_rendered(tab).status == status
    assert "Updates 24" in tab.step_phases().status
    assert tab.click_button("Back").status == status

    tab.get_button("Saved epoch").click()
    tab.page.get_by_text("the saved model's, bit for bit").wait_for()
    assert "ends at update" in enter_number(tab, "Update", 99999).alert


def test_edits_change_the_prediction_and_survive_in_the_url(new_tab, house_origin):
    tab, model = open_page(new_tab, house_origin), get_house_model()
    assert tab.get_text("ul[aria-label='Which columns matter']").startswith(AREA)
    row, area = make_houses()[5], tab.page.get_by_role("textbox", name=AREA)
    original = read_prediction(enter_number(tab, "Row", 7))
    assert original == pytest.approx(model.predict(row)[0], abs=0.01)
    area.fill("")
    area.press_sequentially("101.5")
    tab.page.get_by_role("combobox", name=DISTRICT).select_option(NORTH)
    edited_row = row.with_columns(pl.lit(101.5).alias(AREA), pl.lit(NORTH).alias(DISTRICT))
    edited = read_prediction(tab)
    assert edited == pytest.approx(model.predict(edited_row)[0], abs=0.01)
    texts = tab.page.locator(".waterfall li > :last-child").all_inner_texts()
    *terms, total = [float(text.replace("−", "-")) for text in texts]
    assert total == edited == pytest.approx(sum(terms), abs=0.3)
    assert tab.page.locator("main img, main b:text-is('north')").count() == 0

    url = tab.step_phases().page.url
    tab.page.evaluate("sessionStorage.clear()")
    tab.page.goto("about:blank")
    tab.page.goto(url)
    assert (read_prediction(tab), area.input_value()) == (edited, "101.5")
    assert tab.status.startswith("Next: Loss")

    area.fill("big")
    assert "'big' is not a" in wait_until_rendered(tab).get_text("#why")
    assert "Predicts" not in tab.get_text(".headline")
    tab.get_button("Undo").click()
    assert read_prediction(tab) == original
    assert "from 2 to 301" in enter_number(tab, "Row", 999).alert

    tab.get_button("Replay member 3").click()
    assert "can't be repeated exactly" in wait_until_rendered(tab).get_text("#replay")
    assert not tab.page.locator(".stepper").is_visible()


@pytest.mark.parametrize(
    ("fixture", "scheme"), [("letter_origin", "dark"), ("house_origin", "light")]
)
def test_page_fits_and_is_accessible(new_tab, request, fixture, scheme):
    origin = request.getfixturevalue(fixture)
    tab = open_page(new_tab, origin, "?update=20&phase=update", color_scheme=scheme)
    tab.page.locator(".expander").first.click()
    assert tab.find_accessibility_errors() == []
    for width in (390, 1280):
        tab.page.set_viewport_size({"width": width, "height": 800})
        for _ in range(3):  # a resize is observed in one frame, and drawn in the next
            tab.page.evaluate("new Promise(requestAnimationFrame)")
        assert tab.find_layout_errors() + tab.page.evaluate(FIND_OVERFLOWS) == []


def test_without_a_table_and_then_without_a_server(new_tab, tmp_path):
    with serve_model(get_house_model(), None, tmp_path) as origin:
        tab = open_page(new_tab, origin)
        assert "RMSE" in tab.get_text(".metrics")
        assert tab.page.get_by_role("img", name="loss after each epoch").count() == 4
        assert "--data TABLE" in tab.get_text("section[aria-label='Most wrong']")
        assert "Replay needs the training table" in tab.get_text("#replay")
        before, area = tab.get_text(".headline strong"), tab.page.get_by_role("textbox", name=AREA)
        area.fill("119")
        assert f"was {before}" in wait_until_rendered(tab).get_text(".headline")
    area.fill("25")
    assert wait_until_rendered(tab).get_text(".headline") == "No prediction."
    assert not tab.page.locator(".waterfall").is_visible()
    assert "model.safetensors" in tab.alert and tab.page.url.endswith("=25")
    tab.errors[:] = [error for error in tab.errors if "ERR_CONNECTION" not in error]
