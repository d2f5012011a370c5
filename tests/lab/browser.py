"""Starting the lab as users do, and driving its pages in a real browser."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import sync_playwright

AXE_PATH = Path("node_modules", "axe-core", "axe.min.js")
TIMEOUT_MILLISECONDS = 120_000  # enough for the first compilation on a loaded machine

# Pairs of labels or buttons in the diagram that cover each other, and text that is too small.
FIND_LAYOUT_ERRORS = """() => {
  const errors = [];
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) errors.push("the page scrolls sideways");
  const elements = [...document.querySelectorAll(".nodes > :not(.unit-values), .unit-values > *")]
    .map((element) => [element.ariaLabel ?? element.textContent, element.getBoundingClientRect()]);
  const card = document.querySelector(".diagram")?.closest(".card").getBoundingClientRect();
  elements.forEach(([name, a], index) => {
    if (a.left < card.left || a.right > card.right) errors.push(`${name} leaves its card`);
    for (const [other, b] of elements.slice(index + 1)) {
      const xOverlap = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const yOverlap = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (xOverlap > 1 && yOverlap > 1) errors.push(`${name} covers ${other}`);
    }
  });
  for (const element of document.querySelectorAll("body *")) {
    const hasText = [...element.childNodes].some((node) => node.data?.trim());
    if (hasText && parseFloat(getComputedStyle(element).fontSize) < 12) {
      errors.push(`small text: ${element.textContent}`);
    }
  }
  return errors;
}"""


@contextmanager
def run_lab(*arguments, port=0, env=None):
    """`glassnet lab` in its own process. Yields its origin, like http://127.0.0.1:1234."""
    command = [sys.executable, "-m", "glassnet", "lab", *map(str, arguments), "--no-browser"]
    command += ["--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            url = server.stdout.readline()
            assert url.startswith("http://127.0.0.1:"), "the lab didn't start"
            yield "/".join(url.strip().split("/")[:3])
        finally:
            server.send_signal(signal.SIGTERM)


def send_request(origin, request):
    """Return a running lab's response."""
    with build_opener(ProxyHandler({})).open(f"{origin}/api", json.dumps(request).encode()) as body:
        return json.load(body)


@contextmanager
def launch_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "there is no Chromium on PATH; run scripts/browser-tools.sh"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


class Tab:
    """A page in Chromium or Firefox. `errors` has console errors and foreign requests."""

    def __init__(self, page, origin):
        self.page, self.origin, self.errors = page, origin, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("request", self._check_request)

    def _check_request(self, request):
        if self.origin not in request.url and not request.url.startswith("data:"):
            self.errors.append(request.url)

    def open_path(self, path):
        self.page.goto(self.origin + path)
        return self.wait_until_idle()

    def reload_page(self):
        self.page.reload()
        return self.wait_until_idle()

    def traverse_history(self, delta):
        """Press the browser's Back (-1) or Forward (1) button, within this document."""
        self.page.evaluate(
            """delta => new Promise((resolve) => {
              addEventListener("popstate", () => resolve(), {once: true});
              history.go(delta);
            })""",
            delta,
        )
        return self.wait_until_idle()

    def wait_until_idle(self):
        """Wait until every request has been answered and rendered."""
        self.page.wait_for_selector("body[data-busy=false]", timeout=TIMEOUT_MILLISECONDS)
        return self

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click_button(self, name):
        self.get_button(name).click()
        return self.wait_until_idle()

    def step_phases(self, phase_count=1):
        # Playwright's own click first waits for two animation frames.
        script = "count => { while (count--) document.querySelector('button.step').click(); }"
        self.page.evaluate(script, phase_count)
        return self.wait_until_idle()

    def get_text(self, selector):
        return " ".join(self.page.locator(selector).inner_text().split())

    @property
    def status(self):
        return self.page.locator("[role=status]").inner_text()

    @property
    def alert(self):
        return self.page.locator("[role=alert]").inner_text()

    @property
    def losses(self):
        return self.get_text("#training-value"), self.get_text("#validation-value")

    def read_table(self, name):
        """Return the cells of each row, with the header's; no rows if there is no such table."""
        rows = self.page.locator(f'table[aria-label="{name}"] tr')
        return rows.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")

    def find_layout_errors(self):
        return self.page.evaluate(FIND_LAYOUT_ERRORS)

    def find_accessibility_errors(self):
        """Return axe-core's serious and critical violations."""
        paths = (directory / AXE_PATH for directory in Path(__file__).parents)
        source = next(path for path in paths if path.exists()).read_text("utf-8")
        self.page.evaluate(f"() => {{ {source}\n }}")
        violations = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        return [
            (violation["id"], [node["html"] for node in violation["nodes"]])
            for violation in violations
            if violation["impact"] in ("serious", "critical")
        ]
