"""A mistake in the C, JavaScript or Python solution is named, in each way that it is written."""

import pytest

from glassnet.course.checker import check_stage
from tests.course.programs import build_c, build_javascript, build_python

STAGES = {
    "bias-omitted": (1, 5, 7, 8, 9),
    "sigmoid-sign": (2, 5, 7, 8, 9),
    "exp-overflow": (2, 5, 6, 7, 8, 9),
    "softmax-overflow": (7, 8, 9),
    "log-of-zero": (8, 9),
    "missing-half": (3, 5, 8, 9),
    "sum-not-mean": (3, 5, 6, 8, 9),
    "loss-after-update": (5,),
    "sign-flipped": (4, 5, 6, 9),
    "bias-not-updated": (4, 5, 6, 9),
    "missing-output-derivative": (5, 6, 8, 9),
    "extra-output-derivative": (8, 9),
    "double-sigmoid": (5, 6, 8, 9),
    "hidden-derivative-missing": (8, 9),
    "relu-derivative-at-zero": (8, 9),
    "weights-transposed": (8, 9),
    "gradient-negated": (8,),
    "update-inside-loop": (5, 6),
    "gradients-not-reset": (6,),
    "epochs-off-by-one": (6, 9),
    "strict-threshold": (6,),
    "update-before-propagating": (9,),
    "short-batch-dropped": (9,),
    "short-batch-misweighted": (9,),
}

SIGMOID = "1 / (1 + math.exp(-z)) if z >= 0 else math.exp(z) / (1 + math.exp(z))"
NAIVE_SIGMOID = {SIGMOID: "1 / (1 + math.exp(-z))"}
GUARDED = {SIGMOID: "0 if z < -709 else 1 / (1 + math.exp(z))"}
NAIVE_SOFTMAX = {"math.exp(z - max(zs)) for z in zs]": "math.exp(z) for z in zs]"}
LOG_SUM = "max(zs) + math.log(sum(math.exp(z - max(zs)) for z in zs))"
SOFTPLUS = "sum(max(z, 0) + math.log1p(math.exp(-abs(z))) for z in zs)"
SUMMED = {"n = len(deltas)": "n = 1"}
SUMMED_LOSS = {"math.fsum(values) / len(values)": "sum(values)"}
OUTPUT_SLOPE = 'if loss == "squared-error":\n        deltas'
EPOCH = 'return train_batch([neuron], "squared-error", rows, learning_rate)'
BATCH = 'train_batch(layers, r["loss"], samples[start : start + size], learning_rate)'
EARLY_UPDATE = {
    ".backward(deltas)": ".backward(deltas); layers[i].update_parameters(learning_rate)",
    "        layers[i].update_parameters(learning_rate)\n": "",
}
C_STEP = "    step(neuron, mean_gradient(sums, samples.count), rate);\n"
C_SUM = "accumulate(&sums, delta, x);"
C_BACK = "net[l].unit[k].w.v[j] * delta.v[k]"
C_COLUMN = (
    'layer->unit[k].b; require(x.n == layer->unit[0].w.n, "x");'
    "FOR(k, layer->n) FOR(j, x.n) layer->z.v[k] += layer->unit[j].w.v[k] * x.v[j];"
)
C_SWAPPED = "net[l].unit[j].w.v[k] * delta.v[k]"


def select_stages(mistake, stages):
    """Return the first and the last. test_diagnosis.py checks each mistake in every stage."""
    stages = stages or STAGES[mistake]
    return sorted({stages[0], stages[-1]})


def make_param(mistake, build, edits, stages=None):
    return pytest.param(mistake, build, edits, stages, id=f"{mistake}-{build.__name__}")


