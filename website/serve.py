"""`python website/serve.py` serves build/site/ on this computer, and opens it in the browser."""

import argparse
import webbrowser
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SITE_DIRECTORY = Path(__file__).parents[1] / "build" / "site"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    # Browsers keep a learner's saved work by port, so the default is constant.
    parser.add_argument("--port", type=int, default=8321, help="default: %(default)s")
    port = parser.parse_args().port
    handler = partial(SimpleHTTPRequestHandler, directory=SITE_DIRECTORY)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    except (OSError, OverflowError) as error:
        parser.exit(1, f"error: cannot listen on port {port} ({error}); pass another --port\n")
    with server, suppress(KeyboardInterrupt):
        url = f"http://127.0.0.1:{server.server_port}/"
        print(url, flush=True)
        webbrowser.open(url)
        server.serve_forever()


if __name__ == "__main__":
    main()
