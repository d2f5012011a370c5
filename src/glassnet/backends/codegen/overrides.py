"""Where compiled code differs from what `core` says. Everything else is compiled as written."""

import math
from typing import Any

import numpy as np

from glassnet.backends.codegen import (
    bfloat16,
    exponentials,
    matmul,
    parallel,
    search,
    sparse,
    structs,
)
from glassnet.backends.codegen.compiler import Compiler
from glassnet.backends.codegen.intrinsics import (
    approximate_sqrt,
    define_spin_wait,
    fast_max,
    fast_min,
    get_address,
    prefetch_address,
)
from glassnet.backends.codegen.vectors import TileConfig
from glassnet.backends.registry import KernelLibrary
from glassnet.backends.target import Target
from glassnet.core import linalg
from glassnet.core import sparse as core_sparse
from glassnet.core.layers import lookup
from glassnet.core.layers.dense import Dense
from glassnet.core.linalg import IndexVector, Matrix, gather_rows
from glassnet.core.network import Dataset, Workspace, backpropagate

# A sum vectorises only if it may be reordered. No other arithmetic is.
REORDERED_SUMS = (linalg.reduce_sum, linalg.dot, lookup.compute_suffix_sums)
UNALIASED_FUNCTIONS = (
    linalg.copy_values,
    lookup.encode_columns,
    lookup.compute_prefix_sums,
    lookup.compute_suffix_sums,
)
MAX_CHUNK_ROWS = 144
MAX_PREFETCHED_BYTES = 256  # of a row; the processor follows a longer one by itself


def create_compiler(library: KernelLibrary, target: Target, config: TileConfig) -> Compiler:
    if library.is_exact:
        return Compiler(library.dtype, {}, lambda _: set(), ())
    overrides: dict[Any, Any] = {
        linalg.matmul: matmul.matmul,
        linalg.apply_affine: matmul.apply_affine,
        linalg.sum_rows: matmul.sum_rows,
        linalg.gather_rows: gather_prefetched_rows,
        linalg.flatten: structs.flatten,
        core_sparse.add_sparse_product: sparse.add_sparse_product,
        core_sparse.add_transposed_sparse_product: sparse.add_transposed_sparse_product,
        backpropagate: backpropagate_in_chunks,
        lookup.find_bin: search.find_bin_by_counting,
        Dense.forward: matmul.forward_fused,
        Dense.backward: matmul.backward_fused,
        min: fast_min,
        max: fast_max,
        matmul.TILE_CONFIG: config,
        matmul.ONE: np.ones(1, library.dtype),
        parallel.spin_wait: define_spin_wait(target),
    }
    if library.dtype == "float32":
        overrides |= {math.exp: exponentials.exp, math.tanh: exponentials.tanh}
        if target.has_feature("avx512f"):  # on narrower vectors the exact one is faster
            overrides[math.sqrt] = approximate_sqrt
    if library.uses_bfloat16:
        overrides[matmul.matmul_blocked] = bfloat16.matmul_blocked
    return Compiler(library.dtype, overrides, _get_fastmath_flags, UNALIASED_FUNCTIONS)


def _get_fastmath_flags(function: Any) -> set[str]:
    return {"contract", "reassoc"} if function in REORDERED_SUMS else {"contract"}


def backpropagate_in_chunks(
    net: Workspace, dataset: Dataset, batch: IndexVector, rows: slice, step: int
) -> None:
    """Take a few rows through all the layers at a time, while their values are in the cache."""
    start = rows.start
    while start < rows.stop:
        chunk_count = (rows.stop - start + MAX_CHUNK_ROWS - 1) // MAX_CHUNK_ROWS
        stop = start + (rows.stop - start) // chunk_count
        backpropagate(net, dataset, batch, slice(start, stop), step)
        start = stop


def gather_prefetched_rows(matrix: Matrix, row_indices: IndexVector, out: Matrix) -> None:
    """Shuffled rows come from all over memory, so request them all before waiting for any."""
    row_size = matrix.strides[0]
    for i in range(len(row_indices)):
        start = get_address(matrix) + row_indices[i] * row_size
        address, stop = start & -64, start + min(row_size, MAX_PREFETCHED_BYTES)
        while address < stop:
            prefetch_address(address)
            address += 64
    gather_rows(matrix, row_indices, out)