EDITED_SOLUTIONS = [
    make_param("integer-division", build_c, {"0.5 * (a - y)": "1 / 2 * (a - y)"}, [3, 5, 8, 9]),
    make_param("integer-division", build_c, {"total / rows": "1 / rows * total"}, [3, 5, 8, 9]),
    make_param("integer-accumulator", build_c, {"double z = 0;": "int z = 0;"}, [1, 5, 6, 7, 8, 9]),
    make_param(
        "missing-parentheses", build_c, {"1 / (1 + exp(-z))": "1 / 1 + exp(-z)"}, [2, 5, 6, 7, 8, 9]
    ),
    make_param("xor-for-power", build_javascript, {"(a - y) ** 2": "(a - y) ^ 2"}, [3, 5]),
    make_param("xor-for-power", build_javascript, {"Math.exp(-z))": "Math.E ^ -z)"}, [2]),
    make_param(
        "weights-transposed",
        build_c,
        {"linear(layer->unit[k].w, layer->unit[k].b, x);": C_COLUMN},
        [7, 8, 9],
    ),
    make_param("softmax-overflow", build_c, {"top = z.v[0]": "top = 0"}),
    make_param("bias-omitted", build_c, {"return z + b;": "return z;"}),
    make_param("bias-omitted", build_python, {"dot(w, x) + b": "dot(w, x)"}),
    make_param("bias-not-updated", build_python, {"dot(w, x) + b": "dot(w, x)"}, [6]),
    make_param("sigmoid-sign", build_c, {"(1 + exp(-z))": "(1 + exp(z))"}),
    make_param("sigmoid-sign", build_python, {SIGMOID: "1 / (1 + math.exp(z))"}),
    make_param("sigmoid-sign", build_python, {SIGMOID: "math.exp(-z) / (1 + math.exp(-z))"}),
    make_param("sigmoid-sign", build_python, {"math.exp(-z)) if": "math.exp(z)) if"}),
    make_param("sigmoid-sign", build_python, {"else math.exp(z) /": "else 1 /"}),
    make_param("sigmoid-sign", build_python, GUARDED),
    make_param(
        "sigmoid-sign", build_c, {"1 / (1 + exp(-z))": "fabs(z) > 40 ? z > 0 : 1 / (1 + exp(z))"}
    ),
    make_param("sign-flipped", build_python, {SIGMOID: "1 / (1 + math.exp(z))"}, [6]),
    make_param("sign-flipped", build_python, GUARDED, [6]),
    make_param(
        "exp-overflow", build_c, {"return 1 / (1 +": "if (isinf(exp(-z))) abort(); return 1 / (1 +"}
    ),
    make_param("exp-overflow", build_python, NAIVE_SIGMOID),
    make_param("exp-overflow", build_python, {SIGMOID: "1 / (1 + math.e**-z)"}),
    make_param("exp-overflow", build_python, {SIGMOID: "math.exp(z) / (1 + math.exp(z))"}),
    make_param(
        "exp-overflow", build_python, {SOFTPLUS: "sum(math.log1p(math.exp(z)) for z in zs)"}, [8, 9]
    ),
    make_param("softmax-overflow", build_python, NAIVE_SOFTMAX),
    make_param(
        "softmax-overflow", build_python, {LOG_SUM: "math.log(sum(map(math.exp, zs)))"}, [8, 9]
    ),
    make_param(
        "softmax-overflow",
        build_python,
        NAIVE_SOFTMAX | {f"{LOG_SUM} - dot(zs, y)": "-math.log(dot(a, y))"},
    ),
    make_param("softmax-overflow", build_javascript, {"Math.exp(z - top)": "Math.exp(z)"}, [7]),
    make_param(
        "softmax-overflow",
        build_c,
        {
            "FOR(k, z.n) top = fmax(top, z.v[k]);": "top = 0;",
            "exp(z.v[k] - log_sum_exp(z))": "exp(z.v[k]) / exp(log_sum_exp(z))",
        },
    ),
    make_param("log-of-zero", build_python, {f"{LOG_SUM} - dot(zs, y)": "-math.log(dot(a, y))"}),
    make_param(
        "log-of-zero",
        build_c,
        {
            "sum += fmax(z, 0) - y.v[k] * z + log1p(exp(-fabs(z)))": (
                "sum -= y.v[k] * log(last->a.v[k]) + (1 - y.v[k]) * log(1 - last->a.v[k])"
            )
        },
    ),
    make_param("missing-half", build_c, {"0.5 * (a - y)": "(a - y)"}),
    make_param(
        "missing-half",
        build_python,
        {
            "e * e / 2": "e * e",
            "layers[-1].apply_derivative(deltas)": (
                "layers[-1].apply_derivative([[2 * d for d in ds] for ds in deltas])"
            ),
        },
    ),
    make_param("sum-not-mean", build_c, {"/= rows": "/= 1", "total / rows": "total"}),
    make_param("sum-not-mean", build_python, SUMMED, [5, 6, 8, 9]),
    make_param("sum-not-mean", build_python, SUMMED | NAIVE_SIGMOID | NAIVE_SOFTMAX, [5, 6, 8, 9]),
    make_param("sum-not-mean", build_python, SUMMED_LOSS, [3, 5, 8, 9]),
    make_param(
        "sum-not-mean", build_javascript, {"sum(values) / values.length": "sum(values)"}, [5, 6]
    ),
    make_param(
        "loss-after-update",
        build_python,
        {EPOCH: f'{EPOCH[7:]}; return compute_mean_loss([neuron], "squared-error", rows)'},
    ),
    make_param("sign-flipped", build_c, {"-= rate": "+= rate"}),
    make_param("sign-flipped", build_python, {"v - learning_rate * g": "v + learning_rate * g"}),
    make_param("sign-flipped", build_python, {"[p - t for": "[t - p for"}, [5, 6, 9]),
    make_param("gradient-negated", build_python, {"[p - t for": "[t - p for"}),
    make_param("bias-not-updated", build_c, {"neuron->b -= rate * gradient.b;": ""}),
    make_param(
        "bias-not-updated", build_python, {"self.biases = apply_step": "biases = apply_step"}
    ),
    make_param(
        "missing-output-derivative",
        build_c,
        {"* sigmoid_slope(p)": "", "*= slope(last, k)": "*= 1"},
    ),
    make_param("missing-output-derivative", build_c, {"return a * (1 - a);": "return 1;"}),
    make_param(
        "missing-output-derivative", build_python, {OUTPUT_SLOPE: "if False:\n        deltas"}
    ),
    make_param("extra-output-derivative", build_python, {OUTPUT_SLOPE: "if True:\n        deltas"}),
    make_param(
        "extra-output-derivative", build_c, {'if (equals(loss, "squared-error")) FOR': "FOR"}
    ),
    make_param(
        "extra-output-derivative",
        build_c,
        {
            "slope(last, k);": (
                "slope(last, k); else FOR(k, y.n) delta.v[k] *= sigmoid_slope(last->a.v[k]);"
            )
        },
    ),
    make_param(
        "double-sigmoid", build_c, {"return a * (1 - a);": "return sigmoid(a) * (1 - sigmoid(a));"}
    ),
    make_param("double-sigmoid", build_python, {"zip(upstream, self.zs": "zip(upstream, self.out"}),
    make_param(
        "double-sigmoid",
        build_javascript,
        {"(z[l][k])": "((l < z.length - 1 ? z[l] : a.at(-1))[k])"},
        [8],
    ),
    make_param("hidden-derivative-missing", build_c, {"*= slope(&net[l - 1], j)": "*= 1"}),
    make_param("hidden-derivative-missing", build_c, {"? z > 0": "? a >= 0"}),
    make_param("hidden-derivative-missing", build_python, {"layers[i - 1].apply_derivative": ""}),
    make_param("relu-derivative-at-zero", build_c, {"? z > 0": "? z >= 0"}),
    make_param(
        "relu-derivative-at-zero", build_python, {"lambda z: z > 0": "lambda z: 0 if z < 0 else 1"}
    ),
    make_param(
        "weights-transposed", build_c, {C_BACK: f"back.n == net[l].n ? {C_SWAPPED} : {C_BACK}"}
    ),
    make_param("weights-transposed", build_c, {C_BACK: C_SWAPPED}),
    make_param(
        "weights-transposed", build_python, {"in transpose(self.weights)": "in self.weights"}
    ),
    make_param(
        "weights-transposed",
        build_javascript,
        {"layers[l].weights[k][j]": "layers[l].weights[j][k]"},
        [8],
    ),
    make_param("update-inside-loop", build_c, {C_STEP: "", C_SUM: C_SUM + C_STEP}),
    make_param(
        "update-inside-loop",
        build_c,
        {C_STEP: "", C_SUM: f"{C_SUM} step(neuron, sums, rate); sums = (Neuron){{0}};"},
    ),
    make_param(
        "update-inside-loop",
        build_python,
        {
            EPOCH: 'loss = compute_mean_loss([neuron], "squared-error", rows); '
            '[train_batch([neuron], "squared-error", [it], learning_rate / len(rows)) '
            "for it in rows]; return loss"
        },
    ),
    make_param("gradients-not-reset", build_c, {"Neuron sums = {0};": "static Neuron sums;"}),
    make_param(
        "gradients-not-reset",
        build_c,
        {
            "Neuron sums = {0};": "static Neuron sums;",
            "neuron, mean_gradient": "neuron, sums = mean_gradient",
        },
    ),
    make_param(
        "epochs-off-by-one", build_c, {'FOR(e, NUMBER("epochs"))': 'FOR(e, NUMBER("epochs") + 1)'}
    ),
    make_param("epochs-off-by-one", build_python, {'range(r["epochs"])': 'range(1, r["epochs"])'}),
    make_param("strict-threshold", build_c, {">= 0.5": "> 0.5"}),
    make_param("strict-threshold", build_python, {"int(p >= 0.5)": "round(p)"}),
    make_param("update-before-propagating", build_python, EARLY_UPDATE),
    make_param(
        "update-before-propagating",
        build_python,
        EARLY_UPDATE
        | {
            BATCH: '[train_batch(layers, r["loss"], [it], learning_rate) '
            "for it in samples[start:][:size]]"
        },
    ),
    make_param(
        "short-batch-dropped", build_c, {"start < samples.count": "start + size <= samples.count"}
    ),
    make_param(
        "short-batch-dropped",
        build_python,
        {"len(samples), size": "len(samples) // size * size, size"},
    ),
    make_param(
        "short-batch-misweighted",
        build_c,
        {"gradient[l][k], rate)": "gradient[l][k], rate * rows / size)"},
    ),
    make_param(
        "short-batch-misweighted", build_python, {"n = len(deltas)": 'n = request["batch_size"]'}
    ),
]

