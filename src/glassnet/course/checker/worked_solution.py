"""The correct intermediate values of a case, step by step, to compare with one's own."""

from collections.abc import Iterator
from math import exp
from typing import NamedTuple

from glassnet.course.checker.cases import Json
from glassnet.course.checker.ops import REFERENCE_OPS
from glassnet.course.checker.simulation import (
    Gradient,
    Layer,
    LayerValues,
    Simulation,
    Update,
    create_job,
)
from glassnet.course.checker.verdict import Verdict, compute_expected

MAX_TEST_INPUTS = 4


class TestInput(NamedTuple):
    input_index: int
    x: list[float]
    z: float
    probability: float


def format_worked_solution(verdict: Verdict) -> Iterator[str]:
    request, expected = verdict.case.request, compute_expected(verdict.case)
    simulation = Simulation(create_job(request), REFERENCE_OPS)
    updates = list(simulation.train()) if "samples" in request else []
    match request["op"]:
        case "linear":
            pairs = list(zip(request["weights"], request["x"], strict=True))
            products = " + ".join(f"{format_term(w)} × {format_term(x)}" for w, x in pairs)
            yield f"z = {products} + bias"
            yield "  = " + " + ".join(
                map(format_term, [*(w * x for w, x in pairs), request["bias"]])
            )
            yield f"  = {format_value(expected['z'])}"
        case "activate":
            exponent, numerator = ("−z", "1") if request["z"] >= 0 else ("z", "e^z")
            yield f"e^{exponent} = {format_value(exp(-abs(request['z'])))}"
            activation = format_value(expected["activation"])
            yield f"σ(z) = {numerator} / (1 + e^{exponent}) = {activation}"
        case "loss":
            rows = list(zip(request["predictions"], request["targets"], strict=True))
            losses = [REFERENCE_OPS.squared_error(a, y) for a, y in rows]
            for index, (a, y) in enumerate(rows):
                formula = f"½({format_value(a)} − {format_term(y)})²"
                yield f"row {index}: {formula} = {format_value(losses[index])}"
            yield format_mean_loss(losses)
        case "step":
            yield from format_step(request, expected)
        case "train-epoch":
            yield from format_neuron_epoch(updates[0], request["learning_rate"])
            yield format_mean_loss(simulation.compute_row_losses(updates[0]))
        case "train-and-predict":
            yield from format_neuron_training(simulation, updates, verdict)
        case "forward":
            layers = simulation.job.layers
            for index, values in enumerate(simulation.forward(layers, request["x"])):
                yield format_layer_values(index, layers[index], values)
        case "backward":
            yield from format_backpropagation(simulation, updates[0])
            yield format_mean_loss(simulation.compute_row_losses(updates[0]))
        case _:
            yield from format_network_training(simulation, updates)
            yield f"loss over all rows, after the last update = {format_value(expected['loss'])}"


def format_step(request: Json, expected: Json) -> Iterator[str]:
    names = [*(f"weights[{index}]" for index in range(len(request["weights"]))), "bias"]
    before, after = ([*side["weights"], side["bias"]] for side in (request, expected))
    gradients = [*request["grad_w"], request["grad_b"]]
    for name, old, gradient, new in zip(names, before, gradients, after, strict=True):
        step = f"{format_term(request['learning_rate'])} × {format_term(gradient)}"
        yield f"{name} = {format_value(old)} − {step} = {format_value(new)}"


def format_neuron_epoch(update: Update, learning_rate: float) -> Iterator[str]:
    (sums,), (means,), count = update.sums, update.means, len(update.row_indices)
    for index, ((values,), (delta,)) in enumerate(
        zip(update.values, update.deltas[0], strict=True)
    ):
        z, a, delta_text = map(format_value, (values.z[0], values.a[0], delta))
        yield f"row {index}: z = {z}, ŷ = {a}, δ = (ŷ − y)·ŷ·(1 − ŷ) = {delta_text}"
    for formula, total, mean in (
        ("grad_w = Σ δ·x", sums.weights[0], means.weights[0]),
        ("grad_b = Σ δ", sums.biases[0], means.biases[0]),
    ):
        yield f"{formula} / {count} = {format_value(total)} / {count} = {format_value(mean)}"
    yield f"minus {format_value(learning_rate)} × those: {format_neuron(update.layers[0])}"


