"""`glassnet run`: responses, rounding and invalid requests."""

import json
import math
import random
import subprocess
import sys

import pytest

from glassnet.course import network_stages, stages
from glassnet.course.protocol import MAX_DEPTH, MAX_REQUEST_BYTES, Field, format_number
from glassnet.course.stages import handle_request
from glassnet.errors import InputError
from tests.course.programs import run_glassnet

CORNERS = [[0, 0], [1, 0], [0, 1], [1, 1]]
HIDDEN = {"weights": [[0.6, -0.2], [-0.3, 0.8]], "biases": [0.1, 0.1], "activation": "relu"}
LAST = {"weights": [[0.5, -0.4]], "biases": [0], "activation": "sigmoid"}
ROWS = [{"x": [a, b], "y": [int(a > 0)]} for a in (-1, 1) for b in (-1, 1)]
NEURON = {"weights": [0.5, -1], "bias": 0.25}

LINEAR = {"op": "linear", **NEURON, "x": [2, 3]}
LOSS = {"op": "loss", "predictions": [0.8, 0.3], "targets": [1, 0]}
STEP = {"op": "step", **NEURON, "grad_w": [0.2, -0.4], "grad_b": 0.5, "learning_rate": 0.5}
TWO_SAMPLES = [{"x": [2, 3], "y": 1}, {"x": [1, 0], "y": 0}]
EPOCH = {"op": "train-epoch", **NEURON, "learning_rate": 1, "samples": TWO_SAMPLES}
AND = {"op": "train-and-predict", "epochs": 200, "learning_rate": 1, "test_inputs": CORNERS}
AND["samples"] = [{"x": x, "y": x[0] * x[1]} for x in CORNERS]
FORWARD = {"op": "forward", "layers": [HIDDEN, LAST], "x": [1, 1]}
BACKWARD = FORWARD | {"op": "backward", "loss": "binary-cross-entropy", "samples": ROWS[:2]}
TRAIN = BACKWARD | {"op": "train-network", "samples": ROWS}
TRAIN |= {"learning_rate": 0.1, "batch_size": 2, "epochs": 1}
CLASSES = BACKWARD | {"layers": [HIDDEN | {"activation": "softmax"}], "loss": "cross-entropy"}
LINE = {"layers": [LAST | {"activation": "linear"}], "loss": "squared-error"}
GRADIENTS = (
    '{"loss":0.5874,"gradients":[{"weights":[[0,0],[0.0765,-0.0765]],"biases":[0,-0.0765]},'
    '{"weights":[[0,0.2294]],"biases":[0.4411]}]}'
)


def send_request(request):
    return handle_request(request if isinstance(request, bytes) else json.dumps(request).encode())


def make_one_sample(x, y):
    return {"samples": [{"x": x, "y": y}]}


