"""`glassnet check` from the command line: the report, the JSON and usage errors."""

import json
import re
import subprocess
import sys

import pytest

from tests.course.programs import apply_edits, create_runner, read_solution, run_glassnet


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """A program that sums its gradient and omits the ½, in a path that needs quoting."""
    path = tmp_path_factory.mktemp("a space") / "mynet.py"
    edits = {"divisor = row_count": "divisor = 1", "0.5 * (a": "(a"}
    path.write_text(apply_edits(read_solution("loops.py"), edits), encoding="utf-8")
    return [sys.executable, "-S", str(path)]


def test_glassnet_run_passes():
    reference = [sys.executable, "-m", "glassnet", "run"]
    process = run_glassnet(
        "check", "--timeout", "120", "--stage", "6", "--stage", "4", "--", *reference
    )
    assert process.returncode == 0
    assert process.stdout.splitlines()[:2] == [
        "Stage 4, step: all 6 cases pass.",
        "Stage 6, train-and-predict: all 16 cases pass.",
    ]


def test_only_the_first_failing_stage_is_detailed(command):
    process = run_glassnet(
        "check", "--timeout", "120", "--stage", "5", "--stage", "6", "--", *command
    )
    lines = process.stdout.splitlines()
    assert process.returncode == 1
    assert re.fullmatch(r"Stage 6, .*: \d+ of 16 cases fail\.  \(sum-not-mean\)", lines[1])
    assert lines[3].startswith("Stage 5, train-epoch")
    assert lines[4:7] == [
        "Your squared error leaves out the ½ of ½(ŷ − y)².",
        "Your gradient is summed over the rows but never divided by their number.",
        "Together they reproduce every answer that you printed.",
    ]
    assert lines.count("The correct values, step by step") == 1
    if sys.platform != "win32":
        repeated = subprocess.check_output(lines[-1], shell=True, text=True)
        assert repeated.strip() == lines[lines.index("Your answer") + 1].strip()


def test_json_report(command):
    arguments = ["--json", "--timeout", "120", "--stage", "4", "--stage", "5"]
    report = json.loads(run_glassnet("check", *arguments, "--", *command).stdout)
    passed, failed = report["stages"]
    assert report["passed"] is False
    assert (passed["status"], passed["mistake"], passed["mistakes"]) == ("passed", None, [])
    assert (failed["stage"], failed["op"], failed["mistake"]) == (5, "train-epoch", "missing-half")
    assert failed["mistakes"] == ["missing-half", "sum-not-mean"]
    request = json.dumps(failed["request"])
    assert run_glassnet("run", stdin=request).stdout == failed["expected"]
    assert create_runner(*command)(request).stdout == failed["got"]


def test_control_characters_in_program_output_are_escaped():
    stdout, stderr = b'{"z":1,"\033[2J[bold]":1}\r\302\233\377', b"\033]0;x\a"
    script = f"import os; os.write(1, {stdout}); os.write(2, {stderr})"
    process = run_glassnet(
        "check", "--timeout", "120", "--stage", "4", "--", sys.executable, "-c", script
    )
    assert process.stdout.replace("\n", "").isprintable()
    assert r'"\x1b[2J[bold]":1}\r\x9b\xff' in process.stdout


def test_missing_script_gets_its_error_and_no_advice_on_stages():
    process = run_glassnet(
        "check", "--timeout", "120", "--stage", "4", "--", sys.executable, "missing.py"
    )
    assert "can't open file" in process.stdout
    assert "--stage" not in process.stdout
    assert "step by step" not in process.stdout


@pytest.mark.parametrize(
    "arguments",
    [[], ["--stage", "10", "--", "true"], ["--timeout", "0", "--", "true"], ["--timeout", "x"]],
)
def test_usage_error(arguments):
    process = run_glassnet("check", *arguments)
    assert (process.returncode, process.stdout, process.stderr[:6]) == (2, "", "error:")
