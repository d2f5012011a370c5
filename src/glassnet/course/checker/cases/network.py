"""The cases of stages 7 to 9. Stages 8 and 9 share their networks and samples."""

from dataclasses import replace
from random import Random

from glassnet.core.losses import LOSSES
from glassnet.course.checker.cases.base import (
    FORMATTING,
    Case,
    Json,
    make_invalid_case,
    make_samples,
)

SQUARED, BINARY, CROSS = LOSSES


def make_layer(weights: Json, biases: Json, activation: str) -> Json:
    return {"weights": weights, "biases": biases, "activation": activation}


def make_case(description: str, layers: list[Json], loss: str, *rows: Json) -> Case:
    request = {"op": "backward", "layers": layers, "loss": loss, "samples": make_samples(*rows)}
    return Case(description, request)


def make_random_case(
    seed: int, input_count: int, shape: list[tuple[int, str]], loss: str, row_count: int
) -> Case:
    """Draw two-decimal numbers with `Random.random`, which is the same in every Python."""
    random = Random(seed).random

    def draw_numbers(count: int) -> list[float]:
        return [(30 + int(110 * random())) * (-1) ** int(2 * random()) / 100 for _ in range(count)]

    def draw_target(row: int) -> list[float]:
        if loss == SQUARED:
            return draw_numbers(width)
        return [int((row + unit) % (width if loss == CROSS else 2) == 0) for unit in range(width)]

    layers, width = [], input_count
    for unit_count, activation in shape:
        weights = [draw_numbers(width) for _ in range(unit_count)]
        layers.append(make_layer(weights, draw_numbers(unit_count), activation))
        width = unit_count
    description = " → ".join([f"{input_count} in", *(f"{count} {name}" for count, name in shape)])
    rows = [(draw_numbers(input_count), draw_target(row)) for row in range(row_count)]
    return make_case(description, layers, loss, *rows)


def make_gradient_cases() -> list[Case]:
    """Return cases that each add one step to those before. `P` stands for the list of layers."""
    unit = make_layer([[0.5, -1, 2]], [0.25], "linear")
    small_unit = make_layer([[0.5, -1]], [0.25], "linear")
    square = [
        make_layer([[0.5], [-1]], [0.25, 0.5], "linear"),
        make_layer([[1, 2], [-0.5, 0.75]], [0.5, -1], "linear"),
    ]
    # The first unit's z is exactly 0 for x = [1, 1] and, however the sum is computed, for [0, 0].
    relu = make_layer([[0.5, -0.5], [0.75, 0.5], [-1, 0.25]], [0, 0.25, 0.5], "relu")
    output = make_layer([[0.7, -0.4, 1.2]], [0.2], "sigmoid")
    small_weights = make_layer([[0.0001, -0.00002, 2, 0.5]], [-1], "linear")
    cases = {
        make_case("one linear unit and one row", [unit], SQUARED, ([2, 3, 1.5], [2.75])): {
            "loss": "z or the squared error of one row",
            "P[0].biases": "the δ of a linear output",
            "P[0].weights": "the gradient δ·xⱼ of each weight",
        },
        make_case(
            "one linear unit and three rows",
            *([small_unit], SQUARED, ([2, 0.5], [2]), ([1, 2], [0.5]), ([-3, 1], [-2.7])),
        ): {"loss": "the mean loss over the rows", "P": "the mean gradient over the rows"},
        make_random_case(1, 1, [(1, "sigmoid")], SQUARED, 1): {
            "loss": "the sigmoid",
            "P": "the δ of a sigmoid output under squared error",
        },
        make_case("two linear layers and one row", square, SQUARED, ([2], [1, -2])): {
            "loss": "the second layer's z, or the loss of several outputs",
            "P[1]": "the gradient of the second layer",
            "P[0]": "the propagation of δ back through a layer's weights",
        },
        make_random_case(2, 1, [(1, "tanh"), (3, "tanh")], SQUARED, 2): {
            "loss": "tanh",
            "P[1].biases": "the δ of a tanh output",
            "P[1].weights": "the gradient of weights whose input is a hidden activation",
            "P[0]": "the δ of a hidden tanh unit",
        },
        make_random_case(3, 2, [(2, "sigmoid"), (2, "sigmoid")], BINARY, 3): {
            "loss": "the binary cross-entropy",
            "P[1]": "the δ of an output under binary cross-entropy",
            "P[0]": "the δ of a hidden sigmoid unit",
        },
        make_case(
            "ReLU units, one with a z of exactly 0",
            *(
                [relu, output],
                BINARY,
                ([0, 0], [1]),
                ([1, 1], [1]),
                ([2, -1], [0]),
                ([0.5, 4], [1]),
            ),
        ): {"loss": "ReLU", "P": "the δ of a hidden ReLU unit"},
        make_case(
            "ReLU outputs", [relu], SQUARED, ([-2, 3], [1, 0.3, 2]), ([3, 0.6], [0.2, 1.4, 2.17])
        ): {"P": "the δ of a ReLU output"},
        make_random_case(4, 3, [(3, "softmax")], CROSS, 4): {
            "loss": "softmax or the cross-entropy",
            "P": "the δ of a softmax output",
        },
        make_random_case(6, 3, [(3, "tanh"), (3, "relu"), (3, "softmax")], CROSS, 5): {
            "P": "the propagation of δ through several hidden layers"
        },
        make_random_case(9, 3, [(2, "linear"), (4, "relu"), (2, "sigmoid")], SQUARED, 7): {},
        make_case(FORMATTING, [small_weights], SQUARED, ([0.0001, -0.00002, 2, 0.5], [2.25])): {},
    }
    return [replace(case, checkpoints=checkpoints) for case, checkpoints in cases.items()]


