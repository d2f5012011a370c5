"""A seeded sample of `python -m benchmarks.mutation`: no mutant that is really wrong survives."""

import random

import pytest

from tests.course.mutation import (
    find_counterexample,
    generate_mutants,
    generate_requests,
    is_killed,
)
from tests.course.programs import create_python_runner, read_solution

REQUESTS = list(generate_requests(count=30))


@pytest.mark.parametrize("name", ["loops.py", "mynet.py"])
def test_sampled_mutants_are_killed_or_equivalent(name):
    run_original = create_python_runner(read_solution(name))
    assert not is_killed(run_original)
    assert all(run_original(request).exit_code == 0 for request in REQUESTS)
    for description, source in random.Random(0).sample(sorted(generate_mutants(name)), 30):
        run = create_python_runner(source)
        assert is_killed(run) or not find_counterexample(run, run_original, REQUESTS), description


def test_random_requests_expose_a_mutant_that_is_rarely_wrong():
    source = read_solution("loops.py")
    mutant = source.replace('len(samples[0]["x"])', 'len(samples[1]["x"])')
    run, run_original = create_python_runner(mutant), create_python_runner(source)
    assert find_counterexample(run, run_original, REQUESTS)
    assert is_killed(run)
