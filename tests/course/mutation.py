"""Mutants of the test solutions, and whether each is really wrong.

A mutant changes one operator, constant, comparison or loop bound. It is really wrong if it differs
from the unchanged solution on a random valid request, which no case of the checker influences.
"""

import json
import random
import re
from functools import cache
from typing import NamedTuple

from glassnet.course.checker.cases import get_cases
from glassnet.course.checker.verdict import judge_invalid_case, judge_valid_case
from tests.course.programs import build_source, read_solution

# Each pattern, with its replacements. They apply to Python, JavaScript and C alike.
MUTATIONS = {
    r"(?<= )\+(?= )": ["-", "*"],
    r"(?<= )-(?= )": ["+"],
    r"(?<= )\*(?= )": ["/", "+"],
    r"(?<= )/(?= )": ["*"],
    r"(?<= )\*\*(?= )": ["*"],
    r"(?<= )[+*/-]=(?= )": ["=", "+=", "-="],
    r"(?<=\()-(?=[a-zA-Z])": [""],
    r"(?<= )(?:[<>]=?)(?= )": ["<", "<=", ">", ">="],
    r"(?<![\w.%\"])0(?:\.0)?(?![\w.\"])": ["1"],
    r"(?<![\w.%\"])1(?![\w.\"])": ["0", "2"],
    r"(?<![\w.%\"])2(?![\w.\"])": ["1", "3"],
    r"(?<![\w.%\"])4(?![\w.\"])": ["3", "5"],
    r"(?<![\w.])0\.5\b": ["1", "0.51"],
    r"\bmax\(zs\)": ["max(0, *zs)", "zs[0]"],
    r"\b(f?)max(?=\()": [r"\1min"],
    r"\bf?abs(?=\()": [""],
    r"\brange\((?=[^,]*\):| len|len)": ["range(1, ", "range(-1 + "],
    r"\bFOR\((\w), ": [r"FOR(\1, -1 + ", r"FOR_FROM_1(\1, "],
    r"\[[ijklmnp]\]": ["[0]"],
}
C_PRELUDE = "#define FOR_FROM_1(i, n) for (int i = 1; i < (n); i++)\n"
# Parsing, and checks that the protocol does not ask of other programs, are not mutated.
EXCLUDED = re.compile(
    r'""".*?"""|/\* Reading \*/.*?(?=/\* One neuron)|/\*.*?\*/|//[^\n]*|#[^\n]*', re.DOTALL
)
MUTANT_TIMEOUT_SECONDS = 3
ACTIVATIONS = ["linear", "relu", "tanh", "sigmoid"]
OUTPUT_ACTIVATIONS = {"binary-cross-entropy": "sigmoid", "cross-entropy": "softmax"}


class Mutant(NamedTuple):
    description: str
    source: str


def generate_mutants(name):
    source = read_solution(name)
    masked = EXCLUDED.sub(lambda match: re.sub(r"[^\n]", "_", match[0]), source)
    prelude = C_PRELUDE * name.endswith(".c")
    for pattern, replacements in MUTATIONS.items():
        for match in re.finditer(pattern, masked):
            line_index = source.count("\n", 0, match.start())
            for text in sorted({match.expand(it) for it in replacements} - {match[0]}):
                mutated = source[: match.start()] + text + source[match.end() :]
                line = mutated.splitlines()[line_index].strip()
                yield Mutant(f"{name}:{line_index + 1}: {line}", prelude + mutated)


def build_mutant(name, source, directory):
    return cache(build_source(name, source, directory, timeout_seconds=MUTANT_TIMEOUT_SECONDS))


def is_killed(run):
    """Return whether any case fails, without spending time on a diagnosis."""
    return any(
        judge_valid_case(case, run(case.text + "\n"), allow_decimal_comma=False).has_failed
        if case.is_valid
        else judge_invalid_case(case, run(case.text + "\n"), get_cases(stage)[0]).has_failed
        for stage in range(1, 10)
        for case in get_cases(stage)
    )


def generate_requests(count, seed=0):
    """Yield `count` random valid requests for each stage, in which z sometimes is huge."""
    generator = random.Random(seed)

    def draw_vector(length, scale=1.5):
        return [round(generator.uniform(-scale, scale), 3) for _ in range(length)]

    def draw_target(loss, length):
        if loss == "cross-entropy":
            return generator.sample([1] + [0] * (length - 1), length)
        if loss == "binary-cross-entropy":
            return generator.choices([0, 1], k=length)
        return draw_vector(length)

    for index in range(count):
        scale = 2000 if index % 3 == 2 else 1.5
        sizes = [generator.randint(1, 5) for _ in range(generator.randint(2, 5))]
        loss = generator.choice(["squared-error", *OUTPUT_ACTIVATIONS])
        names = generator.choices(ACTIVATIONS, k=len(sizes) - 1)
        names[-1] = OUTPUT_ACTIVATIONS.get(loss, names[-1])
        layers = [
            {
                "weights": [draw_vector(sizes[depth]) for _ in range(sizes[depth + 1])],
                "biases": draw_vector(sizes[depth + 1]),
                "activation": name,
            }
            for depth, name in enumerate(names)
        ]
        xs = [draw_vector(sizes[0], scale) for _ in range(generator.randint(1, 9))]
        neuron = {"weights": draw_vector(sizes[0]), "bias": draw_vector(1)[0]}
        labeled = [{"x": x, "y": generator.randint(0, 1)} for x in xs]
        samples = [{"x": x, "y": draw_target(loss, sizes[-1])} for x in xs]
        network = {"layers": layers, "loss": loss, "samples": samples}
        training = {"learning_rate": 0.3 / scale**2, "epochs": generator.randint(1, 4)}
        test_inputs = [draw_vector(sizes[0]) for _ in range(30)]
        for request in (
            {"op": "linear", **neuron, "x": xs[0]},
            {"op": "activate", "z": xs[0][0]},
            {"op": "loss", "predictions": xs[0], "targets": xs[-1]},
            {"op": "step", **neuron, "grad_w": xs[0], "grad_b": xs[-1][0], **training},
            {"op": "train-epoch", **neuron, "samples": labeled, **training},
            {"op": "train-and-predict", "samples": labeled, "test_inputs": test_inputs, **training},
            {"op": "forward", "layers": layers, "x": xs[0]},
            {"op": "backward", **network},
            {"op": "train-network", **network, **training, "batch_size": generator.randint(1, 6)},
        ):
            yield json.dumps(request)


def find_counterexample(run, run_original, requests):
    """Return a request on which the two programs print different numbers, or None."""
    return next((it for it in requests if run(it).stdout != run_original(it).stdout), None)
