"""The compiled kernels as WebAssembly, for Pyodide.

Pyodide has no LLVM, so the site's build compiles ahead of time (`__main__.py`), and ships the
module in this package's directory.
"""

import ctypes
from functools import cache
from pathlib import Path

from glassnet.backends.compiled import CompiledBackend

# The lab and the course compute in float64 only.
SHIPPED_LIBRARIES = ("float64",)


def get_module_path(directory: Path, library_name: str) -> Path:
    return directory / f"{library_name}.wasm"


@cache
def load_backend(library_name: str) -> CompiledBackend:
    """Load one of `SHIPPED_LIBRARIES`."""
    if library_name not in SHIPPED_LIBRARIES:
        raise NotImplementedError(
            f"the WebAssembly backend has no {library_name} kernels, only "
            f"{', '.join(SHIPPED_LIBRARIES)}"
        )
    library = ctypes.CDLL(str(get_module_path(Path(__file__).parent, library_name)))

    def get_address(symbol: str) -> int:
        # In WebAssembly, a function's address is its index in the function table.
        return ctypes.cast(library[symbol], ctypes.c_void_p).value or 0

    return CompiledBackend(library_name, get_address, supports_threads=False)
