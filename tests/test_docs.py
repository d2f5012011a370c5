"""Every example in the manual runs, and prints what the page says that it prints.

A page's blocks run in order, in a directory that holds `penguins.csv`. Python blocks share one
namespace. In a console block each `$` line is a command, and any lines under it are its output, in
which `…` stands for anything.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from glassnet.datasets import penguins

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def run_command(command, expected):
    is_server = command.startswith("glassnet lab")
    with subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", f"exec {command}" if is_server else command],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if is_server else subprocess.STDOUT,
        text=True,
    ) as process:
        if is_server:
            address = process.stdout.readline()
            process.terminate()
            assert address.startswith("http://127.0.0.1:"), command
            return
        output = process.stdout.read()
    assert process.returncode == 0, f"{command}\n{output}"
    if expected.strip():
        pattern = ".*".join(map(re.escape, strip_lines(expected).split("…")))
        assert re.fullmatch(pattern, strip_lines(output), re.DOTALL), f"{command}\n{output}"


def strip_lines(text):
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


@each_page
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("BROWSER", "true")
    shutil.copy(penguins.PATH, "penguins.csv")
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            assert code.startswith("$ ")
            for command, expected in COMMAND.findall(code):
                run_command(command, expected)


@each_page
def test_links_resolve(page):
    prose = BLOCK.sub("", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
