"""`glassnet run`: the reference solution. Stages 1 to 6, a single neuron, are here.

A small request is handled without importing NumPy, which would take longer than all the rest.
"""

from math import isfinite, isnan

from glassnet.core import neuron
from glassnet.course.protocol import (
    OPS,
    Field,
    Response,
    check_operation_count,
    format_json,
    parse_request,
)
from glassnet.errors import InputError

# Stage 6 costs epochs × samples × (inputs + SAMPLE_OVERHEAD) operations. CPython does about 25
# million a second, so it is faster than loading, or compiling, the kernel below these counts.
SAMPLE_OVERHEAD = 8
KERNEL_LOAD_COST = 3_000_000
KERNEL_COMPILE_COST = 30_000_000


def handle_request(data: bytes) -> str:
    """Return the text of the response to a request, with its final newline."""
    request = parse_request(data)
    try:
        return format_json(compute_response(request)) + "\n"
    except FloatingPointError:
        op = request["op"].as_option(OPS)
        has_learning_rate = op == "step" or op.startswith("train")
        remedy = "a smaller learning rate (learning_rate) or " * has_learning_rate
        raise InputError(f"the result is not finite; try {remedy}smaller input values") from None


def compute_response(request: Field) -> Response:
    """Return the response before rounding."""
    op = request["op"].as_option(OPS)
    if op in NEURON_HANDLERS:
        return NEURON_HANDLERS[op](request)
    from glassnet.course.network_stages import NETWORK_HANDLERS

    return NETWORK_HANDLERS[op](request)


def handle_linear(request: Field) -> Response:
    weights, bias = request["weights"].as_numbers(), request["bias"].as_number()
    x = request["x"].as_vector(len(weights), "weights has")
    return {"z": neuron.linear(weights, bias, x)}


def handle_activate(request: Field) -> Response:
    return {"activation": neuron.sigmoid(request["z"].as_number())}


def handle_loss(request: Field) -> Response:
    predictions = request["predictions"].as_numbers(allow_empty=False)
    targets = request["targets"].as_vector(len(predictions), "predictions has")
    return {"loss": neuron.loss(predictions, targets)}


def handle_step(request: Field) -> Response:
    weights, bias = request["weights"].as_numbers(), request["bias"].as_number()
    grad_w = request["grad_w"].as_vector(len(weights), "weights has")
    grad_b, learning_rate = request["grad_b"].as_number(), request["learning_rate"].as_number()
    bias = neuron.step(weights, bias, grad_w, grad_b, learning_rate)
    return {"weights": weights, "bias": bias}


def handle_train_epoch(request: Field) -> Response:
    weights, bias = request["weights"].as_numbers(), request["bias"].as_number()
    learning_rate = request["learning_rate"].as_number()
    xs, ys = read_samples(request["samples"].as_fields(), len(weights), "weights has")
    predictions, grad_w = [0.0] * len(ys), [0.0] * len(weights)
    bias = neuron.train_epoch(weights, bias, xs, ys, learning_rate, predictions, grad_w)
    return {"weights": weights, "bias": bias, "loss": neuron.loss(predictions, ys)}


def handle_train_and_predict(request: Field) -> Response:
    epochs = request["epochs"].as_positive_integer()
    learning_rate = request["learning_rate"].as_number()
    samples = request["samples"].as_fields()
    input_count, length_source = len(samples[0]["x"].as_numbers()), "samples[0].x has"
    check_operation_count(epochs, len(samples), input_count + 1)
    xs, ys = read_samples(samples, input_count, length_source)
    test_fields = request["test_inputs"].as_fields(allow_empty=True)
    test_inputs = [field.as_vector(input_count, length_source) for field in test_fields]

    train = neuron.train
    if should_compile(epochs * len(ys) * (input_count + SAMPLE_OVERHEAD)):
        from glassnet.backends.neuron import train
    weights, predictions, grad_w = [0.0] * input_count, [0.0] * len(ys), [0.0] * input_count
    bias = train(weights, 0.0, xs, ys, learning_rate, epochs, predictions, grad_w)
    # Thresholding would turn NaN into class 0.
    has_nan = any(isnan(neuron.linear(weights, bias, x)) for x in test_inputs)
    if has_nan or not all(map(isfinite, [*weights, bias])):
        raise FloatingPointError
    return {"predictions": [neuron.classify(weights, bias, x) for x in test_inputs]}


def read_samples(
    samples: list[Field], input_count: int, length_source: str
) -> tuple[list[list[float]], list[float]]:
    xs = [sample["x"].as_vector(input_count, length_source) for sample in samples]
    return xs, [sample["y"].as_binary_label() for sample in samples]


def should_compile(operation_count: int) -> bool:
    """The compiled kernel gives the same bits, so the cache's state changes only the time."""
    if operation_count <= KERNEL_LOAD_COST:
        return False
    from glassnet import backends

    return operation_count > KERNEL_COMPILE_COST or backends.is_built("neuron")


NEURON_HANDLERS = {
    "linear": handle_linear,
    "activate": handle_activate,
    "loss": handle_loss,
    "step": handle_step,
    "train-epoch": handle_train_epoch,
    "train-and-predict": handle_train_and_predict,
}
