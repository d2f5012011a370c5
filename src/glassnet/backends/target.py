"""A description of the machine to generate code for."""

import os
from functools import cache
from typing import NamedTuple


class Target(NamedTuple):
    """`triple`, `cpu` and `features` are as LLVM spells them."""

    triple: str
    cpu: str
    features: str
    supports_threads: bool = True

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    def has_feature(self, name: str) -> bool:
        return f"+{name}" in self.features.split(",")


@cache
def get_host_target() -> Target:
    """Return this processor, or the one that NUMBA_CPU_NAME and NUMBA_CPU_FEATURES describe."""
    import llvmlite.binding as llvm

    return Target(
        llvm.get_process_triple(),
        os.environ.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name()),
        os.environ.get("NUMBA_CPU_FEATURES", llvm.get_host_cpu_features().flatten()),
    )


@cache
def has_bfloat16() -> bool:
    return get_host_target().has_feature("avx512bf16")
