"""Stages 7 to 9 of `glassnet run`: a request's layers become a float64 `Network`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassnet.core.activations import ACTIVATIONS
from glassnet.core.linalg import Matrix, Vector
from glassnet.core.losses import LOSSES
from glassnet.course.protocol import Field, Response, check_operation_count
from glassnet.errors import InputError
from glassnet.nn import SGD, Network, Trainer
from glassnet.nn.network import OUTPUT_ACTIVATIONS

UPDATE_CHUNK_SIZE = 2**20  # `Trainer.advance` stores one loss per update
TRACE_CHUNK_SIZE = 2**22  # a trace stores one value per unit and sample

# A request costs epochs × samples × (parameters + SAMPLE_OVERHEAD) operations. Up to
# MAX_INTERPRETED_COST, about a second, it is interpreted and never waits for the compiler.
SAMPLE_OVERHEAD = 30
MAX_INTERPRETED_COST = 1_000_000


class NetworkSpec(NamedTuple):
    """The validated `layers` and `loss` of a request."""

    sizes: list[int]
    activations: list[str]
    loss: str
    weights: list[list[list[float]]]
    biases: list[list[float]]


def handle_forward(request: Field) -> Response:
    spec = read_layers(request["layers"], None)
    x = read_input(request["x"], spec)
    trace = build_network(spec, epochs=1, sample_count=1).trace([x])
    return {"activations": [layer[0].tolist() for layer in trace.activations]}


@np.errstate(all="ignore")  # `format_json` rejects a result that is not finite
def handle_backward(request: Field) -> Response:
    spec = read_layers(request["layers"], request["loss"].as_option(LOSSES))
    samples = request["samples"].as_fields()
    network = build_network(spec, epochs=1, sample_count=len(samples))
    x, y = read_samples(samples, spec)
    loss, gradients = 0.0, np.zeros_like(network.parameters)
    chunk_size = max(1, TRACE_CHUNK_SIZE // sum(spec.sizes))
    for start in range(0, len(x), chunk_size):
        chunk = slice(start, start + chunk_size)
        trace, fraction = network.trace(x[chunk], y[chunk]), len(x[chunk]) / len(x)
        loss += fraction * trace.loss
        gradients += fraction * trace.gradients
    views = network.unflatten(gradients)
    return {"loss": loss, "gradients": serialize_layers(views.weights, views.biases)}


@np.errstate(all="ignore")
def handle_train_network(request: Field) -> Response:
    spec = read_layers(request["layers"], request["loss"].as_option(LOSSES))
    optimizer = SGD(request["learning_rate"].as_number())
    batch_size = request["batch_size"].as_positive_integer()
    epochs = request["epochs"].as_positive_integer()
    samples = request["samples"].as_fields()
    network = build_network(spec, epochs, len(samples))
    x, y = read_samples(samples, spec)
    batch_size = min(batch_size, len(x))
    trainer = Trainer(
        network, x, y, batch_size=batch_size, optimizer=optimizer, shuffle=False, epochs=epochs
    )
    while remaining_count := epochs * trainer.updates_per_epoch - trainer.updates:
        trainer.advance(min(remaining_count, UPDATE_CHUNK_SIZE))
    layers = serialize_layers(network.weights, network.biases)
    return {"layers": layers, "loss": network.mean_loss(x, y)}


def serialize_layers(weights: Sequence[Matrix], biases: Sequence[Vector]) -> list[Response]:
    layers = zip(weights, biases, strict=True)
    return [{"weights": w.tolist(), "biases": b.tolist()} for w, b in layers]


def read_layers(field: Field, loss: str | None) -> NetworkSpec:
    """With `loss` None, as in stage 7, choose a loss that accepts the last layer's activation."""
    layers = field.as_fields()
    first_row = layers[0]["weights"].as_fields()[0]
    sizes, length_source = [len(first_row.as_numbers(allow_empty=False))], f"{first_row.path} has"
    weights, biases, activations = [], [], []
    for layer in layers:
        rows = layer["weights"].as_fields()
        weights.append([row.as_vector(sizes[-1], length_source) for row in rows])
        length_source = f"the number of units in {layer.path} is"
        biases.append(layer["biases"].as_vector(len(rows), length_source))
        activations.append(layer["activation"].as_option(ACTIVATIONS))
        sizes.append(len(rows))
        if activations[-1] == "softmax" and layer is not layers[-1]:
            raise InputError(
                f"{layer.path}.activation is softmax, which only the last layer may be"
            )
    output = activations[-1]
    loss = loss or next(name for name in LOSSES if output in OUTPUT_ACTIVATIONS[name])
    if output not in OUTPUT_ACTIVATIONS[loss]:
        raise InputError(
            f"{layers[-1].path}.activation is {output}, "
            f"but the loss {loss} needs {' or '.join(OUTPUT_ACTIVATIONS[loss])}"
        )
    return NetworkSpec(sizes, activations, loss, weights, biases)


def build_network(spec: NetworkSpec, epochs: int, sample_count: int) -> Network:
    parameter_count = sum((inputs + 1) * units for inputs, units in pairwise(spec.sizes))
    check_operation_count(epochs, sample_count, parameter_count)
    cost = epochs * sample_count * (parameter_count + SAMPLE_OVERHEAD)
    engine = "plain" if cost <= MAX_INTERPRETED_COST else "compiled"
    *hidden, output = spec.activations
    network = Network(spec.sizes, hidden, spec.loss, "float64", output=output, engine=engine)
    for index, (weights, biases) in enumerate(zip(spec.weights, spec.biases, strict=True)):
        network.weights[index][:], network.biases[index][:] = weights, biases
    return network


def read_input(field: Field, spec: NetworkSpec) -> list[float]:
    return field.as_vector(spec.sizes[0], "each row of layers[0].weights has")


def read_target(field: Field, spec: NetworkSpec) -> list[float]:
    y = field.as_vector(spec.sizes[-1], "the number of units in the last layer is")
    if spec.loss != "squared-error" and not set(y) <= {0, 1}:
        for element in field.as_fields():
            element.as_binary_label()
    if spec.loss == "cross-entropy" and y.count(1) != 1:
        raise InputError(f"{field.path} has {y.count(1)} ones, but cross-entropy needs exactly one")
    return y


def read_samples(samples: list[Field], spec: NetworkSpec) -> tuple[Matrix, Matrix]:
    x = np.array([read_input(sample["x"], spec) for sample in samples])
    y = np.array([read_target(sample["y"], spec) for sample in samples])
    return x, y.argmax(axis=1) if spec.loss == "cross-entropy" else y


NETWORK_HANDLERS = {
    "forward": handle_forward,
    "backward": handle_backward,
    "train-network": handle_train_network,
}
