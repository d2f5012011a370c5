"""The course's decision boundaries, with a solution in Node.js as the learner's program."""

import json
import subprocess
from pathlib import Path

import pytest

from glassnet_site import boundary, course

SOLUTION = Path(__file__).parents[1] / "course" / "solutions" / "mynet.js"

# Runs the solution once for each line of standard input, and prints each run's output.
RUN_EACH_LINE = """
const main = new Function("process", "console", fs.readFileSync(process.argv[1], "utf8"));
readline.createInterface(process.stdin).on("line", (line) => {
  main({ stdin: { on: (_, listener) => listener(line) } }, console);
});
"""


@pytest.fixture(scope="module")
def run_solution():
    pipe = subprocess.PIPE
    command = ["node", "-e", RUN_EACH_LINE, SOLUTION]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:

        def run_request(text):
            process.stdin.write(text)
            return process.stdout.readline()

        yield run_request


def send_message(**message):
    return json.loads(course.dispatch(json.dumps(message)))


def compute_boundary(stage, dataset, run_program, **result_fields):
    response = send_message(type="start-boundary", stage=stage, dataset=dataset)
    defaults = {"stderr": "", "exit_code": 0, "kill_reason": ""} | result_fields
    while "inputs" in response:
        results = [defaults | {"stdout": run_program(text)} for text in response["inputs"]]
        response = send_message(type="resume-boundary", results=results)
    return response


@pytest.mark.parametrize("dataset", ["blobs", "moons", "xor", "circle"])
@pytest.mark.parametrize("stage", [6, 7, 8, 9])
def test_right_solution_gives_expected_boundary(stage, dataset, run_solution):
    actual = compute_boundary(stage, dataset, run_solution)
    expected = send_message(type="get-expected-boundary", stage=stage, dataset=dataset)
    assert actual["agreement"] == 1
    assert actual["probabilities"] == pytest.approx(expected["probabilities"], abs=0.01)


@pytest.mark.parametrize("dataset", ["blobs", "moons", "xor", "circle"])
@pytest.mark.parametrize(
    "settings", [boundary.FULL_BATCH_SETTINGS, boundary.MINIBATCH_SETTINGS], ids=["full", "mini"]
)
def test_expected_network_separates_its_rows(settings, dataset):
    points, labels = boundary.load_rows(dataset)
    probabilities = boundary.train_network(dataset, settings).predict(points)[:, 0]
    assert ((probabilities >= 0.5) == labels).mean() >= 0.95


def test_negated_gradients_give_another_boundary(run_solution):
    def run_negated(text):
        return json.dumps(json.loads(run_solution(text), parse_float=lambda value: -float(value)))

    assert compute_boundary(8, "blobs", run_negated)["agreement"] < 0.6


def test_log_lines_do_not_hide_the_response(run_solution):
    actual = compute_boundary(6, "blobs", lambda text: f"epoch 1\n{run_solution(text)}done\n")
    assert actual["agreement"] == 1


@pytest.mark.parametrize(
    ("stdout", "result_fields", "expected_text"),
    [
        ("", {"kill_reason": "timed out after 5 s"}, "timed out after 5 s"),
        ("", {"exit_code": 1, "stderr": "Traceback\nKeyError: 'x'\n"}, "code 1. KeyError: 'x'"),
        ("", {}, "not JSON"),
        ('{"classes":[]}', {}, "'predictions' is missing"),
        ('{"predictions":[0,1]}', {}, "shape (16384,), got (2,)"),
        (json.dumps({"predictions": [None] * 16384}), {}, "NaN, infinite or null"),
    ],
    ids=["timeout", "crash", "empty", "key", "shape", "null"],
)
def test_unusable_output_names_its_cause(stdout, result_fields, expected_text):
    response = compute_boundary(6, "blobs", lambda _: stdout, **result_fields)
    assert expected_text in response["failure"]
