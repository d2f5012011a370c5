"""The arithmetic that divides the difference between two rows' outputs among the columns.

It is the backward pass, with each unit's derivative replaced by the slope of the secant between
the unit's values for the two rows (DeepLIFT's rescale rule). The parts then add up exactly.

Pair i is the rows start_rows[i] and end_rows[i] of a batch that has been through the forward pass.
"""

from glassnet.core.activations import activation_backward
from glassnet.core.layers.lookup import Lookup
from glassnet.core.layers.units import Units
from glassnet.core.linalg import IndexVector, Matrix, copy_values, dot, matmul

MIN_SECANT_WIDTH = 1e-5  # below this, the quotient is mostly rounding error


def backward_secant(
    deltas: Matrix, weights: Matrix, previous: Units, start_rows: IndexVector,
    end_rows: IndexVector, upstream: Matrix, out: Matrix,
) -> None:  # fmt: skip
    """For each pair, out = δ·Wᵀ × Δa/Δz; or × f′(z) where Δz is about 0."""
    matmul(deltas, weights.T, upstream)
    z, a = previous.pre_activations, previous.activations
    for pair in range(len(deltas)):
        start, end = start_rows[pair], end_rows[pair]
        copy_values(upstream[pair], out[pair])
        activation_backward(previous.activation, a[end : end + 1], out[pair : pair + 1])
        for unit in range(out.shape[1]):
            width, height = z[end, unit] - z[start, unit], a[end, unit] - a[start, unit]
            tangent, product = out[pair, unit], upstream[pair, unit] * height
            out[pair, unit] = product / width if abs(width) >= MIN_SECANT_WIDTH else tangent


def project_columns(
    layer: Lookup, term_columns: IndexVector, start_rows: IndexVector, end_rows: IndexVector,
    deltas: Matrix, out: Matrix, sparse_out: Matrix,
) -> None:  # fmt: skip
    """For each pair, out += δ · (the change in z that each column causes).

    Term k of a row comes from the column term_columns[k]. `sparse_out` gets δ · (what each sparse
    entry of the end row adds to z).
    """
    x, table, terms, sparse = layer.x, layer.table, layer.terms, layer.sparse_inputs
    passthrough_columns = layer.encoding.passthrough_columns
    sparse_table = table[layer.encoding.offsets[-1] :]
    for pair in range(len(deltas)):
        start, end, delta = start_rows[pair], end_rows[pair], deltas[pair]
        for j in range(len(passthrough_columns)):
            change = layer.passthrough[end, j] - layer.passthrough[start, j]
            if change != 0.0:
                out[pair, passthrough_columns[j]] += change * dot(table[j], delta)
        for k in range(len(term_columns)):
            column = term_columns[k]
            if x[start, column] != x[end, column]:
                out[pair, column] += terms.values[end, k] * dot(table[terms.indices[end, k]], delta)
                out[pair, column] -= terms.values[start, k] * dot(
                    table[terms.indices[start, k]], delta
                )
        for k in range(sparse.counts[end]):
            weights = sparse_table[sparse.indices[end, k]]
            sparse_out[pair, k] = sparse.values[end, k] * dot(weights, delta)
