"""Errors and notes as the lab's pages word them."""

from glassnet.errors import InputError, InputWarning, Suggestion
from glassnet.lab.messages import ErrorCode

# The options that the pages have a control for. Suggestions of any other option are dropped.
_CONTROLS = {"target": "choose another target"}


class LabError(InputError):
    """An InputError that a page recognizes by its `code`, and can recover from."""

    def __init__(self, message: str, code: ErrorCode) -> None:
        super().__init__(message)
        self.code = code


def format_problem(problem: InputError | InputWarning) -> str:
    """Return the text for a page, which names no command-line or Python option."""
    return problem.format(_describe_suggestion)


def _describe_suggestion(suggestion: Suggestion) -> str | None:
    return _CONTROLS.get(suggestion.option)
