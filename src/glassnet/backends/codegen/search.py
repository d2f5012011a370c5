"""`core.layers.lookup.find_bin` with vector comparisons."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from glassnet.backends.codegen.intrinsics import INT32, WORD, emit_named_call
from glassnet.core.layers.lookup import find_bin
from glassnet.core.linalg import Vector

MAX_COUNTED_BINS = 64  # one bit of a word for each
SEARCH_BLOCK_SIZE = 8  # 64 bytes at most, which is how far an array is padded


def find_bin_by_counting(lower_edges: Vector, value: float) -> int:
    """For few bins, comparing with all the edges at once beats a binary search."""
    if len(lower_edges) > MAX_COUNTED_BINS:
        return max(find_bin(lower_edges, value), 0)  # the bound spares Numba's negative indexing
    return max(count_at_most(lower_edges, value) - 1, 0)


@intrinsic  # type: ignore[untyped-decorator]
def count_at_most(_: Any, vector_type: Any, value_type: Any) -> Any:
    """Count the elements that are at most a value, among up to 64 that increase."""

    def lower_call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array, value = context.make_array(vector_type)(context, builder, arguments[0]), arguments[1]
        block_type = ir.VectorType(value.type, SEARCH_BLOCK_SIZE)
        first = builder.insert_element(block_type(None), value, INT32(0))
        values = builder.shuffle_vector(first, first, ir.VectorType(INT32, SEARCH_BLOCK_SIZE)(None))
        bits = cgutils.alloca_once_value(builder, WORD(0))
        with cgutils.for_range_slice(builder, WORD(0), array.nitems, WORD(SEARCH_BLOCK_SIZE)) as (
            i,
            _,
        ):
            pointer = builder.bitcast(builder.gep(array.data, [i]), block_type.as_pointer())
            is_above = builder.fcmp_ordered(">", builder.load(pointer, align=4), values)
            block_bits = builder.zext(
                builder.bitcast(is_above, ir.IntType(SEARCH_BLOCK_SIZE)), WORD
            )
            builder.store(builder.or_(builder.load(bits), builder.shl(block_bits, i)), bits)
        first_above = builder.cttz(builder.load(bits), cgutils.false_bit)
        return emit_named_call(builder, "llvm.smin.i64", WORD, first_above, array.nitems)

    return types.int64(vector_type, value_type), lower_call
