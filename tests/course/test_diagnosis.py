"""Several mistakes at once, unknown mistakes, and programs that do not start."""

import random
import subprocess
import sys
from dataclasses import asdict
from itertools import combinations

import pytest

from glassnet.course.checker import ProcessResult, check_results, check_stage, get_requests
from glassnet.course.checker.mistakes import VARIANTS
from tests.course.injections import (
    INJECTIONS,
    SOURCE,
    STAGES,
    check_combination,
    inject_mistakes,
    list_affected_stages,
)
from tests.course.programs import apply_edits, create_python_runner

STAGE_6_ONLY = {"require(samples != []": 'require(op == "train-and-predict" and samples != []'}


def check_edited(stage, edits):
    return check_stage(stage, create_python_runner(apply_edits(SOURCE, edits)))


def find_injection(mistake):
    return next(injection for injection in INJECTIONS if injection.id == mistake)


def test_unedited_solution_passes():
    assert {check_stage(stage, inject_mistakes()).status for stage in STAGES} == {"passed"}


@pytest.mark.parametrize("injection", INJECTIONS, ids=lambda injection: injection.id)
def test_single_mistake_is_named_in_every_stage_that_it_affects(injection):
    stages, run = list_affected_stages(injection), inject_mistakes(injection)
    assert stages
    results = {stage: check_stage(stage, run) for stage in stages}
    assert {stage: (it.mistakes, it.format_mistakes) for stage, it in results.items()} == {
        stage: ([injection.get_id(stage)], []) for stage in stages
    }


def test_every_mistake_has_an_injection():
    injected = {injection.get_id(stage) for injection in INJECTIONS for stage in STAGES}
    assert injected == {variant.id for variant in VARIANTS}


def test_sample_of_pairs():
    pairs = random.Random(1).sample(list(combinations(INJECTIONS, 2)), 12)
    outcomes = [outcome for pair in pairs for outcome in check_combination(pair)]
    assert [outcome for outcome in outcomes if not outcome.actual <= outcome.expected] == []
    observable = [outcome for outcome in outcomes if outcome.is_observable]
    assert len(observable) >= 10
    assert sum(it.actual == it.expected for it in observable) >= 0.9 * len(observable)


@pytest.mark.parametrize(
    ("stage", "mistakes"),
    [
        (5, ["bias-omitted", "missing-half", "learning-rate-omitted"]),
        (6, ["strict-threshold", "missing-output-derivative", "epochs-off-by-one"]),
        (8, ["missing-half", "hidden-derivative-missing", "gradients-reversed"]),
        (9, ["double-sigmoid", "bias-not-updated", "short-batch-dropped"]),
        (
            8,
            [
                "sum-not-mean",
                "weights-transposed",
                "exp-overflow",
                "softmax-overflow",
                "log-of-zero",
            ],
        ),
    ],
)
def test_three_or_more_mistakes_are_named(stage, mistakes):
    assert check_stage(stage, inject_mistakes(*map(find_injection, mistakes))).mistakes == mistakes


@pytest.mark.parametrize(
    "mistakes",
    [
        ["bias-not-updated"],
        ["update-inside-loop"],
        ["learning-rate-omitted"],
        ["double-sigmoid", "gradients-not-reset"],
        ["sign-flipped", "strict-threshold"],
    ],
)
def test_stage_6_is_diagnosed_without_stage_5(mistakes):
    edits = {old: new for it in map(find_injection, mistakes) for old, new in it.edits.items()}
    result = check_edited(6, STAGE_6_ONLY | edits)
    assert result.mistakes == mistakes
    assert "Stage 5" not in " ".join(result.explanation)


def test_equivalent_pair_that_the_first_search_misses_is_not_named():
    # Dividing by the number of inputs cancels adding δ once per input.
    edits = find_injection("wrong-divisor").edits | find_injection("bias-not-averaged").edits
    assert check_edited(8, edits).mistakes == ["wrong-divisor"]


def test_indistinguishable_mistakes_are_listed_but_not_named():
    # With frozen weights, only the bias shows a missing division, and either mistake explains it.
    frozen = find_injection("weights-not-updated").edits
    result = check_edited(5, frozen | {"divisor = row_count": "divisor = 1"})
    assert result.mistakes == ["weights-not-updated"]
    assert "`sum-not-mean`; `bias-not-averaged`" in " ".join(result.explanation)


