"""A network: its layers, its parameters, and inference."""

import copy
import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from glassnet.core.activations import ACTIVATIONS
from glassnet.core.losses import LOSSES
from glassnet.errors import InputError
from glassnet.nn.architecture import ENGINES, Architecture, ParameterViews, create_layer_specs
from glassnet.nn.checkpoint import Checkpoint
from glassnet.nn.encoding import Encoding
from glassnet.nn.features import FeaturesLike, check_dataset
from glassnet.nn.layers import LayerSpec
from glassnet.nn.memory import allocate_aligned, copy_aligned
from glassnet.nn.predictor import Predictor, create_frozen_predictor
from glassnet.nn.sharding import count_data_shards
from glassnet.nn.trace import Trace, trace_forward, trace_step
from glassnet.nn.validation import (
    Array,
    check_array,
    check_float,
    check_integer,
    check_option,
    check_row_indices,
)

# The activations that the last layer may have under each loss. The first is the default.
OUTPUT_ACTIVATIONS = {
    "squared-error": ACTIVATIONS[:-1],
    "binary-cross-entropy": ("sigmoid",),
    "cross-entropy": ("softmax",),
}
MAX_PARAMETER_COUNT = 10**9


class Network:
    """A feed-forward network, with random weights and biases of zero.

    Parameters
    ----------
    sizes : sequence of int
        The number of inputs, then the number of units in each layer.
    activation : {"relu", "tanh", "sigmoid", "linear"} or a list of them, default="relu"
        Of the hidden layers.
    loss : {"cross-entropy", "binary-cross-entropy", "squared-error"}, default="cross-entropy"
    dtype : {"float32", "float64"}, default="float32"
    seed : int or None, default=0
        Of the initial weights.
    output : str, optional
        The last layer's activation, if not the one that `loss` implies.
    dropout : float in [0, 1), default=0
        The probability with which training sets each hidden activation to 0.
    engine : {"auto", "plain", "compiled"}, default="auto"
        "plain" runs `core` as Python and "compiled" as machine code. "auto" goes by the job's size.
    bfloat16 : bool, default=False
        Whether compiled float32 products round their factors, on processors that gain by it.
    input_scales : bool, default=False
        Whether to learn a scale for each input. They start at 1.
    encoding : Encoding, optional
        How the inputs follow from the columns of X. The first layer then looks its weights up.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str | Sequence[str] = "relu",
        loss: str = "cross-entropy",
        dtype: DTypeLike = "float32",
        seed: int | None = 0,
        *,
        output: str | None = None,
        dropout: float = 0.0,
        engine: str = "auto",
        bfloat16: bool = False,
        input_scales: bool = False,
        encoding: Encoding | None = None,
    ) -> None:
        if not np.iterable(sizes) or len(sizes) < 2:
            raise InputError(f"sizes must list the inputs and at least one layer, got {sizes!r}")
        self.sizes = tuple(check_integer(f"sizes[{i}]", size) for i, size in enumerate(sizes))
        self.loss = check_option("loss", loss, LOSSES)
        self.activations = _check_activations(len(sizes) - 2, activation, loss, output)
        self.dropout = check_float("dropout", dropout, 0, 1)
        self.engine = check_option("engine", engine, ENGINES)
        self.dtype = _check_dtype(dtype)
        self.bfloat16, self.encoding = bool(bfloat16), encoding
        if bfloat16 and self.dtype != np.float32:
            raise InputError(f'bfloat16=True needs dtype="float32", got {self.dtype}')
        if encoding is not None and encoding.input_count != self.sizes[0]:
            raise InputError(
                f"encoding has {encoding.input_count} inputs, but sizes[0] is {sizes[0]}"
            )
        self.architecture = Architecture(
            create_layer_specs(
                self.sizes, self.activations, self.dropout, encoding, bool(input_scales)
            ),
            encoding.column_count if encoding else self.sizes[0],
            encoding.sparse_count if encoding else 0,
            self.loss,
            self.dtype,
            self.engine,
            self.bfloat16,
        )
        count = self.architecture.parameter_count
        if count > MAX_PARAMETER_COUNT:
            raise InputError(
                f"sizes gives {count:,} parameters; the limit is {MAX_PARAMETER_COUNT:,}"
            )
        self.checkpoint: Checkpoint | None = None
        self._attach_parameters(*allocate_aligned(self.dtype, (count,)))
        self.scales[:] = 1
        random = np.random.default_rng(None if seed is None else check_integer("seed", seed, 0))
        for weights, name in zip(self.weights, self.activations, strict=True):
            # Keep the variance of z level from layer to layer; ReLU lets half of it through.
            variance = (2 if name == "relu" else 1) / weights.shape[1]
            weights[:] = random.normal(0, variance**0.5, weights.shape)

    def _attach_parameters(self, parameters: Array) -> None:
        self._parameters, self._views = parameters, self.unflatten(parameters)
        self._predictor = Predictor(self.architecture, parameters, is_frozen=False)

    @property
    def layers(self) -> tuple[LayerSpec, ...]:
        """The immutable layer specs, from first to last."""
        return self.architecture.layers

    @property
    def parameters(self) -> Array:
        """Every parameter, in one flat array. Write to it with `net.parameters[:] = …`."""
        return self._parameters

    @parameters.setter
    def parameters(self, values: ArrayLike) -> None:
        array, expected_shape = (
            check_array("parameters", values, self.dtype),
            self._parameters.shape,
        )
        if array.shape != expected_shape:
            raise InputError(f"parameters must have shape {expected_shape}, got {array.shape}")
        self._parameters[:] = array

    @property
    def weights(self) -> Sequence[Array]:
        """For each layer, a writable view of the parameters, of shape (units, inputs)."""
        return _LayerViews(self._views.weights)

    @property
    def biases(self) -> Sequence[Array]:
        """For each layer, a writable view of the parameters, of shape (units,)."""
        return _LayerViews(self._views.biases)

    @property
    def scales(self) -> Array:
        """A writable view of the input scales; empty if the network has none."""
        return self._views.scales

    def unflatten(self, flat: Array) -> ParameterViews:
        """Return per-layer views of an array that is laid out like `parameters`."""
        return self.architecture.unflatten(flat)

    def predict(self, X: FeaturesLike, *, threads: int | None = None) -> Array:
        """Return the last layer's activations, of shape (rows, outputs)."""
        return self._predictor.predict(X, threads=threads)

    def mean_loss(
        self,
        X: FeaturesLike,
        y: ArrayLike,
        *,
        rows: ArrayLike | None = None,
        threads: int | None = None,
    ) -> float:
        """Return the mean loss over all rows, or over those with the indices `rows`."""
        dataset = check_dataset(X, y, None, self.architecture)
        row_indices = check_row_indices(rows, len(dataset.x))
        losses = self._predictor.compute_row_losses(dataset, row_indices, threads)
        return float(losses.mean(dtype=np.float64))

    def trace(
        self,
        X: FeaturesLike,
        y: ArrayLike | None = None,
        *,
        dropout_key: tuple[int, int] | None = None,
    ) -> Trace:
        """Return every value of a training step on these rows. Nothing changes.

        There is no dropout, unless `y` and the `dropout_key` of a `Trainer`'s trace are given.
        """
        if y is None:
            return trace_forward(self._predictor.forward(X))
        dataset = check_dataset(X, y, None, self.architecture)
        batch = check_row_indices(None, len(dataset.x))
        backend = self.architecture.select_backend(len(batch))
        arguments = (
            dataset,
            batch,
            dropout_key,
            count_data_shards(self.architecture, backend, len(batch)),
        )
        return trace_step(self.architecture, self._parameters, backend, *arguments)

    def create_predictor(self) -> Predictor:
        """Return a copy that only predicts. It keeps a lookup layer's prefix sums between calls."""
        return create_frozen_predictor(self.architecture, self._parameters)

    def copy(self) -> Self:
        """Return a network with its own parameters."""
        return copy.copy(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network and its checkpoint as a safetensors file, atomically."""
        from glassnet.nn.network_file import write_network_file

        arguments = {
            "sizes": self.sizes,
            "activation": self.activations[:-1],
            "loss": self.loss,
            "dtype": self.dtype.name,
            "output": self.activations[-1],
            "dropout": self.dropout,
            "engine": self.engine,
            "bfloat16": self.bfloat16,
            "input_scales": bool(len(self.scales)),
            "encoding": self.encoding,
        }
        write_network_file(path, arguments, self._views, self.checkpoint)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Return the network that `save` wrote to `path`."""
        from glassnet.nn.network_file import read_network_file

        def create_network(**arguments: Any) -> tuple[Self, ParameterViews]:
            net = cls(**arguments)
            return net, net._views

        net, checkpoint = read_network_file(path, create_network)
        net.checkpoint = checkpoint
        return net

    def __getstate__(self) -> dict[str, Any]:
        return {k: value for k, value in vars(self).items() if k not in ("_views", "_predictor")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._attach_parameters(copy_aligned(state["_parameters"], self.dtype))

    def __repr__(self) -> str:
        dropout = f", dropout={self.dropout}" if self.dropout else ""
        return (
            f"Network({list(self.sizes)}, activation={list(self.activations[:-1])}, "
            f"loss={self.loss!r}, dtype={self.dtype.name!r}, "
            f"output={self.activations[-1]!r}{dropout})"
        )


class _LayerViews(tuple[Array, ...]):
    """A view for each layer. Assigning to one writes through it, so `net.weights[0] -= …` works."""

    def __setitem__(self, layer_index: int, values: ArrayLike) -> None:
        self[layer_index][...] = values


def _check_activations(
    hidden_count: int, activation: str | Sequence[str], loss: str, output: str | None
) -> tuple[str, ...]:
    is_list = isinstance(activation, list | tuple)
    names = [
        check_option("activation", name, ACTIVATIONS[:-1])
        for name in (activation if is_list else [activation])
    ]
    if is_list and len(names) != hidden_count:
        raise InputError(f"activation has {len(names)} names, for {hidden_count} hidden layers")
    options = OUTPUT_ACTIVATIONS[loss]
    last = check_option(f"with {loss}, output", output or options[0], options)
    return (*(names if is_list else names * hidden_count), last)


def _check_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        name = np.dtype(dtype).name
    except TypeError:
        name = str(dtype)
    return np.dtype(check_option("dtype", name, ("float32", "float64")))
