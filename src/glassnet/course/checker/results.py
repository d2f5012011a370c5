"""The checker's input and output, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

DEFAULT_TIMEOUT_SECONDS = 5.0
MAX_OUTPUT_BYTES = 4 * 2**20  # per stream: enough for a log line per sample and epoch


@dataclass(frozen=True)
class ProcessResult:
    """One run of a program on one request.

    Parameters
    ----------
    stdout, stderr : str
        The decoded output streams.
    exit_code : int
        The exit code, or the negated number of the signal that terminated the program.
    kill_reason : str, default=""
        Why the runner killed the program, if it did. Completes "your program ...".
    """

    stdout: str
    stderr: str
    exit_code: int
    kill_reason: str = ""


@dataclass(frozen=True)
class Example:
    """A failing case.

    Parameters
    ----------
    description, request : str
        What the case tests, and its JSON text.
    expected : str
        The expected standard output; empty if the request must be rejected.
    stdout, stderr : str
        The end of each of the program's output streams.
    worked_solution : list of str
        The correct intermediate values, a line each; empty if they would not help.
    """

    description: str
    request: str
    expected: str
    stdout: str
    stderr: str
    worked_solution: list[str]


@dataclass(frozen=True)
class StageResult:
    """The result of checking one stage.

    Parameters
    ----------
    stage : int
        From 1 to 9.
    op : str
        The stage's name in requests.
    status : {"passed", "failed", "not-started"}
        "not-started" means that the program rejected every valid request.
    case_count, failed_count : int
        The number of cases in the stage, and of those that failed.
    mistakes, format_mistakes : list of str
        The ids of the arithmetic mistakes and of the format mistakes.
    summary : str
        The causes of the failure, on one line.
    explanation : list of str
        The causes of the failure, in sentences.
    example : Example or None
        The case that shows the failure most clearly; None if the stage passed.
    """

    stage: int
    op: str
    status: Literal["passed", "failed", "not-started"]
    case_count: int
    failed_count: int = 0
    mistakes: list[str] = field(default_factory=list)
    format_mistakes: list[str] = field(default_factory=list)
    summary: str = ""
    explanation: list[str] = field(default_factory=list)
    example: Example | None = None
