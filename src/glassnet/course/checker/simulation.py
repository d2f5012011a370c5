"""Computing the response of a program that is built from given `TrainingOps`.

The neuron of stages 1 to 6 is a network of one layer with one unit. Diagnosis simulates thousands
of tiny requests, for which lists are several times faster than arrays.
"""

import math
from collections.abc import Iterator
from itertools import batched
from operator import mul
from typing import NamedTuple

from glassnet.core.activations import relu
from glassnet.course.checker.cases import Json
from glassnet.course.checker.ops import BatchShape, Carry, Matrix, TrainingOps, Vector


class Layer(NamedTuple):
    weights: Matrix
    biases: Vector
    activation: str


class Sample(NamedTuple):
    x: Vector
    y: Vector


class LayerValues(NamedTuple):
    """One layer's forward pass on one sample."""

    x: Vector
    z: Vector
    a: Vector


class Gradient(NamedTuple):
    weights: Matrix
    biases: Vector


class Update(NamedTuple):
    """Every intermediate value of one update."""

    row_indices: tuple[int, ...]
    values: list[list[LayerValues]]  # [row][layer]
    deltas: list[Matrix]  # [layer][row][unit]
    sums: list[Gradient]
    means: list[Gradient]
    layers: list[Layer]  # after the update


class Job(NamedTuple):
    """A request of any stage, with the fields of stage 9."""

    request: Json
    layers: list[Layer]
    samples: list[Sample]
    loss: str
    learning_rate: float
    batch_size: int
    epochs: int


def create_job(request: Json) -> Job:
    samples = [
        Sample(sample["x"], sample["y"] if "layers" in request else [sample["y"]])
        for sample in request.get("samples", [])
    ]
    if "layers" in request:
        layers = [Layer(**layer) for layer in request["layers"]]
    else:
        weights = request.get("weights") or [0.0] * len(samples[0].x if samples else [])
        layers = [Layer([weights], [request.get("bias", 0.0)], "sigmoid")]
    return Job(
        request,
        layers,
        samples,
        request.get("loss", "squared-error"),
        request.get("learning_rate", 0.0),
        request.get("batch_size", len(samples)),
        request.get("epochs", 1),
    )


