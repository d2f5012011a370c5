"""A correct solution in Python, whose exp raises where C's and JavaScript's give infinity.

It works a batch at a time on lists of lists, and one neuron is its smallest network.
The tests put mistakes into it by replacing parts of this text.
"""

import json
import math
import sys


def require(condition):
    if not condition:
        sys.exit("error: invalid request")


def dot(a, b):
    return math.fsum(p * q for p, q in zip(a, b, strict=True))


def transpose(matrix):
    return list(zip(*matrix, strict=True))


def compute_mean(values):
    return math.fsum(values) / len(values)


def sigmoid(z):
    return 1 / (1 + math.exp(-z)) if z >= 0 else math.exp(z) / (1 + math.exp(z))


def softmax(zs):
    powers = [math.exp(z - max(zs)) for z in zs]
    return [power / sum(powers) for power in powers]


FUNCTIONS = {
    "linear": (lambda z: z, lambda z: 1),
    "relu": (lambda z: max(z, 0), lambda z: z > 0),
    "tanh": (math.tanh, lambda z: 1 - math.tanh(z) ** 2),
    "sigmoid": (sigmoid, lambda z: sigmoid(z) * (1 - sigmoid(z))),
}


class Dense:
    def __init__(self, weights, biases, activation):
        self.weights, self.biases, self.name = weights, biases, activation

    def forward(self, xs):
        require(all(len(x) == len(self.weights[0]) for x in xs))
        self.xs = xs
        units = list(zip(self.weights, self.biases, strict=True))
        self.zs = [[dot(w, x) + b for w, b in units] for x in xs]
        if self.name == "softmax":
            self.out = [softmax(zs) for zs in self.zs]
        else:
            self.out = [[FUNCTIONS[self.name][0](z) for z in zs] for zs in self.zs]
        return self.out

    def apply_derivative(self, upstream):
        slope = FUNCTIONS[self.name][1]
        rows = zip(upstream, self.zs, strict=True)
        return [[u * slope(z) for u, z in zip(*row, strict=True)] for row in rows]

    def backward(self, deltas):
        n = len(deltas)
        self.grad_w = [[dot(d, x) / n for x in transpose(self.xs)] for d in transpose(deltas)]
        self.grad_b = [sum(d) / n for d in transpose(deltas)]

    def propagate_deltas(self, deltas):
        return [[dot(w, delta) for w in transpose(self.weights)] for delta in deltas]

    def update_parameters(self, learning_rate):
        self.weights = [
            apply_step(*row, learning_rate) for row in zip(self.weights, self.grad_w, strict=True)
        ]
        self.biases = apply_step(self.biases, self.grad_b, learning_rate)


def apply_step(values, gradients, learning_rate):
    require(len(values) == len(gradients))
    return [v - learning_rate * g for v, g in zip(values, gradients, strict=True)]


def compute_errors(a, y):
    require(len(a) == len(y) > 0)
    return [p - t for p, t in zip(a, y, strict=True)]


def compute_row_loss(loss, zs, a, y):
    if loss == "squared-error":
        return sum(e * e / 2 for e in compute_errors(a, y))
    if loss == "cross-entropy":
        return max(zs) + math.log(sum(math.exp(z - max(zs)) for z in zs)) - dot(zs, y)
    return sum(max(z, 0) + math.log1p(math.exp(-abs(z))) for z in zs) - dot(zs, y)


def compute_mean_loss(layers, loss, samples):
    require(layers and samples)
    xs = [sample["x"] for sample in samples]
    for layer in layers:
        xs = layer.forward(xs)
    rows = zip(layers[-1].zs, xs, samples, strict=True)
    return compute_mean([compute_row_loss(loss, zs, a, sample["y"]) for zs, a, sample in rows])


def train_batch(layers, loss, batch, learning_rate):
    before = compute_mean_loss(layers, loss, batch)
    deltas = [
        compute_errors(a, sample["y"]) for a, sample in zip(layers[-1].out, batch, strict=True)
    ]
    if loss == "squared-error":
        deltas = layers[-1].apply_derivative(deltas)
    for i in reversed(range(len(layers))):
        layers[i].backward(deltas)
        if i > 0:
            deltas = layers[i - 1].apply_derivative(layers[i].propagate_deltas(deltas))
        layers[i].update_parameters(learning_rate)
    return before


def train_epoch(neuron, samples, learning_rate):
    rows = [{"x": sample["x"], "y": [sample["y"]]} for sample in samples]
    return train_batch([neuron], "squared-error", rows, learning_rate)


def handle_request(op, r):
    layers = [Dense(**layer) for layer in r.get("layers", [])]
    learning_rate, samples = r.get("learning_rate", 0), r.get("samples")
    require(samples != [] and r.get("epochs", 1) > 0 and r.get("batch_size", 1) > 0)
    if op == "linear":
        return {"z": Dense([r["weights"]], [r["bias"]], "linear").forward([r["x"]])[0][0]}
    if op == "activate":
        require("z" in r)
        return {"activation": sigmoid(r["z"])}
    if op == "loss":
        require(len(r["predictions"]) == len(r["targets"]) > 0)
        rows = zip(r["predictions"], r["targets"], strict=True)
        return {
            "loss": compute_mean(
                [compute_row_loss("squared-error", None, [a], [y]) for a, y in rows]
            )
        }
    if op == "step":
        neuron = Dense([r["weights"]], [r["bias"]], "sigmoid")
        neuron.grad_w, neuron.grad_b = [r["grad_w"]], [r["grad_b"]]
        neuron.update_parameters(learning_rate)
        return {"weights": neuron.weights[0], "bias": neuron.biases[0]}
    if op == "train-epoch":
        neuron = Dense([r["weights"]], [r["bias"]], "sigmoid")
        loss = train_epoch(neuron, samples, learning_rate)
        return {"weights": neuron.weights[0], "bias": neuron.biases[0], "loss": loss}
    if op == "train-and-predict":
        neuron = Dense([[0] * len(samples[0]["x"])], [0], "sigmoid")
        for _ in range(r["epochs"]):
            train_epoch(neuron, samples, learning_rate)
        return {"predictions": [int(p >= 0.5) for (p,) in neuron.forward(r["test_inputs"])]}
    if op == "forward":
        require(layers)
        xs = [r["x"]]
        return {"activations": [(xs := layer.forward(xs))[0] for layer in layers]}
    if op == "backward":
        loss = train_batch(layers, r["loss"], samples, 0)
        gradients = [{"weights": it.grad_w, "biases": it.grad_b} for it in layers]
        return {"loss": loss, "gradients": gradients}
    size = r["batch_size"]
    for _ in range(r["epochs"]):
        for start in range(0, len(samples), size):
            train_batch(layers, r["loss"], samples[start : start + size], learning_rate)
    trained = [{"weights": it.weights, "biases": it.biases} for it in layers]
    return {"layers": trained, "loss": compute_mean_loss(layers, r["loss"], samples)}


def round_numbers(value):
    if isinstance(value, dict):
        return {key: round_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [round_numbers(item) for item in value]
    value = round(value, 4)
    return int(value) if value % 1 == 0 else value


request = json.load(sys.stdin)
print(json.dumps(round_numbers(handle_request(request["op"], request)), separators=(",", ":")))
