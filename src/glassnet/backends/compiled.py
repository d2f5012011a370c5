"""The backend that calls compiled kernels, whatever has loaded them."""

import ctypes
from collections.abc import Callable
from typing import Any

from glassnet.backends.packing import pack_fields, pack_record
from glassnet.backends.registry import LIBRARIES, Kernel

# Every kernel is `double kernel(int64 *arguments)`. ctypes releases the GIL during the call.
KERNEL_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p)


class CompiledBackend:
    """One loaded library. `get_address` finds a symbol in it, and must keep the code alive."""

    def __init__(
        self, library_name: str, get_address: Callable[[str], int], supports_threads: bool
    ) -> None:
        self.supports_threads = supports_threads
        self._get_address = get_address
        self._functions = {
            kernel: KERNEL_PROTOTYPE(get_address(kernel.symbol))
            for kernel in LIBRARIES[library_name].get_kernels(supports_threads)
        }

    def bind_record(self, record: Any) -> Any:
        return pack_record(record)

    def call_kernel(self, kernel: Kernel, *arguments: Any) -> float:
        words = pack_fields(arguments)
        result: float = self._functions[kernel](words.buffer_info()[0])
        return result
