"""Links a WebAssembly object file into a side module, which Pyodide loads as a shared library."""

import shutil
import subprocess
import tempfile
from pathlib import Path

# Debian names each version's linker after it. Version 19 is the oldest that has been tested.
LINKER_NAMES = [*(f"wasm-ld-{version}" for version in range(30, 18, -1)), "wasm-ld"]


def find_linker() -> str:
    """Return the path of the newest wasm-ld on PATH."""
    path = next(filter(None, map(shutil.which, LINKER_NAMES)), None)
    if path is None:
        raise FileNotFoundError("wasm-ld is not on PATH; install LLVM's lld, version 19 or later")
    return path


def link_side_module(linker: str, object_code: bytes, output_path: Path) -> None:
    """Write the module to `output_path`. It imports the C math functions from Pyodide."""
    with tempfile.TemporaryDirectory() as directory:
        object_path = Path(directory, "kernels.o")
        object_path.write_bytes(object_code)
        options = ["-shared", "--experimental-pic", "--unresolved-symbols=import-dynamic"]
        options += ["--fatal-warnings", "--strip-debug"]
        subprocess.run([linker, *options, object_path, "-o", output_path], check=True)