FORMAT_EDITS = {
    "json.load(sys.stdin)": 'json.load(sys.stdin); print("got", json.dumps(request))',
    "round(value, 4)": "value",
    'separators=(",", ":"))': 'sort_keys=True, indent=1), end=""',
}


@pytest.mark.parametrize(("mistake", "build", "edits", "stages"), EDITED_SOLUTIONS)
def test_mistake_is_named(mistake, build, edits, stages, tmp_path):
    program = build(edits, tmp_path)
    results = [check_stage(stage, program) for stage in select_stages(mistake, stages)]
    assert {r.stage: (r.status, r.mistakes[:1], r.format_mistakes) for r in results} == {
        r.stage: ("failed", [mistake], []) for r in results
    }


@pytest.mark.parametrize(
    ("mistake", "build", "edits", "stages"),
    [it for it in EDITED_SOLUTIONS if it.values[1] is build_python][::3],
)
def test_format_mistakes_do_not_hide_an_arithmetic_mistake(mistake, build, edits, stages):
    program = build(edits | FORMAT_EDITS)
    for stage in select_stages(mistake, stages):
        result = check_stage(stage, program)
        assert (stage, result.mistakes[:1]) == (stage, [mistake])
        assert {"logs-on-stdout", "spaces-in-output"} <= set(result.format_mistakes)


@pytest.mark.parametrize(
    ("build", "stages"),
    [(build_c, range(1, 10)), (build_python, range(1, 10)), (build_javascript, [6, 9])],
)
def test_correct_solution_passes(build, stages, tmp_path):
    program = build({}, tmp_path)
    assert {check_stage(stage, program).status for stage in stages} == {"passed"}
