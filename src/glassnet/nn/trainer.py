"""A training run that can be advanced, inspected, and restored to an earlier update."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glassnet.backends.registry import Kernel
from glassnet.backends.sharding import create_counters
from glassnet.core.optimizers import OptimizerState
from glassnet.core.shuffling import MODULUS
from glassnet.core.training import Steps
from glassnet.errors import Diverged, InputError
from glassnet.nn import sharding
from glassnet.nn.autotuner import ThreadAutotuner
from glassnet.nn.batches import BatchSampler
from glassnet.nn.features import FeaturesLike, check_dataset, count_max_entries
from glassnet.nn.memory import allocate_aligned
from glassnet.nn.network import Network
from glassnet.nn.optimizers import Adam, Optimizer
from glassnet.nn.threads import run_in_threads
from glassnet.nn.trace import Trace, Update, trace_step
from glassnet.nn.validation import (
    Array,
    check_array,
    check_integer,
    check_row_indices,
    check_thread_count,
    is_all_finite,
)
from glassnet.nn.workspace import allocate_workspace


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Everything that changes in a run."""

    updates: int  # the position in the run, which fixes the next batch and its dropout
    count: int  # the optimizer's updates, which fixes the schedule and Adam's bias correction
    parameters: Array
    first_moment: Array
    second_moment: Array


