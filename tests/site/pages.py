"""Driving the site's pages, in Chromium or Firefox."""

from tests.lab.browser import TIMEOUT_MILLISECONDS, Tab
from tests.site.server import PROJECT_DIRECTORY, SUBDIRECTORY

SOLUTIONS = {
    language: (PROJECT_DIRECTORY / "tests/course/solutions" / name).read_text("utf-8")
    for language, name in [("python", "mynet.py"), ("javascript", "mynet.js")]
}

# Select all and paste. Typed text would be indented and have its brackets closed.
PASTE_PROGRAM = """(source) => {
  const editor = document.querySelector("[role=textbox]");
  const modifier = navigator.platform.startsWith("Mac") ? "metaKey" : "ctrlKey";
  editor.dispatchEvent(new KeyboardEvent("keydown", { key: "a", [modifier]: true }));
  const clipboardData = { getData: () => source };
  editor.dispatchEvent(Object.assign(new Event("paste"), { clipboardData }));
}"""


class SiteTab(Tab):
    def __init__(self, page, server):
        super().__init__(page, server.origin)
        self.site_url = server.url

    def open_path(self, path):
        return super().open_path(SUBDIRECTORY + path)


class CourseTab(SiteTab):
    def open_stage(self, stage, language):
        self.page.goto(f"{self.site_url}/course/?stage={stage}&language={language}")
        return self

    def click_element(self, selector):
        self.page.evaluate("selector => document.querySelector(selector).click()", selector)

    def select_stage(self, stage, language=None):
        self.click_element(f'#stages [data-stage="{stage}"]')
        if language:
            self.click_element(f"#language [value={language}]")

    def set_program(self, source):
        self.page.evaluate(PASTE_PROGRAM, source)

    def check_program(self, source=None, button="#check"):
        """Return the text of the Result region."""
        if source is not None:
            self.set_program(source)
        self.click_element(button)
        return self.wait_for_result()

    def wait_for_result(self):
        self.page.wait_for_selector("#result[aria-busy=false]", timeout=TIMEOUT_MILLISECONDS)
        return self.get_text("#result")

    def wait_for_boundary(self):
        """Return the sentence under the two pictures."""
        self.page.wait_for_selector("#agreement:not(:empty)", timeout=TIMEOUT_MILLISECONDS)
        return self.get_text("#agreement")

    def get_mistake_ids(self):
        return self.page.locator("#result .mistakes li").evaluate_all(
            "items => items.map((item) => item.textContent)"
        )

    def get_statuses(self):
        return self.page.locator("#stages a").evaluate_all("links => links.map((a) => a.className)")