def format_neuron_training(
    simulation: Simulation, updates: list[Update], verdict: Verdict
) -> Iterator[str]:
    job = simulation.job
    yield "epoch 1, from zero weights and bias:"
    yield from (f"  {line}" for line in format_neuron_epoch(updates[0], job.learning_rate))
    for epoch in sorted({2, 3, job.epochs} & set(range(2, job.epochs + 1))):
        yield f"after epoch {epoch}: {format_neuron(updates[epoch - 1].layers[0])}"
    for index, x, z, probability in list_misclassified_inputs(verdict)[:MAX_TEST_INPUTS]:
        label = compute_expected(verdict.case)["predictions"][index]
        values = f"z = {format_value(z)}, p = {format_value(probability)}"
        yield f"test_inputs[{index}] = {format_value(x)}: {values}, class {label}"


def list_misclassified_inputs(verdict: Verdict) -> list[TestInput]:
    """Return stage 6's wrong test inputs, or all if none is wrong, clearest first."""
    simulation = Simulation(create_job(verdict.case.request), REFERENCE_OPS)
    *_, last_update = simulation.train()
    wrong_paths = {difference.path for difference in verdict.differences}
    test_inputs = []
    for index, x in enumerate(verdict.case.request["test_inputs"]):
        if not wrong_paths or f"predictions[{index}]" in wrong_paths:
            _, (z,), (probability,) = simulation.forward(last_update.layers, x)[0]
            test_inputs.append(TestInput(index, x, z, probability))
    return sorted(test_inputs, key=lambda test_input: -abs(test_input.z))


def format_backpropagation(simulation: Simulation, update: Update) -> Iterator[str]:
    for row, loss in enumerate(simulation.compute_row_losses(update)):
        yield f"row {update.row_indices[row]}: loss = {format_value(loss)}"
        for index, layer in enumerate(update.layers):
            values = format_layer_values(index, layer, update.values[row][index])
            yield f"  {values}, δ = {format_value(update.deltas[index][row])}"
    for index, gradient in enumerate(update.means):
        yield f"layer {index}, mean gradient: {format_parameters(gradient)}"


def format_network_training(simulation: Simulation, updates: list[Update]) -> Iterator[str]:
    for count, update in enumerate(updates, 1):
        yield f"update {count}, on rows {list(update.row_indices)}:"
        if count == 1 or len(updates) == 2:
            yield from (f"  {line}" for line in format_backpropagation(simulation, update))
        for index, layer in enumerate(update.layers):
            yield f"  layer {index}, updated: {format_parameters(layer)}"


def format_mean_loss(losses: list[float]) -> str:
    total, count = sum(losses), len(losses)
    return f"loss = {format_value(total)} / {count} = {format_value(total / count)}"


def format_neuron(layer: Layer) -> str:
    return f"weights = {format_value(layer.weights[0])}, bias = {format_value(layer.biases[0])}"


def format_layer_values(index: int, layer: Layer, values: LayerValues) -> str:
    z, a = format_value(values.z), format_value(values.a)
    return f"layer {index}, {layer.activation}: z = {z}, a = {a}"


def format_parameters(layer: Layer | Gradient) -> str:
    return f"weights {format_value(layer.weights)}, biases {format_value(layer.biases)}"


def format_value(value: Json) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(format_value, value))}]"
    return f"{value + 0.0:.6g}"  # adding 0.0 turns −0 into 0


def format_term(value: float) -> str:
    return f"({format_value(value)})" if value < 0 else format_value(value)
