"""The cases of stages 1 to 6."""

from dataclasses import replace

from glassnet.core import neuron
from glassnet.course.checker.cases.base import (
    FORMATTING,
    Case,
    Json,
    make_invalid_case,
    make_samples,
)

# Stage 6 prints only classes, so test inputs at these distances on both sides of the correct
# boundary locate a program's boundary to within 28% of its displacement.
PROBE_DISTANCES = [0.004 * 1.28**index for index in range(32)]


def make_linear_cases() -> list[Case]:
    def make_case(
        description: str, weights: Json, bias: float, x: Json, isolates: str = ""
    ) -> Case:
        request = {"op": "linear", "weights": weights, "bias": bias, "x": x}
        return Case(description, request, {"z": isolates} if isolates else {})

    basic = make_case("two inputs", [0.5, -1], 0.25, [2, 3], "the addition of the bias")
    return [
        make_case("one input and no bias", [1.5], 0, [5], "the product w·x"),
        make_case(
            "three inputs and no bias", [2, -0.5, 3], 0, [4, 6, 7], "the sum over the inputs"
        ),
        basic,
        make_case("three inputs", [0.371, -1.29, 0.854], -0.613, [1.73, 0.4185, -2.36]),
        make_case(
            "five inputs", [12.5, -3.07, 0.9, 41, -0.333], 7.1, [0.61, 4.2, -7.77, 1.3, 2.09]
        ),
        make_case("a small z", [0.0123, 0.5], -0.25, [0.01, 0.5]),
        make_case("a negative z that rounds to 0", [-0.002, 0.5], -0.25, [0.01, 0.5]),
        make_invalid_case(basic, "x is longer than weights", x=[2, 3, 4]),
        make_invalid_case(basic, "x is shorter than weights", x=[2]),
    ]


def make_activate_cases() -> list[Case]:
    def make_case(description: str, z: float, isolates: str = "") -> Case:
        checkpoints = {"activation": isolates} if isolates else {}
        return Case(description, {"op": "activate", "z": z}, checkpoints, is_extreme=abs(z) > 30)

    return [
        make_case("z is 0", 0, "σ(0)"),
        make_case("a positive z", 0.4, "σ(z) for a positive z"),
        make_case("a negative z", -1.75, "σ(z) for a negative z"),
        make_case("a small activation", -9.2),
        make_case("a large activation", 7.3),
        make_case("an activation that rounds to 1", 48.5),
        make_case("an activation that rounds to 0", -48.5),
        make_case("a huge negative z", -1000),
        make_case("a huge positive z", 1000),
        Case("z is missing", {"op": "activate"}, is_valid=False),
    ]


def make_loss_cases() -> list[Case]:
    def make_case(description: str, predictions: Json, targets: Json, isolates: str = "") -> Case:
        request = {"op": "loss", "predictions": predictions, "targets": targets}
        return Case(description, request, {"loss": isolates} if isolates else {})

    basic = make_case("three rows", [0.2, 0.9, 0.3], [1, 0, 1], "the mean over the rows")
    return [
        make_case("one row", [0.2], [1], "the loss of one row"),
        basic,
        make_case("a small loss", [0.985], [1]),
        make_case("five rows", [0.12, 0.77, 0.435, 0.97, 0.35], [1, 1, 0, 0, 1]),
        make_case("values outside 0 to 1", [3, -1.5, 2.5], [1, 0.5, 4.5]),
        make_invalid_case(basic, "predictions is empty", predictions=[], targets=[]),
        make_invalid_case(basic, "targets is longer than predictions", targets=[1, 0, 1, 0]),
        make_invalid_case(basic, "targets is shorter than predictions", targets=[1, 0]),
    ]


def make_step_cases() -> list[Case]:
    def make_case(description: str, *values: Json, **checkpoints: str) -> Case:
        keys = ("weights", "bias", "grad_w", "grad_b", "learning_rate")
        return Case(
            description, {"op": "step", **dict(zip(keys, values, strict=True))}, checkpoints
        )

    basic = make_case(
        "three weights",
        *([0.5, -1, 2], 0.25, [2, -4, 1], 3, 0.1),
        weights="the update of several weights, with a learning rate other than 1",
        bias="the update of the bias, with a learning rate other than 1",
    )
    return [
        make_case(
            "one weight and a learning rate of 1",
            *([2], 1, [0.5], 0.25, 1),
            weights="the subtraction of a weight's gradient",
            bias="the subtraction of the bias's gradient",
        ),
        basic,
        make_case(
            "uneven numbers", [0.37, -1.21, 2.6, 9], -0.83, [-0.713, 0.292, 1.087, 3], -0.461, 1.37
        ),
        make_case(FORMATTING, [0.0012, 0.001, 2.5], 1, [0.0022, 0.00204, 1], 1, 0.5),
        make_invalid_case(basic, "grad_w is longer than weights", grad_w=[2, -4, 1, 5]),
        make_invalid_case(basic, "grad_w is shorter than weights", grad_w=[2, -4]),
    ]


