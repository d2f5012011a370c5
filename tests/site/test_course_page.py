"""The course page's runners, storage and files, and every page's layout, in Chromium."""

import json
import shutil
import subprocess
import sys

import pytest

from glassnet.course.starters import read_starter
from tests.lab.browser import TIMEOUT_MILLISECONDS, launch_chromium
from tests.site.pages import SOLUTIONS, CourseTab, SiteTab
from tests.site.server import serve_site

pytestmark = pytest.mark.xdist_group("site")

PYTHON_STAGE_1 = """
request = json.loads(text)
if len(request["x"]) != len(request["weights"]):
    sys.exit("error")
z = round(sum(w * x for w, x in zip(request["weights"], request["x"])) + request["bias"], 4)
print(json.dumps({"z": z if z % 1 else int(z)}, separators=(",", ":")))
"""
JAVASCRIPT_STAGE_1 = """
function answer(text) {
  const { weights, x, bias } = JSON.parse(text);
  if (x.length !== weights.length) {
    process.stderr.write("error");
    process.exit(1);
  }
  const z = x.reduce((sum, value, j) => sum + value * weights[j], 0) + bias;
  process.stdout.write(`{"z":${Number(z.toFixed(4))}}\\n`);
}
"""


@pytest.fixture(scope="module")
def server(site_directory):
    with serve_site() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as launched:
        yield launched


@pytest.fixture
def context(browser):
    with browser.new_context(reduced_motion="reduce", service_workers="block") as context:
        context.set_default_timeout(TIMEOUT_MILLISECONDS)
        context.on("dialog", lambda dialog: dialog.accept())
        yield context


@pytest.fixture
def stalled_server(site_directory):
    """Python never arrives, which spares its start where a test does not need it."""
    with serve_site() as running:
        running.runtime_gate.clear()
        yield running


@pytest.fixture(scope="module")
def course(browser, server):
    page = browser.new_page()
    page.set_default_timeout(TIMEOUT_MILLISECONDS)
    tab = CourseTab(page, server).open_stage(1, "python")
    yield tab
    tab.page.close()
    assert tab.errors == []


def download_file(tab, button_name):
    with tab.page.expect_download() as download:
        tab.get_button(button_name).click()
    return download.value


@pytest.mark.parametrize(
    "reading",
    [
        "text = input()",
        "text = open(0).read()",
        "with open('/dev/stdin') as file: text = file.read()",
        "text = sys.stdin.buffer.read(); sys.stdout = open(1, 'w')",
        "import numpy; numpy.ma.median([1]); assert (text := input())",
        "assert 'text' not in globals() and __name__ == '__main__'; text = sys.stdin.readline()",
    ],
)
def test_python_program_reads_standard_input(course, reading):
    course.select_stage(1, "python")
    assert "passed" in course.check_program(f"import json, sys\n{reading}\n{PYTHON_STAGE_1}")


@pytest.mark.parametrize(
    "reading",
    [
        "#!/usr/bin/env node\nanswer(require('fs').readFileSync(0));",
        "const process = require('node:process'); answer(require('fs').readFileSync(0, 'utf8'));",
        "require('readline').createInterface({ input: process.stdin }).on('line', answer);",
        "(async () => { const chunks = []; for await (const c of process.stdin) chunks.push(c);"
        "answer(Buffer.concat(chunks).toString()); })();",
        "if (require.main === module) setTimeout(answer, 5, require('fs').readFileSync(0));",
        "if (typeof seen === 'undefined') answer(require('fs').readFileSync(0)); seen = true;",
    ],
)
def test_javascript_program_reads_standard_input(course, reading):
    course.select_stage(1, "javascript")
    assert "passed" in course.check_program(reading + JAVASCRIPT_STAGE_1)


@pytest.mark.parametrize(
    ("language", "source", "expected_text"),
    [
        ("python", "import sys\nprint('so far', file=sys.stderr)\nwhile True: pass", "timed out"),
        ("javascript", "console.error('so far'); for (;;) console.log('x'.repeat(999));", "MiB"),
    ],
)
def test_endless_loop_is_stopped_and_next_check_runs(course, language, source, expected_text):
    course.select_stage(2, language)
    text = course.check_program(source)
    assert "failed" in text and expected_text in text and "so far" in text
    assert "Stage 2 passed" in course.check_program(SOLUTIONS[language])


def test_program_output_is_not_markup(course):
    course.select_stage(1, "javascript")
    assert "<img src=x>" in course.check_program("console.log('<img src=x>')")
    assert course.page.locator("#result img").count() == 0


@pytest.mark.parametrize("language", SOLUTIONS)
def test_starter_is_not_started(course, language):
    course.select_stage(1, language)
    assert "not started" in course.check_program(read_starter(language))


@pytest.mark.parametrize("stage", [6, 7, 8])
def test_boundary_is_drawn(course, stage):
    course.select_stage(stage, "python")
    course.check_program(SOLUTIONS["python"])
    assert "100% of the plane" in course.wait_for_boundary()
    # Blue minus red, at the top and the bottom of each picture: the moons' two classes.
    hues = course.page.locator("#boundary canvas").evaluate_all(
        """canvases => canvases.map((canvas) => [20, 620].map((y) => {
          const [red, , blue] = canvas.getContext("2d").getImageData(320, y, 1, 1).data;
          return Math.sign(blue - red);
        }))"""
    )
    assert hues == [[-1, 1], [-1, 1]]


