"""Drives the stock Firefox over WebDriver BiDi, with the few methods of Playwright that we use.

Playwright's own BiDi channel opens no page in Firefox ESR 153: it requires the command
emulation.setMediaFeaturesOverride, which that version lacks.
"""

import base64
import json
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from websockets.sync.client import connect

TIMEOUT_MILLISECONDS = 90_000
# WebDriver's code points for the keys that have no character.
KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}


class BidiError(Exception):
    pass


def wait_until(get_value, description, timeout=TIMEOUT_MILLISECONDS):
    """Return the first true value of `get_value()`."""
    deadline = time.monotonic() + timeout / 1000
    while not (value := get_value()):
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        time.sleep(0.02)
    return value


@contextmanager
def launch_firefox():
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    assert executable, "there is no Firefox on PATH; run scripts/browser-tools.sh"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        log_path = Path(profile, "output.log")
        command = [executable, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
        with (
            log_path.open("w") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as process,
        ):
            try:
                url = wait_until(lambda: re.search(r"ws://\S+", log_path.read_text()), "Firefox")[0]
                options = {"max_size": None, "max_queue": None, "ping_interval": None}
                with connect(f"{url}/session", proxy=None, open_timeout=90, **options) as socket:
                    yield Browser(socket)
            finally:
                process.terminate()


class Browser:
    def __init__(self, socket):
        self._socket, self._command_ids, self._pages = socket, count(), {}
        self.send_command("session.new", capabilities={})
        self.send_command(
            "session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"]
        )

    def new_page(self):
        context = self.send_command("browsingContext.create", type="window")["context"]
        self._pages[context] = Page(self, context)
        return self._pages[context]

    def send_command(self, method, **parameters):
        """Return the command's result, and deliver the events that arrive before it."""
        command_id = next(self._command_ids)
        self._socket.send(json.dumps({"id": command_id, "method": method, "params": parameters}))
        while True:
            message = json.loads(self._socket.recv(TIMEOUT_MILLISECONDS / 1000))
            if message["type"] == "event":
                self._deliver_event(message["method"], message["params"])
            elif message["type"] == "error":
                raise BidiError(f"{method}: {message['error']}: {message['message']}")
            elif message["id"] == command_id:
                return message["result"]

    def _deliver_event(self, method, event):
        page = self._pages.get(event.get("source", event).get("context"))
        if page is None:
            return
        if method == "network.beforeRequestSent":
            page.emit_event("request", SimpleNamespace(url=event["request"]["url"]))
        elif event["type"] == "javascript":
            page.emit_event("pageerror", event["text"])
        else:
            page.emit_event("console", SimpleNamespace(type=event["level"], text=event["text"]))


class Page:
    def __init__(self, browser, context):
        self._browser, self._context, self._listeners = browser, context, defaultdict(list)

    @property
    def url(self):
        return self.evaluate("location.href")

    def on(self, name, listener):
        self._listeners[name].append(listener)

    def emit_event(self, name, event):
        for listener in self._listeners[name]:
            listener(event)

    def send_command(self, method, **parameters):
        return self._browser.send_command(method, context=self._context, **parameters)

    def goto(self, url):
        self.send_command("browsingContext.navigate", url=url, wait="complete")

    def reload(self):
        self.send_command("browsingContext.reload", wait="complete")

    def close(self):
        self.send_command("browsingContext.close")

    def set_viewport_size(self, size):
        self.send_command("browsingContext.setViewport", viewport=size)

    def screenshot(self, path):
        data = self.send_command("browsingContext.captureScreenshot")["data"]
        Path(path).write_bytes(base64.b64decode(data))

    def evaluate(self, expression, argument=None):
        """Evaluate an expression, or call a function with `argument`. Values must be JSON."""
        return self.call_function(expression, json.dumps(argument))

    def call_function(self, expression, argument_source, nodes=()):
        declaration = f"""async (...nodes) => {{
          const value = ({expression});
          const result = await (typeof value === "function" ? value({argument_source}) : value);
          return JSON.stringify(result ?? null);
        }}"""
        response = self._browser.send_command(
            "script.callFunction",
            functionDeclaration=declaration,
            arguments=[{"sharedId": node["sharedId"]} for node in nodes],
            target={"context": self._context},
            awaitPromise=True,
        )
        if response["type"] == "exception":
            raise BidiError(response["exceptionDetails"]["text"])
        return json.loads(response["result"]["value"])

    def wait_for_function(self, expression, arg=None, timeout=TIMEOUT_MILLISECONDS):
        wait_until(lambda: self.evaluate(expression, arg), expression, timeout)

    def wait_for_selector(self, selector, timeout=TIMEOUT_MILLISECONDS):
        self.wait_for_function("selector => !!document.querySelector(selector)", selector, timeout)

    def locator(self, selector):
        return Locator(self, {"type": "css", "value": selector})

    def get_by_role(self, role, name=None, exact=True):
        assert exact, "WebDriver BiDi matches only whole names"
        value = {"role": role} | ({"name": name} if name else {})
        return Locator(self, {"type": "accessibility", "value": value})


class Locator:
    """Acts on the first element that matches, and waits for one to exist."""

    def __init__(self, page, query):
        self._page, self._query = page, query

    def evaluate(self, function):
        return self._page.call_function(function, "nodes[0]", [self._wait_for_node()])

    def evaluate_all(self, function):
        return self._page.call_function(function, "nodes", self._find_nodes())

    def inner_text(self):
        return self.evaluate("element => element.innerText")

    def input_value(self):
        return self.evaluate("element => element.value")

    def blur(self):
        self.evaluate("element => element.blur()")

    def click(self):
        self.evaluate("element => element.scrollIntoView({block: 'center'})")
        origin = {"type": "element", "element": {"sharedId": self._wait_for_node()["sharedId"]}}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        buttons = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform_actions("pointer", [move, *buttons])

    def fill(self, text):
        self.evaluate("""element => {
          element.focus();
          if (element.select) element.select();
          else getSelection().selectAllChildren(element);
        }""")
        self._type_keys(text.replace("\n", KEYS["Enter"]) or KEYS["Backspace"])

    def press(self, key):
        self.evaluate("element => element.focus()")
        self._type_keys(KEYS.get(key, key))

    def _type_keys(self, keys):
        kinds = ("keyDown", "keyUp")
        self._perform_actions("key", [{"type": t, "value": key} for key in keys for t in kinds])

    def _perform_actions(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._page.send_command("input.performActions", actions=[source])

    def _find_nodes(self):
        return self._page.send_command("browsingContext.locateNodes", locator=self._query)["nodes"]

    def _wait_for_node(self):
        return wait_until(self._find_nodes, self._query["value"])[0]
