"""A first layer for tables and text: a dense layer whose inputs are never written out.

It computes z = ((inputs − means) × scales)·W + b, where a few columns give many inputs:

    passthrough   a column's value
    bins          a piecewise-linear encoding: for a value at the fraction t of bin k, the inputs
                  are 1 before k, t at k, and 0 after k
    one-hot       1 for the code that a column has, and 0 for its other codes
    sparse        the entries of a sparse row, such as a bag of tokens

A one-hot input selects one row of W. A binned value adds up the rows before k and t times row k.
With the prefix sums P[k] = W[0] + … + W[k], that is (1 − t)·P[k − 1] + t·P[k]: two rows, however
many bins there are. So the layer looks up rows of a table, which holds scales × W with each
column's bins summed in this way.
"""

from typing import NamedTuple

from glassnet.core.activations import activation_forward
from glassnet.core.layers.units import Units
from glassnet.core.linalg import (
    IndexMatrix,
    IndexVector,
    Matrix,
    Vector,
    apply_affine,
    copy_values,
    fill_zeros,
    flatten,
    matmul,
    sum_rows,
)
from glassnet.core.sparse import SparseBatch, add_sparse_product, add_transposed_sparse_product


class Encoding(NamedTuple):
    """Inputs are in the order passthrough, bins, one-hot, sparse."""

    passthrough_columns: IndexVector
    columns: IndexVector  # the binned columns, then the one-hot ones
    binned_count: int
    offsets: IndexVector  # columns[j] has the inputs from offsets[j] up to offsets[j + 1]
    # The rest has one entry for each input.
    lower_edges: Vector  # a bin's lower edge, or a one-hot input's code
    inverse_widths: Vector  # 1 / a bin's width
    continues: Vector  # 1 for a bin that follows another of its column, else 0
    means: Vector


class Lookup(NamedTuple):
    encoding: Encoding
    x: Matrix  # (rows, columns)
    sparse_inputs: SparseBatch
    outputs: Units
    weights: Matrix  # W, (inputs, units)
    biases: Vector
    scales: Vector  # (inputs,); a small scale mutes an input that carries no information
    weight_gradients: Matrix
    bias_gradients: Vector
    scale_gradients: Vector
    table: Matrix  # (inputs, units)
    intercepts: Vector  # (units,): b − (means × scales)·W
    passthrough: Matrix  # (rows, passthrough inputs)
    terms: SparseBatch  # for each row, which rows of `table` to add, and their coefficients
    running_sum: Vector  # (units,)

    def precompute_tables(self) -> None:
        """Fill `table` and `intercepts` from the parameters."""
        copy_values(self.biases, self.intercepts)
        compute_prefix_sums(
            self.encoding, self.weights, self.scales, self.running_sum, self.table, self.intercepts
        )

    def forward(self, rows: slice, step: int) -> None:
        """z = terms·table + intercepts, then a = f(z)."""
        encoding, table, z = self.encoding, self.table, self.outputs.pre_activations
        indices, coefficients = self.terms.indices[rows], self.terms.values[rows]
        encode_columns(encoding, self.x[rows], self.passthrough[rows], indices, coefficients)
        passthrough_weights = table[: len(encoding.passthrough_columns)]
        apply_affine(self.passthrough[rows], passthrough_weights, self.intercepts, z[rows])
        add_sparse_product(self.terms, table, z, rows)
        add_sparse_product(self.sparse_inputs, table[encoding.offsets[-1] :], z, rows)
        activation_forward(self.outputs.activation, z[rows], self.outputs.activations[rows])

    def backward(self, rows: slice) -> None:
        """A lookup layer comes first, so there are no earlier deltas."""

    def compute_gradients(self, rows: slice) -> None:
        """∂loss/∂table = termsᵀ·δ, and from that the gradients of the parameters."""
        encoding, deltas, gradients = self.encoding, self.outputs.deltas, self.weight_gradients
        fill_zeros(flatten(gradients))
        passthrough_gradients = gradients[: len(encoding.passthrough_columns)]
        matmul(self.passthrough[rows].T, deltas[rows], passthrough_gradients)
        add_transposed_sparse_product(self.terms, deltas, gradients, rows)
        sparse_gradients = gradients[encoding.offsets[-1] :]
        add_transposed_sparse_product(self.sparse_inputs, deltas, sparse_gradients, rows)
        sum_rows(deltas[rows], self.bias_gradients)
        compute_suffix_sums(
            encoding, self.weights, self.scales, self.bias_gradients, self.running_sum,
            gradients, self.scale_gradients,
        )  # fmt: skip


