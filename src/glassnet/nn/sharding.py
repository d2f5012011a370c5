"""How the parameters are divided into `core`'s groups, and the groups among threads.

There are two ways. The better one sends less from core to core, and in neither does the number of
threads change a result.

parameter-parallel   Each shard computes its own gradients from everyone's deltas. A group's are
                     applied at once, so a wide dense layer is cut into blocks whose gradients
                     never leave the cache: all of a shard's blocks write them to one small buffer.
data-parallel        Each shard computes all gradients from its own rows. That splits their sums,
                     so the number of shards follows from the network and the batch size alone.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassnet.backends.protocol import Backend
from glassnet.backends.sharding import PartialGradients, Shard
from glassnet.core import layers as core
from glassnet.core import training
from glassnet.core.network import Workspace
from glassnet.core.optimizers import OptimizerState
from glassnet.core.training import ParameterGroup
from glassnet.nn.architecture import Architecture
from glassnet.nn.layers import Dense, Dropout
from glassnet.nn.memory import allocate_aligned
from glassnet.nn.optimizers import Muon, Optimizer
from glassnet.nn.validation import Array

MIN_PARALLEL_COST = 150_000
COST_PER_FURTHER_THREAD = 2_000_000
MAX_SHARD_COUNT = 8
MIN_DATA_SHARD_ROWS, MAX_DATA_SHARD_ROWS = 32, 256
BLOCK_SIZE = 32_768  # parameters
# Cuts are at multiples of the widest vector, so that they leave each parameter in the same kind of
# loop. A scalar remainder loop may round differently.
CUT_ALIGNMENT = 16


class Segment(NamedTuple):
    """Adjacent parameters with one update rule."""

    start: int
    stop: int
    layer_index: int | None = None
    """Set if the segment belongs to this layer alone, and cannot be cut."""


def _count_units(architecture: Architecture) -> int:
    """Return how many activations one row has, including its columns."""
    return architecture.column_count + sum(spec.unit_count for spec in architecture.layers)


def estimate_step_cost(architecture: Architecture, batch_size: int) -> int:
    """In multiply-adds. A unit costs about as much as 20 weights, and the optimizer as 8 rows."""
    return (architecture.parameter_count + 20 * _count_units(architecture)) * (batch_size + 8)


def count_useful_threads(step_cost: int) -> int:
    if step_cost < MIN_PARALLEL_COST:
        return 1
    return min(MAX_SHARD_COUNT, 2 + step_cost // COST_PER_FURTHER_THREAD)


def count_data_shards(architecture: Architecture, backend: Backend, batch_size: int) -> int:
    """Return into how many slices the rows are cut for their gradients: 1 unless data-parallel."""
    if (
        not backend.supports_threads
        or batch_size < 2 * MIN_DATA_SHARD_ROWS
        or estimate_step_cost(architecture, batch_size) < MIN_PARALLEL_COST
        or architecture.parameter_count > batch_size * _count_units(architecture)
        or not all(isinstance(spec, Dense | Dropout) for spec in architecture.layers)
    ):
        return 1
    shard_count = 2
    while shard_count < MAX_SHARD_COUNT and batch_size > shard_count * MAX_DATA_SHARD_ROWS:
        shard_count *= 2
    return shard_count


def find_orthogonalized_layers(architecture: Architecture, optimizer: Optimizer) -> list[int]:
    """Return the indices of the layers whose weights get Muon's own rule."""
    inner_layers = list(enumerate(architecture.layers))[1:-1] if isinstance(optimizer, Muon) else []
    return [index for index, spec in inner_layers if isinstance(spec, Dense)]


def create_parameter_shards(
    architecture: Architecture,
    workspace: Workspace,
    state: OptimizerState,
    optimizer: Optimizer,
    scale_optimizer: Optimizer,
    shard_count: int,
) -> list[Shard]:
    """Partition the parameters into `shard_count` shards of about equal size."""
    blocks = list(_assign_blocks(architecture, optimizer, shard_count))
    # A block's buffer also holds the rest of the rows of weights that it starts and ends in.
    max_width = max(spec.unit_count for spec in architecture.layers)
    buffer_size = max(b.stop - b.start for _, b in blocks) + 2 * (max_width + CUT_ALIGNMENT)
    buffers = allocate_aligned(architecture.dtype, *[(buffer_size,)] * shard_count)

    shards = [Shard([], [], []) for _ in range(shard_count)]
    for shard_index, block in blocks:
        index = block.layer_index
        if index is None or isinstance(architecture.layers[index], Dense):
            buffer = buffers[shard_index]
            group = _create_dense_group(architecture, workspace, state, optimizer, block, buffer)
        else:
            records = [
                (scale_optimizer if name == "scales" else optimizer).create_record(
                    OptimizerState(*(vector[part] for vector in state))
                )
                for name, part in architecture.layout[index].items()
            ]
            group = ParameterGroup([workspace.layers[index]], [*records])
        shards[shard_index].groups.append(group)
    return shards


