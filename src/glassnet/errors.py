"""Errors and warnings about a user's input.

They carry the options that would settle the problem as data. Each interface words those options in
its own syntax and drops the ones that it lacks; `str` gives Python's wording. `glassnet run`
imports this module, so it must import nothing that json doesn't.
"""

from collections.abc import Callable

# The keyword parameters of the estimators and optimizers that a suggestion may name.
PYTHON_OPTIONS = frozenset(
    {"category", "number", "date", "text", "ignore", "group", "time", "split"}
    | {"hidden", "activation", "epochs", "batch_size", "learning_rate", "members"}
)
MAX_QUOTED_LENGTH = 60


class Suggestion:
    """An option that would settle a problem.

    Parameters
    ----------
    option : str
        The option's name in snake case, such as "header_row".
    value : object, optional
        The value to give it. True and False mean a flag and its negation. With `column`, the
        column's format.
    column : str or int, optional
        The column to apply it to, by name or by index from 0.
    purpose : str, optional
        What it would do, such as "to read the column as labels".
    """

    def __init__(
        self,
        option: str,
        value: object = None,
        *,
        column: str | int | None = None,
        purpose: str = "",
    ) -> None:
        self.option = option
        self.value = value
        self.column = column
        self.purpose = purpose

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Suggestion) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"Suggestion({', '.join(f'{key}={value!r}' for key, value in vars(self).items())})"


class Problem(Exception):
    """The data that errors and warnings share.

    Parameters
    ----------
    message : str
        What is wrong, and where. It names no option.
    *suggestions : Suggestion
        Alternative options that would settle it.
    advice : str, optional
        A remedy that needs no option, such as "correct the cell".
    """

    def __init__(self, message: str, *suggestions: Suggestion, advice: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.suggestions = suggestions
        self.advice = advice

    def format(self, format_suggestion: Callable[[Suggestion], str | None] | None = None) -> str:
        """Return the message and its remedies as one line.

        `format_suggestion` returns a clause for a suggestion, or None if the interface lacks that
        option. Without it, no suggestion is shown.
        """
        clauses = map(format_suggestion, self.suggestions) if format_suggestion else ()
        remedies = ", or ".join(filter(None, [self.advice, *clauses]))
        return f"{self.message}; {remedies}" if remedies else self.message

    def __str__(self) -> str:
        return self.format(_format_keyword_argument)


class InputError(Problem, ValueError):
    """Bad input. It has the attributes `message`, `suggestions` and `advice`."""


class InputWarning(Problem, UserWarning):
    """Input that was accepted, but perhaps not as the user meant. Equal warnings compare equal."""

    def with_prefix(self, prefix: str) -> InputWarning:
        return InputWarning(prefix + self.message, *self.suggestions, advice=self.advice)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, InputWarning) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.message)


class Diverged(InputError, FloatingPointError):
    """The loss or a parameter became NaN or infinite.

    Parameters
    ----------
    update : int
        The update at which it happened, counted from 1.
    learning_rate : float, optional
        The optimizer's learning rate.
    """

    def __init__(self, update: int, learning_rate: float | None = None) -> None:
        problem = f"training diverged at update {update}: the loss or a parameter is not finite"
        if learning_rate:
            smaller_rate = Suggestion("learning_rate", float(f"{learning_rate / 10:.2g}"))
            advice = f"reduce the learning rate (currently {learning_rate:g})"
            super().__init__(problem, smaller_rate, advice=advice)
        else:
            super().__init__(problem, advice="reduce the learning rate")
        self.args = (update, learning_rate)  # pickle calls the class with these
        self.update = update
        self.learning_rate = learning_rate


def quote(text: object) -> str:
    """Return a user's text in quotes, truncated to MAX_QUOTED_LENGTH characters."""
    text = str(text).strip()
    return repr(text if len(text) <= MAX_QUOTED_LENGTH else text[: MAX_QUOTED_LENGTH - 3] + "...")


def format_count(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def escape_control_characters(text: str) -> str:
    """Return `text` with unprintable characters escaped, so that it is safe on a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _format_keyword_argument(suggestion: Suggestion) -> str | None:
    if suggestion.option not in PYTHON_OPTIONS:
        return None
    column, value = suggestion.column, suggestion.value
    if column is None:
        argument = "" if value is None else repr(value)
    elif suggestion.option in ("group", "time"):
        argument = repr(column)
    elif value is None:
        argument = repr([column])
    else:  # in "COLUMN=FORMAT", a position counts from 1
        argument = repr([f"{column + 1 if isinstance(column, int) else column}={value}"])
    return f"pass {suggestion.option}={argument} {suggestion.purpose}".rstrip()
