"""The `glassnet` command: run a subcommand, and report its errors as one line."""

import os
import sys

from glassnet.errors import InputError, escape_control_characters

# A shell reports death by signal N as 128 + N.
SIGINT_STATUS, SIGPIPE_STATUS = 130, 141


def main(argv: list[str] | None = None) -> int:
    try:
        status = run_command(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return status
    except InputError as error:
        return report_error(error.format())
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Python's flush at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return SIGPIPE_STATUS
    except OSError as error:
        return report_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return report_error("out of memory; try fewer rows or a smaller network")
    except KeyboardInterrupt:
        return SIGINT_STATUS


def run_command(argv: list[str]) -> int:
    if argv == ["run"]:  # importing argparse takes longer than answering a request
        from glassnet.cli.run import run

        return run()
    from glassnet.cli.commands import dispatch

    return dispatch(argv)


def report_error(message: str) -> int:
    print(f"error: {escape_control_characters(message)}", file=sys.stderr)
    return 1