def create_data_shards(
    architecture: Architecture,
    workspace: Workspace,
    state: OptimizerState,
    optimizer: Optimizer,
    shard_count: int,
) -> list[Shard]:
    """Give each shard a buffer for all gradients. The first shard's receives their sums."""
    total, *others = allocate_aligned(architecture.dtype, *[state.parameters.shape] * shard_count)
    shards = []
    for gradients in total, *others:
        layers: list[core.Layer] = [
            layer._replace(weight_gradients=views["weights"], bias_gradients=views["biases"])
            for layer, views in zip(
                workspace.layers, architecture.split_by_layer(gradients), strict=True
            )
            if isinstance(layer, core.Dense)
        ]
        shards.append(Shard([], layers, []))
    for shard_index, block in _assign_blocks(architecture, optimizer, shard_count):
        part, shard = slice(block.start, block.stop), shards[shard_index]
        shard.partial_gradients.extend(PartialGradients(g[part], total[part]) for g in others)
        record = _create_block_record(architecture, state, optimizer, block, total[part])
        shard.groups.append(ParameterGroup([], [record]))
    return shards


def _assign_blocks(
    architecture: Architecture, optimizer: Optimizer, shard_count: int
) -> Iterator[tuple[int, Segment]]:
    """Yield blocks of parameters, each after the index of its shard."""
    boundaries = [architecture.parameter_count * i // shard_count for i in range(1, shard_count)]
    for segment in _find_segments(architecture, optimizer):
        for block in _cut_segment(segment, boundaries):
            yield bisect_right(boundaries, (block.start + block.stop) // 2), block


def _find_segments(architecture: Architecture, optimizer: Optimizer) -> Iterator[Segment]:
    orthogonalized_layers, offset = find_orthogonalized_layers(architecture, optimizer), 0
    for index, (spec, parts) in enumerate(
        zip(architecture.layers, architecture.layout, strict=True)
    ):
        if index in orthogonalized_layers:
            start, stop = parts["weights"].start, parts["weights"].stop
        elif parts and not isinstance(spec, Dense):
            start, stop = min(p.start for p in parts.values()), max(p.stop for p in parts.values())
        else:
            continue
        if offset < start:
            yield Segment(offset, start)
        yield Segment(start, offset := stop, index)
    if offset < architecture.parameter_count:
        yield Segment(offset, architecture.parameter_count)


def _cut_segment(segment: Segment, boundaries: list[int]) -> list[Segment]:
    """Cut at the shards' boundaries, and then into equal blocks of at most about BLOCK_SIZE."""
    if segment.layer_index is not None:
        return [segment]
    start, stop = segment.start, segment.stop
    cuts = set()
    for first, last in pairwise([start, *(b for b in boundaries if start < b < stop), stop]):
        block_count = -(-(last - first) // BLOCK_SIZE)
        cuts |= {first + (last - first) * index // block_count for index in range(block_count)}
    aligned_cuts = {cut - (cut - start) % CUT_ALIGNMENT for cut in cuts}
    return [Segment(*pair) for pair in pairwise([*sorted(aligned_cuts), stop])]


def _create_dense_group(
    architecture: Architecture,
    workspace: Workspace,
    state: OptimizerState,
    optimizer: Optimizer,
    block: Segment,
    buffer: Array,
) -> ParameterGroup:
    """Narrow each dense layer to the rows of its weights that overlap `block`."""
    layers: list[core.Layer] = []
    origin = 0  # the index among the parameters of the buffer's first element
    for layer, parts in zip(workspace.layers, architecture.layout, strict=True):
        if not isinstance(layer, core.Dense):
            continue
        # The biases follow the weights, as one more row.
        (input_count, unit_count), offset = layer.weights.shape, parts["weights"].start
        first = max((block.start - offset) // unit_count, 0)
        stop = min(-(-(block.stop - offset) // unit_count), input_count + 1)
        if first >= stop:
            continue
        start = offset + first * unit_count
        origin = origin if layers else start - start % CUT_ALIGNMENT
        rows = buffer[start - origin :][: (stop - first) * unit_count].reshape(-1, unit_count)
        layers.append(
            layer._replace(
                inputs=layer.inputs[:, first:stop],
                weight_gradients=rows[: input_count - first],
                bias_gradients=np.ravel(rows[input_count - first :]),
            )
        )
    gradients = buffer[block.start - origin : block.stop - origin]
    record = _create_block_record(architecture, state, optimizer, block, gradients)
    return ParameterGroup(layers, [record])


def _create_block_record(
    architecture: Architecture,
    state: OptimizerState,
    optimizer: Optimizer,
    block: Segment,
    gradients: Array,
) -> training.Optimizer:
    block_state = OptimizerState(*(vector[block.start : block.stop] for vector in state))
    block_state = block_state._replace(gradients=gradients)
    if isinstance(optimizer, Muon) and block.layer_index is not None:
        shape = architecture.layers[block.layer_index].parameter_shapes["weights"]
        return optimizer.create_matrix_record(block_state, shape)
    return optimizer.create_record(block_state)
