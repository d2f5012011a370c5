"""The checker's results, for a terminal and as JSON."""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence

from rich.text import Text

from glassnet.course.checker.cases import Json
from glassnet.course.checker.results import StageResult
from glassnet.errors import escape_control_characters

MAX_OUTPUT_LINES = 12
STATUS_STYLES = {"failed": "red", "not-started": "dim", "passed": "green"}  # most urgent first


def have_all_passed(results: list[StageResult]) -> bool:
    return all(result.status == "passed" for result in results)


def serialize_results(results: list[StageResult]) -> Json:
    return {"passed": have_all_passed(results), "stages": list(map(serialize_stage, results))}


def serialize_stage(result: StageResult) -> Json:
    example = result.example
    return {
        "stage": result.stage,
        "op": result.op,
        "status": result.status,
        "cases": result.case_count,
        "failed": result.failed_count,
        "mistake": result.mistakes[0] if result.mistakes else None,
        "mistakes": result.mistakes,
        "format_mistakes": result.format_mistakes,
        "explanation": " ".join(result.explanation),
        "request": example and json.loads(example.request),
        "expected": example and example.expected,
        "got": example and example.stdout,
    }


def format_headline(result: StageResult) -> Text:
    failed_count, case_count = result.failed_count, result.case_count
    outcome = {
        "passed": f"all {case_count} cases pass",
        "failed": f"{failed_count} of {case_count} cases fail{'s' * (failed_count == 1)}",
        "not-started": "not started",
    }[result.status]
    return Text(f"Stage {result.stage}, {result.op}: {outcome}.", STATUS_STYLES[result.status])


def format_summary(result: StageResult) -> Text:
    causes = f"  ({escape_control_characters(result.summary)})" if result.summary else ""
    return Text.assemble(format_headline(result), causes)


def format_details(results: list[StageResult], command: Sequence[str]) -> Iterator[Text]:
    """Describe the first failing stage or, if none fails, the first that is not started."""
    if have_all_passed(results):
        yield from (Text(), Text("Every stage that was checked passes.", "bold green"))
        return
    result = min(results, key=lambda it: list(STATUS_STYLES).index(it.status))
    example = result.example
    assert example
    if len(results) > 1:  # a single stage's headline is just above
        yield from (Text(), format_headline(result))
    yield from (Text(escape_control_characters(line), "bold") for line in result.explanation)
    yield from format_block(f"Request: {example.description}", [example.request])
    rejection = "nothing; `error` on standard error, and exit code 1"
    yield from format_block("Expected answer", [example.expected.strip() or rejection])
    yield from format_block("Your answer", get_last_lines(example.stdout) or ["nothing"])
    yield from format_block("Your standard error", get_last_lines(example.stderr))
    yield from format_block("The correct values, step by step", example.worked_solution)
    if sys.platform == "win32":
        title, command_line = (
            "To repeat this case in PowerShell",
            f"& {subprocess.list2cmdline(command)}",
        )
    else:
        title, command_line = "To repeat this case", shlex.join(command)
    yield from format_block(title, [f"echo '{example.request}' | {command_line}"])
    passes_stage_6 = any(it.stage == 6 and it.status == "passed" for it in results)
    if passes_stage_6 and result.stage <= 5 and example.expected and not example.stdout:
        hint = "If your course has other fields in stages 1 to 5, check with --stage 6."
        yield from (Text(), Text(hint, "dim"))


def format_block(title: str, lines: list[str]) -> Iterator[Text]:
    if lines:
        yield from (Text(), Text(title, "cyan"))
        yield from (Text(f"  {escape_control_characters(line)}") for line in lines)


def get_last_lines(text: str) -> list[str]:
    lines = text.removesuffix("\n").split("\n") if text else []
    return ["…"] * (len(lines) > MAX_OUTPUT_LINES) + lines[-MAX_OUTPUT_LINES:]
