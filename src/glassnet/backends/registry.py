"""The kernels, which are the functions that a backend can be asked to run, and their libraries."""

from enum import StrEnum
from typing import NamedTuple


class Kernel(StrEnum):
    """Each value is the function's import path."""

    PRECOMPUTE = "glassnet.core.network:precompute_tables"
    PREDICT = "glassnet.core.network:predict"
    COMPUTE_ROW_LOSSES = "glassnet.core.network:compute_row_losses"
    TRACE = "glassnet.core.network:trace"
    TRAIN = "glassnet.core.training:train"
    TRAIN_PARALLEL = "glassnet.backends.codegen.parallel:train_parallel"
    SHUFFLE = "glassnet.core.shuffling:shuffle"
    BACKWARD_SECANT = "glassnet.core.attribution:backward_secant"
    PROJECT_COLUMNS = "glassnet.core.attribution:project_columns"
    TRAIN_NEURON = "glassnet.core.neuron:train"

    @property
    def symbol(self) -> str:
        """The name under which an object file exports it."""
        return f"glassnet_{self.name.lower()}"


class KernelLibrary(NamedTuple):
    """Kernels that are compiled together, into one object file."""

    kernels: tuple[Kernel, ...]
    dtype: str
    is_exact: bool = False
    """Whether it must round exactly as the interpreter does."""
    uses_bfloat16: bool = False

    def get_kernels(self, supports_threads: bool) -> list[Kernel]:
        return [k for k in self.kernels if supports_threads or k is not Kernel.TRAIN_PARALLEL]


_NETWORK_KERNELS = tuple(kernel for kernel in Kernel if kernel is not Kernel.TRAIN_NEURON)

LIBRARIES = {
    "float32": KernelLibrary(_NETWORK_KERNELS, "float32"),
    "float64": KernelLibrary(_NETWORK_KERNELS, "float64"),
    "bfloat16": KernelLibrary(_NETWORK_KERNELS, "float32", uses_bfloat16=True),
    "neuron": KernelLibrary((Kernel.TRAIN_NEURON,), "float64", is_exact=True),
}