def test_keyboard_checks_and_leaves_editor(course):
    course.select_stage(3, "python")
    textbox = course.page.get_by_role("textbox", name="Your program")
    textbox.fill(SOLUTIONS["python"])
    textbox.press("ControlOrMeta+Enter")
    course.wait_for_result()
    assert "passed" in course.page.get_by_role("region", name="Result").inner_text()
    for key in "Escape", "Tab":
        course.page.keyboard.press(key)
    assert course.page.get_by_role("button", name="Check").evaluate("b => b.matches(':focus')")


def test_work_survives_reload_and_moves_between_browsers(context, server, tmp_path):
    course = CourseTab(context.new_page(), server).open_stage(4, "javascript")
    course.check_program(SOLUTIONS["javascript"])
    course.page.goto(f"{server.url}/course/")
    assert course.page.url.endswith("?stage=4&language=javascript")
    assert course.get_statuses()[2:5] == ["not-started", "passed", "not-started"]
    download_file(course, "Download mynet.js").save_as(tmp_path / "mynet.js")
    assert (tmp_path / "mynet.js").read_text("utf-8") == SOLUTIONS["javascript"]
    check = [sys.executable, "-m", "glassnet", "check", "--stage=4", "--timeout=60"]
    subprocess.run([*check, "--", "node", tmp_path / "mynet.js"], check=True)

    download_file(course, "Download progress").save_as(tmp_path / "progress.json")
    course.page.evaluate("localStorage.clear()")
    course.select_stage(4)
    assert "passed" not in course.get_statuses()
    course.page.set_input_files("#file", tmp_path / "progress.json")
    course.page.wait_for_selector("#stages .passed")
    downloaded = download_file(course, "Download mynet.js").path()
    assert downloaded.read_text("utf-8") == SOLUTIONS["javascript"]


@pytest.mark.parametrize(
    ("name", "content", "expected_text"),
    [
        ("notes.json", json.dumps({"python": {"program": "", "statuses": []}}), "not a progress"),
        ("photo.png", "", "not a .py program"),
        ("large.py", "#" * (2**20 + 1), "limit of 1 MiB"),
    ],
    ids=["json", "extension", "size"],
)
def test_wrong_file_is_refused(course, name, content, expected_text):
    course.select_stage(1, "python")
    course.set_program("# mine")
    file = {"name": name, "mimeType": "text/plain", "buffer": content.encode()}
    course.page.set_input_files("#file", file)
    course.page.wait_for_selector("[role=alert]:not(:empty)")
    assert expected_text in course.alert
    assert course.get_text("[role=textbox]") == "# mine"


def test_two_tabs_share_edits(context, stalled_server):
    first, second = (
        CourseTab(context.new_page(), stalled_server).open_stage(1, "python") for _ in range(2)
    )
    first.set_program("# from the first tab")
    second.page.get_by_role("textbox").get_by_text("# from the first tab").wait_for()
    assert "stage must be from 1 to 9" in second.open_stage(12, "python").alert


def test_missing_runtime_is_reported(context, site_directory, tmp_path):
    shutil.copytree(site_directory, tmp_path / "site", ignore=shutil.ignore_patterns("stdlib-*"))
    with serve_site(tmp_path / "site") as server:
        tab = SiteTab(context.new_page(), server).open_path("/lesson/")
        assert "Python did not start" in tab.click_button("Step: Forward").alert


def test_lesson_links_open_and_own_tables_name_local_install(context, course, server):
    urls = course.page.locator(".lesson-link").evaluate_all("links => links.map((a) => a.href)")
    assert len(urls) == 9
    tab = SiteTab(context.new_page(), server).open_path("/lesson/")
    for url in urls:
        tab.page.evaluate(
            "url => (history.pushState(null, '', url), history.pushState(null, ''))", url
        )
        tab.traverse_history(-1)
        assert tab.alert == ""
        assert tab.page.url == url
    assert "local install" in tab.open_path("/playground/?data=table&table=0123456789abcdef").alert


@pytest.mark.parametrize(("width", "color_scheme"), [(1280, "light"), (390, "dark")])
def test_pages_fit_and_are_accessible(context, stalled_server, course, width, color_scheme):
    tab = SiteTab(context.new_page(), stalled_server)
    for page in tab.page, course.page:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=color_scheme, reduced_motion="reduce")
    tab.page.goto(f"{stalled_server.url}/")
    assert tab.find_layout_errors() + tab.find_accessibility_errors() == []
    for path in "/lesson/", "/playground/":
        assert tab.open_path(path).find_layout_errors() + tab.find_accessibility_errors() == []
    assert tab.errors == []

    for stage in range(1, 10):
        course.select_stage(stage, "python")
        assert course.page.evaluate("document.documentElement.scrollWidth") <= width
    course.select_stage(8)
    course.check_program(SOLUTIONS["python"].replace("exp(", "exp(0.9 * "))
    course.wait_for_boundary()
    assert course.page.locator("#stage-8 .katex-display").count() > 0
    assert course.find_accessibility_errors() == []
