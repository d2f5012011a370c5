"""`Lab.dispatch`: what it rejects, what it imports, and that the pages' types match it."""

import json
import subprocess
import sys

import pytest

from glassnet.lab import messages, typescript
from glassnet.lab.api import MAX_SESSIONS, Lab
from glassnet.lab.errors import LabError
from glassnet.lab.lesson.view import create_lesson_view
from glassnet.lab.messages import ApplyAction, OpenRun
from glassnet.lab.playground.view import create_playground_view

WITHOUT_NATIVE_PACKAGES = """
import json, sys, threading
for name in ("starlette", "uvicorn", "polars", "safetensors", "rich", "glassnet.tabular"):
    sys.modules[name] = None
threading.Thread.start = None

from glassnet.lab.api import Lab
from glassnet.lab.lesson.view import create_lesson_view
from glassnet.lab.playground.view import create_playground_view

lab = Lab([create_lesson_view(), create_playground_view(has_tables=False)])

def send(type, **fields):
    return json.loads(lab.dispatch_json(json.dumps({"type": type, **fields})))

assert send("OpenRun", view="lesson", runId="a", query="update=1")["state"]["updateCount"] == 1
assert not send("GetPlaygroundCatalog")["hasTables"]
assert not {"llvmlite", "numba"} & set(sys.modules)  # only the native backend needs them

send("OpenRun", view="playground", runId="b", query="")
play = {"type": "Play", "updateCount": 1}
assert send("ApplyAction", runId="b", action=play)["state"]["updateCount"] == 1
assert send("ExportRun", runId="b", kind="rows")["name"] == "playground.csv"
for response in (
    send("ExportRun", runId="b", kind="model"),
    send("UploadTable", name="a.csv", content=""),
    send("OpenRun", view="playground", runId="b", query="data=table"),
):
    assert "needs the local install" in response["error"]
"""


@pytest.fixture
def lab():
    return Lab([create_lesson_view(), create_playground_view()])


def send_json(lab, body):
    return json.loads(lab.dispatch_json(body))


@pytest.mark.parametrize("module_name", typescript.OUTPUT_DIRECTORIES)
def test_the_typescript_declarations_are_current(module_name):
    committed = typescript.get_output_path(module_name).read_text("utf-8")
    expected = typescript.generate_declarations(module_name)
    assert committed == expected, "run python -m glassnet.lab.typescript"


def test_the_lesson_and_the_toy_sets_need_no_server_table_reader_or_thread():
    subprocess.run([sys.executable, "-c", WITHOUT_NATIVE_PACKAGES], check=True)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (b"", "malformed"),
        (b'{"type": "\xff"}', "malformed"),
        (b'{"type": "Step", "x": ' + b"[" * 50_000, "malformed"),
        (b'{"type": "Step"' + b" " * 70_000 + b"}", "limit of 65,536 bytes"),
        (b'{"type": "Fly"}', "malformed"),
        (b'{"type": "Seek", "updateCount": -1}', "malformed"),
        (b'{"type": "Seek", "updateCount": 2001}', "ends at update 2,000"),
        (b'{"type": "SetLearningRate", "value": 1.5}', "from 0 to 1, not 1.5"),
        (b'{"type": "SetFocus", "focus": {"kind": "bias", "layer": 2, "unit": 0}}', "no bias"),
        (
            b'{"type": "SetParameter", "value": 1, '
            b'"focus": {"kind": "bias", "layer": 0, "unit": 0}}',
            "no parameter",
        ),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_action_is_rejected_and_leaves_the_run_unchanged(lab, action, expected):
    state = lab.dispatch(OpenRun("lesson", "a", "update=3&phase=loss")).state
    body = b'{"type": "ApplyAction", "runId": "a", "action": %s}' % action
    assert expected in send_json(lab, body)["error"]
    assert lab.dispatch(ApplyAction("a", messages.Resume())).state == state


@pytest.mark.parametrize(
    ("view", "query", "expected"),
    [
        ("other", "", "view must be one of lesson, playground"),
        ("lesson", "batch=3", "batch must be 1, 2 or all"),
        ("lesson", "rate=nan", "rate must be a number from 0 to 1"),
        ("lesson", "btach=1", "btach"),
        ("lesson", "update=1.5", "an integer"),
        ("lesson", "update=99999", "ends at update 2,000"),
        ("lesson", "update=2000&phase=update&row=-1", "row must be"),
        ("lesson", "focus=weight.0.2.0", "no weight.0.2.0"),
        ("lesson", "edits=1:rate:7", "from 0 to 1"),
        ("lesson", "edits=1:0:7", "no parameter"),
        ("playground", "edits=1:25:7", "no parameter"),
        ("playground", "edits=1:2:1e999", "from -1000 to 1000"),
        ("playground", "hidden=1,1,1,1,1,1,1", "up to 6 sizes"),
        ("playground", "inputs=", "one or more of"),
        ("playground", "data=slope&loss=cross-entropy", "a loss for classes"),
    ],
)
def test_a_bad_query_gets_an_error_that_names_the_key(lab, view, query, expected):
    request = {"type": "OpenRun", "view": view, "runId": "a", "query": query}
    assert expected in send_json(lab, json.dumps(request))["error"]


def test_the_least_recently_used_run_is_evicted(lab):
    for index in range(MAX_SESSIONS + 1):
        lab.dispatch(OpenRun("lesson", str(index), ""))
        lab.dispatch(ApplyAction("0", messages.Resume()))
    assert lab.dispatch(ApplyAction("0", messages.Step())).state.next_phase == 1
    with pytest.raises(LabError) as raised:
        lab.dispatch(ApplyAction("1", messages.Step()))
    assert raised.value.code == "run-not-open"