def encode_columns(
    encoding: Encoding, x: Matrix, passthrough: Matrix, indices: IndexMatrix, coefficients: Matrix
) -> None:
    """Fill in each row's terms: two for each binned column, then one for each one-hot column."""
    for j in range(len(encoding.passthrough_columns)):
        column = encoding.passthrough_columns[j]
        for row in range(len(x)):
            passthrough[row, j] = x[row, column]
    for j in range(len(encoding.columns)):
        column, start, stop = encoding.columns[j], encoding.offsets[j], encoding.offsets[j + 1]
        edges, inverse_widths = (
            encoding.lower_edges[start:stop],
            encoding.inverse_widths[start:stop],
        )
        if j < encoding.binned_count:
            for row in range(len(x)):
                k = find_bin(edges, x[row, column])
                t = min(max((x[row, column] - edges[k]) * inverse_widths[k], 0.0), 1.0)
                indices[row, 2 * j], indices[row, 2 * j + 1] = start + max(k - 1, 0), start + k
                coefficients[row, 2 * j] = (1.0 - t) * encoding.continues[start + k]
                coefficients[row, 2 * j + 1] = t
        else:
            for row in range(len(x)):
                k, term = find_bin(edges, x[row, column]), encoding.binned_count + j
                indices[row, term] = start + k
                coefficients[row, term] = 1.0 if x[row, column] == edges[k] else 0.0


def find_bin(lower_edges: Vector, value: float) -> int:
    """Return the last k with lower_edges[k] ≤ value, or else 0, by binary search."""
    k, count = 0, len(lower_edges)
    while count > 1:
        half = count >> 1
        k += half if lower_edges[k + half] <= value else 0
        count -= half
    return k


def compute_prefix_sums(
    encoding: Encoding, weights: Matrix, scales: Vector, total: Vector,
    table: Matrix, intercepts: Vector,
) -> None:  # fmt: skip
    """table[i] = scales[i] × W[i], plus table[i − 1] where input i continues a column's bins."""
    for i in range(len(weights)):
        scale, mean, continues = scales[i], encoding.means[i], encoding.continues[i] > 0.0
        for unit in range(len(total)):
            weight = scale * weights[i, unit]
            total[unit] = weight + (total[unit] if continues else 0.0)
            table[i, unit] = total[unit]
            intercepts[unit] -= mean * weight


def compute_suffix_sums(
    encoding: Encoding, weights: Matrix, scales: Vector, bias_gradients: Vector, total: Vector,
    gradients: Matrix, scale_gradients: Vector,
) -> None:  # fmt: skip
    """The backward pass of `compute_prefix_sums`: turn ∂loss/∂table into ∂loss/∂W, in place.

    A bin's weights are part of every later prefix sum of its column, so they get those gradients.
    """
    continues = False
    for i in range(len(weights) - 1, -1, -1):
        scale, mean, scale_gradient = scales[i], encoding.means[i], 0.0
        for unit in range(len(total)):
            total[unit] = gradients[i, unit] + (total[unit] if continues else 0.0)
            gradient = total[unit] - mean * bias_gradients[unit]
            gradients[i, unit] = scale * gradient
            scale_gradient += weights[i, unit] * gradient
        scale_gradients[i], continues = scale_gradient, encoding.continues[i] > 0.0
