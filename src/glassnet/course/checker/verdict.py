"""Comparing one run of a program with the reference solution, before any diagnosis."""

import math
import re
import signal
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from glassnet.course.checker.cases import Case, Json
from glassnet.course.checker.output import Numbers, flatten, iterate_leaves, parse_answer
from glassnet.course.checker.results import ProcessResult
from glassnet.course.checker.rounding import is_rounded
from glassnet.course.protocol import parse_request
from glassnet.course.stages import compute_response

ERROR_LINE = re.compile(r"^\W{0,20}error\b", re.IGNORECASE | re.MULTILINE)
# A stack trace may quote a variable called `error`, but it indents what it quotes.
UNINDENTED_ERROR = re.compile(r"^(?!\s).*error", re.MULTILINE)
COMPILER_ERROR = re.compile(
    r"^\S.{0,200}?(?::\d+: (?:fatal )?error| at \S+ line \d+, )", re.MULTILINE
)
MIN_WINDOWS_EXCEPTION_CODE = 0xC0000000


class Difference(NamedTuple):
    path: str
    actual: float
    expected: float


@dataclass(frozen=True, eq=False)
class Verdict:
    case: Case
    result: ProcessResult
    numbers: Numbers | None = None  # None if the program printed no usable answer
    differences: list[Difference] = field(default_factory=list)
    format_mistakes: set[str] = field(default_factory=set)
    problem: str = ""  # any other failure; completes "your program ..."

    @property
    def has_failed(self) -> bool:
        return bool(self.format_mistakes or self.problem or self.differences)


@cache
def compute_expected(case: Case) -> Json:
    """Return the unrounded response of `glassnet run`."""
    return compute_response(parse_request(case.text.encode()))


def is_rejection(result: ProcessResult) -> bool:
    return result.exit_code == 1 and "error" in result.stderr and not result.kill_reason


def is_deliberate_rejection(result: ProcessResult) -> bool:
    is_reported = UNINDENTED_ERROR.search(result.stderr) and not COMPILER_ERROR.search(
        result.stderr
    )
    return is_rejection(result) and bool(is_reported)


def judge_valid_case(case: Case, result: ProcessResult, allow_decimal_comma: bool) -> Verdict:
    expected = compute_expected(case)
    answer = (
        None if result.kill_reason else parse_answer(result.stdout, expected, allow_decimal_comma)
    )
    # After a crash, an object that is not clearly an answer is a log line.
    if answer is None or (result.exit_code and (answer.shape_error or answer.is_foreign)):
        if result.kill_reason or result.exit_code:
            return Verdict(case, result, problem=describe_exit(result))
        return Verdict(
            case, result, problem=f"printed {'no JSON answer' if result.stdout else 'nothing'}"
        )

    numbers, differences = answer.numbers, list[Difference]()
    problem = f"answered, but then {describe_exit(result)}" if result.exit_code else ""
    if answer.shape_error:
        problem = f"gave an answer of another shape: {answer.shape_error}"
    if numbers:
        for (path, value), actual in zip(iterate_leaves(expected), flatten(numbers), strict=True):
            if not math.isfinite(actual):
                numbers, differences, problem = (
                    None,
                    [],
                    f"printed NaN, infinity or null for {path}",
                )
                break
            if not is_rounded(actual, value):
                differences.append(Difference(path, actual, value))
    return Verdict(case, result, numbers, differences, answer.format_mistakes, problem)


def judge_invalid_case(case: Case, result: ProcessResult, valid_case: Case) -> Verdict:
    """`valid_case` is of the same stage; its response shows what an answer looks like."""
    if result.kill_reason or not 0 <= result.exit_code < MIN_WINDOWS_EXCEPTION_CODE:
        return Verdict(case, result, problem=describe_exit(result))
    stdout, stderr = result.stdout, result.stderr
    answer = parse_answer(stdout, compute_expected(valid_case))
    has_answered = answer is not None and not (
        answer.is_foreign or (answer.shape_error and result.exit_code)
    )
    # A log may mention "mean error". Beside other output, a report starts with the word.
    is_on_stdout = bool(ERROR_LINE.search(stdout)) or (
        not has_answered and "error" in stdout.lower() and "error" not in stderr.lower()
    )
    is_on_stderr = bool(ERROR_LINE.search(stderr)) or (not has_answered and "error" in stderr)
    # Node.js prints an uncaught exception as "Error: …" too, but with an indented stack trace.
    has_trace = bool(re.search(r"^\s+at ", stderr, re.MULTILINE))
    symptoms = {
        "accepts-invalid": has_answered,
        "error-on-stdout": is_on_stdout,
        "error-capitalized": is_on_stderr and "error" not in stderr and not has_trace,
        "wrong-exit-code": (is_on_stdout or is_on_stderr) and result.exit_code != 1,
        "logs-on-stdout": bool(stdout) and is_on_stderr and not (has_answered or is_on_stdout),
    }
    mistakes = {mistake for mistake, is_present in symptoms.items() if is_present}
    if mistakes or (is_rejection(result) and not stdout):
        return Verdict(case, result, format_mistakes=mistakes)
    problem = f"{describe_exit(result)}, without `error`, in lower case, on standard error"
    return Verdict(case, result, problem=problem)


def describe_exit(result: ProcessResult) -> str:
    if result.kill_reason:
        return result.kill_reason
    if result.exit_code < 0:
        return f"crashed ({signal.strsignal(-result.exit_code)})"
    if result.exit_code >= MIN_WINDOWS_EXCEPTION_CODE:
        return f"crashed (exception code {result.exit_code:#X})"
    return f"exited with code {result.exit_code}"
