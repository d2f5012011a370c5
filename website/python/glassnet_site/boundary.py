"""The decision boundary that a learner's program produces in stages 6 to 9, and the right one.

A boundary is the probability of class 1 at each point of a square grid, top row first. What the
program contributes depends on the stage:

    6  it trains a neuron and classifies every grid point
    7  it runs the forward pass of a trained network, once for each grid point
    8  it computes the gradients for each step of full-batch gradient descent
    9  it trains the network and returns the parameters
"""

import json
from collections.abc import Generator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glassnet.core import neuron
from glassnet.datasets.toy_sets import generate_toy_set
from glassnet.nn import SGD, Network, train

type Json = Any
type Array = NDArray[np.float64]
# Yields requests for the program, receives its responses, and returns the boundary.
type BoundaryProcedure = Generator[list[Json], list[Json], Array]

ROW_COUNT = 40
EXTENT = 3.4
GRID_SIZES = {6: 128, 7: 20, 8: 64, 9: 64}
LAYER_SIZES = [2, 6, 1]
ACTIVATIONS = ["tanh", "sigmoid"]
LOSS = "binary-cross-entropy"
NEURON_SETTINGS = {"epochs": 100, "learning_rate": 1.0}
FULL_BATCH_SETTINGS = {"epochs": 80, "learning_rate": 1.0, "batch_size": ROW_COUNT}
MINIBATCH_SETTINGS = {"epochs": 60, "learning_rate": 0.4, "batch_size": 12}
# Responses have four decimals, so a grid point this close to the right probability agrees.
PROBABILITY_TOLERANCE = 0.01


@cache
def load_rows(dataset: str) -> tuple[Array, NDArray[np.int64]]:
    """Return ROW_COUNT points of a toy set, and their labels."""
    # With this seed, so few rows leave no wide gap in any of the four sets.
    points, labels = generate_toy_set(dataset, seed=1)
    return points[:ROW_COUNT].round(2), labels[:ROW_COUNT]


def create_grid(size: int) -> Array:
    centers = EXTENT * ((2 * np.arange(size) + 1) / size - 1)
    return np.stack(np.meshgrid(centers, -centers), axis=-1).reshape(-1, 2).round(3)


def create_network() -> Network:
    return Network(LAYER_SIZES, ACTIVATIONS[0], LOSS, "float64", engine="compiled")


def train_network(dataset: str, settings: dict[str, Any]) -> Network:
    network = create_network()
    train(
        network,
        *load_rows(dataset),
        epochs=settings["epochs"],
        batch_size=settings["batch_size"],
        optimizer=SGD(settings["learning_rate"]),
        shuffle=False,
    )
    return network


@cache
def compute_expected_boundary(stage: int, dataset: str) -> Array:
    grid = create_grid(GRID_SIZES[stage])
    if stage > 6:
        settings = FULL_BATCH_SETTINGS if stage == 8 else MINIBATCH_SETTINGS
        return train_network(dataset, settings).predict(grid)[:, 0]
    points, labels = load_rows(dataset)
    weights = [0.0, 0.0]
    bias = neuron.train(
        weights,
        0.0,
        points.tolist(),
        labels.tolist(),
        NEURON_SETTINGS["learning_rate"],
        int(NEURON_SETTINGS["epochs"]),
        [0.0] * ROW_COUNT,
        [0.0] * len(weights),
    )
    return np.array([neuron.classify(weights, bias, point) for point in grid.tolist()], float)


def compute_program_boundary(stage: int, dataset: str) -> BoundaryProcedure:
    """Raises LookupError, TypeError or ValueError for a response of the wrong shape."""
    grid = create_grid(GRID_SIZES[stage])
    points, labels = load_rows(dataset)
    targets = labels if stage == 6 else labels[:, None]
    samples = [{"x": x, "y": y} for x, y in zip(points.tolist(), targets.tolist(), strict=True)]
    network = create_network()
    match stage:
        case 6:
            request = {"op": "train-and-predict", "samples": samples, "test_inputs": grid.tolist()}
            (response,) = yield [request | NEURON_SETTINGS]
            return _convert_array(response["predictions"], (len(grid),))
        case 7:
            layers = _encode_layers(train_network(dataset, MINIBATCH_SETTINGS))
            responses = yield [{"op": "forward", "layers": layers, "x": x} for x in grid.tolist()]
            outputs = [response["activations"][-1] for response in responses]
            return _convert_array(outputs, (len(grid), 1))[:, 0]
        case 8:
            request = {"op": "backward", "loss": LOSS, "samples": samples}
            for _ in range(int(FULL_BATCH_SETTINGS["epochs"])):
                (response,) = yield [request | {"layers": _encode_layers(network)}]
                gradients = _decode_layers(response["gradients"], network)
                network.parameters[:] -= FULL_BATCH_SETTINGS["learning_rate"] * gradients
        case _:
            request = {"op": "train-network", "loss": LOSS, "samples": samples}
            (response,) = yield [request | MINIBATCH_SETTINGS | {"layers": _encode_layers(network)}]
            network.parameters[:] = _decode_layers(response["layers"], network)
    return network.predict(grid)[:, 0]


def compute_agreement(actual: Array, expected: Array) -> float:
    """Return the fraction of grid points at which both boundaries give the same class."""
    same_class = (actual >= 0.5) == (expected >= 0.5)
    return float(np.mean(same_class | (abs(actual - expected) < PROBABILITY_TOLERANCE)))


def parse_response(stdout: str) -> Json:
    """Parse the last line that starts with a brace, as log lines may surround the response."""
    try:
        return json.JSONDecoder().raw_decode(stdout, stdout.rfind("\n{") + 1)[0]
    except json.JSONDecodeError:
        raise ValueError("it is not JSON") from None


def _encode_layers(network: Network) -> list[Json]:
    layers = zip(network.weights, network.biases, ACTIVATIONS, strict=True)
    return [
        {"weights": weights.tolist(), "biases": biases.tolist(), "activation": activation}
        for weights, biases, activation in layers
    ]


def _decode_layers(layers: list[Json], network: Network) -> Array:
    """Return the values of `layers`, laid out like `network.parameters`."""
    flat = np.zeros(len(network.parameters))
    views = network.unflatten(flat)
    for layer, weights, biases in zip(layers, views.weights, views.biases, strict=True):
        weights[:] = _convert_array(layer["weights"], weights.shape)
        biases[:] = _convert_array(layer["biases"], biases.shape)
    return flat


def _convert_array(values: Json, shape: tuple[int, ...]) -> Array:
    array = np.array(values, float)
    if array.shape != shape:
        raise ValueError(f"expected an array of shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError("a number is NaN, infinite or null")
    return array
