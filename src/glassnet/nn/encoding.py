"""How a network's inputs follow from the columns of X."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glassnet.core.layers import lookup
from glassnet.errors import InputError
from glassnet.nn.memory import copy_aligned
from glassnet.nn.validation import Array, check_array, check_indices, check_integer

FLOAT64 = np.dtype("float64")


class Encoding:
    """The inputs that a lookup layer derives from X, in the order of these parameters.

    Parameters
    ----------
    column_count : int
        The number of dense columns of X.
    passthrough : sequence of int
        Columns whose values are inputs as they are.
    bins : sequence of (int, array-like)
        A column and its increasing bin edges, for a piecewise-linear encoding. Each bin is the
        input (value − lower edge) / (upper edge − lower edge), clipped to [0, 1].
    one_hot : sequence of (int, array-like)
        A column and increasing non-negative integer codes. Each code is an input that is 1
        where the column equals it, and 0 elsewhere.
    sparse_count : int
        The number of columns of the sparse part of X, each of which is an input.
    means : array-like of shape (input_count,), optional
        Subtracted from the inputs. Zeros by default.
    """

    def __init__(
        self,
        column_count: int,
        passthrough: ArrayLike = (),
        bins: Iterable[tuple[int, ArrayLike]] = (),
        one_hot: Iterable[tuple[int, ArrayLike]] = (),
        sparse_count: int = 0,
        means: ArrayLike | None = None,
    ) -> None:
        self.column_count = check_integer("column_count", column_count, 0)
        self.passthrough = check_indices("passthrough", passthrough, column_count)
        self.bins = tuple((self._check_column(c), _check_edges(edges)) for c, edges in bins)
        self.one_hot = tuple((self._check_column(c), _check_codes(codes)) for c, codes in one_hot)
        self.sparse_count = check_integer("sparse_count", sparse_count, 0)
        self.input_count = (
            len(self.passthrough)
            + sum(len(edges) - 1 for _, edges in self.bins)
            + sum(len(codes) for _, codes in self.one_hot)
            + self.sparse_count
        )
        means = np.zeros(self.input_count) if means is None else means
        self.means = check_array("means", means, FLOAT64).copy()
        if self.means.shape != (self.input_count,):
            raise InputError(f"means must have shape {(self.input_count,)}, got {self.means.shape}")
        # The column behind each of `core.layers.lookup.Lookup.terms`.
        term_columns = [column for column, _ in self.bins for _ in range(2)]
        term_columns += [column for column, codes in self.one_hot if len(codes)]
        self.term_columns = np.array(term_columns, np.int64)
        self._records: dict[np.dtype[Any], lookup.Encoding] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_records": {}}  # a pickled array loses its padding

    def _check_column(self, column: int) -> int:
        return int(check_indices("column", [column], self.column_count)[0])

    def get_record(self, dtype: np.dtype[Any]) -> lookup.Encoding:
        """Return the encoding as `core` takes it."""
        if dtype not in self._records:
            self._records[dtype] = self._create_record(dtype)
        return self._records[dtype]

    def _create_record(self, dtype: np.dtype[Any]) -> lookup.Encoding:
        segments = [(column, edges[:-1]) for column, edges in self.bins]
        segments += [(column, codes) for column, codes in self.one_hot if len(codes)]
        sizes = [len(self.passthrough), *(len(values) for _, values in segments)]
        offsets = np.cumsum(sizes, dtype=np.int64)
        lower_edges, inverse_widths, continues = np.zeros((3, self.input_count))
        for offset, (_, values) in zip(offsets, segments, strict=False):
            lower_edges[offset : offset + len(values)] = values
        for offset, (_, edges) in zip(offsets, self.bins, strict=False):
            inverse_widths[offset : offset + len(edges) - 1] = 1 / np.diff(edges)
            continues[offset + 1 : offset + len(edges) - 1] = 1
        vectors = lower_edges, inverse_widths, continues, self.means
        return lookup.Encoding(
            self.passthrough,
            np.array([column for column, _ in segments], np.int64),
            len(self.bins),
            offsets,
            *(copy_aligned(check_array("encoding", vector, dtype), dtype) for vector in vectors),
        )


def _check_edges(values: ArrayLike) -> Array:
    edges = check_array("bin edges", values, FLOAT64).copy()
    if edges.ndim != 1 or len(edges) < 2 or not (np.diff(edges) > 0).all():
        raise InputError(f"bin edges must be at least 2 increasing numbers, got {edges}")
    return edges


def _check_codes(values: ArrayLike) -> Array:
    codes = check_indices("one_hot codes", values, 2**24)  # float32 holds these exactly
    if not (np.diff(codes) > 0).all():
        raise InputError(f"one_hot codes must be increasing, got {codes}")
    return codes
