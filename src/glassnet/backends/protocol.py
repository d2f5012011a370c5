"""What every backend offers."""

from typing import Any, Protocol

from glassnet.backends.registry import Kernel


class Backend(Protocol):
    supports_threads: bool
    """Whether kernels release the GIL, and `Kernel.TRAIN_PARALLEL` exists."""

    def bind_record(self, record: Any) -> Any:
        """Convert a record of `core`, or a list of them, to an argument for any number of calls."""

    def call_kernel(self, kernel: Kernel, *arguments: Any) -> float:
        """Run `kernel` on numbers, contiguous arrays and bound records."""
