"""The playground, in a browser."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.lab.browser import TIMEOUT_MILLISECONDS, run_lab

READ_CANVASES = "canvases => canvases.map(canvas => canvas.toDataURL())"
FLOWERS = "<b>x</b>,width,kind\n" + "".join(
    f"{row % 3 * 2 + row % 5 / 10},{row * 7 % 11},{['<i>a</i>', 'b', 'c'][row % 3]}\n"
    for row in range(90)
)


def get_update_count(tab):
    return int(re.search(r"Updates (\d+)", tab.status)[1])


def select_option(tab, label, value):
    tab.page.get_by_role("combobox", name=label, exact=True).select_option(label=value)
    tab.wait_until_idle()


def enter_number(tab, label, value):
    field = tab.page.get_by_role("spinbutton", name=label)
    field.fill(value)
    field.press("Enter")
    tab.wait_until_idle()


def drop_file(tab, name, text):
    tab.page.evaluate(
        """([name, text]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([text], name));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [name, text],
    )
    expect(tab.page.locator(".drop-zone.loading")).to_have_count(0, timeout=TIMEOUT_MILLISECONDS)
    tab.wait_until_idle()


def test_every_toy_set_opens_and_the_sliders_change_its_rows(tab):
    tab.open_path("/playground").page.get_by_text("Exact examples").click()
    toys = tab.page.get_by_role("radiogroup", name="Toy set").get_by_role("radio").all()
    losses = set()
    for toy in reversed(toys):
        toy.click()
        losses.add(tab.wait_until_idle().losses)
    assert len(toys) == len(losses) == 12
    clean = tab.read_table("Exact examples")
    tab.page.get_by_role("slider", name="Noise").fill("30")
    tab.page.get_by_role("slider", name="Train on").fill("20")
    noisy = tab.wait_until_idle().read_table("Exact examples")
    assert noisy[1][1] != clean[1][1]
    assert [row[-1] for row in noisy].count("Training") == 100


def test_the_network_and_its_training_are_set_on_the_page(tab):
    tab.open_path("/playground")
    for _ in range(5):
        tab.get_button("Add a layer").click()
    enter_number(tab.wait_until_idle(), "Units in layer 6", "32")
    enter_number(tab, "Units in layer 1", "33")
    tab.page.get_by_role("checkbox", name="x1·x2").check()
    for label, value in [
        ("Activation", "sigmoid"),
        ("Optimizer", "Adam"),
        ("Loss", "Cross-entropy"),
        ("Penalty", "L2"),
        ("Batch size", "All"),
        ("Learning rate", "0.1"),
    ]:
        select_option(tab, label, value)
    code = tab.get_text("pre")
    assert "sizes=[3, 4, 2, 2, 2, 2, 32, 2], activation='sigmoid', loss='cross-entropy'" in code
    assert "Adam(learning_rate=0.1, weight_decay=0.001)" in code
    assert "Epoch 1 · Updates 1" in tab.step_phases(4).status
    assert "m̂" in tab.get_text("#inspector")
    for _ in range(6):
        tab.get_button("Remove a layer").click()
    assert "0 of 8" in tab.wait_until_idle().status


def test_a_batch_is_stepped_with_gradients_on_the_edges(tab):
    tab.open_path("/playground?hidden=5,3").step_phases(3)
    assert "positive gradient" in tab.get_text(".diagram .legend")
    source = tab.get_button("h1.5, tanh unit").bounding_box()
    unit = tab.get_button("h2.3, tanh unit").bounding_box()
    middle = [
        (source[at] + source[size] / 2 + unit[at] + unit[size] / 2) / 2
        for at, size in [("x", "width"), ("y", "height")]
    ]
    tab.page.mouse.click(*middle)
    assert "weight from h1.5 to h2.3" in tab.wait_until_idle().get_text("#inspector")
    gradient, check = tab.page.locator(".gradient-check dd").all_inner_texts()
    assert check == f"{gradient} ✓ agrees"
    tab.page.mouse.move(*middle)
    assert tab.click_button("Back").status.startswith("Next: Backward")
    tab.get_button("x1, input").press("ArrowRight")
    tab.page.keyboard.press("ArrowDown")
    tab.page.keyboard.press("Enter")
    assert tab.wait_until_idle().get_text("#inspector h2") == "h1.2"


