"""The subcommands, and how the command line picks one.

Each is a module with `configure(parser)` and `run(args) -> int`. Only the chosen one is imported,
and it imports slow modules inside `run`, so `--help` answers at once.
"""

import argparse
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import NoReturn

from glassnet import __version__
from glassnet.cli.terminal import format_problem
from glassnet.errors import InputError

COMMANDS = {
    "train": ("train a model on a table", "glassnet train houses.csv --target price"),
    "predict": (
        "predict each row of a table",
        "glassnet predict houses.safetensors new.csv --out prices.csv",
    ),
    "evaluate": ("score a model on a table", "glassnet evaluate houses.safetensors test.csv"),
    "report": (
        "write an HTML report of a model",
        "glassnet report houses.safetensors --data houses.csv --out houses.html",
    ),
    "export": ("write a model as ONNX", "glassnet export houses.safetensors --onnx houses.onnx"),
    "lab": ("watch training step by step, in the browser", "glassnet lab"),
    "check": ("test your own network, and name its mistake", "glassnet check -- node mynet.js"),
    "run": (
        "answer one stage request from standard input",
        """echo '{"op":"activate","z":0}' | glassnet run""",
    ),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, examples: list[str]) -> None:
        super().__init__(
            prog=prog,
            description=description,
            epilog="\n  ".join(["examples:" if examples[1:] else "example:", *examples]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def get_option_strings(self) -> set[str]:
        return {option for action in self._actions for option in action.option_strings}

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`\n")


def dispatch(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        parser = create_top_level_parser()
        parser.parse_args(argv[:1] or ["--help"])
        parser.error("name a command")
    name, *rest = argv
    summary, example = COMMANDS[name]
    command = import_module(f"glassnet.cli.{name}")
    parser = Parser(f"glassnet {name}", f"{summary[0].upper()}{summary[1:]}.", [example])
    command.configure(parser)
    args = parser.parse_args(rest)
    args.available_options = parser.get_option_strings()
    try:
        with interrupt_on_termination():
            status: int = command.run(args)
    except InputError as error:
        raise InputError(format_problem(error, args)) from None
    except Terminated as termination:
        return 128 + termination.signal_number
    return status


class Terminated(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@contextmanager
def interrupt_on_termination() -> Iterator[None]:
    """Unwind on SIGTERM and SIGHUP as on Ctrl-C, so that temporary files are removed."""

    def raise_terminated(signal_number: int, _frame: object) -> NoReturn:
        raise Terminated(signal_number)

    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)  # Windows has no SIGHUP
            # A signal that is ignored, as under nohup, stays so.
            if number and signal.getsignal(number) == signal.SIG_DFL:
                with suppress(ValueError):  # only the main thread may set a handler
                    signal.signal(number, raise_terminated)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


def create_top_level_parser() -> Parser:
    commands = [f"{name:10}{summary}" for name, (summary, _) in COMMANDS.items()]
    parser = Parser(
        "glassnet",
        "\n  ".join(["A neural network that you can see through.\n\ncommands:", *commands]),
        [example for _, example in COMMANDS.values()],
    )
    parser.add_argument("--version", action="version", version=f"glassnet {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those above")
    return parser
