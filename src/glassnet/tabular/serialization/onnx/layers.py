"""ONNX nodes for a network's forward pass: one mapping for each kind of layer spec."""

from collections.abc import Callable
from typing import Any

import numpy as np

from glassnet.nn import Dense, Dropout, Encoding, Lookup, Network
from glassnet.tabular.serialization.onnx.graph import Tensor, concat_columns

Parameters = dict[str, np.ndarray]


def build_forward(network: Network, X: Tensor) -> Tensor:
    values, layer_parameters = X, network.architecture.split_by_layer(network.parameters)
    for spec, parameters in zip(network.layers, layer_parameters, strict=True):
        values = LAYER_BUILDERS[type(spec)](spec, parameters, values)
    return values


def _build_dense(spec: Dense | Lookup, parameters: Parameters, inputs: Tensor) -> Tensor:
    z = inputs.apply("Gemm", parameters["weights"], parameters["biases"])
    return z if spec.activation == "linear" else z.apply(spec.activation.title())


def _build_dropout(spec: Dropout, parameters: Parameters, inputs: Tensor) -> Tensor:
    return inputs


def _build_lookup(spec: Lookup, parameters: Parameters, X: Tensor) -> Tensor:
    if spec.has_scales:
        parameters = parameters | {"weights": parameters["weights"] * parameters["scales"][:, None]}
    return _build_dense(spec, parameters, _build_encoding(spec.encoding, X))


def _build_encoding(encoding: Encoding, X: Tensor) -> Tensor:
    """Expand X, whose sparse part is in its last columns, to one column for each input."""
    parts = [X.gather_columns(encoding.passthrough)] if len(encoding.passthrough) else []
    if encoding.bins:
        columns = [column for column, edges in encoding.bins for _ in edges[1:]]
        lower_edges = [edge for _, edges in encoding.bins for edge in edges[:-1]]
        slopes = [1 / width for _, edges in encoding.bins for width in np.diff(edges)]
        parts.append(((X.gather_columns(columns) - lower_edges) * slopes).clip(0, 1))
    if encoding.one_hot:
        columns = [column for column, codes in encoding.one_hot for _ in codes]
        codes = [code for _, codes in encoding.one_hot for code in codes]
        parts.append(X.gather_columns(columns).equals(codes).cast(X.dtype))
    if encoding.sparse_count:
        bounds = encoding.column_count, encoding.column_count + encoding.sparse_count
        parts.append(X.apply("Slice", *(np.array([value], np.int64) for value in (*bounds, 1))))
    return concat_columns(parts) - encoding.means.astype(X.dtype)


LAYER_BUILDERS: dict[type, Callable[[Any, Parameters, Tensor], Tensor]] = {
    Dense: _build_dense,
    Dropout: _build_dropout,
    Lookup: _build_lookup,
}
