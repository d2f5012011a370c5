"""`glassnet check`: test any program against the stages, and name its mistakes."""

import argparse
import io
import json
import signal
import sys
from functools import cache, partial

from glassnet.course.protocol import OPS
from glassnet.course.starters import LANGUAGES, read_starter

STAGES = range(1, len(OPS) + 1)
MAX_TIMEOUT_SECONDS = 86_400


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [--stage N]... [--timeout SECONDS] [--json] -- CMD\n"
        "       %(prog)s --starter LANGUAGE > FILE"
    )
    parser.add_argument(
        "--stage",
        type=int,
        choices=STAGES,
        action="append",
        metavar="N",
        help="check only stage N, from 1 to 9; repeat it for more. "
        "If your course has other fields in stages 1 to 5, use --stage 6",
    )
    parser.add_argument(
        "--timeout",
        type=parse_timeout,
        metavar="SECONDS",
        help="the time limit for one case (default: 5)",
    )
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")
    parser.add_argument(
        "--starter",
        choices=LANGUAGES,
        metavar="LANGUAGE",
        help=f"print a program to start from: {', '.join(LANGUAGES)}",
    )
    parser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        metavar="CMD",
        help="the command that runs your program",
    )
    parser.set_defaults(report_usage_error=parser.error)


def parse_timeout(text: str) -> float:
    message = f"expected seconds above 0 and at most {MAX_TIMEOUT_SECONDS}, got {text!r}"
    try:
        seconds = float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(message) from None
    if not 0 < seconds <= MAX_TIMEOUT_SECONDS:
        raise argparse.ArgumentTypeError(message)
    return seconds


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if bool(command) == bool(args.starter):
        args.report_usage_error("give either a command, as in `-- python mynet.py`, or --starter")
    if args.starter:
        print(read_starter(args.starter), end="")
        return 0
    return check_command(command, sorted(set(args.stage or STAGES)), args.timeout, args.json)


def check_command(
    command: list[str], stages: list[int], timeout_seconds: float | None, as_json: bool
) -> int:
    from rich.console import Console

    from glassnet.course.checker import DEFAULT_TIMEOUT_SECONDS, check_stage, report
    from glassnet.course.checker.process import run_program

    # These signals do not reach the program's process group. Unwinding the stack kills it.
    if sys.platform == "win32":
        hangup = signal.SIGBREAK
    else:
        hangup = signal.SIGHUP
    for signal_number in (signal.SIGTERM, hangup):
        signal.signal(signal_number, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe's code page has no δ or ŷ
    timeout_seconds = timeout_seconds or DEFAULT_TIMEOUT_SECONDS
    # Stage 6 reuses stage 5's results.
    run_request = cache(partial(run_program, command, timeout_seconds=timeout_seconds))
    console = Console(soft_wrap=True, quiet=as_json)
    results = []
    for stage in stages:
        results.append(check_stage(stage, run_request))
        console.print(report.format_summary(results[-1]))
    if as_json:
        print(json.dumps(report.serialize_results(results)))
    else:
        console.print(*report.format_details(results, command), sep="\n")
    return 0 if report.have_all_passed(results) else 1
