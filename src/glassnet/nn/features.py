"""Rows of X, with a dense and a sparse part, and their validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glassnet.core.network import Dataset
from glassnet.core.sparse import CsrMatrix
from glassnet.errors import InputError
from glassnet.nn.architecture import Architecture
from glassnet.nn.validation import (
    Array,
    check_array,
    check_indices,
    check_row_weights,
    check_targets,
)

_NO_INDICES = np.empty(0, np.int64)
NO_SPARSE_PART = CsrMatrix(_NO_INDICES, _NO_INDICES, np.empty(0))


@dataclass(frozen=True, eq=False)
class Features:
    """Rows for a network whose `Encoding` has sparse inputs. They can be sliced like an array.

    Parameters
    ----------
    dense : array of shape (rows, column_count)
    offsets : integer array of shape (rows + 1,)
        Row r has the sparse entries from offsets[r] up to offsets[r + 1].
    indices : integer array of shape (entries,)
        Each entry's sparse column, such as the index of a token.
    values : array of shape (entries,)
    """

    dense: Array
    offsets: Array
    indices: Array
    values: Array

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: slice | Array) -> Features:
        starts, stops = self.offsets[:-1][rows], self.offsets[1:][rows]
        offsets = np.concatenate([[0], np.cumsum(stops - starts)]).astype(np.int64)
        entries = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], stops - starts)
        return Features(self.dense[rows], offsets, self.indices[entries], self.values[entries])


type FeaturesLike = ArrayLike | Features


def check_features(x: Any, architecture: Architecture) -> tuple[Array, CsrMatrix]:
    """Return the dense and the sparse part of an array, a `Features` or a SciPy sparse matrix."""
    column_count, sparse_count = architecture.column_count, architecture.sparse_count
    if hasattr(x, "tocsr"):
        if x.shape[1:] != (sparse_count,) or column_count:
            raise InputError(
                f"X is sparse with shape {x.shape}, which needs a network with "
                f"encoding=Encoding(0, sparse_count={x.shape[-1]})"
            )
        matrix = x.tocsr()
        x = Features(np.empty((x.shape[0], 0)), matrix.indptr, matrix.indices, matrix.data)
    dense = check_array("X", x.dense if isinstance(x, Features) else x, architecture.dtype)
    if dense.ndim != 2 or dense.shape[1] != column_count:
        hint = "; for a single row, pass [row]" if dense.shape == (column_count,) else ""
        raise InputError(f"X must have shape (rows, {column_count}), got {dense.shape}{hint}")
    if isinstance(x, Features):
        return dense, _check_sparse_part(x, architecture)
    if sparse_count:
        raise InputError(
            f"X must be a Features or a sparse matrix, for {sparse_count} sparse inputs"
        )
    return dense, NO_SPARSE_PART


def _check_sparse_part(x: Features, architecture: Architecture) -> CsrMatrix:
    indices = check_indices("X.indices", x.indices, architecture.sparse_count)
    offsets = check_indices("X.offsets", x.offsets, len(indices) + 1)
    values = check_array("X.values", x.values, architecture.dtype)
    if len(offsets) != len(x) + 1 or (offsets[1:] < offsets[:-1]).any():
        raise InputError(f"X.offsets must be {len(x) + 1} non-decreasing indices, got {offsets}")
    if values.shape != indices.shape:
        raise InputError(f"X.values must have shape {indices.shape}, got {values.shape}")
    return CsrMatrix(offsets, indices, values)


def check_dataset(
    x: FeaturesLike, y: ArrayLike, row_weights: ArrayLike | None, architecture: Architecture
) -> Dataset:
    dense, sparse = check_features(x, architecture)
    dtype, row_count = architecture.dtype, len(dense)
    targets = check_targets(y, row_count, architecture.output_count, architecture.loss, dtype)
    return Dataset(dense, sparse, targets, check_row_weights(row_weights, row_count, dtype))


def count_max_entries(matrix: CsrMatrix) -> int:
    """Return the number of entries in the fullest row."""
    return int(np.diff(matrix.offsets).max()) if len(matrix.offsets) > 1 else 0
