import pytest

from tests.lab.browser import Tab, launch_chromium, run_lab
from tests.lab.firefox import Browser as Firefox


@pytest.fixture(scope="session")
def origin():
    with run_lab() as url:
        yield url


# Playwright keeps an event loop running, which must be gone before other areas' tests start theirs.
@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def idle_pages(browser):
    """Pages that earlier tests have finished with. A new one costs a browser process."""
    return []


@pytest.fixture
def new_tab(browser, idle_pages):
    """Opens tabs, and fails the test if one logs an error or calls another host."""
    tabs = []

    def open_tab(origin, width=1280, color_scheme="light", reduced_motion="reduce"):
        page = idle_pages.pop() if idle_pages else browser.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        if not isinstance(browser, Firefox):  # which has no command for this
            page.emulate_media(color_scheme=color_scheme, reduced_motion=reduced_motion)
        tabs.append(Tab(page, origin))
        return tabs[-1]

    yield open_tab
    errors = [error for tab in tabs for error in tab.errors]
    for tab in tabs:
        # A page that is playing stores its query until it is left.
        tab.page.evaluate("addEventListener('pagehide', () => sessionStorage.clear())")
        tab.page.goto("about:blank")
        idle_pages.append(tab.page)
    assert errors == []


@pytest.fixture
def tab(new_tab, origin):
    return new_tab(origin)