def make_train_epoch_cases() -> list[Case]:
    def make_case(
        description: str, parameters: Json, learning_rate: float, *rows: Json, **checkpoints: str
    ) -> Case:
        *weights, bias = parameters
        fields = {"weights": weights, "bias": bias, "learning_rate": learning_rate}
        request = {"op": "train-epoch", **fields, "samples": make_samples(*rows)}
        return Case(description, request, checkpoints)

    basic = make_case(
        "three rows",
        *([0.5, -1, 0.25], 4, ([2, 0.5], 0), ([1, 2], 1), ([3, 2], 0)),
        loss="the mean loss over the rows",
        bias="the mean of δ over the rows",
        weights="the mean of δ·xⱼ over the rows",
    )
    five_rows = ([1.4], 0), ([-0.8], 1), ([0.3], 1), ([2.1], 0), ([-1.7], 0)
    extreme_cases = [
        make_case("z far from 0", [2, 0.5], 0.1, ([-24], 0), ([24], 1), ([0.5], 0)),
        make_case("a huge negative z", [2, 0.5], 0.1, ([-600], 0), ([0.5], 1)),
        make_case("a huge positive z", [2, 0.5], 0.1, ([600], 1), ([0.5], 0)),
    ]
    return [
        make_case(
            "one row, one input and a learning rate of 1",
            *([0.5, 0.25], 1, ([1], 0)),
            loss="the prediction ŷ or the loss of one row",
            bias="δ or its subtraction from the bias",
            weights="the update of a weight whose input is 1",
        ),
        make_case(
            "one row with three inputs",
            *([0.5, -1, 0.2, 0.3], 6, ([2, 3, 4], 1)),
            loss="the weighted sum of several inputs",
            bias="the update of the bias, with a learning rate other than 1",
            weights="the gradient δ·xⱼ of each weight",
        ),
        basic,
        make_case("five rows and a large learning rate", [0.81374, 0.45], 45, *five_rows),
        make_case(FORMATTING, [0.0001, -0.00002, 2, -2], 0.5, ([0, 0, 1], 0), ([0, 0, 1], 1)),
        *(replace(case, is_extreme=True) for case in extreme_cases),
        make_invalid_case(basic, "samples is empty", samples=[]),
        make_invalid_case(
            basic, "an x is longer than weights", samples=make_samples(([2, 3], 1), ([1, 0, 4], 0))
        ),
    ]


def make_train_and_predict_cases() -> list[Case]:
    def make_case(
        description: str, epochs: int, learning_rate: float, rows: Json, test_inputs: Json
    ) -> Case:
        fields = {"epochs": epochs, "learning_rate": learning_rate, "samples": make_samples(*rows)}
        return Case(description, {"op": "train-and-predict", **fields, "test_inputs": test_inputs})

    def make_probe_case(epochs: int, learning_rate: float, *rows: Json, isolates: str = "") -> Case:
        description = f"test inputs across the boundary, after {epochs} epoch{'s' * (epochs > 1)}"
        probes = make_probes(epochs, learning_rate, rows)
        case = make_case(description, epochs, learning_rate, rows, probes)
        return replace(case, checkpoints={"predictions": isolates} if isolates else {})

    corners = [[0, 0], [1, 0], [0, 1], [1, 1]]
    basic = make_case("AND", 200, 1, zip(corners, (0, 0, 0, 1), strict=True), corners)
    four_rows = ([0.4], 1), ([1.9], 0), ([-0.7], 1), ([0.9], 1)
    five_rows = ([1.5, 0.5], 1), ([-1, -2.3], 0), ([0.5, -0.4], 1), ([2, 1.1], 1), ([0.3, 0.7], 1)
    extreme_cases = [
        make_case("z far from 0", 2, 1, (([28], 0), ([-28], 1), ([1], 1)), [[20], [-20]]),
        make_case("a huge negative z", 3, 1, (([200], 0), ([1], 1)), [[300], [-1]]),
        make_case("a huge positive z", 3, 1, (([200], 1), ([1], 0)), [[300], [-1]]),
    ]
    return [
        basic,
        make_case(
            "XOR, which ends in a tie", 3, 1, zip(corners, (0, 1, 1, 0), strict=True), corners
        ),
        make_case("one sample", 2, 1, [([2], 1)], [[-0.6], [-0.4]]),
        make_probe_case(
            *(1, 5.5, ([1.3, 0.6], 1), ([-0.9, -1.5], 0), ([0.2, -0.3], 0)),
            isolates="the class after one epoch from zero weights",
        ),
        make_probe_case(
            *(2, 7, ([2], 1), ([-1], 0), ([0.5], 0)), isolates="the class after a second epoch"
        ),
        make_probe_case(3, 4.3, *five_rows),
        make_probe_case(5, 2.5, *four_rows),
        make_probe_case(
            *(4, 1.7, ([1.7, 0.8, 2.4], 1), ([-0.6, 0.5, -0.2], 0)),
            *(([0.3, -1.2, 0.4], 0), ([-1.1, 0.2, -0.9], 0)),
        ),
        make_probe_case(12, 0.45, ([2.9, 1.2], 0), ([0.4, -0.3], 1), ([0.8, 0.1], 1)),
        make_case(
            "test inputs at the boundary, after 150 epochs", 150, 0.6, four_rows, [[1.328], [1.329]]
        ),
        *(replace(case, is_extreme=True) for case in extreme_cases),
        make_invalid_case(basic, "samples is empty", samples=[]),
        make_invalid_case(basic, "epochs is 0", epochs=0),
        make_invalid_case(basic, "epochs is negative", epochs=-3),
    ]


def make_probes(epochs: int, learning_rate: float, rows: Json) -> list[list[float]]:
    """Return test inputs along a line across the trained boundary, in order.

    The line is parallel to (1, 1, …), so that every weight matters, and misses the origin, so that
    the weights matter without a bias too.
    """
    xs, ys = map(list, zip(*rows, strict=True))
    weights, grad_w, predictions = [0.0] * len(xs[0]), [0.0] * len(xs[0]), [0.0] * len(ys)
    bias = neuron.train(weights, 0.0, xs, ys, learning_rate, epochs, predictions, grad_w)
    start = [0.0, 3.0, -2.0][: len(weights)]
    boundary = -neuron.linear(weights, bias, start) / sum(weights)
    offsets = sorted(sign * distance for distance in PROBE_DISTANCES for sign in (-1, 1))
    return [[round(value + boundary + offset, 3) for value in start] for offset in offsets]
