"""How often `glassnet check` names the mistakes in a solution that shares no code with it.

    python -m benchmarks.diagnosis [--size N] [--sample COUNT] [--seed N]

Each combination of `--size` mistakes is injected into tests/course/solutions/loops.py, and checked
in every stage that at least two of them affect. It counts towards the rate if removing any one of
them changes the program's output. A wrong name counts in any case.
"""

import argparse
import random
import time
from collections import Counter
from itertools import combinations

from tests.course.injections import INJECTIONS, check_combination


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=2, help="mistakes per program (default: 2)")
    parser.add_argument("--sample", type=int, help="number of programs (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    programs = list(combinations(INJECTIONS, args.size))
    if args.sample:
        programs = random.Random(args.seed).sample(programs, args.sample)

    totals, named, wrong_count, check_count, max_seconds = Counter(), Counter(), 0, 0, 0.0
    for injections in programs:
        start = time.process_time()
        for outcome in check_combination(injections):
            max_seconds = max(max_seconds, time.process_time() - start)
            is_complete = outcome.actual == outcome.expected
            is_wrong = not outcome.actual <= outcome.expected
            totals[outcome.stage] += outcome.is_observable
            named[outcome.stage] += outcome.is_observable and is_complete
            wrong_count += is_wrong
            check_count += 1
            if is_wrong or (outcome.is_observable and not is_complete):
                indices = [INJECTIONS.index(injection) for injection in injections]
                print(
                    f"{'wrong' if is_wrong else 'incomplete'}: stage {outcome.stage}, {indices}",
                    f"{sorted(outcome.expected)} -> {sorted(outcome.actual)}",
                )
            start = time.process_time()
    for stage in sorted(+totals):
        print(f"stage {stage}: all named in {named[stage]} of {totals[stage]}")
    print(
        f"all named in {named.total()} of {totals.total()} ({named.total() / totals.total():.1%}); "
        f"a wrong name in {wrong_count} of {check_count}; slowest stage {max_seconds:.2f} CPU s"
    )


if __name__ == "__main__":
    main()
