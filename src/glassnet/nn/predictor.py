"""Inference: predictions and losses for any number of rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from glassnet.backends.protocol import Backend
from glassnet.backends.registry import Kernel
from glassnet.core.network import Dataset
from glassnet.core.sparse import CsrMatrix
from glassnet.nn.architecture import Architecture
from glassnet.nn.attribution import ForwardPass
from glassnet.nn.features import NO_SPARSE_PART, FeaturesLike, check_features, count_max_entries
from glassnet.nn.layers import Dense
from glassnet.nn.memory import copy_aligned
from glassnet.nn.threads import parallel_for_chunks
from glassnet.nn.validation import Array, check_thread_count
from glassnet.nn.workspace import allocate_workspace

BATCH_SIZE = 120  # full tiles, and few enough rows to stay in the cache
WORK_PER_CHUNK = 100_000_000  # parameters × rows: a few milliseconds


class _BoundWorkspace(NamedTuple):
    backend: Backend
    sparse_capacity: int
    workspace: Any
    no_sparse_part: Any
    version: object = False  # of the parameters that it has precomputed from


class Predictor:
    """Runs a network forward, from any number of threads. `Network.create_predictor` makes one.

    What its layers derive from the parameters, such as prefix sums, is computed once for each
    thread. It is kept between calls if `is_frozen`, which promises that no parameter changes.
    """

    def __init__(self, architecture: Architecture, parameters: Array, is_frozen: bool) -> None:
        self._keeps_precomputed = is_frozen or all(type(s) is Dense for s in architecture.layers)
        self._architecture, self._parameters = architecture, parameters
        self._idle_workspaces: list[_BoundWorkspace] = []
        batch_count = WORK_PER_CHUNK // (len(parameters) + 1000) // BATCH_SIZE + 1
        self._chunk_size = batch_count * BATCH_SIZE

    def predict(self, X: FeaturesLike, *, threads: int | None = None) -> Array:
        """Return the last layer's activations, of shape (rows, outputs)."""
        x, sparse_x = check_features(X, self._architecture)
        out = np.empty((len(x), self._architecture.output_count), x.dtype)

        def predict_chunk(bound: _BoundWorkspace, rows: slice) -> None:
            sparse_rows = bound.no_sparse_part
            if sparse_x is not NO_SPARSE_PART:
                offsets = sparse_x.offsets[rows.start : rows.stop + 1]
                sparse_rows = bound.backend.bind_record(sparse_x._replace(offsets=offsets))
            bound.backend.call_kernel(
                Kernel.PREDICT, bound.workspace, x[rows], sparse_rows, out[rows]
            )

        self._run_chunks(predict_chunk, len(x), sparse_x, threads)
        return out

    def compute_row_losses(
        self, dataset: Dataset, row_indices: Array, threads: int | None
    ) -> Array:
        out = np.empty(len(row_indices), dataset.x.dtype)

        def compute_chunk(bound: _BoundWorkspace, rows: slice) -> None:
            arguments = (
                bound.workspace,
                bound.backend.bind_record(dataset),
                row_indices[rows],
                out[rows],
            )
            bound.backend.call_kernel(Kernel.COMPUTE_ROW_LOSSES, *arguments)

        self._run_chunks(compute_chunk, len(out), dataset.sparse_x, threads)
        return out

    def forward(self, X: FeaturesLike) -> ForwardPass:
        """Return every layer's values for these rows, from which to attribute differences."""
        x, sparse_x = check_features(X, self._architecture)
        return ForwardPass(self._architecture, self._parameters, x, sparse_x)

    def _run_chunks(
        self,
        run_chunk: Callable[[_BoundWorkspace, slice], None],
        row_count: int,
        sparse_x: CsrMatrix,
        threads: int | None,
    ) -> None:
        backend = self._architecture.select_backend(row_count)
        sparse_capacity = count_max_entries(sparse_x)
        version = None if self._keeps_precomputed else object()

        def run_in_workspace(rows: slice) -> None:
            bound = self._acquire_workspace(backend, sparse_capacity)
            if bound.version is not version:
                backend.call_kernel(Kernel.PRECOMPUTE, bound.workspace)
                bound = bound._replace(version=version)
            run_chunk(bound, rows)
            self._idle_workspaces.append(bound)

        if row_count <= self._chunk_size:
            run_in_workspace(slice(0, row_count))
        else:
            thread_count = check_thread_count(threads) if backend.supports_threads else 1
            parallel_for_chunks(run_in_workspace, row_count, self._chunk_size, thread_count)

    def _acquire_workspace(self, backend: Backend, sparse_capacity: int) -> _BoundWorkspace:
        try:
            bound = self._idle_workspaces.pop()  # atomic, so it is now this thread's own
            if bound.backend is backend and bound.sparse_capacity >= sparse_capacity:
                return bound
        except IndexError:
            pass
        capacity = 2 * sparse_capacity  # so that a slightly fuller row needs no new workspace
        workspace = allocate_workspace(self._architecture, self._parameters, BATCH_SIZE, capacity)
        return _BoundWorkspace(
            backend, capacity, backend.bind_record(workspace), backend.bind_record(NO_SPARSE_PART)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return create_frozen_predictor, (self._architecture, self._parameters)


def create_frozen_predictor(architecture: Architecture, parameters: Array) -> Predictor:
    """Return a predictor with its own copy of `parameters`."""
    return Predictor(architecture, copy_aligned(parameters, architecture.dtype), is_frozen=True)
