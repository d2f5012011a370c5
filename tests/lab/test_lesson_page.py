"""The lesson, in Chromium and in Firefox."""

import pytest

from tests.lab.browser import launch_chromium, run_lab
from tests.lab.firefox import Browser as Firefox
from tests.lab.firefox import launch_firefox

INITIAL_LOSSES = ("0.589058", "0.573756")


@pytest.fixture(
    scope="module", params=[launch_chromium, launch_firefox], ids=["chromium", "firefox"]
)
def browser(request):
    with request.param() as launched:
        yield launched


def format_status(phase, epoch, updates, changed, rows):
    return (
        f"Next: {phase} · Epoch {epoch} · Updates {updates} · "
        f"Changed parameters: {changed} of 9 · Next training rows: {rows}."
    )


def get_rate_field(tab):
    return tab.page.get_by_role("spinbutton", name="Learning rate")


def select_batch_size(tab, size):
    tab.page.get_by_role("radio", name=size, exact=True).click()
    tab.wait_until_idle()


def test_losses_and_status_have_the_reference_values(tab):
    tab.open_path("/")
    assert (tab.status, tab.losses) == (format_status("Forward", 0, 0, 0, "A1, A2"), INITIAL_LOSSES)
    assert tab.step_phases(4).losses == ("0.588095", "0.569541")
    assert tab.status == format_status("Forward", 0, 1, 5, "A3, A4")
    assert tab.step_phases(4).losses == ("0.577160", "0.565208")
    assert tab.status == format_status("Forward", 1, 2, 9, "A1, A2")
    select_batch_size(tab, "All")
    assert (tab.status, tab.losses) == (
        format_status("Forward", 0, 0, 0, "A1, A2, A3, A4"),
        INITIAL_LOSSES,
    )
    assert tab.step_phases(4).losses == ("0.583328", "0.569533")
    assert tab.status == format_status("Forward", 1, 1, 9, "A1, A2, A3, A4")
    assert tab.read_table("Exact examples")[5] == ["H1", "-0.5", "0.5", "0", "Held-out"]


def test_each_phase_adds_its_part_of_the_batch_table(tab):
    initial = tab.open_path("/").read_table("Model parameters")
    assert [row[0] for row in initial[1:]] == [
        *("w11", "w12", "w21", "w22", "b1", "b2", "v1", "v2", "bOutput")
    ]
    assert tab.get_text("#batch") == "Execute Forward to populate a batch trace."

    forward = tab.click_button("Step: Forward").read_table("Exact batch arithmetic")
    assert forward[0] == ["Row", "h1", "h2", "Score", "Probability", "Label"]
    assert forward[2] == ["A2", "0.000000", "1.200000", "-0.480000", "0.382252", "0"]
    loss = tab.click_button("Step: Loss").read_table("Exact batch arithmetic")
    assert [row[-1] for row in loss] == ["Loss", "0.693147", "0.481675", "0.587411"]
    assert tab.read_table("Mean gradients") == []
    gradients = tab.click_button("Step: Backward").read_table("Mean gradients")
    assert gradients[3] == ["w21", "0.076450", "-0.007645"]
    assert tab.read_table("Model parameters") == initial
    assert tab.read_table("Exact loss history")[1:] == []
    assert "-0.000000" not in tab.get_text("main")

    tab.click_button("Step: Update")
    assert (tab.read_table("Exact batch arithmetic"), tab.read_table("Mean gradients")) == (
        loss,
        gradients,
    )
    assert "before the update" in tab.get_text("#batch")
    assert tab.read_table("Model parameters")[3] == ["w21", "-0.300000", "-0.307645"]
    assert tab.read_table("Exact loss history")[1:] == [["1", "0.588095", "0.569541"]]


def test_back_undoes_each_phase_also_across_updates(tab):
    pages = [tab.open_path("/").get_text("main")]
    pages += [tab.step_phases().get_text("main") for _ in range(9)]
    for expected in pages[-2::-1]:
        assert tab.click_button("Back").get_text("main") == expected
    assert tab.click_button("Back").get_text("main") == pages[0]


def test_run_one_epoch_finishes_this_one_and_reset_keeps_the_settings(tab):
    tab.open_path("/?batch=1&rate=0.5").step_phases(6)
    assert tab.click_button("Run one epoch").status == format_status("Forward", 1, 4, 9, "A1")
    assert tab.click_button("Run one epoch").status == format_status("Forward", 2, 8, 9, "A1")
    get_rate_field(tab).fill("0.25")
    assert (tab.click_button("Reset").status, tab.losses) == (
        format_status("Forward", 0, 0, 0, "A1"),
        INITIAL_LOSSES,
    )
    assert tab.read_table("Exact loss history")[1:] == []
    assert get_rate_field(tab).input_value() == "0.25"
    select_batch_size(tab, "2")
    assert get_rate_field(tab).input_value() == "0.25"


