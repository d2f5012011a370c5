"""A correct solution in a beginner's style: index loops, and separate code for the single neuron.

It shares no code with glassnet. `injections.py` puts mistakes into it by replacing text.
"""

import json
import math
import sys


def require(condition):
    if not condition:
        sys.exit("error: invalid request")


def linear(weights, bias, x):
    require(len(weights) == len(x))
    z = 0.0
    for j in range(len(x)):
        z += weights[j] * x[j]
    return z + bias


def sigmoid(z):
    if z < -700:
        return 0.0
    return 1 / (1 + math.exp(-z))


def compute_sigmoid_slope(z, a):
    return a * (1 - a)


def compute_squared_error(a, y):
    return 0.5 * (a - y) ** 2


def compute_row_losses(predictions, targets):
    return [compute_squared_error(predictions[row], targets[row]) for row in range(len(targets))]


def compute_mean(losses):
    total = 0.0
    for i in range(len(losses)):
        total += losses[i]
    return total / len(losses)


def apply_step(weights, bias, grad_w, grad_b, learning_rate):
    require(len(weights) == len(grad_w))
    for m in range(len(weights)):
        weights[m] -= learning_rate * grad_w[m]
    bias -= learning_rate * grad_b
    return bias


def accumulate_gradient(sums, delta, x, weights):
    for p in range(len(x)):
        sums["w"][p] += delta * x[p]
    sums["b"] += delta


def average_gradient(sums, row_count):
    divisor = row_count
    grad_w = [total / divisor for total in sums["w"]]
    grad_b = sums["b"] / divisor
    return grad_w, grad_b


def create_sums(weights):
    return {"w": [0.0] * len(weights), "b": 0.0}


def train_neuron(weights, bias, samples, learning_rate, epochs):
    sums = create_sums(weights)
    for _ in range(epochs):
        sums = create_sums(weights)  # each epoch
        for sample in samples:
            z = linear(weights, bias, sample["x"])
            prediction = sigmoid(z)
            delta = prediction - sample["y"]
            delta *= compute_sigmoid_slope(z, prediction)
            accumulate_gradient(sums, delta, sample["x"], weights)
        bias = apply_step(weights, bias, *average_gradient(sums, len(samples)), learning_rate)
    return bias


def compute_neuron_loss(weights, bias, samples):
    predictions = [sigmoid(linear(weights, bias, sample["x"])) for sample in samples]
    return compute_mean(compute_row_losses(predictions, [sample["y"] for sample in samples]))


def softmax(zs):
    top = max(zs)
    exponentials = [math.exp(z - top) for z in zs]
    return [value / sum(exponentials) for value in exponentials]


def apply_activation(name, zs):
    if name == "softmax":
        return softmax(zs)
    if name == "sigmoid":
        return [sigmoid(z) for z in zs]
    if name == "tanh":
        return [math.tanh(z) for z in zs]
    if name == "relu":
        return [max(z, 0) for z in zs]
    return zs


def compute_slope(name, z, a):
    if name == "sigmoid":
        return compute_sigmoid_slope(z, a)
    if name == "tanh":
        return 1 - a * a
    if name == "relu":
        return 1 if z > 0 else 0
    return 1


def forward(layers, x):
    require(layers)
    for layer in layers:
        rows = layer["weights"]
        layer["x"] = x
        layer["z"] = [linear(rows[k], layer["biases"][k], x) for k in range(len(rows))]
        layer["a"] = apply_activation(layer["activation"], layer["z"])
        x = layer["a"]


def compute_row_loss(loss, zs, a, y):
    row_loss = 0.0
    for k in range(len(y)):
        if loss == "squared-error":
            row_loss += compute_squared_error(a[k], y[k])
        elif loss == "binary-cross-entropy":
            row_loss += max(zs[k], 0) - y[k] * zs[k] + math.log(1 + math.exp(-abs(zs[k])))
        elif y[k] == 1:
            row_loss += max(zs) + math.log(sum(math.exp(z - max(zs)) for z in zs)) - zs[k]
    return row_loss


def compute_network_loss(layers, loss, samples):
    losses = []
    for sample in samples:
        forward(layers, sample["x"])
        losses.append(compute_row_loss(loss, layers[-1]["z"], layers[-1]["a"], sample["y"]))
    return compute_mean(losses)


