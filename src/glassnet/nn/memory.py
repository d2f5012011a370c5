"""Allocation of the arrays that compiled code multiplies."""

import math
from typing import Any

import numpy as np

from glassnet.nn.validation import Array

CACHE_LINE_SIZE = 64  # bytes; no vector register is wider


def allocate_aligned(dtype: np.dtype[Any], *shapes: tuple[int, ...]) -> list[Array]:
    """Return an array of zeros for each shape.

    Each starts on a cache line, so that no vector load straddles two. At least one more line
    follows it, because a vector load may run past the end of a row.
    """
    line = CACHE_LINE_SIZE // dtype.itemsize
    spans = [(-(-math.prod(shape) // line) + 1) * line for shape in shapes]
    block = np.zeros(sum(spans) + line, dtype)
    offset = -block.ctypes.data % CACHE_LINE_SIZE // dtype.itemsize
    arrays = []
    for shape, span in zip(shapes, spans, strict=True):
        arrays.append(block[offset : offset + math.prod(shape)].reshape(shape))
        offset += span
    return arrays


def copy_aligned(values: Array, dtype: np.dtype[Any]) -> Array:
    (array,) = allocate_aligned(dtype, values.shape)
    array[...] = values
    return array
