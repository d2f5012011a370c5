"""The properties of the cases and of the simulation that diagnosis relies on."""

from itertools import combinations

import pytest

from glassnet.course.checker import ProcessResult
from glassnet.course.checker.cases import get_cases
from glassnet.course.checker.mistakes import get_variants
from glassnet.course.checker.ops import REFERENCE_OPS
from glassnet.course.checker.output import flatten, iterate_leaves
from glassnet.course.checker.search import NO_MISTAKES, Observation
from glassnet.course.checker.simulation import Simulation, create_job
from glassnet.course.checker.stage import get_valid_cases
from glassnet.course.checker.verdict import Verdict, compute_expected
from glassnet.course.checker.worked_solution import format_worked_solution
from glassnet.course.protocol import format_json
from glassnet.course.stages import handle_request
from glassnet.errors import InputError

each_stage = pytest.mark.parametrize("stage", range(1, 10))


def create_verdict(case):
    return Verdict(case, ProcessResult("", "", 1))


@each_stage
def test_reference_simulation_equals_glassnet_run(stage):
    for case in get_valid_cases(stage):
        response = Simulation(create_job(case.request), REFERENCE_OPS).compute_response()
        assert format_json(response) + "\n" == handle_request(case.text.encode())
        assert flatten(response) == pytest.approx(flatten(compute_expected(case)), abs=1e-12)


@each_stage
def test_invalid_cases_come_last_and_are_rejected(stage):
    invalid_cases = get_cases(stage)[len(get_valid_cases(stage)) :]
    assert invalid_cases
    for case in invalid_cases:
        assert not case.is_valid
        with pytest.raises(InputError):
            handle_request(case.text.encode())


@each_stage
def test_no_expected_number_is_near_a_rounding_tie(stage):
    for case in get_valid_cases(stage):
        for path, value in iterate_leaves(compute_expected(case)):
            assert abs(value * 1e4 % 1 - 0.5) > 1e-3, (case.description, path)


@pytest.mark.parametrize("stage", [6, 8, 9])
def test_no_pre_activation_is_near_a_discontinuity_unless_exactly_on_it(stage):
    def record_relu(z, a):
        values.append(z)
        return REFERENCE_OPS.hidden_relu_derivative(z, a)

    def record_decision(z, probability):
        values.append(z)
        return probability

    ops = REFERENCE_OPS._replace(
        hidden_relu_derivative=record_relu,
        output_relu_derivative=record_relu,
        get_decision_value=record_decision,
    )
    values = []
    for case in get_valid_cases(stage):
        Simulation(create_job(case.request), ops).compute_response()
    assert 0 in values
    assert all(z == 0 or abs(z) > 1e-5 for z in values)


@each_stage
def test_every_variant_is_visible_and_every_two_mistakes_differ(stage):
    observations = [
        Observation(create_verdict(case), case.request, None)
        for case in get_valid_cases(stage)
        if case.request.get("epochs", 1) < 100
    ]

    def predict_output(hypothesis):
        predictions = [observation.predict(hypothesis).numbers for observation in observations]
        return [numbers and format_json(numbers) for numbers in predictions]

    outputs = {variant: predict_output(frozenset([variant])) for variant in get_variants(stage)}
    correct = predict_output(NO_MISTAKES)
    assert [variant.message for variant, output in outputs.items() if output == correct] == []
    # Stage 6 prints only classes. Stage 5 tells apart the mistakes that leave it no boundary.
    has_boundary = {
        v: stage != 6 or any("0,1" in (t or "") or "1,0" in (t or "") for t in o[3:9])
        for v, o in outputs.items()
    }
    equal_pairs = [
        (first.id, second.id)
        for first, second in combinations(outputs, 2)
        if first.id != second.id and outputs[first] == outputs[second] and has_boundary[first]
    ]
    # From a zero start, subtracting the bias equals updating it in the wrong direction.
    assert equal_pairs == [("bias-subtracted", "sign-flipped")] * (stage == 6)


@each_stage
def test_every_checkpoint_is_a_path_of_the_response(stage):
    checkpoints = [(case, prefix) for case in get_cases(stage) for prefix in case.checkpoints]
    assert len(checkpoints) >= 2
    for case, prefix in checkpoints:
        assert any(path.startswith(prefix) for path, _ in iterate_leaves(compute_expected(case)))


@each_stage
def test_every_case_has_a_worked_solution(stage):
    for case in get_valid_cases(stage):
        lines = list(format_worked_solution(create_verdict(case)))
        assert 1 <= len(lines) <= 70, case.description
        assert "nan" not in " ".join(lines)


def test_worked_solution_of_an_epoch():
    # σ(0.75) = 0.679179 and δ = 0.679179² × 0.320821, computed separately.
    assert list(format_worked_solution(create_verdict(get_cases(5)[0]))) == [
        "row 0: z = 0.75, ŷ = 0.679179, δ = (ŷ − y)·ŷ·(1 − ŷ) = 0.14799",
        "grad_w = Σ δ·x / 1 = [0.14799] / 1 = [0.14799]",
        "grad_b = Σ δ / 1 = 0.14799 / 1 = 0.14799",
        "minus 1 × those: weights = [0.35201], bias = 0.10201",
        "loss = 0.230642 / 1 = 0.230642",
    ]
