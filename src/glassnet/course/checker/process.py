"""Running a command on one request, with limits on its time and its output."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Event, Thread
from typing import IO

from glassnet.course.checker.process_tree import start_process_tree
from glassnet.course.checker.results import MAX_OUTPUT_BYTES, ProcessResult
from glassnet.errors import InputError

POLL_SECONDS = 0.1  # on Windows, Ctrl-C does not interrupt a wait
DRAIN_TIMEOUT_SECONDS = 2  # a descendant that cannot be killed may keep a pipe open


def run_program(command: Sequence[str], request: str, timeout_seconds: float) -> ProcessResult:
    """Run `command` with `request` on standard input, then kill all that it started."""
    executable = shutil.which(command[0])  # on Windows, this also finds .cmd and .bat files
    stdout, stderr, is_done = bytearray(), bytearray(), Event()
    try:
        with start_process_tree([executable or command[0], *command[1:]]) as process:
            # Windows cannot select on pipes, so each gets a thread.
            threads = [
                Thread(target=write_stream, args=(process.stdin, request.encode()), daemon=True),
                Thread(target=read_stream, args=(process.stdout, stdout, is_done), daemon=True),
                Thread(target=read_stream, args=(process.stderr, stderr, is_done), daemon=True),
                Thread(target=wait_for_exit, args=(process, is_done), daemon=True),
            ]
            for thread in threads:
                thread.start()
            deadline = time.monotonic() + timeout_seconds
            while not is_done.is_set() and (remaining := deadline - time.monotonic()) > 0:
                is_done.wait(min(remaining, POLL_SECONDS))
            has_timed_out = not is_done.is_set()
    except OSError as error:
        raise InputError(
            f"cannot start {command[0]!r}: {error.strerror}; after `--`, type the command as you "
            "would run it, like `python mynet.py` or `./mynet`"
        ) from None
    for thread in threads:
        thread.join(DRAIN_TIMEOUT_SECONDS)

    kill_reason = ""
    if max(len(stdout), len(stderr)) > MAX_OUTPUT_BYTES:
        kill_reason = f"printed more than {MAX_OUTPUT_BYTES // 2**20} MiB"
    elif has_timed_out:
        kill_reason = f"timed out after {timeout_seconds:g} s (--timeout sets that)"
    # Under WSL, an .exe is a Windows program too.
    is_windows_program = sys.platform == "win32" or command[0].lower().endswith(".exe")
    stdout_text, stderr_text = (
        stream.decode(errors="backslashreplace").replace(
            "\r\n", "\n" if is_windows_program else "\r\n"
        )
        for stream in (stdout, stderr)
    )
    return ProcessResult(stdout_text, stderr_text, process.returncode, kill_reason)


def write_stream(stream: IO[bytes], data: bytes) -> None:
    with suppress(OSError), stream:  # the program may exit without reading
        stream.write(data)


def read_stream(stream: IO[bytes], buffer: bytearray, is_done: Event) -> None:
    with stream:
        while len(buffer) <= MAX_OUTPUT_BYTES:
            if not (chunk := os.read(stream.fileno(), 2**16)):
                return
            buffer.extend(chunk)
    is_done.set()


def wait_for_exit(process: subprocess.Popen[bytes], is_done: Event) -> None:
    process.wait()
    is_done.set()
