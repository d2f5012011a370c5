"""Records of one training step, to look at."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glassnet.backends.protocol import Backend
from glassnet.backends.registry import Kernel
from glassnet.core import layers as core
from glassnet.core.network import Dataset, Workspace
from glassnet.nn.architecture import Architecture
from glassnet.nn.attribution import ForwardPass
from glassnet.nn.features import count_max_entries
from glassnet.nn.memory import allocate_aligned
from glassnet.nn.validation import Array
from glassnet.nn.workspace import allocate_workspace


@dataclass(frozen=True, eq=False)
class Trace:
    """Every value of one step, up to its update. Lists have an entry for each layer with weights.

    Traced without targets, it has only the forward values: the rest is empty, and `loss` is NaN.

    Attributes
    ----------
    inputs : array of shape (rows, inputs)
        What the first layer's weights multiply: encoded, centred and scaled.
    scores, activations : list of arrays of shape (rows, units)
        The pre-activations z, and a = f(z).
    dropout_masks : list of arrays of shape (rows, units)
        For each hidden layer, the factor on its activations as the next layer gets them. Empty
        unless a `Trainer` traced a network with dropout.
    dropout_key : (int, int) or None
        The seed and the update number of those masks. `Network.trace` takes it to repeat them.
    row_losses : array of shape (rows,)
    loss : float
        Their mean.
    deltas : list of arrays of shape (rows, units)
        ∂loss/∂z. They include the mean's factor of 1 / rows.
    weight_gradients, bias_gradients : list of arrays
        Shaped like `Network.weights` and `Network.biases`.
    scale_gradients : array of shape (inputs,), or empty
    gradients : array
        All of them, laid out like `Network.parameters`.
    """

    inputs: Array
    scores: list[Array]
    activations: list[Array]
    dropout_masks: list[Array]
    dropout_key: tuple[int, int] | None
    row_losses: Array
    loss: float
    deltas: list[Array]
    weight_gradients: list[Array]
    bias_gradients: list[Array]
    scale_gradients: Array
    gradients: Array


@dataclass(frozen=True, eq=False)
class Update:
    """The optimizer's arithmetic in one update. Arrays are laid out like `Network.parameters`.

    Attributes
    ----------
    count : int
        1 for the optimizer's first update.
    rate_factor : float
        The schedule's factor on the learning rate.
    gradients, before, after : array
        The gradients, and the parameters before and after the update.
    averages_before, averages_after : array
        The first moment: SGD's velocity, or Adam's or Muon's m.
    squares_before, squares_after : array
        The second moment, Adam's v.
    is_orthogonalized : boolean array
        The parameters that Muon's own rule updates.
    """

    count: int
    rate_factor: float
    gradients: Array
    before: Array
    after: Array
    averages_before: Array
    averages_after: Array
    squares_before: Array
    squares_after: Array
    is_orthogonalized: Array


def trace_forward(forward_pass: ForwardPass) -> Trace:
    z, a = forward_pass.pre_activations, forward_pass.activations
    inputs, empty = _expand_inputs(forward_pass.workspace)[: len(z[0])], np.empty(0, z[0].dtype)
    return Trace(inputs, z, a, [], None, empty, np.nan, [], [], [], empty, empty)


def trace_step(
    architecture: Architecture,
    parameters: Array,
    backend: Backend,
    dataset: Dataset,
    batch: Array,
    dropout_key: tuple[int, int] | None,
    data_shard_count: int,
) -> Trace:
    """As in training, gradients are summed over `data_shard_count` slices of the batch."""
    dropout_seed, step = dropout_key or (None, 0)
    (gradients,) = allocate_aligned(parameters.dtype, parameters.shape)
    workspace = allocate_workspace(
        architecture,
        parameters,
        len(batch),
        count_max_entries(dataset.sparse_x),
        gradients=gradients,
        dropout_seed=dropout_seed,
        keeps_pre_activations=True,
    )
    arguments = backend.bind_record(workspace), backend.bind_record(dataset), batch
    total = np.zeros_like(gradients)
    cuts = [len(batch) * index // data_shard_count for index in range(data_shard_count + 1)]
    for start, stop in pairwise(cuts):
        loss = backend.call_kernel(Kernel.TRACE, *arguments, start, stop, step)
        with np.errstate(all="ignore"):
            total += gradients
    outputs = [layer.outputs for layer in workspace.layers if hasattr(layer, "weights")]
    views = architecture.unflatten(total)
    return Trace(
        inputs=_expand_inputs(workspace),
        scores=[units.pre_activations for units in outputs],
        activations=[units.activations for units in outputs],
        dropout_masks=[layer.mask for layer in workspace.layers if isinstance(layer, core.Dropout)],
        dropout_key=dropout_key,
        row_losses=workspace.losses,
        loss=float(loss),
        deltas=[units.deltas for units in outputs],
        weight_gradients=views.weights,
        bias_gradients=views.biases,
        scale_gradients=views.scales,
        gradients=total,
    )


def _expand_inputs(workspace: Workspace) -> Array:
    """Return the first layer's inputs. A lookup layer has only its terms, so write those out."""
    layer = workspace.layers[0]
    if not isinstance(layer, core.Lookup):
        return workspace.x
    encoding, sparse = layer.encoding, layer.sparse_inputs
    inputs = np.zeros((len(layer.x), len(layer.weights)), layer.x.dtype)
    rows = np.arange(len(inputs))[:, None]
    inputs[:, : layer.passthrough.shape[1]] = layer.passthrough
    np.add.at(inputs, (rows, layer.terms.indices), layer.terms.values)
    if sparse.values.size:
        np.add.at(inputs[:, encoding.offsets[-1] :], (rows, sparse.indices), sparse.values)
    for j in range(encoding.binned_count):  # a prefix sum includes every earlier bin
        bins = inputs[:, encoding.offsets[j] : encoding.offsets[j + 1]][:, ::-1]
        np.cumsum(bins, axis=1, out=bins)
    inputs -= encoding.means
    inputs *= layer.scales
    return inputs