def make_extreme_cases() -> list[Case]:
    unit = [make_layer([[2]], [0.5], "sigmoid")]
    # Their z are also far apart, so that only a shift by the largest z works.
    positive = [make_layer([[-1000], [1001], [999.5]], [0.5, 0.25, -0.5], "softmax")]
    negative = [make_layer([[-3000], [-1001], [-999.5]], [0.5, 0.25, -0.5], "softmax")]
    apart = [make_layer([[-400], [400], [-399]], [-0.25, 0.5, 0], "softmax")]
    cases = [
        make_case("z far from 0", unit, SQUARED, ([-24], [0]), ([24], [1]), ([0.5], [0])),
        make_case("a huge negative z", unit, SQUARED, ([-600], [1])),
        make_case("a huge positive z", unit, SQUARED, ([600], [0])),
        make_case("softmax of huge positive z", positive, CROSS, ([1], [0, 0, 1])),
        make_case("softmax of huge negative z", negative, CROSS, ([1], [0, 1, 0])),
        make_case("softmax of z that are far apart", apart, CROSS, ([1], [1, 0, 0])),
        make_case("a confident, wrong prediction", unit, BINARY, ([24], [0])),
        make_case("a huge negative z for class 1", unit, BINARY, ([-600], [1])),
        make_case("a huge positive z for class 0", unit, BINARY, ([600], [0])),
    ]
    return [replace(case, is_extreme=True) for case in cases]


