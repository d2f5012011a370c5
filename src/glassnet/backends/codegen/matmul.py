"""`core.linalg.matmul`, cut into panels of b that stay in the fastest cache.

A panel is as wide as a tile and up to MAX_DEPTH rows deep. The microkernel multiplies it by all
rows of a. The operations that follow a product in `core` are fused into its epilogue.
"""

from typing import Any

from glassnet.backends.codegen.intrinsics import define_stack_buffer, get_address
from glassnet.backends.codegen.microkernel import NO_EPILOGUE, RELU_FORWARD, run_microkernel
from glassnet.backends.codegen.panels import copy_panel, transpose_panel
from glassnet.core.activations import RELU
from glassnet.core.layers.dense import Dense
from glassnet.core.linalg import Matrix, Vector

TILE_CONFIG: Any = object()  # the compiler replaces this with the target's `TileConfig`
ONE: Any = object()  # and this with an array that holds a single 1
MAX_DEPTH = 256
MIN_ROWS_TO_COPY = 48
MAX_PANEL_SPAN = 16_384  # bytes; rows that are spread further evict each other from the cache

allocate_panel = define_stack_buffer(MAX_DEPTH * 8 * 64)
forward_unfused = Dense.forward


def matmul(a: Matrix, b: Matrix, out: Matrix) -> None:
    run_fused_matmul(a, b, out, 0, NO_EPILOGUE, 0)


def apply_affine(x: Matrix, weights: Matrix, biases: Vector, out: Matrix) -> None:
    run_fused_matmul(x, weights, out, get_address(biases), NO_EPILOGUE, 0)


def sum_rows(matrix: Matrix, out: Vector) -> None:
    """A product with a row of ones, which has a stride of 0."""
    one = get_address(ONE)
    matmul_blocked(
        one, 0, 0, get_address(matrix), matrix.strides[0], matrix.strides[1], get_address(out),
        1, len(matrix), len(out), 0, NO_EPILOGUE, 0,
    )  # fmt: skip


def forward_fused(layer: Dense, rows: slice, step: int) -> None:
    """Apply a ReLU in the epilogue, if the pre-activations are not kept in a separate buffer."""
    z, a = layer.outputs.pre_activations[rows], layer.outputs.activations[rows]
    if layer.outputs.activation == RELU and get_address(z) == get_address(a):
        biases = get_address(layer.biases)
        run_fused_matmul(layer.inputs[rows], layer.weights, a, biases, RELU_FORWARD, 0)
    else:
        forward_unfused(layer, rows, step)


def backward_fused(layer: Dense, rows: slice) -> None:
    """Apply the activation's derivative in the epilogue."""
    previous = layer.previous
    offset = get_address(previous.activations) - get_address(previous.deltas)
    deltas, out = layer.outputs.deltas[rows], previous.deltas[rows]
    run_fused_matmul(deltas, layer.weights.T, out, 0, previous.activation, offset)


def run_fused_matmul(
    a: Matrix, b: Matrix, out: Matrix, bias: int, epilogue: int, activation_offset: int
) -> None:
    """`a` may have any strides, `b` is stored by rows or by columns, and `out` by rows."""
    matmul_blocked(
        get_address(a), a.strides[0], a.strides[1], get_address(b), b.strides[0], b.strides[1],
        get_address(out), out.shape[0], len(b), out.shape[1], bias, epilogue, activation_offset,
    )  # fmt: skip


def matmul_blocked(
    a: int, a_row_stride: int, a_k_stride: int, b: int, b_k_stride: int, b_column_stride: int,
    out: int, row_count: int, depth: int, column_count: int,
    bias: int, epilogue: int, activation_offset: int,
) -> None:  # fmt: skip
    if row_count == 0:
        return
    item_size, lane_count = TILE_CONFIG.item_size, TILE_CONFIG.lane_count
    vector_count = TILE_CONFIG.panel_vector_count
    while (
        vector_count < len(TILE_CONFIG.heights) and TILE_CONFIG.heights[vector_count] >= row_count
    ):
        vector_count += 1  # with few rows, a wider tile has more independent sums
    panel_width, buffer = vector_count * lane_count, allocate_panel()
    k = 0
    while True:  # a sum of no terms has to be stored too
        block_depth = min(MAX_DEPTH, depth - k)
        is_last = k + block_depth == depth
        column = 0
        while column < column_count:
            width = min(panel_width, column_count - column)
            source = b + k * b_k_stride + column * b_column_stride
            panel, stride = buffer, (width + lane_count - 1) // lane_count * lane_count * item_size
            if b_column_stride != item_size:
                transpose_panel(source, b_column_stride, panel, block_depth, width)
            elif row_count >= MIN_ROWS_TO_COPY and b_k_stride * block_depth > MAX_PANEL_SPAN:
                copy_panel(source, b_k_stride, panel, block_depth, width)
            else:
                panel, stride = source, b_k_stride
            run_microkernel(
                a + k * a_k_stride, a_row_stride, a_k_stride, panel, stride,
                out + column * item_size, column_count * item_size,
                row_count, block_depth, width, k,
                bias + column * item_size if bias and is_last else 0,
                epilogue if is_last else NO_EPILOGUE, activation_offset,
            )  # fmt: skip
            column += width
        if is_last:
            return
        k += block_depth