def test_a_weight_set_by_hand_changes_the_pictures_that_depend_on_it(tab):
    tiles = tab.open_path("/playground").page.locator(".unit canvas")
    before, losses = tiles.evaluate_all(READ_CANVASES), tab.losses
    assert len(set(before)) == 9
    enter_number(tab, "Set by hand", "3")
    changed = [a != b for a, b in zip(before, tiles.evaluate_all(READ_CANVASES), strict=True)]
    assert changed == [False, False, True, False, False, False, True, True, True]
    assert "1 of 25" in tab.status
    assert tab.losses != losses


def test_a_frame_of_play_is_an_update_an_epoch_or_ten(tab):
    tab.open_path("/playground")
    for speed, each in [("Slow", 1), ("Normal", 25), ("Fast", 250)]:
        select_option(tab, "Speed", speed)
        before = get_update_count(tab)
        with tab.page.expect_request(lambda r: '"Play"' in (r.post_data or "")) as request:
            tab.get_button("Play").click()
        assert request.value.post_data_json["action"]["updateCount"] == each
        assert get_update_count(tab.click_button("Pause")) > before


def test_a_pause_shows_what_a_reload_does_though_play_sends_partial_states(tab):
    tab.open_path("/playground?hidden=24,24")
    with tab.page.expect_request(
        lambda request: '"allowPartial":true' in (request.post_data or "")
    ):
        tab.get_button("Play").click()
    tiles = tab.click_button("Pause").page.locator(".unit canvas")
    paused = (tab.get_text("main"), tiles.evaluate_all(READ_CANVASES))
    tab.page.reload()
    assert (tab.wait_until_idle().get_text("main"), tiles.evaluate_all(READ_CANVASES)) == paused


def test_the_spiral_is_learned_and_the_chart_scrubs_it(tab):
    select_option(tab.open_path("/playground"), "Speed", "Fast")
    tab.get_button("Spiral").click()
    expect(tab.page.locator("#validation-value")).to_have_text(
        re.compile(r"^0\.0[0-4]"), timeout=TIMEOUT_MILLISECONDS
    )
    end, losses = get_update_count(tab.click_button("Pause")), tab.losses
    scrubber = tab.page.get_by_role("slider", name="Go to update")
    scrubber.click(position={"x": scrubber.bounding_box()["width"] / 4, "y": 50})
    assert get_update_count(tab.wait_until_idle()) == pytest.approx(end / 4, rel=0.1)
    assert float(tab.losses[0]) > float(losses[0])
    scrubber.press("End")
    assert (get_update_count(tab.wait_until_idle()), tab.losses) == (end, losses)
    tab.page.reload()
    assert (get_update_count(tab.wait_until_idle()), tab.losses) == (end, losses)


def test_the_failure_presets_explain_themselves(tab):
    diagnostic = tab.open_path("/playground").page.get_by_role("region", name="Finding")
    select_option(tab, "Speed", "Fast")
    for preset, expected_text, stops in [
        ("XOR needs a hidden layer", "only a straight line", False),
        ("Overfitting", "validation loss was lowest at update", False),
        ("Zero start", "equal gradients", False),
        ("Dead ReLU", "died at update", True),
        ("Rate too high", "blew up", True),
    ]:
        tab.get_button(preset).click()
        expect(diagnostic).to_contain_text(expected_text, timeout=TIMEOUT_MILLISECONDS)
        expect(tab.get_button(preset)).to_have_attribute("aria-pressed", "true")
        expect(tab.get_button("Play" if stops else "Pause")).to_be_visible()
    assert f"at update {get_update_count(tab)}." in diagnostic.inner_text()
    expect(diagnostic).to_contain_text("Tried: at update 4,000", timeout=TIMEOUT_MILLISECONDS)
    tab.get_button("Restart at rate 0.1").click()
    expect(tab.page.locator("#training-value")).to_have_text(
        "0.000000", timeout=TIMEOUT_MILLISECONDS
    )


def test_a_dropped_table_trains_and_its_names_stay_text(tab):
    drop_file(tab.open_path("/playground"), "flowers.csv", FLOWERS)
    expect(tab.get_button("<b>x</b>, input")).to_be_visible()
    assert "<i>a</i>" in tab.get_text(".surface .legend")
    assert tab.page.locator("main b:text-is('x'), main i:text-is('a')").count() == 0
    first = float(tab.losses[1])
    assert float(tab.click_button("Run one epoch").losses[1]) < first
    select_option(tab, "Target", "<b>x</b>")
    expect(tab.get_button("kind: b, input")).to_be_visible()
    select_option(tab.step_phases(4), "Up", "kind: c")
    assert (tab.get_text(".y-axis"), get_update_count(tab)) == ("kind: c", 1)


