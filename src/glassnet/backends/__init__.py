"""Ways to run `core`: as Python, as machine code, or as WebAssembly.

protocol.py      what every backend offers
registry.py      which functions are kernels, and which libraries hold them
interpreted.py   runs `core` as it stands
compiled.py      calls compiled kernels, with the arguments that packing.py lays out
native.py        finds machine code in the cache, or has it generated, and loads it
wasm/            the same for WebAssembly, under Pyodide
codegen/         Numba and LLVM at work; only the compiling process imports it
"""

import sys

from glassnet.backends.protocol import Backend


def load_compiled_backend(library_name: str) -> Backend:
    """Return the compiled kernels of one of `registry.LIBRARIES`, compiling them if need be."""
    if sys.platform == "emscripten":
        from glassnet.backends.wasm import load_backend
    else:
        from glassnet.backends.native import load_backend
    return load_backend(library_name)


def is_built(library_name: str) -> bool:
    """Return whether `load_compiled_backend` would return without compiling."""
    if sys.platform == "emscripten":
        return True
    from glassnet.backends.native import is_cached

    return is_cached(library_name)