@pytest.mark.parametrize(
    ("request_", "answer"),
    [
        (LINEAR, '{"z":-1.75}'),
        (LINEAR | {"weights": [], "x": [], "note": {"any": [None]}}, '{"z":0.25}'),
        (LINEAR | {"weights": [1e308, -1e308, 1e308, 1e308], "x": [0, 0, 0, 0]}, '{"z":0.25}'),
        ({"op": "activate", "z": -1.75}, '{"activation":0.148}'),
        ({"op": "activate", "z": -1e308}, '{"activation":0}'),
        (b'\xef\xbb\xbf \r\n{"op" :\t"activate", "z": 1E3}\r\n', '{"activation":1}'),
        ('{"op":"activate","z":0}'.encode("utf-16"), '{"activation":0.5}'),
        (LOSS, '{"loss":0.0325}'),
        (LOSS | {"predictions": [-3, 7], "targets": [1, 7]}, '{"loss":4}'),
        (STEP, '{"weights":[0.4,-0.8],"bias":0}'),
        (STEP | {"learning_rate": -0.5}, '{"weights":[0.6,-1.2],"bias":0.5}'),
        (EPOCH, '{"weights":[0.5335,-0.8388],"bias":0.2297,"loss":0.2968}'),
        (AND, '{"predictions":[0,0,0,1]}'),
        (AND | {"epochs": 200.0, "test_inputs": []}, '{"predictions":[]}'),
        (AND | make_one_sample([], 0) | {"test_inputs": [[]]}, '{"predictions":[0]}'),
        (
            AND | {"samples": [{"x": x, "y": x[0] ^ x[1]} for x in CORNERS]},
            '{"predictions":[1,1,1,1]}',
        ),
        # z is negative, but so small that the probability rounds to exactly 0.5.
        (AND | make_one_sample([0, 0], 0) | {"learning_rate": 1e-20}, '{"predictions":[1,1,1,1]}'),
        (FORWARD, '{"activations":[[0.5,0.6],[0.5025]]}'),
        (BACKWARD, GRADIENTS),
        (
            TRAIN,
            '{"layers":[{"weights":[[0.6228,-0.1972],[-0.3185,0.7968]],"biases":[0.1228,0.0968]},'
            '{"weights":[[0.5308,-0.4074]],"biases":[0.0015]}],"loss":0.5772}',
        ),
        (
            TRAIN
            | LINE
            | make_one_sample([2, 0], [0])
            | {"learning_rate": -1, "batch_size": 1e300},
            '{"layers":[{"weights":[[2.5,-0.4]],"biases":[1]}],"loss":18}',
        ),
    ],
)
def test_valid_request(request_, answer):
    assert send_request(request_) == answer + "\n"


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (0.03125, "0.0312"),
        (0.09375, "0.0938"),
        (0.00015, "0.0001"),  # just below the tie in binary
        (-0.00004, "0"),
        (-0.0, "0"),
        (100, "100"),
        (1e22, "10000000000000000000000"),
    ],
)
def test_rounding(number, text):
    assert format_number(number) == text


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (b" \n", "the request is empty"),
        (b'{"op":"activate","z":0} {}', "not one JSON object: extra data at line 1, column 25"),
        (b'{"op":"activate","z":0,}', '"z":0,}`'),
        (b'{"op":"\xff"}', "not Unicode text at byte 8"),
        ([LINEAR], "the request is a list, but must be an object"),
        ({}, "op is missing"),
        ({"op": "lineal"}, 'op is the string "lineal", but must be one of linear, activate'),
        ({"op": ["linear"]}, "op is a list"),
        ({"op": "activate"}, "z is missing"),
        (LINEAR | {"bias": "1"}, 'bias is the string "1", but must be a finite number'),
        (LINEAR | {"x": [1, True]}, "x[1] is true"),
        (LINEAR | {"x": [None, 1]}, "x[0] is null"),
        (LINEAR | {"x": [1, math.nan]}, "x[1] is NaN"),
        (LINEAR | {"x": [1, 10**400]}, "x[1] is Infinity"),
        (LINEAR | {"x": 2}, "x is 2, but must be a list"),
        (LINEAR | {"x": [1]}, "x has 1 number, but weights has 2"),
        (LINEAR | {"weights": [1e308, 1e308]}, "not finite; try smaller input values"),
        (LOSS | {"predictions": [], "targets": []}, "predictions is empty"),
        (LOSS | {"predictions": [1e200, 0]}, "not finite"),
        (STEP | {"grad_w": [1, 2, 3]}, "grad_w has 3 numbers, but weights has 2"),
        (EPOCH | make_one_sample([1, 2], 0.5), "samples[0].y is 0.5, but must be 0 or 1"),
        (EPOCH | make_one_sample([1, 2], True), "samples[0].y is true"),
        (EPOCH | {"samples": [[1, 2]]}, "samples[0] is a list, but must be an object"),
        (AND | {"samples": []}, "samples is empty"),
        (
            AND | {"samples": [*TWO_SAMPLES, {"x": [1], "y": 0}]},
            "samples[2].x has 1 number, but samples[0].x has 2",
        ),
        (AND | {"test_inputs": [[1, 2], [3]]}, "test_inputs[1] has 1 number"),
        *[
            (AND | {"epochs": n}, "must be a positive integer")
            for n in (0, -1, 2.5, math.nan, math.inf)
        ],
        (AND | {"epochs": 10**9}, "is 1000000000 × 4 × 3, over the work limit"),
        (AND | {"epochs": 1e308}, "over the work limit"),
        (AND | make_one_sample([1e300, 0], 1) | {"learning_rate": 1e300}, "smaller learning rate"),
        (FORWARD | {"layers": []}, "layers is empty"),
        (
            FORWARD | {"layers": [LAST | {"weights": [[]]}], "x": []},
            "layers[0].weights[0] is empty",
        ),
        (
            FORWARD | {"layers": [LAST, LAST]},
            "layers[1].weights[0] has 2 numbers, but the number of units in layers[0] is 1",
        ),
        (FORWARD | {"layers": [LAST | {"biases": []}]}, "layers[0].biases has 0 numbers"),
        (
            FORWARD | {"layers": [LAST | {"activation": "gelu"}]},
            "layers[0].activation is the string",
        ),
        (FORWARD | {"layers": [*CLASSES["layers"], LAST]}, "only the last layer"),
        (FORWARD | {"x": [1, 2, 3]}, "x has 3 numbers"),
        (FORWARD | {"layers": [HIDDEN | {"weights": [[9, 9], [9, 9]]}], "x": [1e308, 1]}, "finite"),
        (BACKWARD | {"loss": "cross-entropy"}, "layers[1].activation is sigmoid, but the loss"),
        (BACKWARD | make_one_sample([1, 1], [0.5]), "samples[0].y[0] is 0.5, but must be 0 or 1"),
        (BACKWARD | make_one_sample([1, 1], 1), "samples[0].y is 1, but must be a list"),
        (BACKWARD | LINE | make_one_sample([1e200, 1], [0]), "not finite"),
        (CLASSES | make_one_sample([1, 1], [1, 1]), "samples[0].y has 2 ones"),
        (CLASSES | make_one_sample([1, 1], [0, 0]), "samples[0].y has 0 ones"),
        (CLASSES | {"loss": "squared-error"}, "activation is softmax, but the loss"),
        (TRAIN | {"batch_size": 0}, "batch_size is 0, but must be a positive integer"),
        (TRAIN | {"epochs": 10**9}, "over the work limit"),
        (TRAIN | LINE | {"learning_rate": 1e30, "epochs": 20}, "smaller learning rate"),
        (TRAIN | LINE | {"learning_rate": 1e200, "batch_size": 4}, "smaller learning rate"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_invalid_request(request_, message):
    with pytest.raises(InputError) as error:
        send_request(request_)
    assert message in str(error.value)


def test_size_limit():
    assert send_request(b'{"op":"activate","z":0}'.ljust(MAX_REQUEST_BYTES))
    with pytest.raises(InputError, match="size limit of 64 MiB"):
        send_request(b'{"op":"activate","z":0}'.ljust(MAX_REQUEST_BYTES + 1))


def test_nesting_limit():
    def make_nested_request(levels):
        return b'{"op":"activate","z":0,"note":' + b"[" * levels + b"]" * levels + b"}"

    assert send_request(make_nested_request(MAX_DEPTH - 1))
    for levels in (MAX_DEPTH, 10**6):
        with pytest.raises(InputError, match="nesting limit"):
            send_request(make_nested_request(levels))


def test_chunked_gradient_equals_unchunked(monkeypatch):
    unchunked = send_request(BACKWARD | {"samples": ROWS})
    monkeypatch.setattr(network_stages, "TRACE_CHUNK_SIZE", 15)  # three rows, then one
    assert send_request(BACKWARD | {"samples": ROWS}) == unchunked


@pytest.mark.parametrize("compiled", [False, True])
def test_stage_6_is_bitwise_equal_to_the_specified_procedure(compiled, monkeypatch):
    generator = random.Random(0)
    rows = [([generator.uniform(-3, 3)], generator.randrange(2)) for _ in range(37)]
    w = b = 0.0
    for _ in range(50):
        grad_w = grad_b = 0.0
        for (x,), y in rows:
            p = 1 / (1 + math.exp(-(w * x + b)))
            delta = (p - y) * p * (1 - p)
            grad_w, grad_b = grad_w + delta * x, grad_b + delta
        w, b = w - 0.7 * (grad_w / 37), b - 0.7 * (grad_b / 37)
    parameters = []
    monkeypatch.setattr(stages, "should_compile", lambda operation_count: compiled)
    monkeypatch.setattr(stages.neuron, "classify", lambda w, b, x: parameters.append((w, b)) or 0)
    samples = [{"x": x, "y": y} for x, y in rows]
    send_request(
        AND | {"samples": samples, "epochs": 50, "learning_rate": 0.7, "test_inputs": [[0]]}
    )
    assert parameters == [([w], b)]


def test_only_large_requests_are_compiled():
    assert not stages.should_compile(200 * 4 * 10)
    assert stages.should_compile(2000 * 5000 * 28)


def test_command_streams_and_exit_code():
    process = run_glassnet("run", stdin=json.dumps(AND))
    assert (process.stdout, process.stderr, process.returncode) == (
        '{"predictions":[0,0,0,1]}\n',
        "",
        0,
    )
    process = run_glassnet("run", stdin=json.dumps(AND | {"epochs": 0}))
    message = "error: epochs is 0, but must be a positive integer\n"
    assert (process.stdout, process.stderr, process.returncode) == ("", message, 1)


def test_response_ends_with_lf_on_every_platform():
    command = [sys.executable, "-m", "glassnet", "run"]
    assert subprocess.check_output(command, input=json.dumps(LINEAR).encode()) == b'{"z":-1.75}\n'


@pytest.mark.parametrize(("epochs", "engine"), [(100, "plain"), (100_000, "compiled")])
def test_engine_follows_from_the_request_size(epochs, engine):
    spec = network_stages.read_layers(
        Field(json.loads(json.dumps([HIDDEN, LAST]), parse_int=float)), None
    )
    assert network_stages.build_network(spec, epochs, sample_count=4).engine == engine


def test_small_request_imports_no_slow_module():
    code = "import sys; from glassnet.cli.main import main; main(['run']); print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", code], input=json.dumps(AND), text=True
    )
    assert not {"numpy", "numba", "rich", "dataclasses", "argparse"} & set(modules.split())
