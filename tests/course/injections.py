"""Mistakes as text edits of `solutions/loops.py`, alone or combined."""

from collections import Counter
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from glassnet.course.checker import check_stage
from glassnet.course.checker.cases import get_cases
from tests.course.programs import create_python_runner, read_solution

STAGES = range(1, 10)
SOURCE = read_solution("loops.py")

# From a zero start, stage 6 cannot tell each of these from its value.
STAGE_6_IDS = {"bias-omitted": "bias-not-updated", "sigmoid-sign": "sign-flipped"}


class Injection(NamedTuple):
    id: str
    edits: dict[str, str]
    ids_by_stage: dict[int, str] = {}  # noqa: RUF012

    def get_id(self, stage):
        default = STAGE_6_IDS.get(self.id, self.id) if stage == 6 else self.id
        return self.ids_by_stage.get(stage, default)


SIGMOID = "1 / (1 + math.exp(-z))"
SQUARE = "(a - y) ** 2"
NEURON_UPDATE = (
    "        bias = apply_step(weights, bias, *average_gradient(sums, len(samples)), learning_rate)"
)
NEURON_DELTA, NETWORK_DELTA = 'prediction - sample["y"]', 'last["a"][k] - y[k]'
GUARDED_SIGMOID = f"if z < -700:\n        return 0.0\n    return {SIGMOID}"
BINARY_LOSS = "max(zs[k], 0) - y[k] * zs[k] + math.log(1 + math.exp(-abs(zs[k])))"
CROSS_LOSS = "max(zs) + math.log(sum(math.exp(z - max(zs)) for z in zs)) - zs[k]"
BATCH_LOOP = "for start in range(0, len(samples), batch_size):"
FINAL_LOSS = '"layers": trained, "loss": compute_network_loss(layers, r["loss"], samples)'
OUTPUT_SLOPE = "deltas[k] *= compute_slope("

