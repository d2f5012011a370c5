"""The buffers that `core` works in, for one batch."""

import numpy as np

from glassnet.core.activations import ACTIVATIONS, LINEAR
from glassnet.core.layers.units import Units
from glassnet.core.losses import LOSSES
from glassnet.core.network import Workspace
from glassnet.core.sparse import SparseBatch
from glassnet.nn.architecture import Architecture
from glassnet.nn.layers import Dense, LayerBuffers
from glassnet.nn.memory import allocate_aligned
from glassnet.nn.validation import Array


def allocate_workspace(
    architecture: Architecture,
    parameters: Array,
    batch_size: int,
    sparse_capacity: int,
    *,
    gradients: Array | None = None,
    dropout_seed: int | None = None,
    keeps_pre_activations: bool = False,
) -> Workspace:
    """Allocate buffers for `batch_size` rows, with up to `sparse_capacity` sparse entries each.

    The layers use views of `parameters`, and of `gradients`, which only `compute_gradients` needs.
    Without a `dropout_seed`, the layers that act only in training are left out. Unless
    `keeps_pre_activations`, a dense ReLU layer overwrites its pre-activations.
    """
    dtype = architecture.dtype
    target_count = 1 if architecture.loss == "cross-entropy" else architecture.output_count
    x, sparse_values, y, loss_weights, losses = allocate_aligned(
        dtype,
        *[(batch_size, n) for n in (architecture.column_count, sparse_capacity, target_count)],
        *[(batch_size,)] * 2,
    )
    counts, batch = np.zeros((2, batch_size), np.int64)
    sparse_x = SparseBatch(counts, np.zeros(sparse_values.shape, np.int64), sparse_values)

    layer_parameters = architecture.split_by_layer(parameters)
    if gradients is None:
        layer_gradients = [{n: view[:0] for n, view in views.items()} for views in layer_parameters]
    else:
        layer_gradients = architecture.split_by_layer(gradients)
    layers, previous = [], Units(LINEAR, x, x, x[:0])
    for index, spec in enumerate(architecture.layers):
        if spec.is_training_only and dropout_seed is None:
            continue
        overwrites_z = isinstance(spec, Dense) and spec.activation == "relu"
        z, a, deltas = allocate_aligned(dtype, *[(batch_size, spec.unit_count)] * 3)
        z = a if overwrites_z and not keeps_pre_activations else z
        outputs = Units(ACTIVATIONS.index(spec.activation), z, a, deltas)
        seed = (dropout_seed or 0) + (index << 24)
        buffers = LayerBuffers(
            previous, sparse_x, outputs, layer_parameters[index], layer_gradients[index], seed
        )
        layers.append(spec.create_layer(buffers))
        previous = outputs
    loss = LOSSES.index(architecture.loss)
    return Workspace(x, sparse_x, layers, previous, loss, y, loss_weights, losses, batch)
