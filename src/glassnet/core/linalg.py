"""Array types, and the matrix product that does nearly all of a network's work."""

from typing import Annotated, Any

from numpy.typing import NDArray

Vector = Annotated[NDArray[Any], "vector"]
Matrix = Annotated[NDArray[Any], "matrix"]
MatrixView = Annotated[NDArray[Any], "matrix view"]  # a matrix, or adjacent columns of one
IndexVector = Annotated[NDArray[Any], "index vector"]
IndexMatrix = Annotated[NDArray[Any], "index matrix"]


def matmul(a: Matrix, b: Matrix, out: Matrix) -> None:
    """out = a·b: each entry is a row of `a` times a column of `b`.

    Compiled code replaces this loop by a tiled one, which adds in the same order.
    """
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            total = 0.0
            for k in range(a.shape[1]):
                total += a[row, k] * b[k, column]
            out[row, column] = total


def apply_affine(x: Matrix, weights: Matrix, biases: Vector, out: Matrix) -> None:
    """out = x·weights + biases: `neuron.linear` for every row and every unit."""
    matmul(x, weights, out)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] += biases[column]


def sum_rows(matrix: Matrix, out: Vector) -> None:
    """out = the sum of the rows of `matrix`."""
    for column in range(len(out)):
        total = 0.0
        for row in range(len(matrix)):
            total += matrix[row, column]
        out[column] = total


def gather_rows(matrix: Matrix, row_indices: IndexVector, out: Matrix) -> None:
    """out = matrix[row_indices]."""
    for row in range(len(row_indices)):
        copy_values(matrix[row_indices[row]], out[row])


def copy_values(source: Vector, out: Vector) -> None:
    for i in range(len(source)):
        out[i] = source[i]


def fill_zeros(out: Vector) -> None:
    for i in range(len(out)):
        out[i] = 0.0


def reduce_max(values: Vector) -> float:
    maximum: float = values[0]
    for i in range(len(values)):
        maximum = max(maximum, values[i])
    return maximum


def reduce_sum(values: Vector) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


def dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def flatten(matrix: Matrix) -> Vector:
    """Return a one-dimensional view of `matrix`, row after row."""
    return matrix.ravel()
