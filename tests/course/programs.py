"""The test solutions, with parts of their text replaced, as runners for the checker."""

import io
import shutil
import subprocess
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path

import pytest

from glassnet.course.checker import ProcessResult
from glassnet.course.checker.process import run_program

SOLUTIONS = Path(__file__).parent / "solutions"
TIMEOUT_SECONDS = 120


def apply_edits(source, edits):
    for old, new in edits.items():
        assert old in source, f"the source has no {old!r}"
        source = source.replace(old, new)
    return source


def read_solution(name):
    return (SOLUTIONS / name).read_text(encoding="utf-8")


def create_runner(*command, timeout_seconds=TIMEOUT_SECONDS):
    return partial(run_program, list(map(str, command)), timeout_seconds=timeout_seconds)


def require_executable(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def build_source(name, source, directory, timeout_seconds=TIMEOUT_SECONDS):
    """Return a runner of `source`, whose language follows from the file name `name`."""
    if name.endswith(".py"):
        return create_python_runner(source)
    path = directory / name
    path.write_text(source, encoding="utf-8")
    if path.suffix == ".js":
        command = [require_executable("node"), path]
    elif path.suffix == ".java":
        subprocess.run([require_executable("javac"), path], check=True)
        # A locale with a decimal comma must not change the output.
        command = ["java", "-Duser.language=de", "-cp", directory, path.stem]
    else:
        compiler, command = "cc" if path.suffix == ".c" else "c++", [path.with_suffix("")]
        subprocess.run(
            [require_executable(compiler), "-w", path, "-o", *command, "-lm"], check=True
        )
    return create_runner(*command, timeout_seconds=timeout_seconds)


def build_solution(name, edits, directory=None):
    return build_source(name, apply_edits(read_solution(name), edits), directory)


def build_c(edits, directory):
    return build_solution("mynet.c", edits, directory)


def build_javascript(edits, directory):
    return build_solution("mynet.js", edits, directory)


def build_python(edits, directory=None):
    return build_solution("mynet.py", edits)


def create_python_runner(source):
    """Run a script as Python would, without the cost of starting Python for each case."""
    code = compile(source, "mynet.py", "exec")

    @cache
    def run_request(request):
        stdout, stderr, exit_code = io.StringIO(), io.StringIO(), 0
        original_stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(request.encode()))
        with redirect_stdout(stdout), redirect_stderr(stderr):
            try:
                exec(code, {"__name__": "__main__"})
            except SystemExit as error:
                exit_code = error.code
                if isinstance(exit_code, str):
                    print(exit_code, file=sys.stderr)
                    exit_code = 1
            except Exception as error:
                print(*traceback.format_exception_only(error), end="", file=sys.stderr)
                exit_code = 1
            finally:
                sys.stdin = original_stdin
        return ProcessResult(stdout.getvalue(), stderr.getvalue(), exit_code)

    return run_request


def run_glassnet(*arguments, stdin=""):
    command = [sys.executable, "-m", "glassnet", *arguments]
    return subprocess.run(
        command, input=stdin, encoding="utf-8", capture_output=True, timeout=TIMEOUT_SECONDS
    )
