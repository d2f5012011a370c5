"""`glassnet lab`: serve the lab on this machine, and open it in the browser."""

import argparse
import errno
import shlex
import socket
import subprocess
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING

from glassnet.cli import table_options
from glassnet.errors import InputError

if TYPE_CHECKING:
    from glassnet.lab.api import View

DEFAULT_PORT = 8377
WARMUP_DELAY_SECONDS = 3  # for the first page to load, before the compiler takes a core


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", nargs="?", metavar="MODEL", help="a model file to see inside")
    add("--data", metavar="TABLE", help="rows to see it with; replay needs the training table")
    add("--target", metavar="COLUMN", help="their targets, if the model has no name for them")
    add(
        "--port",
        type=_parse_port,
        metavar="N",
        help=f"default: {DEFAULT_PORT}, or a free one if that is taken; 0 takes any free port",
    )
    add("--no-browser", action="store_true", help="only print the address")
    table_options.add_arguments(parser)
    parser.epilog = f"{parser.epilog}\n  glassnet lab houses.safetensors --data houses.csv"
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> int:
    if args.model is None and args.data is not None:
        args.refuse("--data goes with a MODEL; to train on a table, use `glassnet train`")
    if args.data is None and args.target is not None:
        args.refuse("--target names a column of the table that --data gives")
    from glassnet import backends
    from glassnet.lab.api import Lab
    from glassnet.lab.http.server import get_page_path, run_server
    from glassnet.lab.lesson.view import create_lesson_view
    from glassnet.lab.playground.view import create_playground_view

    views = [
        create_lesson_view(),
        create_playground_view(is_compiled=lambda: backends.is_built("float64")),
    ]
    if args.model is not None:
        views.append(_create_model_view(args))
    with _create_listener(args.port) as listener:
        port = listener.getsockname()[1]
        url = f"http://127.0.0.1:{port}{get_page_path('model' if args.model else 'lesson')}"
        print(url, flush=True)
        print("The lab is running at that address. Press Ctrl-C to stop it.", file=sys.stderr)
        if not args.no_browser:
            # A text browser would block the thread until it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        warmup = threading.Timer(WARMUP_DELAY_SECONDS, backends.load_compiled_backend, ["float64"])
        warmup.daemon = True
        warmup.start()
        run_server(Lab(views, _format_restart_command(args, port)), listener)
    return 0


def _create_model_view(args: argparse.Namespace) -> View:
    from glassnet.cli.terminal import print_notes
    from glassnet.lab.model_view import create_model_view
    from glassnet.tabular.serialization import model_file

    model, table = model_file.load(args.model), None
    if args.data is not None:
        table = table_options.read_input_table(args.data, args, model.schema.expected_header)
    overrides = table_options.get_column_overrides(args)
    view, notes = create_model_view(model, args.model, table, args.target, overrides)
    print_notes(notes, args)
    return view


def _format_restart_command(args: argparse.Namespace, port: int) -> str:
    """Return this command line, with the port that the open pages expect."""
    arguments = ["glassnet", *sys.argv[1:]]
    if port != (DEFAULT_PORT if args.port is None else args.port):
        arguments += ["--port", str(port)]  # the last one counts
    return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)


def _parse_port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _create_listener(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _create_listener(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "can't be opened"
        raise InputError(f"port {port} {cause}; choose another, or --port 0 for any") from None
    # Connections inherit this. Without it, each small response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
