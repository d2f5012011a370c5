"""Backpropagation: a whole network on one batch.

batch   indices of rows of the dataset
rows    the slice of the batch to work on, which is also where the workspace holds their values
"""

from typing import NamedTuple

from glassnet.core.activations import activation_backward
from glassnet.core.layers import Layer
from glassnet.core.layers.units import Units
from glassnet.core.linalg import IndexVector, Matrix, Vector, copy_values, dot, flatten, gather_rows
from glassnet.core.losses import (
    BINARY_CROSS_ENTROPY,
    CROSS_ENTROPY,
    compute_binary_cross_entropy,
    compute_cross_entropy,
    compute_squared_error,
)
from glassnet.core.sparse import CsrMatrix, SparseBatch, gather_sparse_rows


class Dataset(NamedTuple):
    x: Matrix
    sparse_x: CsrMatrix  # further columns, for a lookup layer
    y: Matrix
    sample_weights: Vector  # a factor on each row's loss; empty where all are 1


class Workspace(NamedTuple):
    """A network's layers, with buffers for one batch."""

    x: Matrix  # the first layer reads these two
    sparse_x: SparseBatch
    layers: list[Layer]
    outputs: Units  # of the last layer
    loss: int  # an index into `losses.LOSSES`, which describes the next three
    y: Matrix
    loss_weights: Vector
    losses: Vector
    batch: IndexVector  # a buffer for `predict`


def precompute_tables(net: Workspace) -> None:
    """Run this once before the first forward pass, and again if a caller changes a parameter."""
    for layer in net.layers:
        layer.precompute_tables()


def forward(
    net: Workspace, x: Matrix, sparse_x: CsrMatrix, batch: IndexVector, rows: slice, step: int
) -> None:
    """Put rows of the batch through the layers, from the first to the last."""
    gather_rows(x, batch[rows], net.x[rows])
    if len(sparse_x.offsets):
        gather_sparse_rows(sparse_x, batch[rows], net.sparse_x, rows.start)
    for layer in net.layers:
        layer.forward(rows, step)


def compute_losses(net: Workspace, dataset: Dataset, batch: IndexVector, rows: slice) -> None:
    """Compare the outputs with the targets, for each row's loss and the last layer's deltas."""
    y, loss_weights, losses = net.y[rows], net.loss_weights[rows], net.losses[rows]
    row_indices, sample_weights = batch[rows], dataset.sample_weights
    gather_rows(dataset.y, row_indices, y)
    mean_weight = 1.0 / len(batch)
    for row in range(len(row_indices)):
        sample_weight = sample_weights[row_indices[row]] if len(sample_weights) else 1.0
        loss_weights[row] = sample_weight * mean_weight

    last = net.outputs
    z, a, deltas = last.pre_activations[rows], last.activations[rows], last.deltas[rows]
    if net.loss == CROSS_ENTROPY:
        compute_cross_entropy(z, a, y, loss_weights, losses, deltas)
    elif net.loss == BINARY_CROSS_ENTROPY:
        compute_binary_cross_entropy(z, a, y, loss_weights, losses, deltas)
    else:
        compute_squared_error(a, y, loss_weights, losses, deltas)
        activation_backward(last.activation, a, deltas)


def backward(net: Workspace, rows: slice) -> None:
    """Pass the deltas from the last layer back to the first."""
    for layer_index in range(len(net.layers) - 1, 0, -1):
        net.layers[layer_index].backward(rows)


def backpropagate(
    net: Workspace, dataset: Dataset, batch: IndexVector, rows: slice, step: int
) -> None:
    """Forward, loss, backward: every unit's activation and delta. No parameter changes."""
    forward(net, dataset.x, dataset.sparse_x, batch, rows, step)
    compute_losses(net, dataset, batch, rows)
    backward(net, rows)


def compute_batch_loss(net: Workspace, row_count: int) -> float:
    """Return the mean of the rows' losses."""
    return dot(net.losses[:row_count], net.loss_weights)


def trace(
    net: Workspace, dataset: Dataset, batch: IndexVector, start: int, stop: int, step: int
) -> float:
    """A step up to its update: the gradients from batch[start:stop], and the loss up to `stop`."""
    rows = slice(start, stop)
    precompute_tables(net)
    backpropagate(net, dataset, batch, rows, step)
    for layer in net.layers:
        layer.compute_gradients(rows)
    return compute_batch_loss(net, stop)


def predict(net: Workspace, x: Matrix, sparse_x: CsrMatrix, out: Matrix) -> None:
    """Write the last layer's activations for every row of x to `out`, a batch at a time."""
    batch = net.batch
    for start in range(0, len(x), len(batch)):
        rows = slice(0, min(len(batch), len(x) - start))
        for row in range(rows.stop):
            batch[row] = start + row
        forward(net, x, sparse_x, batch, rows, 0)
        copy_values(flatten(net.outputs.activations[rows]), flatten(out[start:]))


def compute_row_losses(
    net: Workspace, dataset: Dataset, row_indices: IndexVector, out: Vector
) -> None:
    """Write the loss of each of these rows to `out`, a batch at a time."""
    for start in range(0, len(row_indices), len(net.losses)):
        batch = row_indices[start : start + len(net.losses)]
        rows = slice(0, len(batch))
        forward(net, dataset.x, dataset.sparse_x, batch, rows, 0)
        compute_losses(net, dataset, batch, rows)
        copy_values(net.losses[rows], out[start:])