def test_the_learning_rate_controls(tab):
    tab.open_path("/").step_phases(7)
    kept = (tab.read_table("Model parameters"), tab.read_table("Exact loss history"))
    field, slider = get_rate_field(tab), tab.page.get_by_role("slider", name="Learning rate")
    for invalid in ("", "1.5", "-0.1", "1,000"):
        field.fill(invalid)
        field.press("Enter")
        assert "must be a number from 0 to 1" in tab.alert
        assert invalid in tab.alert
        assert field.input_value() == "0.1"
    field.fill("0,123")
    assert tab.wait_until_idle().status.startswith("Next: Update")
    field.blur()
    assert tab.wait_until_idle().status == format_status("Forward", 0, 1, 5, "A3, A4")
    assert (tab.read_table("Model parameters"), tab.read_table("Exact loss history")) == kept
    assert tab.read_table("Exact batch arithmetic") == []
    _, gradient, step = tab.step_phases(3).read_table("Mean gradients")[1]
    assert float(step) == pytest.approx(-0.123 * float(gradient), abs=1e-6)

    field.fill("0.03")
    field.press("Enter")
    for control, key, value in [
        (slider, "ArrowRight", "0.05"),
        (field, "ArrowUp", "0.1"),
        (field, "ArrowUp", "0.15"),
        (slider, "ArrowLeft", "0.1"),
        (field, "ArrowDown", "0.05"),
        (slider, "ArrowLeft", "0"),
    ]:
        control.press(key)
        assert field.input_value() == value
    assert tab.step_phases(4).status == format_status("Forward", 1, 2, 5, "A1, A2")
    assert tab.read_table("Model parameters") == kept[0]


def test_a_weight_explains_its_move_by_click_and_by_keyboard(tab):
    tab.open_path("/").step_phases(4)
    assert tab.read_table("Chain rule")[1:] == [
        ["error p − y", "0.500000", "0.382252"],
        ["× weight v2", "-0.400000", "-0.400000"],
        ["× slope ReLU′(z)", "0.000000", "1.000000"],
        ["× input x1", "-1.000000", "-1.000000"],
        ["= row's gradient", "0.000000", "0.152901"],
    ]
    assert "Finite-difference check 0.076450 ✓ agrees" in tab.get_text("#inspector")
    assert "moved down by 0.007645" in tab.get_text("#inspector")
    assert "row A2, before update 1" in tab.get_text("#inspector")
    dots = tab.page.locator("[aria-label*='w21 varies: 0.587411 before the step'] circle")
    before, after = dots.evaluate_all("dots => dots.map(d => d.getBoundingClientRect().toJSON())")
    assert after["x"] < before["x"] and after["y"] > before["y"]
    tab.page.locator("[title='weight from x1 to h1']").press("Enter")
    assert "slope ReLU′(z) is 0 on every row" in tab.wait_until_idle().get_text("#inspector")
    assert "ReLU(1.200000) = 1.200000" in tab.click_button("h2, ReLU unit").get_text("#inspector")
    tab.page.get_by_role("radio", name="A1").click()
    assert "ReLU(-0.400000) = 0.000000" in tab.wait_until_idle().get_text("#inspector")
    assert "x2 = -1.000000" in tab.click_button("x2, input").get_text("#inspector")


def test_a_tiny_step_keeps_its_significant_digits(tab):
    text = tab.open_path("/?rate=0.000001&update=1").get_text("#inspector")
    assert "moved down by 7.65e-8" in text


def test_flow_is_animated_unless_motion_is_reduced(new_tab, origin, browser):
    cases = [("no-preference", "forward"), ("reduce", "")]
    for motion, expected in cases[:1] if isinstance(browser, Firefox) else cases:
        tab = new_tab(origin, reduced_motion=motion).open_path("/")
        tab.page.evaluate("""() => {
          const viewport = document.querySelector(".viewport");
          new MutationObserver(() => (window.flow ||= viewport.dataset.flow))
            .observe(viewport, {attributes: true});
        }""")
        assert tab.step_phases().page.evaluate("window.flow") == expected


def test_a_guess_opens_the_run_that_answers_it(tab):
    tab.open_path("/").click_button("9")
    assert "The run says: 5." in tab.get_text(".question:first-child")
    assert tab.status == format_status("Forward", 0, 1, 5, "A3, A4")
    assert "Right." in tab.click_button("Rises").get_text(".question:last-child")
    assert float(tab.losses[0]) > float(INITIAL_LOSSES[0])
    tab.page.locator(".question:last-child a").click()
    tab.page.wait_for_function("() => document.activeElement.title === 'bias of p'")
    assert "A3, A4" in tab.traverse_history(-1).status


