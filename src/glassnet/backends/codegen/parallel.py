"""`core.training.train` on several threads, with the same result as on one.

An update has two phases, and each phase has one task for each shard. In the first, a task
backpropagates a slice of the batch. In the second, it updates the shard's parameters from all rows.
`nn/sharding.py` says in which of the two it computes gradients.

A thread claims its own task first, so that the task's memory stays in its cache, and then any that
is left. So a thread that the system has suspended blocks no other unless it is within a task, and
on busy cores several threads are as fast as one.

The counters start at 0, and each has a cache line to itself:

    0       tasks finished, in all phases so far
    1       set once a loss is not finite
    2 + t   the phase in which task t can next be claimed
"""

from math import isfinite
from typing import Any

from glassnet.backends.codegen.intrinsics import (
    atomic_add,
    atomic_load,
    compare_and_swap,
    get_address,
)
from glassnet.backends.sharding import COUNTER_STRIDE, Shard
from glassnet.core.linalg import IndexVector, Vector
from glassnet.core.network import Dataset, Workspace, backpropagate, compute_batch_loss
from glassnet.core.training import Steps, update_parameters

spin_wait: Any = object()  # the compiler replaces this with the target's


def train_parallel(
    net: Workspace, dataset: Dataset, shards: list[Shard], steps: Steps,
    counters: IndexVector, first_task: int,
) -> None:  # fmt: skip
    """Each of up to len(shards) threads calls this, with its own `first_task`."""
    finished, shard_count = get_address(counters), len(shards)
    stopped = finished + COUNTER_STRIDE
    spin_count, phase, last_phase = 0, 0, -1
    while True:
        is_stopped, finished_count = atomic_load(stopped), atomic_load(finished)
        while finished_count >= (phase + 1) * shard_count:
            phase += 1
        n = phase >> 1
        if n == len(steps.losses) or is_stopped:
            return
        if phase == last_phase:
            spin_count += 1
            spin_wait(spin_count)
            continue
        spin_count, last_phase = 0, phase
        batch = steps.order[steps.offsets[n] : steps.offsets[n + 1]]
        for offset in range(shard_count):
            task = (first_task + offset) % shard_count
            ticket = finished + (2 + task) * COUNTER_STRIDE
            if atomic_load(ticket) != phase or not compare_and_swap(ticket, phase, phase + 1):
                continue
            if phase & 1 == 0:
                start, stop = len(batch) * task, len(batch) * (task + 1)
                rows = slice(start // shard_count, stop // shard_count)
                backpropagate(net, dataset, batch, rows, steps.first_step + n)
                for layer in shards[task].layers:
                    layer.compute_gradients(rows)
            else:
                loss = compute_batch_loss(net, len(batch))
                if task == 0:
                    steps.losses[n] = loss
                if not isfinite(loss):
                    atomic_add(stopped, 1)
                    break
                for partial in shards[task].partial_gradients:
                    add_values(partial.source, partial.total)
                update_parameters(shards[task].groups, steps, n)
            atomic_add(finished, 1)


def add_values(source: Vector, total: Vector) -> None:
    for i in range(len(total)):
        total[i] += source[i]
