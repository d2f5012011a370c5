"""The matrix product with its factors rounded to bfloat16, and its sums still in float32.

AVX-512's dot-product instruction takes two steps of k at once, from a pair of bfloat16 numbers in
each float32 lane. So both matrices are packed as pairs, and the usual microkernel runs on those.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from glassnet.backends.codegen.intrinsics import (
    INT32,
    WORD,
    declare_function,
    define_stack_buffer,
    emit_named_call,
)
from glassnet.backends.codegen.microkernel import NO_EPILOGUE, run_microkernel
from glassnet.backends.codegen.panels import transpose_panel
from glassnet.backends.codegen.vectors import TileConfig, VectorBuilder

ITEM_SIZE, LANE_COUNT, PANEL_WIDTH = 4, 16, 64
MAX_DEPTH, MAX_HEIGHT = 256, 240  # of the block of a that is held as pairs
# Rows of pairs are an odd number of cache lines apart, so that they spread over the cache's sets.
BLOCK_ROW_STRIDE, BLOCK_K_STRIDE = 9 * 64, 15 * 64

pack_adjacent_pairs = declare_function("glassnet_pack_adjacent_pairs")
pack_interleaved_pairs = declare_function("glassnet_pack_interleaved_pairs")
allocate_block = define_stack_buffer(
    max(MAX_HEIGHT * BLOCK_ROW_STRIDE, MAX_DEPTH // 2 * BLOCK_K_STRIDE)
)
allocate_panel = define_stack_buffer(MAX_DEPTH * PANEL_WIDTH * ITEM_SIZE)


def matmul_blocked(
    a: int, a_row_stride: int, a_k_stride: int, b: int, b_k_stride: int, b_column_stride: int,
    out: int, row_count: int, depth: int, column_count: int,
    bias: int, epilogue: int, activation_offset: int,
) -> None:  # fmt: skip
    """Replaces `matmul.matmul_blocked`."""
    block, panel = allocate_block(), allocate_panel()
    for row in range(0, row_count, MAX_HEIGHT):
        height = min(MAX_HEIGHT, row_count - row)
        for k in range(0, max(depth, 1), MAX_DEPTH):
            block_depth, source = min(MAX_DEPTH, depth - k), a + row * a_row_stride + k * a_k_stride
            is_last = k + block_depth == depth
            if a_k_stride == ITEM_SIZE:
                row_stride, k_stride = BLOCK_ROW_STRIDE, ITEM_SIZE
                pack_adjacent_pairs(source, a_row_stride, block, row_stride, block_depth, height)
            else:
                row_stride, k_stride = ITEM_SIZE, BLOCK_K_STRIDE
                pack_interleaved_pairs(source, a_k_stride, block, k_stride, block_depth, height)
            for column in range(0, column_count, PANEL_WIDTH):
                width = min(PANEL_WIDTH, column_count - column)
                source = b + k * b_k_stride + column * b_column_stride
                stride = -(-width // LANE_COUNT) * LANE_COUNT * ITEM_SIZE
                if b_column_stride == ITEM_SIZE:
                    pack_interleaved_pairs(source, b_k_stride, panel, stride, block_depth, width)
                else:
                    transpose_panel(source, b_column_stride, panel, block_depth, width)
                    pack_interleaved_pairs(panel, stride, panel, stride, block_depth, width)
                run_microkernel(
                    block, row_stride, k_stride, panel, stride,
                    out + (row * column_count + column) * ITEM_SIZE, column_count * ITEM_SIZE,
                    height, (block_depth + 1) // 2, width, k,
                    bias + column * ITEM_SIZE if bias and is_last else 0,
                    epilogue if is_last else NO_EPILOGUE, activation_offset,
                )  # fmt: skip


class _BFloatType(ir.Type):  # type: ignore[misc]
    def _to_string(self) -> str:
        return "bfloat"


class PairBuilder(VectorBuilder):
    pairs_type = ir.VectorType(_BFloatType(), 2 * LANE_COUNT)

    def multiply_add(self, a: Any, b: Any, total: Any) -> Any:
        factors = (self.bitcast(factor, self.pairs_type) for factor in (a, b))
        name = "llvm.x86.avx512bf16.dpbf16ps.512"
        return emit_named_call(self, name, self.vector_type, total, *factors)

    def load_rounded(self, *sources: tuple[Any, Any]) -> Any:
        """Round two vectors, each given by its address and element count, into one of bfloat16."""
        low, high = (self._load_first_lanes(address, count) for address, count in sources)
        name = "llvm.x86.avx512bf16.cvtne2ps2bf16.512"
        return emit_named_call(self, name, self.pairs_type, high, low)

    def _load_first_lanes(self, address: Any, count: Any) -> Any:
        """The other lanes are 0, since a pair may reach past the last k."""
        pointer = self.inttoptr(address, self.vector_type.as_pointer())
        arguments = pointer, INT32(ITEM_SIZE), self.create_mask(count), self.zero_vector
        name = f"llvm.masked.load.{self.type_suffix}.p0"
        return emit_named_call(self, name, self.vector_type, *arguments)


def emit_functions(module: Any, config: TileConfig) -> None:
    _emit_adjacent_pairs(PairBuilder(module, config, "glassnet_pack_adjacent_pairs", 6))
    _emit_interleaved_pairs(PairBuilder(module, config, "glassnet_pack_interleaved_pairs", 6))


def _emit_adjacent_pairs(builder: PairBuilder) -> None:
    """Pack a matrix in which k runs along each row of memory."""
    source, source_stride, target, target_stride, depth, row_count = builder.arguments
    with (
        cgutils.for_range(builder, row_count) as loop,
        cgutils.for_range_slice(builder, WORD(0), depth, WORD(2 * LANE_COUNT)) as (k, v),
    ):
        low = builder.add_offset(
            builder.add_offset(source, loop.index, source_stride), k, ITEM_SIZE
        )
        high, count = builder.add_offset(low, LANE_COUNT, ITEM_SIZE), builder.sub(depth, k)
        pairs = builder.load_rounded((low, count), (high, builder.sub(count, WORD(LANE_COUNT))))
        target_row = builder.add_offset(target, loop.index, target_stride)
        builder.store_vector(pairs, builder.add_offset(target_row, v, builder.vector_size))
    builder.ret_void()


def _emit_interleaved_pairs(builder: PairBuilder) -> None:
    """Pack a matrix in which k runs from row to row of memory, by interleaving two rows."""
    source, source_stride, target, target_stride, depth, width = builder.arguments
    with (
        cgutils.for_range_slice(builder, WORD(0), depth, WORD(2)) as (k, row),
        cgutils.for_range_slice(builder, WORD(0), width, WORD(LANE_COUNT)) as (column, _),
    ):
        first = builder.add_offset(builder.add_offset(source, k, source_stride), column, ITEM_SIZE)
        second, count = builder.add(first, source_stride), builder.sub(width, column)
        has_second = builder.icmp_signed("<", builder.add(k, WORD(1)), depth)
        both = builder.load_rounded(
            (first, count), (second, builder.select(has_second, count, WORD(0)))
        )
        lanes = [j // 2 + j % 2 * LANE_COUNT for j in range(2 * LANE_COUNT)]
        target_row = builder.add_offset(target, row, target_stride)
        address = builder.add_offset(target_row, column, ITEM_SIZE)
        builder.store_vector(builder.shuffle_lanes(both, both, lanes), address)
    builder.ret_void()
