"""Whether the checker's cases are complete: mutate the test solutions, and list the survivors.

    python -m benchmarks.mutation [SOLUTION...] [--sample COUNT] [--names]

A survivor passes all nine stages. One that differs from its solution on a random valid request is
really wrong, and needs a new case. `--names` also prints the mistakes named for each killed mutant,
to read for wrong names.
"""

import argparse
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from glassnet.course.checker import check_stage
from tests.course.mutation import (
    build_mutant,
    find_counterexample,
    generate_mutants,
    generate_requests,
    is_killed,
)
from tests.course.programs import read_solution

SOLUTIONS = ["loops.py", "mynet.py", "mynet.c"]
REQUESTS_PER_STAGE = 30


def measure_solution(name, sample_size, prints_names, directory):
    mutants = sorted(generate_mutants(name))
    if sample_size:
        mutants = random.Random(0).sample(mutants, sample_size)
    (directory / "original").mkdir()
    run_original = build_mutant(name, read_solution(name), directory / "original")
    requests, counts = list(generate_requests(REQUESTS_PER_STAGE)), Counter()
    for description, source in mutants:
        try:
            run = build_mutant(name, source, directory)
        except SyntaxError, subprocess.CalledProcessError:
            continue
        if is_killed(run):
            counts["killed"] += 1
            results = [check_stage(stage, run) for stage in range(1, 10) if prints_names]
            if names := {it.stage: it.mistakes for it in results if it.mistakes}:
                print(f"named: {description}\n    {names}")
        elif request := find_counterexample(run, run_original, requests):
            counts["wrong"] += 1
            print(f"WRONG: {description}\n    {request}")
        else:
            counts["equivalent"] += 1
            print(f"equivalent: {description}")
    print(f"{name}: {counts.total()} mutants: {dict(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("solutions", nargs="*", choices=[*SOLUTIONS, "mynet.js"])
    parser.add_argument("--sample", type=int, help="mutants per solution (default: all)")
    parser.add_argument("--names", action="store_true")
    args = parser.parse_args()
    for name in args.solutions or SOLUTIONS:
        with tempfile.TemporaryDirectory() as directory:
            measure_solution(name, args.sample, args.names, Path(directory))


if __name__ == "__main__":
    main()
