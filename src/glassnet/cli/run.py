"""`glassnet run`: answer one stage request from standard input."""

import gc
import sys

from glassnet.course.protocol import MAX_REQUEST_BYTES
from glassnet.course.stages import handle_request


def configure(parser: object) -> None:
    """Add no options: the request holds all the input."""


def run(args: object = None) -> int:
    if sys.stdin.isatty():
        end_of_input = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        print(f"Type one JSON request, press Enter, then {end_of_input}.", file=sys.stderr)
    gc.disable()  # a request has no reference cycles, and scanning a large one is slow
    try:
        response = handle_request(sys.stdin.buffer.read(MAX_REQUEST_BYTES + 1))
    finally:
        gc.enable()
    sys.stdout.buffer.write(response.encode())  # text mode would write CRLF on Windows
    return 0