# Each is observable in at least one stage. Every arithmetic mistake's id occurs.
INJECTIONS = [
    Injection("bias-omitted", {"return z + bias": "return z"}),
    Injection("bias-subtracted", {"return z + bias": "return z - bias"}),
    Injection("bias-added-per-input", {"    return z + bias": "        z += bias\n    return z"}),
    Injection("bias-added-per-input", {'    sums["b"] +=': '        sums["b"] +='}),
    Injection("bias-added-per-input", {"    bias -= ": "        bias -= "}),
    Injection("sum-overwritten", {"z += weights": "z = weights"}),
    Injection("sum-overwritten", {"total += ": "total = "}),
    Injection("sum-overwritten", {'sums["w"][p] += ': 'sums["w"][p] = '}),
    Injection("sum-overwritten", {"upstream += ": "upstream = "}),
    Injection("loop-starts-at-one", {"j in range(len(x))": "j in range(1, len(x))"}),
    Injection("loop-starts-at-one", {"i in range(": "i in range(1, "}),
    Injection("loop-starts-at-one", {"m in range(": "m in range(1, "}),
    Injection("loop-starts-at-one", {"n in range(": "n in range(1, "}),
    Injection("loop-ends-early", {"p in range(len(x))": "p in range(len(x) - 1)"}),
    Injection("product-missing", {"[j] * x[j]": "[j] + x[j]"}),
    Injection("integer-accumulator", {"z += weights[j] * x[j]": "z = int(z + weights[j] * x[j])"}),
    Injection("sigmoid-sign", {SIGMOID: "1 / (1 + math.exp(min(z, 700)))"}),
    Injection("missing-parentheses", {SIGMOID: "1 / 1 + math.exp(-z)"}),
    Injection(
        "sigmoid-omitted",
        {GUARDED_SIGMOID: "return z"},
    ),
    Injection("rounded-too-early", {SIGMOID: f"round({SIGMOID}, 4)"}),
    Injection("pre-activation-forwarded", {'x = layer["a"]': 'x = layer["z"]'}),
    Injection(
        "sum-not-reset",
        {
            'layer["a"] = ': 'layer["z"] = list(accumulate(layer["z"])); layer["a"] = ',
            "import sys": "import sys; from itertools import accumulate",
        },
    ),
    Injection("softmax-not-normalized", {"value / sum(exponentials)": "value"}),
    Injection("strict-threshold", {">= 0.5": "> 0.5"}),
    Injection(
        "classes-swapped", {"1 if sigmoid(z) >= 0.5 else 0": "0 if sigmoid(z) >= 0.5 else 1"}
    ),
    Injection("threshold-on-pre-activation", {"sigmoid(z) >": "z >"}),
    Injection("missing-half", {"0.5 * (a": "(a"}),
    Injection("integer-division", {"0.5 * (a": "1 // 2 * (a"}),
    Injection("xor-for-power", {SQUARE: "(int(a - y) ^ 2)"}),
    Injection("error-not-squared", {SQUARE: "abs(a - y)"}),
    Injection(
        "loss-negated",
        {"return row_loss": 'return row_loss * (1 if loss == "squared-error" else -1)'},
    ),
    Injection(
        "wrong-log-base",
        {"return row_loss": 'return row_loss / (1 if loss == "squared-error" else math.log(10))'},
    ),
    Injection("loss-term-missing", {BINARY_LOSS: "-math.log(a[k]) if y[k] else 0"}),
    Injection("loss-averaged-over-outputs", {"return row_loss": "return row_loss / len(y)"}),
    Injection("sum-not-mean", {"total / len(losses)": "total"}),
    Injection("sum-not-mean", {"divisor = row_count": "divisor = 1"}),
    Injection("wrong-divisor", {"divisor = row_count": 'divisor = len(sums["w"])'}),
    Injection("bias-not-averaged", {'sums["b"] / divisor': 'sums["b"]'}),
    Injection(
        "loss-after-update",
        {'"loss": loss}': '"loss": compute_neuron_loss(r["weights"], bias, samples)}'},
    ),
    Injection(
        "loss-before-update",
        {
            "    train_network(layers, r": (
                '    loss = compute_network_loss(layers, r["loss"], samples)\n'
                "    train_network(layers, r"
            ),
            FINAL_LOSS: '"layers": trained, "loss": (loss)',
        },
    ),
    Injection(
        "missing-output-derivative",
        {
            "delta *= compute_sigmoid_slope(": "compute_sigmoid_slope(",
            OUTPUT_SLOPE: "compute_slope(",
        },
    ),
    Injection(
        "extra-output-derivative",
        {'if loss == "squared-error":\n            for': "if True:\n            for"},
    ),
    Injection("hidden-derivative-missing", {"upstream * slope": "upstream"}),
    Injection("double-sigmoid", {"a * (1 - a)": "sigmoid(a) * (1 - sigmoid(a))"}),
    Injection("double-tanh", {"1 - a * a": "1 - math.tanh(a) ** 2"}),
    Injection("derivative-from-pre-activation", {"1 - a * a": "1 - z * z"}),
    Injection("derivative-from-pre-activation", {"a * (1 - a)": "z * (1 - z)"}),
    Injection("wrong-derivative", {"1 - a * a": "1 - a"}),
    Injection("relu-derivative-at-zero", {"if z > 0": "if z >= 0"}),
    Injection("weights-transposed", {"weights[n][j]": "weights[j][n]"}),
    Injection("input-factor-missing", {"delta * x[p]": "delta"}),
    Injection("input-factor-missing", {"delta * x[p]": "delta * weights[p]"}),
    Injection("input-factor-missing", {"deltas[n] * weights[n][j]": "deltas[n]"}),
    Injection(
        "pre-activation-in-gradient",
        {'deltas[k], layer["x"]': 'deltas[k], layers[index - 1]["z"] if index else layer["x"]'},
    ),
    Injection(
        "update-before-propagating",
        {
            'propagate_deltas(layer["weights"], ': "propagate_deltas(preview(layer, batch), ",
            "def propagate_deltas(": (
                "def preview(layer, batch):\n"
                '    rows = [row.copy() for row in layer["weights"]]\n'
                '    for row, sums in zip(rows, layer["sums"]) if "epochs" in request else []:\n'
                "        gradient = average_gradient(sums, len(batch))\n"
                '        apply_step(row, 0, *gradient, request["learning_rate"])\n'
                "    return rows\n\n\n"
                "def propagate_deltas("
            ),
            # Layer by layer over the batch, so that a layer's sums are complete when it is updated.
            "for sample in batch:": (
                "for depth, sample in [(d, s) for d in range(len(layers))[::-1] for s in batch]:"
            ),
            "index in reversed(range(": "index in reversed(range(depth, ",
            "k in range(len(deltas)):": "k in range(len(deltas) * (index == depth)):",
            "if index > 0:": "if index > depth:",
        },
    ),
    Injection(
        "sign-flipped",
        {NEURON_DELTA: 'sample["y"] - prediction', NETWORK_DELTA: 'y[k] - last["a"][k]'},
        {8: "gradient-negated"},
    ),
    Injection("gradients-reversed", {'"gradients": gradients': '"gradients": gradients[::-1]'}),
    Injection("sign-flipped", {"[m] -= ": "[m] += ", "bias -= ": "bias += "}),
    Injection("bias-not-updated", {"bias -= learning_rate * grad_b": "pass"}),
    Injection("weights-not-updated", {"weights[m] -= learning_rate * grad_w[m]": "pass"}),
    Injection("learning-rate-omitted", {"learning_rate * grad_": "grad_"}),
    Injection("learning-rate-applied-twice", {"learning_rate * grad_": "learning_rate**2 * grad_"}),
    Injection("parameter-overwritten", {"[m] -= ": "[m] = -", "bias -= ": "bias = -"}),
    Injection(
        "update-inside-loop",
        {
            NEURON_UPDATE: f"    {NEURON_UPDATE}\n            sums = create_sums(weights)",
            BATCH_LOOP: "for start in range(len(samples)):",
            "start + batch_size": "start + 1",
        },
    ),
    Injection(
        "gradients-not-reset",
        {
            "        sums = create_sums(weights)  # each epoch\n": "",
            'layer["sums"] = [': 'layer["sums"] = layer.get("sums") or [',
        },
    ),
    Injection(
        "epochs-off-by-one",
        {
            'learning_rate, r["epochs"])': 'learning_rate, r["epochs"] - 1)',
            '"], r["epochs"])': '"], r["epochs"] - 1)',
        },
    ),
    Injection(
        "epochs-off-by-one",
        {
            'learning_rate, r["epochs"])': 'learning_rate, r["epochs"] + 1)',
            '"], r["epochs"])': '"], r["epochs"] + 1)',
        },
    ),
    Injection(
        "short-batch-dropped",
        {BATCH_LOOP: BATCH_LOOP.replace("len(samples)", "len(samples) - batch_size + 1")},
    ),
    Injection(
        "short-batch-misweighted",
        {"len(batch)) for sums": 'request.get("batch_size", len(batch))) for sums'},
    ),
    Injection("batch-size-ignored", {'r["batch_size"], r': "len(samples), r"}),
    Injection(
        "exp-overflow",
        {GUARDED_SIGMOID: "return 1 / (1 + math.e**-z)"},
    ),
    Injection("softmax-overflow", {"top = max(zs)": "top = 0"}),
    Injection("softmax-overflow", {"top = max(zs)": "top = max(0, *zs)"}),
    Injection(
        "log-of-zero",
        {BINARY_LOSS: "-math.log(a[k] if y[k] else 1 - a[k])", CROSS_LOSS: "-math.log(a[k])"},
    ),
    Injection("probability-clipped", {CROSS_LOSS: "-math.log(max(a[k], 1e-12))"}),
]


