"""A plain file server for the built site: no compression, no special headers, a subdirectory."""

import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).parents[2]
SITE_DIRECTORY = PROJECT_DIRECTORY / "build" / "site"
SUBDIRECTORY = "/school/class-7b"


def build_site():
    """Takes a second if the build's cache is current, and a minute otherwise."""
    command = ["node", "website/scripts/build.js", sys.executable]
    subprocess.run(command, cwd=PROJECT_DIRECTORY, check=True)


class SiteHandler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        if not path.startswith(SUBDIRECTORY):
            return str(self.server.directory / "outside-the-site")
        self.directory = str(self.server.directory)
        return super().translate_path(path.removeprefix(SUBDIRECTORY))

    def do_GET(self):
        if "/runtime/" in self.path:
            self.server.runtime_gate.wait()
        if self.server.is_offline:
            self.close_connection = True
        else:
            super().do_GET()

    def copyfile(self, source, outputfile):
        content = source.read()
        self.server.transfer_sizes.append(len(content))
        with suppress(ConnectionError):  # the page was closed
            outputfile.write(content)

    def log_message(self, *arguments):
        pass


class SiteServer(ThreadingHTTPServer):
    """Clear `runtime_gate` to stall Python's download. Set `is_offline` to drop all requests."""

    request_queue_size = 64

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), SiteHandler)
        self.directory = directory
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = self.origin + SUBDIRECTORY
        self.transfer_sizes = []
        self.is_offline = False
        self.runtime_gate = threading.Event()
        self.runtime_gate.set()


@contextmanager
def serve_site(directory=SITE_DIRECTORY):
    with SiteServer(directory) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.runtime_gate.set()
            server.shutdown()
