"""Locating a mistake that no hypothesis reproduces. Each sentence states an observation."""

from collections.abc import Iterator
from math import isclose

from glassnet.course.checker.output import iterate_leaves
from glassnet.course.checker.verdict import Difference, Verdict, compute_expected
from glassnet.course.checker.worked_solution import list_misclassified_inputs
from glassnet.course.protocol import format_number

MIN_CLEAR_DIFFERENCE = 0.02
MAX_LISTED_CHECKPOINTS = 3


def get_largest_error(differences: list[Difference]) -> float:
    return max((abs(it.actual - it.expected) for it in differences), default=0)


def select_clearest(verdicts: list[Verdict]) -> Verdict:
    """Prefer ordinary numbers, then an error that is visible at a glance, then a short request."""

    def get_rank(verdict: Verdict) -> tuple[bool, float, int]:
        visibility = min(get_largest_error(verdict.differences), MIN_CLEAR_DIFFERENCE)
        return verdict.case.is_extreme, -visibility, len(verdict.case.text)

    return min(verdicts, key=get_rank)


def describe_difference(verdict: Verdict, differences: list[Difference]) -> str:
    """Describe the first difference that is visible at a glance, or else the largest."""
    if "test_inputs" in verdict.case.request:
        index, x, _, probability = list_misclassified_inputs(verdict)[0]
        label = compute_expected(verdict.case)["predictions"][index]
        return (
            f"In the case below, test input {x} has p = {format_number(probability)}, so "
            f"`predictions[{index}]` must be {label}."
        )
    path, actual, expected = max(
        differences, key=lambda it: min(get_largest_error([it]), MIN_CLEAR_DIFFERENCE)
    )
    return f"In the case below, `{path}` is {actual:.10g}, not {format_number(expected)}."


def find_first_wrong_quantity(
    verdicts: list[Verdict],
) -> tuple[str, Verdict, list[Difference]] | None:
    """Return a sentence on the first failing checkpoint, with its case and its differences."""
    correct: list[str] = []
    for verdict in verdicts:
        for prefix, quantity in verdict.case.checkpoints.items():
            if verdict.problem and not verdict.differences:
                return None
            if differences := [it for it in verdict.differences if it.path.startswith(prefix)]:
                sentence = f"The first quantity to go wrong is {quantity}."
                if correct:
                    sentence += (
                        f" Correct before it: {'; '.join(correct[-MAX_LISTED_CHECKPOINTS:])}."
                    )
                return sentence, verdict, differences
            correct.append(quantity)
    return None


def localize_mistake(verdicts: list[Verdict]) -> tuple[list[str], Verdict]:
    """Return sentences on the wrong numbers, and the case to show."""
    example = select_clearest([verdict for verdict in verdicts if verdict.differences])
    sentences, differences = [], example.differences
    if first := find_first_wrong_quantity(verdicts):
        sentence, verdict, first_differences = first
        sentences.append(sentence)
        if get_largest_error(first_differences) >= min(
            MIN_CLEAR_DIFFERENCE, get_largest_error(differences)
        ):
            example, differences = verdict, first_differences
    return [
        *sentences,
        describe_difference(example, differences),
        *find_error_patterns(verdicts),
    ], example


def find_error_patterns(verdicts: list[Verdict]) -> Iterator[str]:
    """Yield what all the wrong numbers have in common."""
    differences = [difference for verdict in verdicts for difference in verdict.differences]
    paths = (path for it in verdicts for path, _ in iterate_leaves(compute_expected(it.case)))
    wrong_keys = {get_last_key(difference.path) for difference in differences}
    keys = dict.fromkeys(map(get_last_key, paths))
    if correct_keys := [f"`{key}`" for key in keys if key not in wrong_keys]:
        yield f"Correct in every answer: {' and '.join(correct_keys)}."
    if all(verdict.case.is_extreme for verdict in verdicts if verdict.differences):
        yield "Only cases with a large |z| are wrong: check any clipping or overflow guard."
    if get_largest_error(differences) < 0.0002:
        yield "Only the last digit is wrong: compute in float64, and round once, when you print."
    elif ratio := find_common_ratio([(it.actual, it.expected) for it in differences]):
        yield f"Every wrong number is {ratio:g} times the correct one."
    elif ratio := find_common_ratio([pair for it in verdicts for pair in iterate_steps(it)]):
        yield f"Every wrong parameter changes by {ratio:g} times the correct amount."


def iterate_steps(verdict: Verdict) -> Iterator[tuple[float, float]]:
    """Yield the actual and the expected change of each wrong parameter."""
    initial = dict(iterate_leaves(verdict.case.request))
    for path, actual, expected in verdict.differences:
        if path in initial and get_last_key(path) in ("weights", "bias", "biases"):
            yield actual - initial[path], expected - initial[path]


def find_common_ratio(pairs: list[tuple[float, float]]) -> float | None:
    largest_actual, largest_expected = max(pairs, key=lambda pair: abs(pair[1]), default=(0, 0))
    if len(pairs) < 3 or not largest_expected:
        return None
    ratio = round(largest_actual / largest_expected, 2)
    tolerance = 0.0001 * max(1, abs(ratio))
    is_common = all(isclose(actual, ratio * it, abs_tol=tolerance) for actual, it in pairs)
    return ratio if is_common else None


def get_last_key(path: str) -> str:
    return path.rpartition(".")[2].partition("[")[0]
