"""Sparse matrices, which store only their non-zero entries, and their products."""

from typing import NamedTuple

from glassnet.core.linalg import IndexMatrix, IndexVector, Matrix, Vector


class CsrMatrix(NamedTuple):
    """Compressed sparse rows: row r has the entries from offsets[r] up to offsets[r + 1]."""

    offsets: IndexVector  # empty if the matrix has no columns
    indices: IndexVector  # each entry's column
    values: Vector


class SparseBatch(NamedTuple):
    """A batch of sparse rows: row r has counts[r] entries, and space for more."""

    counts: IndexVector  # (rows,)
    indices: IndexMatrix  # (rows, capacity): each entry's column
    values: Matrix  # (rows, capacity)


def gather_sparse_rows(
    matrix: CsrMatrix, row_indices: IndexVector, out: SparseBatch, first_row: int
) -> None:
    """Copy matrix[row_indices] into `out`, from `first_row` on."""
    for i in range(len(row_indices)):
        row, start = first_row + i, matrix.offsets[row_indices[i]]
        out.counts[row] = matrix.offsets[row_indices[i] + 1] - start
        for k in range(out.counts[row]):
            out.indices[row, k] = matrix.indices[start + k]
            out.values[row, k] = matrix.values[start + k]


def add_sparse_product(a: SparseBatch, b: Matrix, out: Matrix, rows: slice) -> None:
    """out[rows] += a[rows]·b: each entry of `a` adds a multiple of one row of `b`."""
    for row in range(rows.start, rows.stop):
        for k in range(a.counts[row]):
            for column in range(out.shape[1]):
                out[row, column] += a.values[row, k] * b[a.indices[row, k], column]


def add_transposed_sparse_product(a: SparseBatch, b: Matrix, out: Matrix, rows: slice) -> None:
    """out += a[rows]ᵀ·b[rows]: each entry of `a` adds to one row of `out`."""
    for row in range(rows.start, rows.stop):
        for k in range(a.counts[row]):
            for column in range(out.shape[1]):
                out[a.indices[row, k], column] += a.values[row, k] * b[row, column]
