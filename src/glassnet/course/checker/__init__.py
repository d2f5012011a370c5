"""The checker: test a program as a black box, and name its mistakes.

    cases/              the requests of each stage
    output.py           parses what the program printed, and finds its format mistakes
    verdict.py          compares one result with the reference solution's response
    simulation.py       computes the response of a program with given `ops.py` operations
    mistakes/           each known mistake, as replacements for some of those operations
    search.py           finds the smallest sets of mistakes that reproduce the program's answers
    diagnosis.py        runs those searches for a stage
    explanation.py      words the diagnosis; `localization.py` takes over where there is none
    stage.py            checks a stage, given any function that runs the program

These need only NumPy, so they also run under Pyodide. `process.py` and `report.py`, which run a
command and print to a terminal, are imported by the command line alone.
"""

from glassnet.course.checker.results import (
    DEFAULT_TIMEOUT_SECONDS,
    MAX_OUTPUT_BYTES,
    Example,
    ProcessResult,
    StageResult,
)
from glassnet.course.checker.stage import check_results, check_stage, get_requests

__all__ = [
    "DEFAULT_TIMEOUT_SECONDS",
    "MAX_OUTPUT_BYTES",
    "Example",
    "ProcessResult",
    "StageResult",
    "check_results",
    "check_stage",
    "get_requests",
]
