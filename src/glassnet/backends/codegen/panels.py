"""Packing a panel of b into a contiguous buffer, in which each row is padded to full vectors."""

from typing import Any

from numba.core import cgutils

from glassnet.backends.codegen.intrinsics import WORD, declare_function
from glassnet.backends.codegen.vectors import TileConfig, VectorBuilder

copy_panel = declare_function("glassnet_copy_panel")
transpose_panel = declare_function("glassnet_transpose_panel")


def emit_functions(module: Any, config: TileConfig) -> None:
    _emit_copy(VectorBuilder(module, config, "glassnet_copy_panel", 5))
    _emit_transpose(VectorBuilder(module, config, "glassnet_transpose_panel", 5))


def _emit_copy(builder: VectorBuilder) -> None:
    """Pack a panel of a matrix that is stored row by row."""
    b, b_k_stride, panel, depth, width = builder.arguments
    vector_size, vector_counts = (
        builder.vector_size,
        range(1, builder.config.panel_vector_count + 1),
    )
    for vector_count in builder.iterate_cases(builder.count_vectors(width), vector_counts):
        with cgutils.for_range(builder, depth) as loop:
            source = builder.add_offset(b, loop.index, b_k_stride)
            target = builder.add_offset(panel, loop.index, vector_count * vector_size)
            for v in range(vector_count):
                vector = builder.load_vector(builder.add_offset(source, v, vector_size))
                builder.store_vector(vector, builder.add_offset(target, v, vector_size))
    builder.ret_void()


def _emit_transpose(builder: VectorBuilder) -> None:
    """Pack a panel of a matrix that is stored column by column, a square block at a time."""
    b, b_column_stride, panel, depth, width = builder.arguments
    lane_count, vector_count = builder.config.lane_count, builder.count_vectors(width)
    panel_stride = builder.mul(vector_count, WORD(builder.vector_size))
    last_column = builder.sub(width, WORD(1))
    with (
        cgutils.for_range(builder, vector_count) as loop,
        cgutils.for_range_slice(builder, WORD(0), depth, WORD(lane_count)) as (k, _),
    ):
        block = []
        for lane in range(lane_count):
            # Past the last column, repeat it: those lanes are never stored in the result.
            column = builder.add_offset(WORD(lane), loop.index, lane_count)
            source = builder.add_offset(
                b, builder.compute_min(column, last_column), b_column_stride
            )
            block.append(
                builder.load_vector(builder.add_offset(source, k, builder.config.item_size))
            )
        # Swap the off-diagonal halves, then the quarters within each, and so on down.
        for size in (1 << bit for bit in reversed(range(lane_count.bit_length() - 1))):
            upper = [lane_count + j - size if j & size else j for j in range(lane_count)]
            lower = [j + size for j in upper]
            for i in (i for i in range(lane_count) if not i & size):
                pair = block[i], block[i + size]
                block[i] = builder.shuffle_lanes(*pair, upper)
                block[i + size] = builder.shuffle_lanes(*pair, lower)
        target = builder.add_offset(panel, k, panel_stride)
        target = builder.add_offset(target, loop.index, builder.vector_size)
        for lane in range(lane_count):
            builder.store_vector(block[lane], builder.add_offset(target, lane, panel_stride))
    builder.ret_void()