class Simulation:
    """One run of a program on `job`. `max_pre_activation` is the largest |z| that it has seen."""

    def __init__(self, job: Job, ops: TrainingOps) -> None:
        self.job, self.ops = job, ops
        self.max_pre_activation = 0.0

    def compute_response(self) -> Json:
        """Raises ArithmeticError or ValueError where the program would crash or print NaN."""
        job, ops, request = self.job, self.ops, self.job.request
        match request["op"]:
            case "linear":
                return {"z": self.compute_pre_activations(job.layers[0], request["x"])[0]}
            case "activate":
                return {"activation": ops.sigmoid(request["z"])}
            case "loss":
                rows = zip(request["predictions"], request["targets"], strict=True)
                return {
                    "loss": self.average_losses([self.compute_loss([], [a], [y]) for a, y in rows])
                }
            case "step":
                gradient = Gradient([request["grad_w"]], [request["grad_b"]])
                return serialize_neuron(self.update_layer(job.layers[0], gradient))
            case "forward":
                return {"activations": [it.a for it in self.forward(job.layers, request["x"])]}
        updates = list(self.train())
        layers = updates[-1].layers if updates else job.layers
        match request["op"]:
            case "train-epoch":
                loss = self.compute_reported_loss(updates, layers, "before")
                return serialize_neuron(layers[0]) | {"loss": loss}
            case "train-and-predict":
                return {
                    "predictions": [
                        self.predict_class(layers[0], x) for x in request["test_inputs"]
                    ]
                }
            case "backward":
                gradients = [it._asdict() for it in updates[0].means[ops.gradient_layer_range]]
                return {"loss": self.compute_mean_loss(job.layers), "gradients": gradients}
        return {
            "layers": [{"weights": layer.weights, "biases": layer.biases} for layer in layers],
            "loss": self.compute_reported_loss(updates, layers, "after"),
        }

    def compute_pre_activations(self, layer: Layer, x: Vector) -> Vector:
        ops = self.ops
        x = x[ops.input_range]
        sums = [
            ops.sum_inputs(list(map(ops.multiply_input, row[ops.input_range], x, strict=True)))
            for row in ops.get_forward_weights(layer.weights)
        ]
        return ops.add_biases(sums, [ops.get_bias_term(bias, len(x)) for bias in layer.biases])

    def forward(self, layers: list[Layer], x: Vector) -> list[LayerValues]:
        ops, values = self.ops, []
        for layer in layers:
            z = self.compute_pre_activations(layer, x)
            self.max_pre_activation = max(self.max_pre_activation, *map(abs, z))
            match layer.activation:
                case "sigmoid":
                    a = list(map(ops.sigmoid, z))
                case "linear":
                    a = z
                case "softmax":
                    a = ops.softmax(z)
                case name:
                    a = list(map(relu if name == "relu" else math.tanh, z))
            values.append(LayerValues(x, z, a))
            x = ops.get_next_input(z, a)
        return values

    def predict_class(self, neuron: Layer, x: Vector) -> int:
        ops = self.ops
        if not ops.uses_bias_in_inference:
            neuron = neuron._replace(biases=[0.0])
        _, (z,), (probability,) = self.forward([neuron], x)[0]
        return int(ops.is_positive_class(ops.get_decision_value(z, probability), 0.5))

    def compute_loss(self, z: Vector, a: Vector, y: Vector) -> float:
        ops, name = self.ops, self.job.loss
        if name == "squared-error":
            loss = ops.squared_error_factor * sum(map(ops.squared_error, a, y, strict=True))
        else:
            compute = ops.cross_entropy if name == "cross-entropy" else ops.binary_cross_entropy
            loss = ops.cross_entropy_factor * compute(z, a, y)
        return loss / len(y) if name in ops.losses_averaged_over_outputs else loss

    def average_losses(self, losses: Vector) -> float:
        total = self.ops.sum_losses(losses[self.ops.loss_row_range])
        return total / self.ops.get_loss_divisor(self.get_shape(len(losses), self.job.layers[0]))

    def compute_mean_loss(self, layers: list[Layer]) -> float:
        outputs = [(self.forward(layers, x)[-1], y) for x, y in self.job.samples]
        return self.average_losses([self.compute_loss(it.z, it.a, y) for it, y in outputs])

    def compute_row_losses(self, update: Update) -> Vector:
        return [
            self.compute_loss(values[-1].z, values[-1].a, self.job.samples[index].y)
            for index, values in zip(update.row_indices, update.values, strict=True)
        ]

    def compute_reported_loss(
        self, updates: list[Update], layers: list[Layer], specified_timing: str
    ) -> float:
        timing = self.ops.loss_timing.replace("as specified", specified_timing)
        if timing in ("before", "after") or not updates:
            return self.compute_mean_loss(self.job.layers if timing == "before" else layers)
        epoch_length = len(updates) // (self.job.epochs + self.ops.extra_epochs)
        recent = updates[-1 if timing == "last batch" else -epoch_length :]
        return self.average_losses([loss for it in recent for loss in self.compute_row_losses(it)])

    def get_shape(self, row_count: int, layer: Layer) -> BatchShape:
        job = self.job
        input_counts = len(job.layers[0].weights[0]), len(layer.weights[0])
        return BatchShape(row_count, job.batch_size, len(job.samples), *input_counts)

    def train(self) -> Iterator[Update]:
        job, ops = self.job, self.ops
        batch_size = job.batch_size if ops.uses_batch_size else len(job.samples)
        batches = [
            batch
            for batch in batched(range(len(job.samples)), batch_size, strict=False)
            if ops.uses_short_batch or len(batch) == batch_size
        ]
        layers, previous = job.layers, None
        for _ in range(job.epochs + ops.extra_epochs):
            previous = previous if ops.carries_across_epochs else None
            for batch in batches:
                rows, carries = batch[ops.gradient_row_range], (ops.weight_carry, ops.bias_carry)
                for group in batched(rows, 1, strict=True) if ops.row_carry else [rows]:
                    previous = self.train_on_rows(layers, group, len(batch), previous, carries)
                    yield previous
                    layers = previous.layers
                    if ops.row_carry and ops.row_carry != "nothing":
                        carries = ops.row_carry, ops.row_carry

    def train_on_rows(
        self,
        layers: list[Layer],
        row_indices: tuple[int, ...],
        row_count: int,
        previous: Update | None,
        carries: tuple[Carry, Carry],
    ) -> Update:
        ops = self.ops
        samples = [self.job.samples[index] for index in row_indices]
        values = [self.forward(layers, sample.x) for sample in samples]
        deltas = [
            self.compute_output_deltas(layers[-1].activation, row[-1], sample.y)
            for row, sample in zip(values, samples, strict=True)
        ]
        update = Update(row_indices, values, [], [], [], [])
        for index in reversed(range(len(layers))):
            layer = layers[index]
            inputs = [
                ops.get_gradient_input(row[index].x, *row[index - 1][1:]) if index else row[0].x
                for row in values
            ]
            initial = get_carried_gradient(layer, index, previous, carries)
            sums = self.sum_gradients(layer, inputs, deltas, initial)
            means = self.average_gradients(sums, self.get_shape(row_count, layer))
            updated = self.update_layer(layer, means)
            update.deltas.insert(0, deltas)
            update.sums.insert(0, sums)
            update.means.insert(0, means)
            update.layers.insert(0, updated)
            if index:
                weights = (updated if ops.propagates_after_update else layer).weights
                activation = layers[index - 1].activation
                deltas = [
                    self.compute_hidden_deltas(activation, row[index - 1], weights, row_deltas)
                    for row, row_deltas in zip(values, deltas, strict=True)
                ]
        return update

    def apply_derivative(
        self, activation: str, values: LayerValues, upstream: Vector, is_output: bool
    ) -> Vector:
        ops = self.ops
        if not (ops.applies_output_derivative if is_output else ops.applies_hidden_derivatives):
            return upstream
        if activation == "sigmoid":
            derive = ops.output_sigmoid_derivative if is_output else ops.hidden_sigmoid_derivative
        elif activation == "tanh":
            derive = ops.output_tanh_derivative if is_output else ops.hidden_tanh_derivative
        elif activation == "relu":
            derive = ops.output_relu_derivative if is_output else ops.hidden_relu_derivative
        else:
            return upstream
        return list(map(mul, upstream, map(derive, values.z, values.a, strict=True), strict=False))

    def compute_output_deltas(self, activation: str, values: LayerValues, y: Vector) -> Vector:
        ops, loss = self.ops, self.job.loss
        is_squared = loss == "squared-error"
        factor = ops.squared_error_delta_factor if is_squared else 1
        if loss in ops.deltas_averaged_over_outputs:
            factor /= len(y)
        errors = [factor * error for error in map(ops.compute_error, values.a, y, strict=True)]
        if is_squared:
            return self.apply_derivative(activation, values, errors, is_output=True)
        if ops.has_extra_derivative(loss):
            return list(
                map(
                    mul,
                    errors,
                    map(ops.extra_sigmoid_derivative, values.z, values.a, strict=True),
                    strict=False,
                )
            )
        return errors

    def compute_hidden_deltas(
        self, activation: str, values: LayerValues, next_weights: Matrix, next_deltas: Vector
    ) -> Vector:
        ops = self.ops
        upstream = [
            ops.sum_backward(
                list(map(ops.multiply_delta, next_deltas, column, strict=True))[ops.backward_range]
            )
            for column in zip(*ops.get_backward_weights(next_weights), strict=True)
        ]
        return self.apply_derivative(activation, values, upstream, is_output=False)

    def sum_gradients(
        self, layer: Layer, inputs: Matrix, deltas: Matrix, initial: Gradient
    ) -> Gradient:
        ops, sums = self.ops, Gradient([], [])
        columns = range(len(layer.weights[0]))[ops.gradient_input_range]
        count = ops.get_bias_gradient_count(len(columns))
        for unit, weights in enumerate(layer.weights):
            terms = [
                (row[unit], ops.get_gradient_factors(x, weights))
                for row, x in zip(deltas, inputs, strict=True)
            ]
            totals = initial.weights[unit].copy()
            for j in columns:
                totals[j] = ops.sum_weight_gradients([totals[j], *[d * x[j] for d, x in terms]])
            sums.weights.append(totals)
            bias_terms = [initial.biases[unit], *[delta for delta, _ in terms] * count]
            sums.biases.append(ops.sum_bias_gradients(bias_terms))
        return sums

    def average_gradients(self, sums: Gradient, shape: BatchShape) -> Gradient:
        divisor, (weights, biases) = self.ops.get_gradient_divisor(shape), sums
        if self.ops.averages_weight_gradients:
            weights = [[total / divisor for total in row] for row in weights]
        if self.ops.averages_bias_gradients:
            biases = [total / divisor for total in biases]
        return Gradient(weights, biases)

    def update_layer(self, layer: Layer, gradient: Gradient) -> Layer:
        ops, weights, biases = self.ops, [row.copy() for row in layer.weights], layer.biases
        columns = range(len(weights[0]))[ops.update_range]
        learning_rate = ops.get_weight_learning_rate(self.job.learning_rate)
        for row, row_gradient in zip(weights, gradient.weights, strict=True):
            for j in columns:
                row[j] = ops.apply_step(row[j], learning_rate * row_gradient[j])
        learning_rate = ops.get_bias_learning_rate(self.job.learning_rate)
        steps = [learning_rate * value for value in gradient.biases]
        for _ in range(ops.get_bias_update_count(len(columns))):
            biases = list(map(ops.apply_step, biases, steps, strict=True))
        return Layer(weights, biases, layer.activation)


def get_carried_gradient(
    layer: Layer, layer_index: int, previous: Update | None, carries: tuple[Carry, Carry]
) -> Gradient:
    """Return what the layer's accumulators hold when an update starts: correctly, zeros."""
    zeros = Gradient([[0.0] * len(layer.weights[0])] * len(layer.biases), [0.0] * len(layer.biases))
    if previous is None:
        return zeros
    sums, means = previous.sums[layer_index], previous.means[layer_index]
    options = {"nothing": zeros, "sums": sums, "means": means}
    return Gradient(options[carries[0]].weights, options[carries[1]].biases)


def serialize_neuron(layer: Layer) -> dict[str, object]:
    return {"weights": layer.weights[0], "bias": layer.biases[0]}