def make_forward_cases() -> list[Case]:
    def make_forward_case(description: str, layers: list[Json], x: Json, *isolates: str) -> Case:
        checkpoints = {f"activations[{index}]": name for index, name in enumerate(isolates) if name}
        return Case(description, {"op": "forward", "layers": layers, "x": x}, checkpoints)

    def keep_first_row(case: Case) -> Case:
        fields = {"layers": case.request["layers"], "x": case.request["samples"][0]["x"]}
        return replace(case, request={"op": "forward", **fields})

    square = make_layer([[0.5, -1], [2, 0.25]], [0.25, -0.5], "linear")
    wide = make_layer([[1, -0.5], [-1, 0.25], [0.5, 0.75]], [0.5, -1, -2], "relu")
    mixing = make_layer(
        [[0.6, -1.3, 0.2], [-0.4, 0.9, 1.1], [1.2, 0.3, -0.7]], [0.1, -0.2, 0.4], "tanh"
    )
    amplifying = make_layer([[31.7, -24.3, 12.1], [-9, 0, 20], [1, 2, 3]], [0.6, 0, -1], "linear")
    small_weights = make_layer([[0.0001], [-0.00002], [1.5], [0.25]], [0, 0, 0.5, 0.25], "linear")
    basic = make_forward_case(
        *("two linear layers", [square, square], [2, 3]),
        *("the z of each unit of a layer", "the passing of a layer's output to the next"),
    )
    return [
        basic,
        make_forward_case(
            *("ReLU, then tanh", [wide, mixing], [3, 2.4]), *("ReLU", "tanh, or ReLU's output")
        ),
        make_forward_case(
            "sigmoid, then a layer with large weights",
            *([mixing | {"activation": "sigmoid"}, amplifying], [1.2371, -0.4113, 0.7937]),
            *("the sigmoid", "the passing of a layer's activations to the next"),
        ),
        make_forward_case(
            "tanh, then softmax",
            *([mixing, mixing | {"activation": "softmax"}], [-0.8, 0.5, 1.9]),
            *("", "softmax"),
        ),
        keep_first_row(
            make_random_case(9, 3, [(2, "linear"), (4, "relu"), (2, "sigmoid")], SQUARED, 1)
        ),
        make_forward_case(FORMATTING, [small_weights], [1]),
        *map(keep_first_row, make_extreme_cases()[:6]),
        make_invalid_case(basic, "layers is empty", layers=[]),
        make_invalid_case(basic, "x is longer than a row of weights", x=[1, 2, 3]),
    ]


def make_backward_cases() -> list[Case]:
    cases = [
        replace(case, checkpoints=name_layer_list(case.checkpoints, "gradients"))
        for case in make_gradient_cases()
    ]
    long_x = make_samples(([1, 2, 3, 4], [1]))
    return [
        *cases,
        *make_extreme_cases(),
        make_invalid_case(cases[0], "samples is empty", samples=[]),
        make_invalid_case(cases[0], "an x is longer than a row of weights", samples=long_x),
    ]


def make_train_network_cases() -> list[Case]:
    def add_training(
        case: Case, learning_rate: float, batch_size: int, epochs: int, **checkpoints: str
    ) -> Case:
        """The final loss depends on the updates, so it isolates nothing unless named here."""
        fields = {"learning_rate": learning_rate, "batch_size": batch_size, "epochs": epochs}
        inherited = {
            prefix: f"the update that uses {quantity}"
            for prefix, quantity in name_layer_list(case.checkpoints, "layers").items()
            if prefix != "loss"
        }
        request = case.request | {"op": "train-network", **fields}
        return replace(case, request=request, checkpoints=checkpoints or inherited)

    one_row, three_rows, *others = make_gradient_cases()
    basic = add_training(
        *(one_row, 0.2, 1, 1),
        layers="the update of a linear unit from one row",
        loss="the loss after the update",
    )
    # (learning_rate, batch_size, epochs). With two epochs, a missing epoch hides no other mistake.
    # The learning rates are small enough that a wrong derivative does not make training diverge.
    schedules = [(1.3, 1, 2), (0.02, 1, 2), (0.15, 2, 2), (1.2, 3, 2), (0.7, 4, 2), (0.16, 2, 2)]
    schedules += [(0.8, 4, 2), (0.12, 2, 2), (0.2, 3, 3), (0.125, 1, 1)]
    return [
        basic,
        add_training(
            *(three_rows, 0.3, 5, 1),
            layers="the update from a batch with fewer rows than batch_size",
            loss="the mean loss over the rows",
        ),
        add_training(three_rows, 0.1, 2, 2, layers="the loop over batches and epochs"),
        *(add_training(case, *it) for case, it in zip(others, schedules, strict=True)),
        # A tiny learning rate leaves z as extreme for the final loss as it is for the update.
        *(
            add_training(case, 0.0003, len(case.request["samples"]), 1)
            for case in make_extreme_cases()
        ),
        make_invalid_case(basic, "samples is empty", samples=[]),
        make_invalid_case(basic, "epochs is 0", epochs=0),
        make_invalid_case(basic, "batch_size is 0", batch_size=0),  # last: it can hang a program
    ]


def name_layer_list(checkpoints: dict[str, str], key: str) -> dict[str, str]:
    return {prefix.replace("P", key): quantity for prefix, quantity in checkpoints.items()}