def test_stepping_forward_after_back_reapplies_a_rate_edit(tab):
    get_rate_field(tab.open_path("/").step_phases(4)).fill("0.5")
    expected = tab.click_button("Run one epoch").get_text("main")
    for _ in range(5):
        tab.click_button("Back")
    assert get_rate_field(tab).input_value() == "0.1"
    assert tab.step_phases(5).get_text("main") == expected
    assert get_rate_field(tab).input_value() == "0.5"


def test_browser_back_undoes_a_reset_and_an_edit_that_dropped_later_edits(tab):
    tab.open_path("/?edits=2:rate:0.5&update=1")
    get_rate_field(tab).fill("0.2")
    get_rate_field(tab).press("Enter")
    status = tab.step_phases(2).status
    assert "Updates 0" in tab.click_button("Reset").status
    assert tab.traverse_history(-1).status == status
    assert tab.traverse_history(-1).page.url.endswith("?update=1&edits=2:rate:0.5")


def test_back_and_forward_during_one_request_keep_both_history_entries(tab):
    first_status = tab.open_path("/?update=3").status
    select_batch_size(tab, "1")
    second_status = tab.step_phases(5).status
    tab.page.evaluate("""async () => {
      const send = fetch;
      const gate = Promise.withResolvers();
      window.fetch = (...args) => gate.promise.then(() => send(...args));
      for (const delta of [-1, 1]) {
        history.go(delta);
        await new Promise((resolve) => addEventListener("popstate", resolve, {once: true}));
      }
      gate.resolve();
    }""")
    assert tab.wait_until_idle().status == second_status
    assert tab.traverse_history(-1).status == first_status
    assert tab.traverse_history(1).status == second_status


def test_a_link_copied_just_after_typing_a_rate_has_that_rate(tab):
    tab.open_path("/").page.evaluate("""() => {
      navigator.clipboard.write = async ([item]) => {
        window.copied = await (await item.getType("text/plain")).text();
      };
    }""")
    get_rate_field(tab).fill("0.35")
    tab.get_button("Copy link").click()
    tab.page.wait_for_function("() => window.copied")
    assert tab.page.evaluate("window.copied") == f"{tab.origin}/?rate=0.35"


def test_a_link_or_a_reload_gives_the_same_position_and_tabs_keep_apart(tab, new_tab, origin):
    tab.open_path("/?batch=1").step_phases(5)
    get_rate_field(tab).fill("0.7")
    position = tab.step_phases(7).click_button("h1, ReLU unit").get_text("main")
    other = new_tab(origin).open_path(tab.page.url.removeprefix(origin))
    assert other.get_text("main") == position
    other.click_button("Run one epoch").click_button("Reset")
    assert tab.reload_page().get_text("main") == position


def test_fast_clicks_apply_in_order(tab):
    tab.open_path("/").page.evaluate("""() => {
      const click = (kind, times) => {
        while (times--) document.querySelector(`button.${kind}`).click();
      };
      click("step", 13), click("back", 3), click("epoch", 1), click("step", 2);
    }""")
    assert tab.wait_until_idle().status == format_status("Backward", 2, 4, 9, "A1, A2")


def test_a_bad_link_is_explained_and_the_run_survives(tab):
    before = tab.open_path("/").step_phases(6).status
    assert "rate must be a number from 0 to 1, not" in tab.open_path("/?rate=<i>").alert
    assert "<i>" in tab.alert
    assert tab.status == before


def test_history_entries_and_the_run_survive_a_server_restart(new_tab):
    with run_lab() as origin:
        tab = new_tab(origin).open_path("/?batch=1&update=3")
        first_status = tab.status
        select_batch_size(tab, "2")
        tab.step_phases(5)
    port = origin.rsplit(":", 1)[1]
    assert "server isn't answering" in tab.step_phases().alert
    assert f"--port {port}”" in tab.alert
    tab.traverse_history(-1).step_phases().traverse_history(1)
    tab.errors[:] = [error for error in tab.errors if "net::ERR_CONNECTION" not in error]
    with run_lab(port=port):
        assert tab.step_phases().status == format_status("Backward", 0, 1, 5, "A3, A4")
        assert tab.alert == ""
        assert tab.traverse_history(-1).status == first_status


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_every_phase_has_no_overlap_and_is_accessible(new_tab, origin, width, scheme):
    tab = new_tab(origin, width, color_scheme=scheme).open_path("/?batch=all")
    for phase in range(5):
        assert tab.find_layout_errors() == []
        if phase >= 3:
            assert tab.find_accessibility_errors() == []
            assert tab.page.locator(".followed-row").evaluate("""label => {
              const outer = label.closest(".scroller").getBoundingClientRect();
              return label.getBoundingClientRect().right <= outer.right;
            }""")
        if width == 1280:
            for selector in (".viewport", "button.step", "#training-value", "#validation-value"):
                locator = tab.page.locator(selector)
                assert locator.evaluate("e => e.getBoundingClientRect().bottom") <= 800
        tab.step_phases()
