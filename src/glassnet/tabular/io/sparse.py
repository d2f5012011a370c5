"""A sparse matrix that needs no SciPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Compressed sparse rows. Row i is `offsets[i]:offsets[i + 1]` of `indices` and `values`."""

    offsets: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    column_count: int

    @classmethod
    def from_scipy(cls, matrix: Any) -> SparseMatrix:
        csr = matrix.tocsr()
        if not csr.has_canonical_format:
            csr = csr.copy()
            csr.sum_duplicates()
        offsets, indices = np.asarray(csr.indptr, np.int64), np.asarray(csr.indices, np.int32)
        return cls(offsets, indices, np.asarray(csr.data, np.float64), csr.shape[1])

    @classmethod
    def from_dense(cls, matrix: np.ndarray) -> SparseMatrix:
        rows, columns = np.nonzero(matrix)
        offsets = np.searchsorted(rows, np.arange(len(matrix) + 1)).astype(np.int64)
        values = matrix[rows, columns].astype(np.float64)
        return cls(offsets, columns.astype(np.int32), values, matrix.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.column_count

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: slice | np.ndarray) -> SparseMatrix:
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = np.concatenate([[0], lengths.cumsum()])
        entries = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return SparseMatrix(offsets, self.indices[entries], self.values[entries], self.column_count)

    def to_dense(self) -> np.ndarray:
        matrix = np.zeros(self.shape)
        matrix[np.repeat(np.arange(len(self)), np.diff(self.offsets)), self.indices] = self.values
        return matrix
