"""The products of `core.sparse`, with each dense row held in registers while its entries pass."""

from collections.abc import Iterator
from typing import Any

from numba.core import cgutils

from glassnet.backends.codegen.intrinsics import WORD, declare_function, get_address
from glassnet.backends.codegen.vectors import TileConfig, VectorBuilder
from glassnet.backends.packing import WORD_SIZE
from glassnet.core.linalg import Matrix
from glassnet.core.sparse import SparseBatch

MAX_VECTOR_COUNT = 8

run_gather = declare_function("glassnet_run_gather")
run_scatter = declare_function("glassnet_run_scatter")


def add_sparse_product(a: SparseBatch, b: Matrix, out: Matrix, rows: slice) -> None:
    run_gather(
        get_address(a.counts), get_address(a.indices), get_address(a.values), a.values.shape[1],
        get_address(b), get_address(out), out.shape[1], rows.start, rows.stop,
    )  # fmt: skip


def add_transposed_sparse_product(a: SparseBatch, b: Matrix, out: Matrix, rows: slice) -> None:
    run_scatter(
        get_address(a.counts), get_address(a.indices), get_address(a.values), a.values.shape[1],
        get_address(out), get_address(b), out.shape[1], rows.start, rows.stop,
    )  # fmt: skip


def emit_functions(module: Any, config: TileConfig) -> None:
    _emit_gather(VectorBuilder(module, config, "glassnet_run_gather", 9))
    _emit_scatter(VectorBuilder(module, config, "glassnet_run_scatter", 9))


def _emit_gather(builder: VectorBuilder) -> None:
    """dense[row] += Σ value × table[index], over the row's entries."""
    for row, first_column, addresses, last_lane_count in _iterate_row_segments(builder):
        sums = [cgutils.alloca_once_value(builder, builder.load_vector(a)) for a in addresses]
        for value, table_address in _iterate_entries(builder, row, first_column):
            for v, total in enumerate(sums):
                vector = builder.load_vector(
                    builder.add_offset(table_address, v, builder.vector_size)
                )
                builder.store(builder.multiply_add(value, vector, builder.load(total)), total)
        for total, address in zip(sums[:-1], addresses, strict=False):
            builder.store_vector(builder.load(total), address)
        builder.store_first_lanes([builder.load(sums[-1])], addresses[-1:], last_lane_count)


def _emit_scatter(builder: VectorBuilder) -> None:
    """table[index] += value × dense[row], for each of the row's entries."""
    for row, first_column, addresses, last_lane_count in _iterate_row_segments(builder):
        vectors = [builder.load_vector(address) for address in addresses]
        # The extra lanes add 0 to whatever follows the table's row, which this thread owns too.
        mask = builder.create_mask(last_lane_count)
        vectors[-1] = builder.select(mask, vectors[-1], builder.zero_vector)
        for value, table_address in _iterate_entries(builder, row, first_column):
            for v, vector in enumerate(vectors):
                address = builder.add_offset(table_address, v, builder.vector_size)
                total = builder.multiply_add(value, vector, builder.load_vector(address))
                builder.store_vector(total, address)


def _iterate_row_segments(builder: VectorBuilder) -> Iterator[tuple[Any, Any, list[Any], Any]]:
    """Emit the function's loops over segments of the columns, and over the rows.

    Yields the row, the segment's first column, the addresses of its vectors in the dense row, and
    the number of lanes that the last of them fills.
    """
    capacity, _, dense, width, first_row, stop_row = builder.arguments[3:]
    lane_count, item_size = builder.config.lane_count, builder.config.item_size
    segment_width = WORD(MAX_VECTOR_COUNT * lane_count)
    with (
        builder.if_then(cgutils.is_not_null(builder, capacity)),
        cgutils.for_range_slice(builder, WORD(0), width, segment_width) as (first_column, _),
    ):
        column_count = builder.compute_min(builder.sub(width, first_column), segment_width)
        vector_counts = range(1, MAX_VECTOR_COUNT + 1)
        for count in builder.iterate_cases(builder.count_vectors(column_count), vector_counts):
            last_lane_count = builder.sub(column_count, WORD((count - 1) * lane_count))
            with cgutils.for_range(builder, stop_row, first_row) as loop:
                element = builder.add_offset(first_column, loop.index, width)
                start = builder.add_offset(dense, element, item_size)
                addresses = [
                    builder.add_offset(start, v, builder.vector_size) for v in range(count)
                ]
                yield loop.index, first_column, addresses, last_lane_count
    builder.ret_void()


def _iterate_entries(builder: VectorBuilder, row: Any, first_column: Any) -> Iterator[Any]:
    """Emit the loop over a row's entries. Yields the value, and the address in the table."""
    counts, indices, values, capacity, table, _, width = builder.arguments[:7]
    item_size = builder.config.item_size
    entry_count = builder.load_word(builder.add_offset(counts, row, WORD_SIZE))
    with cgutils.for_range(builder, entry_count) as loop:
        entry = builder.add_offset(loop.index, row, capacity)
        index = builder.load_word(builder.add_offset(indices, entry, WORD_SIZE))
        value = builder.load_broadcast(builder.add_offset(values, entry, item_size))
        element = builder.add_offset(first_column, index, width)
        yield value, builder.add_offset(table, element, item_size)
