"""The built site as a learner meets it, in headless Chromium on loopback. It takes about a minute.

make site && python -m benchmarks.site
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from tests.lab.browser import launch_chromium
from tests.site.pages import SOLUTIONS, CourseTab
from tests.site.server import PROJECT_DIRECTORY, serve_site

# The reference for start-up: Pyodide as npm has it, and NumPy's files, in a worker.
BARE_WORKER = """
import { loadPyodide } from "./pyodide.mjs";
const archive = fetch("numpy.zip").then((response) => response.arrayBuffer());
const pyodide = await loadPyodide();
const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
pyodide.unpackArchive(await archive, "zip", { extractDir });
pyodide.runPython("import numpy");
postMessage("ready");
"""
BARE_PAGE = """<script>
window.ready = new Promise((resolve) => {
  new Worker("worker.mjs", { type: "module" }).onmessage = () => resolve(performance.now());
});
</script>"""

# Times are in milliseconds since the navigation began. The step is clicked as soon as it shows.
WATCH_LESSON = """
window.times = {};
new MutationObserver(() => {
  const status = document.querySelector("[role=status]")?.textContent ?? "";
  if (status.startsWith("Next: Forward") && !("firstScreen" in times)) {
    times.firstScreen = null;
    requestAnimationFrame(() => setTimeout(() => {
      times.firstScreen = performance.now();
      document.querySelector("button.step").click();
    }));
  }
  if (status.startsWith("Next: Loss")) times.firstStep ??= performance.now();
}).observe(document, { childList: true, subtree: true, characterData: true });
"""

# From each click until the page has changed and been laid out, in milliseconds.
TIME_STEPS = """async (count) => {
  const times = [];
  while (times.length < count) {
    await new Promise((resolve) => setTimeout(resolve, 40));
    const start = performance.now();
    await new Promise((resolve) => {
      const observer = new MutationObserver(() => (observer.disconnect(), resolve()));
      observer.observe(document.querySelector("[role=status]"), { childList: true });
      document.querySelector("button.step").click();
    });
    document.body.offsetHeight;
    times.push(performance.now() - start);
  }
  return times;
}"""

SPIRAL_IS_LEARNED = """() => new URLSearchParams(location.search).get("data") === "spiral"
  && parseFloat(document.querySelector("#validation-value").textContent) < 0.05"""


def measure_bare_start(browser):
    """Return the seconds that a first visit takes to import NumPy in unmodified Pyodide."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        shutil.copytree(PROJECT_DIRECTORY / "node_modules/pyodide", directory, dirs_exist_ok=True)
        (wheels,) = PROJECT_DIRECTORY.glob("build/cache/wheels/*")
        shutil.make_archive(str(directory / "numpy"), "zip", wheels, "numpy")
        (directory / "worker.mjs").write_text(BARE_WORKER)
        (directory / "index.html").write_text(BARE_PAGE)
        with serve_site(directory) as server, browser.new_context() as context:
            page = context.new_page()
            page.goto(f"{server.url}/")
            return page.evaluate("ready") / 1000


def measure_lesson(page, server, bare_seconds):
    page.add_init_script(WATCH_LESSON)
    page.goto(f"{server.url}/lesson/")
    page.wait_for_function("times.firstStep")
    times = page.evaluate("times")
    first_step = times["firstStep"] / 1000
    print(f"lesson, first screen        {times['firstScreen'] / 1000:6.2f} s   (target 1 s)")
    print(f"bare Pyodide with NumPy     {bare_seconds:6.2f} s")
    print(f"lesson, first step          {first_step:6.2f} s", end="   ")
    print(f"({first_step / bare_seconds:.2f} times the bare start; target 1.3)")
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    megabytes = sum(server.transfer_sizes) / 1e6
    print(f"first visit, whole site     {megabytes:6.2f} MB  (target 12 MB)")
    steps = page.evaluate(TIME_STEPS, 40)
    print(f"a step, median              {statistics.median(steps):6.1f} ms", end="  ")
    print(f"(slowest of 40: {max(steps):.1f} ms; target 50 ms)")


def measure_spiral(page, server):
    page.goto(f"{server.url}/playground/")
    page.wait_for_selector(".loading-indicator", state="detached")
    start = time.perf_counter()
    page.get_by_role("button", name="Spiral", exact=True).first.click()
    page.wait_for_function(SPIRAL_IS_LEARNED)
    print(f"spiral below 0.05           {time.perf_counter() - start:6.2f} s   (target 10 s)")


def measure_checks(page, server):
    """Time every stage with a right solution, and with one that no known mistake explains."""
    for language, source in SOLUTIONS.items():
        course = CourseTab(page, server).open_stage(1, language)
        course.check_program(source)  # waits for both workers to start
        # Unsystematic errors make the checker search all of its mistakes.
        wrong_source = source.replace("exp(", "exp(0.9 * ")
        for label, program in ("right", source), ("wrong", wrong_source):
            course.set_program(program)
            seconds = {}
            for stage in range(1, 10):
                course.select_stage(stage)
                start = time.perf_counter()
                course.check_program()
                seconds[stage] = time.perf_counter() - start
            slowest = max(seconds, key=seconds.get)
            title = f"check, {language}, {label}"
            print(f"{title:28}{seconds[slowest]:6.2f} s   (slowest: stage {slowest}; target 3 s)")


def main():
    with launch_chromium() as browser:
        bare_seconds = measure_bare_start(browser)
        with serve_site() as server, browser.new_context() as context:
            context.set_default_timeout(120_000)
            with context.new_page() as page:
                measure_lesson(page, server, bare_seconds)
            with context.new_page() as page:
                measure_spiral(page, server)
                measure_checks(page, server)


if __name__ == "__main__":
    main()
