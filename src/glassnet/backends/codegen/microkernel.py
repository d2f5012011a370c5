"""The inner loops of the matrix product, as LLVM vector code.

A tile is a few rows of the result by a few vectors, small enough to stay in registers while the sum
over k runs. Each step loads one row of b, and adds it to every row of the tile times that row's
element of a. Every entry is thus summed in the order of k, whatever the tile's shape, and so gets
the same bits on any vector width, in any batch and on any number of threads.

Before a tile is stored, its epilogue adds the bias and applies one of `core`'s own formulas.
"""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils

from glassnet.backends.codegen.intrinsics import WORD, declare_function
from glassnet.backends.codegen.vectors import TileConfig, VectorBuilder
from glassnet.core.activations import RELU, SIGMOID, TANH, relu, relu_backward, tanh_backward
from glassnet.core.neuron import sigmoid_backward

# An epilogue is an activation's index for its derivative, or one of these.
NO_EPILOGUE, RELU_FORWARD = 0, -1
DERIVATIVES: dict[int, Callable[..., Any]] = {
    RELU: relu_backward,
    TANH: tanh_backward,
    SIGMOID: sigmoid_backward,
}

run_microkernel = declare_function("glassnet_run_microkernel")


def emit_functions(module: Any, config: TileConfig, builder_type: type[VectorBuilder]) -> None:
    _emit_microkernel(builder_type(module, config, "glassnet_run_microkernel", 14))


def _emit_microkernel(builder: VectorBuilder) -> None:
    """out = a·b for one panel of b, as a column of tiles of nearly equal height.

    If `accumulates`, the sum starts from what `out` holds. `bias` is an address, or 0 for none.
    A derivative's activations are `activation_offset` bytes from `out`, and laid out like it.
    """
    a, a_row_stride, a_k_stride, b, b_k_stride, out, out_row_stride = builder.arguments[:7]
    row_count, depth, width, accumulates, bias, epilogue, activation_offset = builder.arguments[7:]
    config, vector_size = builder.config, builder.vector_size

    def emit_tile(a: Any, out: Any, height: int, vector_count: int, last_lane_count: Any) -> None:
        cells = [(row, v) for row in range(height) for v in range(vector_count)]
        sums = {cell: cgutils.alloca_once_value(builder, builder.zero_vector) for cell in cells}
        out_rows = [builder.add_offset(out, row, out_row_stride) for row in range(height)]
        addresses = {(r, v): builder.add_offset(out_rows[r], v, vector_size) for r, v in cells}
        with builder.if_then(cgutils.is_not_null(builder, accumulates)):
            for cell in cells:
                builder.store(builder.load_vector(addresses[cell]), sums[cell])

        a_rows = [builder.add_offset(a, row, a_row_stride) for row in range(height)]
        with cgutils.for_range(builder, depth) as loop:
            k_offset = builder.mul(loop.index, a_k_stride)
            if config.has_indexed_loads:
                k_offset = builder.pin_to_register(k_offset)
            b_row = load_vectors(builder.add_offset(b, loop.index, b_k_stride), vector_count)
            for row in range(height):
                factor = builder.load_broadcast(builder.add(a_rows[row], k_offset))
                for v, b_vector in enumerate(b_row):
                    total = builder.multiply_add(factor, b_vector, builder.load(sums[row, v]))
                    builder.store(total, sums[row, v])

        with builder.if_then(cgutils.is_not_null(builder, bias)):
            biases = load_vectors(bias, vector_count)
            for row, v in cells:
                builder.store(builder.fadd(builder.load(sums[row, v]), biases[v]), sums[row, v])
        for case in builder.iterate_cases(epilogue, [RELU_FORWARD, *DERIVATIVES]):
            for cell in cells:
                total = builder.load(sums[cell])
                if case == RELU_FORWARD:
                    total = builder.apply_formula(relu, total)
                else:
                    activations = builder.load_vector(
                        builder.add(addresses[cell], activation_offset)
                    )
                    total = builder.apply_formula(DERIVATIVES[case], total, activations)
                builder.store(total, sums[cell])

        last_cells = [(row, vector_count - 1) for row in range(height)]
        for cell in cells:
            if cell not in last_cells:
                builder.store_vector(builder.load(sums[cell]), addresses[cell])
        last_vectors = [builder.load(sums[cell]) for cell in last_cells]
        builder.store_first_lanes(last_vectors, [addresses[c] for c in last_cells], last_lane_count)

    def load_vectors(address: Any, count: int) -> list[Any]:
        return [
            builder.load_vector(builder.add_offset(address, v, vector_size)) for v in range(count)
        ]

    first_row = cgutils.alloca_once_value(builder, WORD(0))
    vector_counts = range(1, len(config.heights) + 1)
    for vector_count in builder.iterate_cases(builder.count_vectors(width), vector_counts):
        max_height = config.heights[vector_count - 1]
        last_lane_count = builder.sub(width, WORD((vector_count - 1) * config.lane_count))
        # A low tile has too few independent sums to hide their latency, so share the rows evenly.
        tile_count = builder.divide_rounding_up(row_count, WORD(max_height))
        min_height = builder.udiv(row_count, tile_count)
        taller_count = builder.urem(row_count, tile_count)
        with cgutils.for_range(builder, tile_count) as loop:
            row = builder.load(first_row)
            is_taller = builder.icmp_signed("<", loop.index, taller_count)
            tile_height = builder.add(min_height, builder.zext(is_taller, WORD))
            builder.store(builder.add(row, tile_height), first_row)
            tile_a = builder.add_offset(a, row, a_row_stride)
            tile_out = builder.add_offset(out, row, out_row_stride)
            for height in builder.iterate_cases(tile_height, range(1, max_height + 1)):
                emit_tile(tile_a, tile_out, height, vector_count, last_lane_count)
    builder.ret_void()
