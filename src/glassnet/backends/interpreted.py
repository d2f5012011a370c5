"""The backend that runs `core` as it stands, so that a debugger can step through it."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from glassnet.backends.registry import Kernel

_resolve_kernel = cache(resolve_name)


class InterpretedBackend:
    supports_threads = False

    def bind_record(self, record: Any) -> Any:
        return record

    @np.errstate(all="ignore")  # compiled code overflows in silence, and callers check the results
    def call_kernel(self, kernel: Kernel, *arguments: Any) -> float:
        result: float = _resolve_kernel(kernel)(*arguments)
        return result


INTERPRETED_BACKEND = InterpretedBackend()
