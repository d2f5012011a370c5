"""A forward pass that keeps its values, and the attribution of differences between its rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glassnet.backends.registry import Kernel
from glassnet.core import layers as core
from glassnet.core.sparse import CsrMatrix
from glassnet.errors import InputError
from glassnet.nn.architecture import Architecture
from glassnet.nn.features import count_max_entries
from glassnet.nn.layers import Lookup
from glassnet.nn.memory import allocate_aligned, copy_aligned
from glassnet.nn.validation import Array, check_indices
from glassnet.nn.workspace import allocate_workspace


class Attribution(NamedTuple):
    dense: Array
    """(pairs, columns): each dense column's part of the difference."""
    sparse: Array
    """For each sparse entry of the end rows, in order, its part if the start row lacks it."""
    first_deltas: Array
    """(pairs, units): the secant deltas of the first layer's pre-activations."""


class ForwardPass:
    """Every layer's values for some rows, without dropout. `Predictor.forward` makes one.

    Attributes
    ----------
    pre_activations, activations : list of arrays of shape (rows, units)
        One for each layer.
    """

    def __init__(
        self, architecture: Architecture, parameters: Array, x: Array, sparse_x: CsrMatrix
    ) -> None:
        self._architecture, self._row_count = architecture, len(x)
        self._backend = backend = architecture.select_backend(len(x))
        self.workspace = allocate_workspace(
            architecture,
            parameters,
            max(len(x), 1),
            count_max_entries(sparse_x),
            keeps_pre_activations=True,
        )
        bound_workspace = backend.bind_record(self.workspace)
        out = np.empty((len(x), architecture.output_count), x.dtype)
        backend.call_kernel(Kernel.PRECOMPUTE, bound_workspace)
        backend.call_kernel(Kernel.PREDICT, bound_workspace, x, backend.bind_record(sparse_x), out)
        outputs = [layer.outputs for layer in self.workspace.layers]
        self.pre_activations = [units.pre_activations[: len(x)] for units in outputs]
        self.activations = [units.activations[: len(x)] for units in outputs]

    def attribute_differences(
        self, start_rows: ArrayLike, end_rows: ArrayLike, deltas: ArrayLike
    ) -> Attribution:
        """For each pair of rows, divide deltas · (z[end] − z[start]) among the columns.

        z is the last layer's pre-activations, and `deltas` has the shape (pairs, outputs).
        """
        starts = check_indices("start_rows", start_rows, self._row_count)
        ends = check_indices("end_rows", end_rows, self._row_count)
        dtype, expected_shape = (
            self._architecture.dtype,
            (len(starts), self._architecture.output_count),
        )
        current = copy_aligned(np.asarray(deltas), dtype)
        if current.shape != expected_shape or len(ends) != len(starts):
            raise InputError(
                f"deltas must have shape {expected_shape} and end_rows length {len(starts)}, "
                f"got {current.shape} and {len(ends)}"
            )
        first_layer, *later_layers = self.workspace.layers
        for layer in reversed(later_layers):
            current = self._backward_secant(layer, current, starts, ends)
        if isinstance(first_layer, core.Lookup):
            return self._project_columns(first_layer, current, starts, ends)
        x = self.workspace.x
        slopes = self._backward_secant(first_layer, current, starts, ends)
        return Attribution(slopes * (x[ends] - x[starts]), np.empty(0, dtype), current)

    def _backward_secant(
        self, layer: core.Layer, deltas: Array, starts: Array, ends: Array
    ) -> Array:
        assert isinstance(layer, core.Dense)
        upstream, out = allocate_aligned(deltas.dtype, *[(len(deltas), len(layer.weights))] * 2)
        previous = self._backend.bind_record(layer.previous)
        arguments = deltas, layer.weights, previous, starts, ends, upstream, out
        self._backend.call_kernel(Kernel.BACKWARD_SECANT, *arguments)
        return out

    def _project_columns(
        self, layer: core.Lookup, deltas: Array, starts: Array, ends: Array
    ) -> Attribution:
        spec, sparse = self._architecture.layers[0], layer.sparse_inputs
        assert isinstance(spec, Lookup)
        capacity = sparse.values.shape[1]
        dense = np.zeros((len(deltas), layer.x.shape[1]), deltas.dtype)
        padded = np.zeros((len(deltas), capacity), deltas.dtype)
        arguments = spec.encoding.term_columns, starts, ends, deltas, dense, padded
        self._backend.call_kernel(
            Kernel.PROJECT_COLUMNS, self._backend.bind_record(layer), *arguments
        )
        return Attribution(dense, padded[np.arange(capacity) < sparse.counts[ends, None]], deltas)