class Outcome(NamedTuple):
    stage: int
    expected: set[str]
    actual: set[str]
    is_observable: bool  # removing any one of the mistakes changes the output


def inject_mistakes(*injections):
    """Return a runner of the solution with these mistakes, or None if their edits overlap."""
    source = SOURCE
    for injection in injections:
        for old, new in injection.edits.items():
            if old not in source:
                return None
            source = source.replace(old, new)
    return create_python_runner(source)


def collect_outputs(run, stage):
    return [run(case.text + "\n").stdout for case in get_cases(stage) if case.is_valid]


@lru_cache(maxsize=2048)
def get_outputs(stage, *indices):
    return collect_outputs(inject_mistakes(*(INJECTIONS[index] for index in indices)), stage)


def list_affected_stages(injection):
    index = INJECTIONS.index(injection)
    return [stage for stage in STAGES if get_outputs(stage, index) != get_outputs(stage)]


def check_combination(injections):
    """Yield an `Outcome` for each stage that at least two of the mistakes affect."""
    run, indices = inject_mistakes(*injections), [INJECTIONS.index(it) for it in injections]
    counts = Counter(stage for it in injections for stage in list_affected_stages(it))
    for stage in STAGES:
        if run is None or counts[stage] < 2:
            continue
        outputs, subsets = collect_outputs(run, stage), combinations(indices, len(indices) - 1)
        is_observable = outputs != get_outputs(stage) and all(
            outputs != get_outputs(stage, *subset) for subset in subsets
        )
        expected = {injection.get_id(stage) for injection in injections}
        yield Outcome(stage, expected, set(check_stage(stage, run).mistakes), is_observable)
