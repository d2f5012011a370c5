"""A network without its parameter values: the layer specs, and the layout of the parameters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from glassnet.backends import load_compiled_backend
from glassnet.backends.interpreted import INTERPRETED_BACKEND
from glassnet.backends.protocol import Backend
from glassnet.backends.target import has_bfloat16
from glassnet.nn.encoding import Encoding
from glassnet.nn.layers import Dense, Dropout, LayerSpec, Lookup
from glassnet.nn.validation import Array

ENGINES = ("auto", "plain", "compiled")

# engine="auto" interprets a job only for a network as small as a textbook's, and only if that
# takes about a second at most, which beats waiting for the compiler.
MAX_INTERPRETED_PARAMETERS = 100
MAX_INTERPRETED_WORK = 100_000  # parameters × rows


class ParameterViews(NamedTuple):
    """Views of a flat array. The lists have an entry for each layer that has weights."""

    weights: list[Array]  # (units, inputs); in memory an input's weights are adjacent
    biases: list[Array]
    scales: Array  # (inputs,), or empty


@dataclass(frozen=True)
class Architecture:
    layers: tuple[LayerSpec, ...]
    column_count: int
    sparse_count: int
    loss: str
    dtype: np.dtype[Any]
    engine: str
    bfloat16: bool

    @cached_property
    def layout(self) -> list[dict[str, slice]]:
        """For each layer, where each of its parameters is in the flat array."""
        layout: list[dict[str, slice]] = []
        offset = 0
        for spec in self.layers:
            layout.append({})
            for name, shape in spec.parameter_shapes.items():
                layout[-1][name] = slice(offset, offset := offset + math.prod(shape))
        return layout

    @cached_property
    def parameter_count(self) -> int:
        return sum(part.stop - part.start for parts in self.layout for part in parts.values())

    @property
    def output_count(self) -> int:
        return self.layers[-1].unit_count

    def split_by_layer(self, flat: Array) -> list[dict[str, Array]]:
        """Return each layer's views of an array that is laid out like the parameters."""
        return [
            {
                name: flat[parts[name]].reshape(shape)
                for name, shape in spec.parameter_shapes.items()
            }
            for spec, parts in zip(self.layers, self.layout, strict=True)
        ]

    def unflatten(self, flat: Array) -> ParameterViews:
        layers = [views for views in self.split_by_layer(flat) if "weights" in views]
        weights = [views["weights"].T for views in layers]
        biases = [views["biases"] for views in layers]
        return ParameterViews(weights, biases, layers[0].get("scales", flat[:0]))

    def select_backend(self, row_count: int) -> Backend:
        """Return the backend for a job of `row_count` rows. It depends on nothing else."""
        is_tiny = (
            self.parameter_count <= MAX_INTERPRETED_PARAMETERS
            and self.parameter_count * row_count <= MAX_INTERPRETED_WORK
        )
        if self.engine == "plain" or (self.engine == "auto" and is_tiny):
            return INTERPRETED_BACKEND
        return load_compiled_backend(self._library_name)

    @cached_property
    def _library_name(self) -> str:
        return "bfloat16" if self.bfloat16 and has_bfloat16() else self.dtype.name


def create_layer_specs(
    sizes: Sequence[int],
    activations: Sequence[str],
    dropout: float,
    encoding: Encoding | None,
    input_scales: bool,
) -> tuple[LayerSpec, ...]:
    """Return the layers that `Network`'s arguments describe."""
    specs: list[LayerSpec] = []
    for (input_count, unit_count), activation in zip(pairwise(sizes), activations, strict=True):
        if specs and dropout:
            specs.append(Dropout(input_count, dropout))
        if not specs and (encoding or input_scales):
            encoding = encoding or Encoding(input_count, np.arange(input_count))
            specs.append(Lookup(encoding, unit_count, activation, input_scales))
        else:
            specs.append(Dense(input_count, unit_count, activation))
    return tuple(specs)