def backward(layers, loss, batch):
    for layer in layers:
        layer["sums"] = [create_sums(row) for row in layer["weights"]]
    for sample in batch:
        forward(layers, sample["x"])
        last, y = layers[-1], sample["y"]
        deltas = [last["a"][k] - y[k] for k in range(len(y))]
        if loss == "squared-error":
            for k in range(len(y)):
                deltas[k] *= compute_slope(last["activation"], last["z"][k], last["a"][k])
        for index in reversed(range(len(layers))):
            layer = layers[index]
            for k in range(len(deltas)):
                accumulate_gradient(layer["sums"][k], deltas[k], layer["x"], layer["weights"][k])
            if index > 0:
                deltas = propagate_deltas(layer["weights"], deltas, layers[index - 1])
    return [[average_gradient(sums, len(batch)) for sums in layer["sums"]] for layer in layers]


def propagate_deltas(weights, deltas, previous):
    result = []
    for j in range(len(previous["z"])):
        upstream = 0.0
        for n in range(len(deltas)):
            upstream += deltas[n] * weights[n][j]
        slope = compute_slope(previous["activation"], previous["z"][j], previous["a"][j])
        result.append(upstream * slope)
    return result


def train_network(layers, loss, samples, learning_rate, batch_size, epochs):
    for _ in range(epochs):
        for start in range(0, len(samples), batch_size):
            gradients = backward(layers, loss, samples[start : start + batch_size])
            for layer, units in zip(layers, gradients, strict=True):
                weights, biases = layer["weights"], layer["biases"]
                for k in range(len(units)):
                    biases[k] = apply_step(weights[k], biases[k], *units[k], learning_rate)


def predict_class(weights, bias, x):
    z = linear(weights, bias, x)
    return 1 if sigmoid(z) >= 0.5 else 0


def handle_request(op, r):
    samples, layers, learning_rate = r.get("samples"), r.get("layers"), r.get("learning_rate")
    require(samples != [] and r.get("epochs", 1) > 0 and r.get("batch_size", 1) > 0)
    if op == "linear":
        return {"z": linear(r["weights"], r["bias"], r["x"])}
    if op == "activate":
        require("z" in r)
        return {"activation": sigmoid(r["z"])}
    if op == "loss":
        require(len(r["predictions"]) == len(r["targets"]) > 0)
        losses = compute_row_losses(r["predictions"], r["targets"])
        return {"loss": compute_mean(losses)}
    if op == "step":
        bias = apply_step(r["weights"], r["bias"], r["grad_w"], r["grad_b"], learning_rate)
        return {"weights": r["weights"], "bias": bias}
    if op == "train-epoch":
        loss = compute_neuron_loss(r["weights"], r["bias"], samples)
        bias = train_neuron(r["weights"], r["bias"], samples, learning_rate, 1)
        return {"weights": r["weights"], "bias": bias, "loss": loss}
    if op == "train-and-predict":
        weights = [0.0] * len(samples[0]["x"])
        bias = train_neuron(weights, 0.0, samples, learning_rate, r["epochs"])
        return {"predictions": [predict_class(weights, bias, x) for x in r["test_inputs"]]}
    if op == "forward":
        forward(layers, r["x"])
        return {"activations": [layer["a"] for layer in layers]}
    if op == "backward":
        gradients = [
            {"weights": [unit[0] for unit in units], "biases": [unit[1] for unit in units]}
            for units in backward(layers, r["loss"], samples)
        ]
        return {"loss": compute_network_loss(layers, r["loss"], samples), "gradients": gradients}
    train_network(layers, r["loss"], samples, learning_rate, r["batch_size"], r["epochs"])
    trained = [{"weights": layer["weights"], "biases": layer["biases"]} for layer in layers]
    return {"layers": trained, "loss": compute_network_loss(layers, r["loss"], samples)}


def round_numbers(value):
    if isinstance(value, dict):
        return {key: round_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [round_numbers(item) for item in value]
    value = round(value, 4)
    return int(value) if value % 1 == 0 else value


request = json.load(sys.stdin)
print(json.dumps(round_numbers(handle_request(request["op"], request)), separators=(",", ":")))
