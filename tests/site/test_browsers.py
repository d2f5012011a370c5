"""The site in both Chromium and Firefox, served from a subdirectory of a plain file server."""

import json
import subprocess
import sys

import pytest

from tests.lab.browser import TIMEOUT_MILLISECONDS, launch_chromium
from tests.lab.firefox import launch_firefox
from tests.site.pages import SOLUTIONS, CourseTab, SiteTab
from tests.site.server import serve_site

pytestmark = pytest.mark.xdist_group("site")


@pytest.fixture(
    scope="module", params=[launch_chromium, launch_firefox], ids=["chromium", "firefox"]
)
def browser(request, site_directory):
    with request.param() as launched:
        yield launched


@pytest.fixture(scope="module")
def server(browser):
    with serve_site() as running:
        yield running


@pytest.fixture
def page(browser):
    page = browser.new_page()
    yield page
    page.close()


@pytest.fixture(scope="module")
def course(browser, server):
    tab = CourseTab(browser.new_page(), server).open_stage(1, "python")
    yield tab
    tab.page.close()
    assert tab.errors == []


def test_first_visit_shows_lesson_before_python_and_then_works_offline(page):
    with serve_site() as server:
        server.runtime_gate.clear()
        tab = SiteTab(page, server).open_path("/lesson/")
        assert tab.losses == ("0.589058", "0.573756")
        assert "Loading Python" in tab.get_text(".loading-indicator")
        for name in "Step: Forward", "Back", "Step: Forward", "Step: Forward":
            tab.get_button(name).click()
        assert tab.status.startswith("Next: Forward")

        server.runtime_gate.set()
        assert tab.wait_until_idle().status.startswith("Next: Backward")
        assert tab.step_phases(2).losses == ("0.588095", "0.569541")
        assert "5 of 9" in tab.status
        assert tab.step_phases(4).losses == ("0.577160", "0.565208")
        assert "9 of 9" in tab.status

        page.wait_for_function("!!navigator.serviceWorker.controller", timeout=TIMEOUT_MILLISECONDS)
        assert 8e6 < sum(server.transfer_sizes) < 12e6
        server.is_offline = True
        assert tab.open_path("/lesson/?batch=all&update=1").losses == ("0.583328", "0.569533")
        page.goto(f"{server.url}/")
        assert "see through" in tab.get_text("h1")
        course = CourseTab(page, server).open_stage(1, "javascript")
        assert "Stage 1 passed" in course.check_program(SOLUTIONS["javascript"])
        assert tab.errors == []


def test_spiral_preset_learns(page, server):
    tab = SiteTab(page, server).open_path("/playground/")
    page.locator("#presets button").evaluate_all(
        "buttons => buttons.find((button) => button.textContent === 'Spiral').click()"
    )
    page.wait_for_function(
        """() => document.querySelector("[role=alert]").textContent
          || location.search.includes("data=spiral")
          && parseFloat(document.querySelector("#validation-value").textContent) < 0.05""",
        timeout=TIMEOUT_MILLISECONDS,
    )
    assert tab.alert == ""
    assert tab.errors == []


@pytest.mark.parametrize("language", SOLUTIONS)
def test_right_solution_passes_all_stages(course, language):
    course.select_stage(1, language)
    assert "Stage 9 passed" in course.check_program(SOLUTIONS[language], "#check-all")
    assert course.get_statuses() == ["passed"] * 9
    assert "100% of the plane" in course.wait_for_boundary()


@pytest.mark.parametrize(
    ("language", "command", "prefix"),
    [
        ("python", sys.executable, 'print("starting")\n'),
        ("javascript", "node", 'console.log("starting", [1]);\n'),
    ],
    ids=list(SOLUTIONS),
)
def test_wrong_solution_gets_same_mistakes_as_command_line(
    course, language, command, prefix, tmp_path
):
    source = prefix + SOLUTIONS[language].replace(">= 0.5", "> 0.5")
    (tmp_path / "mynet").write_text(source, "utf-8")
    check = [sys.executable, "-m", "glassnet", "check", "--stage=6", "--timeout=60", "--json"]
    output = subprocess.run([*check, "--", command, tmp_path / "mynet"], capture_output=True).stdout
    (expected,) = json.loads(output)["stages"]

    course.select_stage(6, language)
    text = course.check_program(source)
    assert "Stage 6 failed" in text
    assert course.get_mistake_ids() == [*expected["mistakes"], *expected["format_mistakes"]]
    assert course.get_mistake_ids() == ["strict-threshold", "logs-on-stdout"]
    for key in "expected", "got":
        assert " ".join(expected[key].split()) in text


@pytest.mark.parametrize(
    ("language", "source", "expected_text"),
    [
        ("python", "\n\ndef f(:\n", 'File "mynet.py", line 3'),
        ("python", "def f():\n    [][1]\nf()", 'File "mynet.py", line 2, in f [][1]'),
        ("javascript", "\n\nlet x = ;", "at mynet.js:3"),
        ("javascript", "function f() {\n  null.x;\n}\nf();", "at mynet.js:2 at mynet.js:4"),
        ("javascript", "(async () => { await 0; throw new Error('late'); })();", "Error: late"),
    ],
)
def test_error_shows_its_line(course, language, source, expected_text):
    course.select_stage(1, language)
    assert expected_text in course.check_program(source)
    # Firefox also logs the program's unhandled rejection, which is no error of the page.
    course.errors[:] = [error for error in course.errors if error != "Error: late"]