def test_a_dropped_table_starts_at_the_default_rate_and_an_integer_can_be_a_regression(tab):
    ratings = "x,stars\n" + "".join(f"{row % 37 / 7},{row % 37 // 8}\n" for row in range(80))
    drop_file(tab.open_path("/playground?data=xor&activation=relu&rate=3.0"), "a.csv", ratings)
    assert "SGD(learning_rate=0.03)" in tab.get_text("pre")
    assert "loss='cross-entropy'" in tab.get_text("pre")
    select_option(tab, "Predict", "A number")
    assert "loss='squared-error'" in tab.get_text("pre")


def test_a_run_on_a_table_survives_a_restart_and_a_reload(new_tab):
    with run_lab() as origin:
        tab = new_tab(origin).open_path("/playground")
        drop_file(tab, "flowers.csv", FLOWERS)
        select_option(tab, "Target", "width")
        expected = (tab.click_button("Run one epoch").status, tab.losses, tab.page.url)
    for reload_count in (0, 2):
        with run_lab(port=origin.rsplit(":", 1)[1]):
            tab.step_phases()
            for _ in range(reload_count):
                tab.reload_page()
            assert "drop that file" in tab.alert
            drop_file(tab, "renamed.csv", FLOWERS)
            assert (tab.status, tab.losses, tab.page.url) == expected


def test_long_input_names_stay_distinct(tab):
    names = [f"measurement_of_the_{side}_wing_in_mm" for side in ("left", "right", "lower")]
    rows = "".join(f"{row % 7},{row % 11},{row % 13},{row % 2}\n" for row in range(40))
    drop_file(tab.open_path("/playground"), "wings.csv", f"{','.join(names)},y\n{rows}")
    assert len(set(tab.page.locator(".unit-name.before").all_inner_texts())) == 3
    assert len({row[0] for row in tab.read_table("The unit's sum")[1:4]}) == 3
    assert tab.find_layout_errors() == []


def test_inspecting_a_dead_unit_shows_its_present_score(new_tab, origin):
    tab = new_tab(origin, 390).open_path("/playground")
    tab.get_button("Dead ReLU").click()
    diagnostic = tab.page.get_by_role("region", name="Finding")
    expect(diagnostic).to_be_in_viewport(ratio=1, timeout=TIMEOUT_MILLISECONDS)
    assert float(tab.click_button("Inspect it").read_table("The unit's sum")[-1][-1]) <= 0


def test_an_update_that_overflows_claims_no_step(tab):
    tab.open_path("/playground?data=slope&hidden=none&rate=1&update=5000").step_phases(3)
    assert "This update overflows" in tab.get_text("#inspector")
    assert "will move" not in tab.get_text("#inspector")


def test_a_bad_table_or_link_is_explained_and_the_run_survives(tab):
    before = tab.open_path("/playground?data=moons").click_button("Run one epoch").status
    drop_file(tab, "empty.csv", "")
    assert "empty.csv" in tab.alert.lower()
    tab.page.evaluate("""() => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new ArrayBuffer(2 ** 25 + 1)], "huge.csv"));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }""")
    assert "limit of 32 MiB" in tab.alert
    assert "up to 6 sizes from 1 to 32" in tab.open_path("/playground?hidden=99").alert
    assert "drop that file" in tab.open_path("/playground?data=table&table=ab").alert
    assert tab.status == before


def test_the_downloads_work_with_glassnet_predict(tab, tmp_path):
    tab.open_path("/playground?data=xor&inputs=x1x2&hidden=none&rate=0.3&update=300")
    for name in ("Download the model", "Download the rows"):
        with tab.page.expect_download() as download:
            tab.get_button(name).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    command = [sys.executable, "-m", *tab.get_text(".downloads code").split(), "--keep", "label"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    rows = [line.split(",") for line in printed.stdout.splitlines()[1:]]
    assert len(rows) == 500
    assert all(label == prediction for label, prediction, *_ in rows)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "dark"), (390, "light")])
def test_networks_of_all_shapes_have_no_overlap_and_are_accessible(new_tab, origin, width, scheme):
    tab = new_tab(origin, width, color_scheme=scheme)
    for link in (
        "data=three&inputs=x1,x2,x1x1,x2x2,x1x2,sin1,sin2&hidden=32,1,8,3,32,2&phase=update",
        "data=xor-gate&hidden=2&phase=update",
        "hidden=5,3&phase=update",
        "data=slope&hidden=none&rate=1&update=10",
    ):
        assert tab.open_path(f"/playground?{link}").find_layout_errors() == [], link
    assert tab.find_accessibility_errors() == []
