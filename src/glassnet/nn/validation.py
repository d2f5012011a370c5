"""Validation between a caller and the kernels, which trust their arguments."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glassnet.errors import InputError
from glassnet.nn.threads import get_cpu_count, parallel_for_chunks

Array = NDArray[Any]

FINITE_CHECK_CHUNK_SIZE = 1 << 18  # keeps the mask in the cache


def check_integer(name: str, value: object, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or int(value) < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}, got {value!r}")
    return int(value)


def check_float(
    name: str, value: object, minimum: float = -math.inf, below: float = math.inf
) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, got {value!r}")
    if not minimum <= float(value) < below:
        upper_bound = f" and below {below:g}" if below < math.inf else ""
        raise InputError(f"{name} must be at least {minimum:g}{upper_bound}, got {value!r}")
    return float(value)


def check_thread_count(threads: int | None) -> int:
    return get_cpu_count() if threads is None else check_integer("threads", threads)


def check_option(name: str, value: object, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}; got {value!r}")
    return value


def check_array(name: str, values: ArrayLike, dtype: np.dtype[Any]) -> Array:
    """Return `values` as a contiguous array of finite numbers, copied only if necessary."""
    try:
        original = np.asarray(values)
        if original.dtype.kind not in "biufO":
            raise TypeError(f"its dtype is {original.dtype}")
        if original.dtype == dtype:
            array = np.ascontiguousarray(original)
        else:
            with np.errstate(over="ignore"):
                array = np.ascontiguousarray(original, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from None
    if not is_all_finite(array):
        index = tuple(int(i) for i in np.argwhere(~np.isfinite(array))[0])
        raise InputError(
            f"{name}{list(index)} is {original.reshape(array.shape)[index]}, "
            f"but every value must be a finite {dtype}"
        )
    return array


def is_all_finite(array: Array) -> bool:
    if array.size <= FINITE_CHECK_CHUNK_SIZE:
        return 0 not in np.isfinite(array).tobytes()  # far quicker than `.all()` on a few numbers
    flat, results = array.ravel(), []
    useful_thread_count = flat.size // (8 * FINITE_CHECK_CHUNK_SIZE)
    parallel_for_chunks(
        lambda chunk: results.append(is_all_finite(flat[chunk])),
        flat.size,
        FINITE_CHECK_CHUNK_SIZE,
        min(get_cpu_count(), useful_thread_count) if useful_thread_count > 1 else 1,
    )
    return all(results)


def check_targets(
    y: ArrayLike, row_count: int, output_count: int, loss: str, dtype: np.dtype[Any]
) -> Array:
    """Return y as `core.losses` takes it."""
    if row_count == 0:
        raise InputError("X has no rows")
    array = check_array("y", y, dtype)
    width = 1 if loss == "cross-entropy" else output_count
    if array.shape != (row_count, width) and (width > 1 or array.shape != (row_count,)):
        expected_shape = (row_count,) if width == 1 else (row_count, width)
        meaning = ", one class index for each row" if loss == "cross-entropy" else ""
        raise InputError(f"y must have shape {expected_shape}{meaning}, got {array.shape}")
    if loss == "cross-entropy":
        is_invalid = (array < 0) | (array >= output_count) | (array != np.floor(array))
        rule = f"class indices are integers from 0 to {output_count - 1}"
        _raise_if_invalid("y", array, is_invalid, rule)
    elif loss == "binary-cross-entropy":
        _raise_if_invalid(
            "y", array, (array < 0) | (array > 1), f"{loss} takes targets from 0 to 1"
        )
    return array.reshape(row_count, width)


def check_row_weights(weights: ArrayLike | None, row_count: int, dtype: np.dtype[Any]) -> Array:
    if weights is None:
        return np.empty(0, dtype)
    array = check_array("row_weights", weights, dtype)
    if array.shape != (row_count,):
        raise InputError(f"row_weights must have shape {(row_count,)}, got {array.shape}")
    _raise_if_invalid("row_weights", array, array < 0, "no weight may be negative")
    return array


def check_indices(name: str, values: ArrayLike, length: int) -> Array:
    """Return a private copy of `values`, which index a sequence of this length."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a list of integers, got {array.ndim}-D {array.dtype}")
    rule = f"indices run from 0 to {length - 1}"
    _raise_if_invalid(name, array, (array < 0) | (array >= length), rule)
    return array.astype(np.int64)


def check_row_indices(rows: ArrayLike | None, row_count: int) -> Array:
    if rows is None:
        return np.arange(row_count, dtype=np.int64)
    indices = check_indices("rows", rows, row_count)
    if not len(indices):
        raise InputError("rows must contain at least one index, got an empty array")
    return indices


def _raise_if_invalid(name: str, array: Array, is_invalid: Array, rule: str) -> None:
    if is_invalid.any():
        index = tuple(int(i) for i in np.argwhere(is_invalid)[0])
        raise InputError(f"{name}{list(index)} is {array[index]:g}, but {rule}")
