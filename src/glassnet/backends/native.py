"""Machine code on demand: from memory, else from the cache on disk, else compiled now.

A child process compiles it into an ordinary object file. Loading that needs only LLVM's linker, so
a warm start never imports Numba.
"""

import ctypes
import hashlib
import os
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from glassnet.backends.compiled import CompiledBackend
from glassnet.backends.protocol import Backend
from glassnet.backends.registry import LIBRARIES
from glassnet.backends.target import get_host_target

CHECKSUM_SIZE = hashlib.sha256().digest_size

_backends: dict[str, Backend] = {}
_locks: dict[tuple[int, str], threading.Lock] = {}


class CompilationError(OSError):
    """Machine code could not be generated or loaded on this system."""


def load_backend(library_name: str) -> Backend:
    if library_name not in _backends:
        # One lock for each process: a fork must not inherit one that another thread holds.
        with _locks.setdefault((os.getpid(), library_name), threading.Lock()):
            if library_name not in _backends:
                object_code = _read_cache(library_name) or _compile_library(library_name)
                _backends[library_name] = link_object(library_name, object_code)
    return _backends[library_name]


def is_cached(library_name: str) -> bool:
    return library_name in _backends or os.path.exists(_get_cache_path(library_name))


def link_object(library_name: str, object_code: bytes) -> Backend:
    """Load an object file, and resolve its symbols against this process's C library."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    builder = llvm.JITLibraryBuilder().add_object_img(object_code).add_current_process()
    for kernel in LIBRARIES[library_name].kernels:
        builder.export_symbol(kernel.symbol)
    if sys.platform == "win32":
        # A process may also have msvcrt.dll, whose last bits differ from those of Python's `math`.
        runtime = ctypes.CDLL("ucrtbase")
        for name in "exp", "log", "log1p", "tanh":
            builder.import_symbol(name, ctypes.cast(getattr(runtime, name), ctypes.c_void_p).value)
    try:
        library = builder.link(llvm.create_lljit_compiler(), library_name)
    except RuntimeError as error:
        raise CompilationError(f"cannot link the {library_name} kernels: {error}") from None
    return CompiledBackend(library_name, library.__getitem__, supports_threads=True)


@cache
def _get_cache_path(library_name: str) -> Path:
    """The file name holds a hash of everything that determines the code, so it is never stale."""
    import llvmlite
    from platformdirs import user_cache_dir

    package = Path(__file__).parent.parent
    digest = hashlib.sha256(repr((get_host_target(), llvmlite.__version__)).encode())
    for pattern in "core/**/*.py", "backends/codegen/*.py", "backends/*.py":
        for source in sorted(package.glob(pattern)):
            digest.update(source.read_bytes())
    directory = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("glassnet")
    return Path(directory) / f"glassnet-{library_name}-{digest.hexdigest()[:20]}.o"


def _read_cache(library_name: str) -> bytes | None:
    """Return the cached object file, unless it is missing or fails its checksum."""
    try:
        content = _get_cache_path(library_name).read_bytes()
    except OSError:
        return None
    object_code, checksum = content[:-CHECKSUM_SIZE], content[-CHECKSUM_SIZE:]
    return object_code if hashlib.sha256(object_code).digest() == checksum else None


def _write_cache(library_name: str, object_code: bytes) -> None:
    path = _get_cache_path(library_name)
    with suppress(OSError):  # with no writable directory, the code still serves this process
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_suffix(f".{os.getpid()}")
        temporary_path.write_bytes(object_code + hashlib.sha256(object_code).digest())
        temporary_path.replace(path)


def _compile_library(library_name: str) -> bytes:
    import subprocess
    import tempfile

    if sys.stderr is not None and sys.stderr.isatty():
        print("Compiling for this processor. This is done only once.", file=sys.stderr)
    target = get_host_target()
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, sys.path))
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory) / "kernels.o"
        command = [sys.executable, "-P", "-m", "glassnet.backends.codegen", library_name]
        child = subprocess.run(
            [*command, target.triple, target.cpu, target.features, output_path],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if child.returncode:
            details = child.stderr.decode(errors="replace")
            raise CompilationError(f"cannot compile the {library_name} kernels:\n{details}")
        object_code = output_path.read_bytes()
    _write_cache(library_name, object_code)
    return object_code
