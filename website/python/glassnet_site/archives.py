"""Builds the site's two Python archives. The build runs this under Pyodide, after `recording`.

Each module that has been imported by then is stored as bytecode, which spares every visitor its
compilation. The others stay source. Entries are uncompressed, because one gzip stream over the
whole archive is smaller.
"""

import io
import marshal
import sys
from collections.abc import Iterable
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from zipfile import ZipFile, ZipInfo

# A header whose flags say "hash-based, unchecked" (PEP 552), so no source file is consulted.
PYC_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
# Large parts of the standard library that are of no use to a network, or do not work in a browser.
OMITTED_PACKAGES = {"email", "http", "multiprocessing", "wsgiref", "xml", "xmlrpc"}


def create_stdlib_archive(path: str) -> bytes:
    """Repack the zip file at `path`, from which Pyodide imports its standard library."""
    with ZipFile(path) as stdlib:
        names = [name for name in stdlib.namelist() if name.split("/")[0] not in OMITTED_PACKAGES]
        return _create_archive(path, ((name, stdlib.read(name)) for name in names))


def create_packages_archive(directory: str) -> bytes:
    """Pack all files in `directory`, which is on `sys.path`."""
    paths = sorted(path for path in Path(directory).rglob("*") if path.is_file())
    entries = ((str(path.relative_to(directory)), path.read_bytes()) for path in paths)
    return _create_archive(directory, entries)


def _create_archive(root: str, entries: Iterable[tuple[str, bytes]]) -> bytes:
    imported_paths = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in entries:
            if name.endswith(".py") and f"{root}/{name}" in imported_paths:
                # Level 2 drops docstrings, to shrink the download, and assertions.
                level = 0 if name.startswith(("glassnet", "_pyodide", "pyodide")) else 2
                code = compile(content, f"{root}/{name}", "exec", dont_inherit=True, optimize=level)
                name, content = f"{name}c", PYC_HEADER + marshal.dumps(code)
            archive.writestr(ZipInfo(name), content)  # with a constant date, for a stable hash
    return buffer.getvalue()
