"""`glassnet run` and `glassnet check`, timed as whole commands.

python -m benchmarks.course [start] [stage6] [check]
"""

import json
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import measure_best_seconds

GLASSNET = str(Path(sys.executable).with_name("glassnet"))
SOLUTION = str(Path(__file__).parents[1] / "tests/course/solutions/mynet.js")
PLAIN_EPOCHS = 100  # the plain procedure's epochs all cost the same, so its time is scaled up


def create_job(arguments, request=""):
    return lambda: subprocess.check_output(arguments, input=request, text=True)


def make_stage_6_request(row_count, input_count, epochs):
    generator = random.Random(0)
    xs = [[round(generator.gauss(0, 1), 4) for _ in range(input_count)] for _ in range(row_count)]
    samples = [{"x": x, "y": int(sum(x) + generator.gauss(0, 1) > 0)} for x in xs]
    fields = {"epochs": epochs, "learning_rate": 1, "samples": samples, "test_inputs": xs[:200]}
    return {"op": "train-and-predict", **fields}


def run_plain_procedure(request):
    """Stage 6 as a learner types it, with everything in local variables."""
    rows = [(sample["x"], sample["y"]) for sample in request["samples"]]
    inputs, learning_rate = range(len(rows[0][0])), request["learning_rate"]
    weights, bias = [0.0 for _ in inputs], 0.0
    for _ in range(request["epochs"]):
        grad_w, grad_b = [0.0 for _ in inputs], 0.0
        for x, y in rows:
            z = 0.0
            for j in inputs:
                z += weights[j] * x[j]
            p = 1 / (1 + math.exp(-(z + bias)))
            delta = (p - y) * p * (1 - p)
            for j in inputs:
                grad_w[j] += delta * x[j]
            grad_b += delta
        for j in inputs:
            weights[j] -= learning_rate * (grad_w[j] / len(rows))
        bias -= learning_rate * (grad_b / len(rows))
    logits = [sum(weights[j] * x[j] for j in inputs) + bias for x in request["test_inputs"]]
    return {"predictions": [int(z >= 0) for z in logits]}


def measure_startup():
    request = json.dumps(make_stage_6_request(row_count=4, input_count=2, epochs=200))
    jobs = {
        "glassnet": create_job([GLASSNET, "run"], request),
        "python": create_job([sys.executable, "-c", "import json"]),
    }
    glassnet_seconds, python = measure_best_seconds(jobs, rounds=20).values()
    print(
        f"small run: {glassnet_seconds * 1e3:.1f} ms, "
        f"{glassnet_seconds / python:.2f} × import json ({python * 1e3:.1f} ms)"
    )


def measure_stage_6():
    request = make_stage_6_request(row_count=5000, input_count=20, epochs=2000)
    short = request | {"epochs": PLAIN_EPOCHS}
    assert json.loads(create_job([GLASSNET, "run"], json.dumps(short))()) == run_plain_procedure(
        short
    )
    jobs = {
        "glassnet": create_job([GLASSNET, "run"], json.dumps(request)),
        "plain": lambda: run_plain_procedure(short),
    }
    glassnet_seconds, plain = measure_best_seconds(jobs, rounds=3).values()
    plain *= request["epochs"] / PLAIN_EPOCHS
    print(
        f"stage 6, 5,000 × 20 × 2,000: {glassnet_seconds:.2f} s, "
        f"{plain / glassnet_seconds:.1f} × CPython ({plain:.1f} s)"
    )


def measure_check():
    """Check all nine stages: of a correct program, and of the slowest kind to diagnose."""
    source = Path(SOLUTION).read_text(encoding="utf-8")
    # No known mistake fits these, so each search runs to its limit.
    unknown = source.replace("return bias + ", "return 1.1 * bias + ").replace("0.5 * ", "0.4 * ")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "mynet.js"
        for name, text in (("correct", source), ("unknown mistakes", unknown)):
            path.write_text(text, encoding="utf-8")
            job = create_job(["node", path], '{"op":"activate","z":0}')
            case_seconds = measure_best_seconds({"case": job})["case"]
            start = time.perf_counter()
            command = [GLASSNET, "check", "--json", "--", "node", path]
            report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
            seconds = time.perf_counter() - start
            assert report["passed"] == (text == source)
            case_count = sum(stage["cases"] for stage in report["stages"])
            print(
                f"check, {name}: {seconds:.1f} s for {case_count} cases "
                f"of a program that starts in {case_seconds * 1e3:.0f} ms"
            )


if __name__ == "__main__":
    benchmarks = {"start": measure_startup, "stage6": measure_stage_6, "check": measure_check}
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
