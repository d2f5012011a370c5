"""A program that misbehaves gets a clear result, and leaves no process behind."""

import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from glassnet.course.checker import MAX_OUTPUT_BYTES, check_stage
from glassnet.course.checker.process import run_program
from glassnet.errors import InputError
from tests.course.programs import TIMEOUT_SECONDS

IS_WINDOWS = sys.platform == "win32"
SLEEP = "time.sleep(600)"
SPAWN = (
    f"print(subprocess.Popen([sys.executable, '-c', 'import time; {SLEEP}'], {{}}).pid, flush=True)"
)


def make_command(script):
    modules = [name for name in ("ctypes", "os", "subprocess", "time") if f"{name}." in script]
    return [sys.executable, "-S", "-c", f"import {', '.join(['sys', *modules])}\n{script}"]


def create_script_runner(script, timeout_seconds=TIMEOUT_SECONDS):
    return partial(run_program, make_command(script), timeout_seconds=timeout_seconds)


def wait_until(is_true):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_both_streams_and_the_exit_code():
    run = create_script_runner("print(input()); print('log', file=sys.stderr); sys.exit(3)")
    result = run("request\n")
    assert (result.stdout, result.stderr, result.exit_code) == ("request\n", "log\n", 3)


def test_program_need_not_read_a_large_request():
    assert create_script_runner("print(1)")("x" * 2**20).stdout == "1\n"


def test_crlf_is_accepted_only_on_windows():
    result = create_script_runner(r"sys.stdout.buffer.write(b'1\r\n')")("")
    assert result.stdout == ("1\n" if IS_WINDOWS else "1\r\n")


@pytest.mark.parametrize(
    ("script", "timeout_seconds", "problem"),
    [
        (SLEEP, 0.1, "timed out after 0.1 s"),
        (f"os.close(1); os.close(2); {SLEEP}", 0.1, "timed out after 0.1 s"),
        ("while True: print('y' * 999)", TIMEOUT_SECONDS, "printed more than 4 MiB"),
        (
            "while True: print('y' * 999, file=sys.stderr)",
            TIMEOUT_SECONDS,
            "printed more than 4 MiB",
        ),
        (
            "os._exit(-0x3FFFFFFB)" if IS_WINDOWS else "os.kill(os.getpid(), 11)",
            TIMEOUT_SECONDS,
            "crashed (",
        ),
        ("sys.exit(7)", TIMEOUT_SECONDS, "exited with code 7"),
        (
            r"sys.exit('Traceback\n    error = y - p\nNameError')",
            TIMEOUT_SECONDS,
            "exited with code 1",
        ),
        ("pass", TIMEOUT_SECONDS, "printed nothing"),
        (r"os.write(1, b'\377\376\0')", TIMEOUT_SECONDS, "printed no JSON answer"),
    ],
)
def test_misbehaving_program(script, timeout_seconds, problem):
    process_result = create_script_runner(script, timeout_seconds)("")
    assert len(process_result.stdout) <= MAX_OUTPUT_BYTES + 2**16
    result = check_stage(1, lambda request: process_result)
    assert (result.status, result.mistakes, result.format_mistakes) == ("failed", [], [])
    assert problem in result.explanation[0]


def test_stage_ends_at_the_first_timeout():
    result = check_stage(9, create_script_runner(SLEEP, 0.1))
    assert result.failed_count == 1
    assert result.explanation[-1] == "The rest of this stage's cases were not run."


def test_missing_executable():
    with pytest.raises(InputError, match=r"cannot start '\./missing': \w"):
        run_program(["./missing"], "", 1)


@pytest.mark.parametrize(
    ("script", "is_killed"),
    [
        (SPAWN.format(""), False),
        (SPAWN.format("") + "\nwhile True: print('y' * 999, file=sys.stderr)", True),
        pytest.param(
            SPAWN.format("creationflags=8" if IS_WINDOWS else "start_new_session=True"),
            False,
            marks=pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no subreaper"),
        ),
    ],
    ids=["exits", "killed", "detached"],
)
def test_descendants_are_killed_with_the_program(script, is_killed):
    with subprocess.Popen(make_command(SLEEP)) as unrelated:
        try:
            result = create_script_runner(script)("")
            assert unrelated.poll() is None
        finally:
            unrelated.kill()
    assert bool(result.kill_reason) == is_killed
    wait_until(lambda: not psutil.pid_exists(int(result.stdout)))


@pytest.mark.skipif(IS_WINDOWS, reason="a test cannot send Ctrl-C to one Windows process")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_program_is_killed_with_the_checker(signal_number, tmp_path):
    pid_path = tmp_path / "pid"
    program = ["sh", "-c", 'echo $$ > "$0"; exec sleep 600', pid_path]
    with subprocess.Popen(
        [sys.executable, "-m", "glassnet", "check", "--timeout", "600", "--", *program],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as checker:
        wait_until(lambda: pid_path.exists() and pid_path.read_text())
        checker.send_signal(signal_number)
    assert checker.returncode == 128 + signal_number
    assert not psutil.pid_exists(int(pid_path.read_text()))
