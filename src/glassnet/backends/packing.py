"""Arguments for compiled code, laid out as structs of 64-bit words.

A kernel takes the address of such a struct, and loads each field where it needs it
(`codegen/structs.py`). So `core` can pass records and lists around as Python does, at no cost.

    int, float          its value
    a vector            address, length
    a matrix            address, row count, column count, row stride in bytes
    a record            the address of its fields, which its type tag precedes
    a list of records   the address of a struct: their count, then each one's address
"""

import ctypes
import struct
import zlib
from array import array
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

WORD_SIZE = 8


class PackedStruct:
    """A packed record or list. It keeps alive everything that it points to."""

    __slots__ = ("_references", "address")

    def __init__(self, tag: int, fields: Sequence[Any]) -> None:
        fields = [tag, *[pack_record(f) if isinstance(f, (tuple, list)) else f for f in fields]]
        words = pack_fields(fields)
        self._references = fields, words
        self.address: int = words.buffer_info()[0] + WORD_SIZE


@cache
def compute_type_tag(record_type: type) -> int:
    """Return the number by which compiled code tells apart the members of a union."""
    return zlib.crc32(f"{record_type.__module__}.{record_type.__qualname__}".encode())


def pack_record(value: Any) -> Any:
    """Return a record or a list as a `PackedStruct`, and anything else as it is."""
    if isinstance(value, list):
        return PackedStruct(0, [len(value), *value])
    if isinstance(value, tuple):
        return PackedStruct(compute_type_tag(type(value)), value)
    return value


def pack_fields(fields: Sequence[Any]) -> array[int]:
    """Return the words of numbers, arrays with contiguous rows, and packed structs."""
    words = array("q")
    for field in fields:
        if isinstance(field, np.ndarray):
            words.append(_get_address(field) if field.size else 0)
            words.extend(field.shape + field.strides[:-1])
        elif isinstance(field, PackedStruct):
            words.append(field.address)
        elif isinstance(field, float):
            words.frombytes(struct.pack("d", field))
        else:
            words.append(field)
    return words


def _get_address(field: Any) -> int:
    try:
        # A third of the cost of `field.ctypes`, which shows when predicting a single row.
        return ctypes.addressof(ctypes.c_char.from_buffer(field))
    except TypeError, ValueError:  # read-only, or some columns of a matrix
        assert field[:1].flags.c_contiguous if field.ndim == 2 else field.flags.c_contiguous
        return int(field.ctypes.data)
