"""Assemble the ONNX model for `Model.predict`."""

import json

import numpy as np
from onnx import ModelProto, helper

from glassnet import __version__
from glassnet.errors import InputError
from glassnet.tabular.ensemble.model import MIN_PROBABILITY, Model
from glassnet.tabular.preprocessing.target_scaling import TargetScaling
from glassnet.tabular.schema import Target
from glassnet.tabular.serialization.onnx.graph import (
    OPSETS,
    ROW_DIMENSION,
    STRING,
    Graph,
    Tensor,
    concat_columns,
)
from glassnet.tabular.serialization.onnx.inputs import OUTPUT_NAMES, add_inputs, get_input_names
from glassnet.tabular.serialization.onnx.layers import build_forward
from glassnet.tabular.serialization.onnx.preprocessing import build_transform

MAX_MESSAGE_BYTES = 2 * 10**9  # the limit of Protocol Buffers


def convert_to_onnx(model: Model) -> ModelProto:
    if (size := sum(network.parameters.nbytes for network in model.networks)) > MAX_MESSAGE_BYTES:
        raise InputError(
            f"the parameters take {size / 1e9:.1f} GB, and an ONNX file holds at most 2 GB",
            advice="train fewer or smaller members",
        )
    graph = Graph({*get_input_names(model.schema).values(), *OUTPUT_NAMES})
    X = build_transform(model.encoder, add_inputs(graph, model.schema), model.networks[0].dtype)
    first, *others = (
        build_forward(network, X).cast(np.float64) * weight
        for network, weight in zip(model.networks, model.member_weights, strict=True)
        if weight
    )
    activations = sum(others, first)
    if trend := model.trend:
        activations += X.gather_columns([trend.column]).cast(np.float64) * trend.coefficient
    predictions, target = _build_decode(model, activations), model.schema.target
    metadata = {"target": target.name}
    if target.values:
        class_indices = predictions.apply("ArgMax", output_dtype=np.int64, axis=1, keepdims=0)
        labels = _add_class_labels(graph, target).gather_rows(class_indices)
        graph.add_output("prediction", labels, [ROW_DIMENSION])
        graph.add_output("probabilities", predictions, [ROW_DIMENSION, len(target.values)])
        metadata["classes"] = json.dumps(target.values)
    else:
        graph.add_output("prediction", predictions, [ROW_DIMENSION])
    proto = helper.make_model_gen_version(
        graph.to_proto("glassnet"),
        opset_imports=OPSETS,
        producer_name="glassnet",
        producer_version=__version__,
    )
    helper.set_model_props(proto, metadata)
    return proto


def _build_decode(model: Model, activations: Tensor) -> Tensor:
    """The nodes for `Model.decode`."""
    if not model.class_count:
        return _build_inverse_transform(model.target_scaling, activations.gather_columns(0))
    values = activations
    if model.networks[0].loss != "cross-entropy":
        values = _build_inverse_transform(model.target_scaling, values).clip(MIN_PROBABILITY, 1)
        if model.networks[0].sizes[-1] == 1:
            values = concat_columns([values.apply("Neg") + 1, values])
    return values / values.sum_rows()


def _build_inverse_transform(scaling: TargetScaling, outputs: Tensor) -> Tensor:
    values = outputs * scaling.scale + scaling.center
    return values if scaling.minimum is None else values.apply("Max", scaling.minimum)


def _add_class_labels(graph: Graph, target: Target) -> Tensor:
    """Add the labels in their own dtype if they share one, and otherwise as strings."""
    values = np.array(target.values)
    is_numeric = values.dtype.kind in "biuf" and len(set(map(type, target.values))) == 1
    return graph.as_tensor(values if is_numeric else target.classes, STRING)
