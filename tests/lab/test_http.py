"""The local server: what it serves, and what it rejects."""

import mimetypes
import os
import socket
import subprocess
import sys

import pytest
from starlette.testclient import TestClient

from glassnet.lab.api import Lab
from glassnet.lab.http.server import STATIC_DIRECTORY, create_app
from glassnet.lab.lesson.view import create_lesson_view
from tests.lab.browser import run_lab, send_request

OPEN_LESSON = {"type": "OpenRun", "view": "lesson", "runId": "a", "query": "update=1"}


@pytest.fixture
def client():
    with TestClient(create_app(Lab([create_lesson_view()])), "http://127.0.0.1:8377") as client:
        yield client


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test:8377"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_rejected(client, header):
    for response in (
        client.post("/api", json=OPEN_LESSON, headers=header),
        client.get("/", headers=header),
    ):
        assert response.status_code == 403
        assert f"foreign {next(iter(header))}" in response.json()["error"]


def test_an_oversized_request_is_rejected(client):
    response = client.post("/api", content=b" " * 70_000)
    assert response.status_code == 413
    assert "limit of 65,536 bytes" in response.json()["error"]


def test_files_outside_static_are_not_served(client):
    assert client.get("/static/icon.svg").status_code == 200
    assert client.get("/static/%2e%2e/api.py").status_code == 404


def test_content_types_ignore_the_system_registry(client, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    for path, expected in [
        ("/static/lesson/main.js", "text/javascript"),
        ("/static/styles/base.css", "text/css"),
        ("/", "text/html"),
    ]:
        assert client.get(path).headers["Content-Type"].startswith(expected)


def test_only_the_transport_module_fetches_and_no_url_is_absolute():
    for path in STATIC_DIRECTORY.rglob("*"):
        if path.suffix in (".js", ".css", ".html"):
            source = path.read_text("utf-8")
            assert ("fetch(" in source) == (path.name == "transport.js"), path
            assert '"/static' not in source and 'href="/' not in source, path


def test_the_lesson_responds_before_anything_is_compiled(tmp_path):
    with run_lab(env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) as origin:
        assert send_request(origin, OPEN_LESSON)["state"]["changedParameterCount"] == 5
        assert [
            path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size
        ] == []


def test_a_port_in_use_gives_a_one_line_error():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
        command = [sys.executable, "-m", "glassnet", "lab", "--no-browser", "--port", port]
        result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr == f"error: port {port} is in use; choose another, or --port 0 for any\n"