@pytest.mark.parametrize(
    ("edits", "stage", "sentence"),
    [
        ({"z = 0.0": "z = 1.0"}, 1, "is the product w·x. In the case below, `z` is 8.5, not 7.5."),
        (
            {"z + bias": "z + 2 * bias"},
            1,
            "is the addition of the bias. Correct before it: the product",
        ),
        ({"math.exp(-z))": "math.exp(-2 * z))"}, 2, "is σ(z) for a positive z."),
        ({"0.5 * (a": "0.25 * (a"}, 3, "Every wrong number is 0.5 times the correct one."),
        ({"learning_rate * grad": "2 * learning_rate * grad"}, 4, "changes by 2 times the correct"),
        ({"learning_rate * grad": "2 * learning_rate * grad"}, 6, "Stage 5 already fails"),
        ({"delta * x[p]": "delta * x[0]"}, 5, "is the gradient δ·xⱼ of each weight."),
        ({"divisor = row_count": "divisor = row_count**0.5"}, 5, "is the mean of δ over the rows."),
        (
            {"divisor = row_count": "divisor = row_count**0.5"},
            5,
            "Correct in every answer: `loss`.",
        ),
        ({"weights = [0.0]": "weights = [0.01]"}, 6, "Stage 5's numbers are correct"),
        ({">= 0.5": ">= 0.51"}, 6, "Stage 5's numbers are correct"),
        ({"max(z, 0) for": "max(z, 0.1 * z) for"}, 7, "The first quantity to go wrong is ReLU."),
        ({"1 - a * a": "1 + a * a"}, 8, "is the δ of a tanh output."),
        ({"upstream = 0.0": "upstream = 1.0"}, 8, "is the propagation of δ back through"),
        ({"max(zs[k], 0) - y": "min(max(zs[k], 0), 30) - y"}, 8, "Only cases with a large |z|"),
        (
            {"start + batch_size": "start + batch_size + 1"},
            9,
            "is the loop over batches and epochs.",
        ),
        ({"round(value, 4)": "round(value + 0.00003, 4)"}, 5, "Only the last digit is wrong"),
    ],
)
def test_unknown_mistake_is_located_but_not_named(edits, stage, sentence):
    result = check_edited(stage, edits)
    assert (result.status, result.mistakes, result.format_mistakes) == ("failed", [], [])
    assert sentence in " ".join(result.explanation)


def test_unknown_crash_is_not_named_as_an_overflow():
    result = check_edited(5, {"if z < -700:": "assert z > -20\n    if False:"})
    assert (result.status, result.mistakes) == ("failed", [])
    assert "AssertionError" in result.example.stderr


@pytest.mark.parametrize(
    ("stderr", "exit_code", "line"),
    [
        ("python: can't open file 'mynet.py': [Errno 2] No such file\n", 2, "can't open file"),
        ('  File "mynet.py", line 3\n    def f(\nSyntaxError: never closed\n', 1, "SyntaxError"),
        (
            "MyNet.java:9: error: ';' expected\n1 error\nerror: compilation failed\n",
            1,
            "';' expected",
        ),
        ('syntax error at mynet.pl line 4, near "}"\n', 255, "syntax error at"),
        ("Error: Could not find or load main class MyNet\n", 1, "Could not find"),
    ],
)
def test_program_that_does_not_start_gets_its_own_error(stderr, exit_code, line):
    result = check_stage(1, lambda request: ProcessResult("", stderr, exit_code))
    assert (result.status, result.format_mistakes) == ("failed", [])
    assert line in result.explanation[-1]
    assert (result.example.stderr, result.example.worked_solution) == (stderr, [])


@pytest.mark.parametrize("stage", [5, 6])
def test_results_of_listed_requests_give_the_same_verdict(stage):
    run = inject_mistakes(find_injection("missing-output-derivative"))
    result = check_results(stage, [run(request) for request in get_requests(stage)])
    assert asdict(result) == asdict(check_stage(stage, run))
    assert result.mistakes == ["missing-output-derivative"]


def test_results_may_end_at_a_killed_run():
    result = check_results(6, [ProcessResult("", "", 1, "timed out after 5 s")])
    assert (result.failed_count, result.summary) == (1, "timed out after 5 s")


def test_checker_needs_no_module_that_pyodide_lacks():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[1:]));"
        "from glassnet.course.checker import ProcessResult, check_stage;"
        "print(check_stage(9, lambda request: ProcessResult('', '', 0)).summary)"
    )
    command = [sys.executable, "-c", code, "psutil", "rich", "numba", "llvmlite", "polars"]
    assert subprocess.check_output(command, text=True) == "printed nothing\n"
