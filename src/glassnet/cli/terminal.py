"""Errors, notes and progress on standard error, worded for the command line."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from glassnet.errors import InputWarning, Problem, Suggestion, escape_control_characters


def format_problem(problem: Problem, args: argparse.Namespace) -> str:
    """Return an error or a note as one line that names only the running command's options."""
    return problem.format(partial(_format_option, args.available_options))


def print_notes(notes: Iterable[InputWarning], args: argparse.Namespace) -> None:
    for note in notes:
        print(f"note: {escape_control_characters(format_problem(note, args))}", file=sys.stderr)


@contextmanager
def show_progress(title: str) -> Iterator[Callable[[float], object] | None]:
    """Yield a callback for the completed fraction, or None if standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    from glassnet import backends

    backends.load_compiled_backend(
        "float32"
    )  # compiling prints a line, which must come before the bar
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def _format_option(available_options: set[str], suggestion: Suggestion) -> str | None:
    column, value = suggestion.column, suggestion.value
    option = f"--{'no-' if value is False else ''}{suggestion.option.replace('_', '-')}"
    if option not in available_options:
        return None
    if column is None:
        argument = "" if value is None or isinstance(value, bool) else str(value)
    else:
        argument = str(column + 1) if isinstance(column, int) else column
        argument += "" if value is None else f"={value}"
        argument = argument if argument.isdecimal() else repr(argument)
    return " ".join(filter(None, ["pass", option, argument, suggestion.purpose]))