class Trainer:
    """Trains `net` in place, as many updates at a time as you ask for.

    The result is the same however the updates are divided among calls, and among threads.

    Parameters
    ----------
    net, X, y, batch_size, optimizer, shuffle, seed, threads, row_weights, schedule
        As in `train`.
    rows : array of int, optional
        The indices of the rows of X to train on. By default, all.
    scale_optimizer : SGD or Adam, optional
        Updates the input scales. By default `optimizer` does.
    epochs : int, default=1000
        The expected length of the run, from which engine="auto" selects the backend.

    Attributes
    ----------
    updates : int
        The number of updates made.
    updates_per_epoch : int
    """

    def __init__(
        self,
        net: Network,
        X: FeaturesLike,
        y: ArrayLike,
        *,
        batch_size: int = 32,
        optimizer: Optimizer | None = None,
        shuffle: bool = True,
        seed: int | None = 0,
        threads: int | None = None,
        rows: ArrayLike | None = None,
        row_weights: ArrayLike | None = None,
        schedule: Callable[[Array], ArrayLike] | None = None,
        scale_optimizer: Optimizer | None = None,
        epochs: int = 1000,
    ) -> None:
        if not isinstance(optimizer, Optimizer | None):
            raise InputError(f"optimizer must be an SGD, an Adam or a Muon, got {optimizer!r}")
        self.net, self.schedule = net, schedule
        self.optimizer, self.scale_optimizer = optimizer or Adam(), scale_optimizer
        self.updates = self._count = 0
        check_array("parameters", net.parameters, net.dtype)
        dataset = check_dataset(X, y, row_weights, net.architecture)
        # The kernel uses a class as an index, so the caller must not be able to change it.
        self._dataset = dataset._replace(y=dataset.y.copy())
        row_indices = check_row_indices(rows, len(dataset.x))
        self._backend = backend = net.architecture.select_backend(len(row_indices) * epochs)

        random = np.random.default_rng(None if seed is None else check_integer("seed", seed, 0))
        shuffle_state, self._dropout_seed = (int(random.integers(1, MODULUS)) for _ in range(2))
        self._sampler = BatchSampler(
            backend, row_indices, batch_size, shuffle_state if shuffle else None
        )
        self.batch_size = self._sampler.batch_size
        self.updates_per_epoch = self._sampler.batches_per_epoch

        vectors = allocate_aligned(net.dtype, *[net.parameters.shape] * 3)
        self._state = OptimizerState(net.parameters, *vectors)
        self._workspace = allocate_workspace(
            net.architecture,
            net.parameters,
            self.batch_size,
            count_max_entries(dataset.sparse_x),
            gradients=self._state.gradients,
            dropout_seed=self._dropout_seed,
        )
        self._bound_arguments = (
            backend.bind_record(self._workspace),
            backend.bind_record(self._dataset),
        )
        self._bound_shards: dict[int, tuple[object, Any]] = {}

        step_cost = sharding.estimate_step_cost(net.architecture, self.batch_size)
        thread_count = sharding.count_useful_threads(step_cost) if backend.supports_threads else 1
        self._data_shard_count = sharding.count_data_shards(
            net.architecture, backend, self.batch_size
        )
        if self._data_shard_count > 1:
            thread_count = self._data_shard_count
        if thread_count > 1 or threads is not None:
            thread_count = min(thread_count, check_thread_count(threads))
        self._autotuner = ThreadAutotuner(step_cost, thread_count)

    def advance(self, updates: int = 1) -> Array:
        """Make this many updates. Returns each one's batch loss, from before it was applied."""
        losses = np.empty(check_integer("updates", updates, 0), self.net.dtype)
        self._backend.call_kernel(Kernel.PRECOMPUTE, self._bound_arguments[0])
        start = 0
        while start < updates:
            step_count, thread_count = self._autotuner.plan_next_call(updates - start)
            self._run_steps(losses[start : start + step_count], thread_count)
            start += step_count
        return losses

    def next_rows(self) -> Array:
        """Return the indices of the rows of X that the next update trains on."""
        order, offsets = self._sampler.get_batch_indices(self.updates, 1)
        return order[offsets[0] : offsets[1]].copy()

    def trace(self) -> Trace:
        """Return the next step, up to its update. Nothing changes."""
        net, batch = self.net, self.next_rows()
        arguments = self._backend, self._dataset, batch, (self._dropout_seed, self.updates)
        return trace_step(net.architecture, net.parameters, *arguments, self._data_shard_count)

    def preview(self) -> Update:
        """Return what the next update will do to each parameter. Nothing changes."""
        before = self.snapshot()
        try:
            self.advance()
            after = self.snapshot()
        finally:
            self.restore(before)
        architecture = self.net.architecture
        is_orthogonalized = np.zeros(architecture.parameter_count, bool)
        for index in sharding.find_orthogonalized_layers(architecture, self.optimizer):
            is_orthogonalized[architecture.layout[index]["weights"]] = True
        return Update(
            count=after.count,
            rate_factor=float(self._compute_multipliers(1)[0]),
            gradients=self.trace().gradients,
            before=before.parameters,
            after=after.parameters,
            averages_before=before.first_moment,
            averages_after=after.first_moment,
            squares_before=before.second_moment,
            squares_after=after.second_moment,
            is_orthogonalized=is_orthogonalized,
        )

    def snapshot(self) -> Snapshot:
        """Return a copy of the run's state, for `restore`."""
        state = self._state
        arrays = state.parameters, state.first_moment, state.second_moment
        return Snapshot(self.updates, self._count, *(array.copy() for array in arrays))

    def restore(self, snapshot: Snapshot) -> None:
        self._state.parameters[:] = snapshot.parameters
        self._state.first_moment[:] = snapshot.first_moment
        self._state.second_moment[:] = snapshot.second_moment
        self.updates, self._count = snapshot.updates, snapshot.count

    def _run_steps(self, losses: Array, thread_count: int) -> None:
        backend, step_count = self._backend, len(losses)
        order, offsets = self._sampler.get_batch_indices(self.updates, step_count)
        multipliers = self._compute_multipliers(step_count)
        steps = backend.bind_record(
            Steps(order, offsets, multipliers, losses, self.updates, self._count)
        )
        shard_count = max(thread_count, self._data_shard_count)
        arguments = *self._bound_arguments, self._bind_shards(shard_count), steps

        losses[:] = np.nan  # the kernel stops at the first loss that is not finite
        start_time = perf_counter()
        try:
            if shard_count == 1:
                backend.call_kernel(Kernel.TRAIN, *arguments)
            else:
                counters = create_counters(shard_count)
                run_thread = partial(
                    backend.call_kernel, Kernel.TRAIN_PARALLEL, *arguments, counters
                )
                run_in_threads(
                    lambda index: run_thread(index * shard_count // thread_count), thread_count
                )
        finally:  # Ctrl-C is raised as soon as the kernel returns
            completed_count = int(np.count_nonzero(np.isfinite(losses)))
            self.updates += completed_count
            self._count += completed_count
        self._autotuner.record_call(step_count, thread_count, perf_counter() - start_time)
        if not is_all_finite(self.net.parameters):
            raise Diverged(self.updates, self.optimizer.learning_rate)
        if completed_count < step_count:
            raise Diverged(self.updates + 1, self.optimizer.learning_rate)

    def _compute_multipliers(self, step_count: int) -> Array:
        if self.schedule is None:
            return np.ones(step_count, self.net.dtype)
        multipliers = self.schedule(np.arange(self._count, self._count + step_count))
        return check_array("schedule", np.broadcast_to(multipliers, step_count), self.net.dtype)

    def _bind_shards(self, shard_count: int) -> Any:
        """Return the kernel's parameter groups, which are rebuilt when a hyperparameter changes."""
        optimizers = self.optimizer, self.scale_optimizer or self.optimizer
        key = [vars(optimizer).copy() for optimizer in optimizers]
        if self._bound_shards.get(shard_count, (None,))[0] != key:
            for optimizer in optimizers:
                optimizer.check_hyperparameters()
            arguments = self.net.architecture, self._workspace, self._state
            if self._data_shard_count > 1:
                shards = sharding.create_data_shards(*arguments, self.optimizer, shard_count)
            else:
                shards = sharding.create_parameter_shards(*arguments, *optimizers, shard_count)
            argument = shards[0].groups if shard_count == 1 else shards
            self._bound_shards[shard_count] = key, self._backend.bind_record(argument)
        return self._bound_shards[shard_count][1]
