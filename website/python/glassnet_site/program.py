"""Runs a learner's Python program many times in one interpreter, each time as a new process would.

Starting Pyodide takes seconds, so a run gets a new `__main__` module and new standard streams
instead. The streams are on file descriptors 0 to 2, so `open(0)` and `os.write(1, ...)` work.
"""

import os
import sys
import traceback
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType

PROGRAM_PATH = Path("mynet.py")
INPUT_PATH = Path("/dev/stdin")  # a regular file in Pyodide's in-memory file system

# A program may close its standard streams, so each run gets duplicates of these.
_OUTPUT_DESCRIPTORS = {1: os.dup(1), 2: os.dup(2)}


def run_program(source: str, input_text: str) -> int:
    """Run `source` with `input_text` on standard input, and return its exit code."""
    _reset_streams(input_text)
    sys.argv = [str(PROGRAM_PATH)]
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = str(PROGRAM_PATH)
    try:
        exec(_compile_program(source), vars(module))
    except SystemExit as system_exit:
        if isinstance(system_exit.code, int | None):
            return system_exit.code or 0
        print(system_exit.code, file=sys.stderr)
        return 1
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    finally:
        for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
            with suppress(AttributeError, OSError, ValueError):  # replaced or closed
                stream.flush()  # type: ignore[union-attr]
        # Finalize the program's file objects now: later they would close the next run's streams.
        vars(module).clear()
    return 0


@lru_cache(maxsize=1)
def _compile_program(source: str) -> CodeType:
    """Compile with assertions and docstrings, although the interpreter runs as under -OO."""
    # Tracebacks read their source lines from this file.
    PROGRAM_PATH.write_text(source, encoding="utf-8")
    return compile(PROGRAM_PATH.read_bytes(), PROGRAM_PATH, "exec", dont_inherit=True, optimize=0)


def _reset_streams(input_text: str) -> None:
    # Release the previous run's streams first, in case it opened them with closefd=True.
    sys.stdin = sys.stdout = sys.stderr = None
    for descriptor, original in _OUTPUT_DESCRIPTORS.items():
        os.dup2(original, descriptor)
    INPUT_PATH.write_text(input_text, encoding="utf-8")
    if descriptor := os.open(INPUT_PATH, os.O_RDONLY):
        os.dup2(descriptor, 0)
        os.close(descriptor)
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        mode, buffering = "w" if descriptor else "r", 1 if name == "stderr" else -1
        stream = open(descriptor, mode, buffering, "utf-8", closefd=False)  # noqa: SIM115
        vars(sys)[name] = vars(sys)[f"__{name}__"] = stream
