"""Layer specs: immutable descriptions, from which `core`'s layers are built."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from glassnet.core import layers as core
from glassnet.core.layers.units import Units
from glassnet.core.sparse import SparseBatch
from glassnet.nn.encoding import Encoding
from glassnet.nn.memory import allocate_aligned
from glassnet.nn.validation import Array

type Shapes = dict[str, tuple[int, ...]]


class LayerBuffers(NamedTuple):
    """What a workspace gives to each layer."""

    previous: Units
    sparse_inputs: SparseBatch
    outputs: Units
    parameters: dict[str, Array]  # by the names in `LayerSpec.parameter_shapes`
    gradients: dict[str, Array]
    seed: int

    def allocate_arrays(self, *shapes: tuple[int, ...]) -> list[Array]:
        return allocate_aligned(self.outputs.activations.dtype, *shapes)


class LayerSpec(Protocol):
    is_training_only: ClassVar[bool]

    @property
    def unit_count(self) -> int: ...

    @property
    def activation(self) -> str: ...

    @property
    def parameter_shapes(self) -> Shapes:
        """The layer's parameters, in their order in the network's flat array."""

    def create_layer(self, buffers: LayerBuffers) -> core.Layer: ...


@dataclass(frozen=True)
class Dense:
    input_count: int
    unit_count: int
    activation: str
    is_training_only: ClassVar[bool] = False

    @property
    def parameter_shapes(self) -> Shapes:
        return {"weights": (self.input_count, self.unit_count), "biases": (self.unit_count,)}

    def create_layer(self, buffers: LayerBuffers) -> core.Dense:
        return core.Dense(
            inputs=buffers.previous.activations,
            previous=buffers.previous,
            outputs=buffers.outputs,
            weights=buffers.parameters["weights"],
            biases=buffers.parameters["biases"],
            weight_gradients=buffers.gradients["weights"],
            bias_gradients=buffers.gradients["biases"],
        )


@dataclass(frozen=True)
class Dropout:
    unit_count: int
    rate: float
    activation: ClassVar[str] = "linear"
    is_training_only: ClassVar[bool] = True

    @property
    def parameter_shapes(self) -> Shapes:
        return {}

    def create_layer(self, buffers: LayerBuffers) -> core.Dropout:
        (mask,) = buffers.allocate_arrays(buffers.outputs.activations.shape)
        return core.Dropout(buffers.previous, buffers.outputs, mask, self.rate, buffers.seed)


@dataclass(frozen=True)
class Lookup:
    encoding: Encoding
    unit_count: int
    activation: str
    has_scales: bool
    is_training_only: ClassVar[bool] = False

    @property
    def input_count(self) -> int:
        return self.encoding.input_count

    @property
    def parameter_shapes(self) -> Shapes:
        shapes = Dense(self.input_count, self.unit_count, self.activation).parameter_shapes
        return shapes | ({"scales": (self.input_count,)} if self.has_scales else {})

    def create_layer(self, buffers: LayerBuffers) -> core.Lookup:
        x, weights = buffers.previous.activations, buffers.parameters["weights"]
        term_shape: Any = len(x), len(self.encoding.term_columns)
        table, intercepts, running_sum = buffers.allocate_arrays(
            weights.shape, (self.unit_count,), (self.unit_count,)
        )
        passthrough, coefficients, ones, unused_gradients = buffers.allocate_arrays(
            (len(x), len(self.encoding.passthrough)), term_shape, *[(self.input_count,)] * 2
        )
        ones[:] = 1
        counts, indices = np.full(len(x), term_shape[1], np.int64), np.zeros(term_shape, np.int64)
        return core.Lookup(
            encoding=self.encoding.get_record(x.dtype),
            x=x,
            sparse_inputs=buffers.sparse_inputs,
            outputs=buffers.outputs,
            weights=weights,
            biases=buffers.parameters["biases"],
            scales=buffers.parameters.get("scales", ones),
            weight_gradients=buffers.gradients["weights"],
            bias_gradients=buffers.gradients["biases"],
            scale_gradients=buffers.gradients.get("scales", unused_gradients),
            table=table,
            intercepts=intercepts,
            passthrough=passthrough,
            terms=SparseBatch(counts, indices, coefficients),
            running_sum=running_sum,
        )
