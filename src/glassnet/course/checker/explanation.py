"""Wording a diagnosis. Only a mistake that is in every fit is named: a wrong name misleads."""

from collections.abc import Iterator

from glassnet.course.checker.diagnosis import Diagnosis
from glassnet.course.checker.localization import find_first_wrong_quantity
from glassnet.course.checker.search import Fit, list_variants
from glassnet.course.checker.verdict import Verdict

MAX_ALTERNATIVES = 3


def list_ids(fit: Fit) -> list[str]:
    return list(dict.fromkeys(variant.id for variant in list_variants(fit.hypothesis)))


def list_certain_mistakes(diagnosis: Diagnosis) -> list[str]:
    first, *others = [list_ids(fit) for fit in diagnosis.fits] or [[]]
    return [mistake for mistake in first if all(mistake in ids for ids in others)]


def describe_diagnosis(diagnosis: Diagnosis) -> Iterator[str]:
    """Yield a sentence for each certain mistake, and one for the alternatives that remain."""
    certain = list_certain_mistakes(diagnosis)
    for mistake in certain:
        messages = dict.fromkeys(
            " ".join(
                dict.fromkeys(
                    it.message for it in list_variants(fit.hypothesis) if it.id == mistake
                )
            )
            for fit in diagnosis.fits
        )
        yield " Or, with the same answers: ".join(list(messages)[:MAX_ALTERNATIVES])
    alternatives = dict.fromkeys(
        " with ".join(f"`{mistake}`" for mistake in list_ids(fit) if mistake not in certain)
        for fit in diagnosis.fits
    )
    if len(alternatives) > 1:
        listed = list(alternatives)[:MAX_ALTERNATIVES] + ["…"] * (
            len(alternatives) > MAX_ALTERNATIVES
        )
        subject = "the rest" if certain else "your answers"
        yield f"Each of these explains {subject} equally well: {'; '.join(listed)}."


def describe_epoch_stage(verdicts: list[Verdict], diagnosis: Diagnosis) -> str:
    """Return what stage 5's verdicts imply for a failing stage 6."""
    ordinary = [verdict for verdict in verdicts if not verdict.case.is_extreme]
    if all(verdict.numbers and not verdict.differences for verdict in ordinary):
        return (
            "Stage 5's numbers are correct, so check what stage 6 adds: the zero start, the loop "
            "over epochs and the inference."
        )
    sentence = "Stage 5 already fails, and shows more than classes: fix it first."
    if mistakes := list_certain_mistakes(diagnosis):
        return f"{sentence} It shows {', '.join(f'`{mistake}`' for mistake in mistakes)}."
    first = find_first_wrong_quantity(ordinary)
    return f"{sentence} {first[0]}" if first else sentence


def describe_problem(verdict: Verdict, verdicts: list[Verdict]) -> str:
    other_count = sum(other.problem == verdict.problem for other in verdicts) - 1
    kind = "case" if verdict.case.is_valid else "invalid case"
    others = f" and {other_count} more" if other_count else ""
    return f"On the {kind} “{verdict.case.description}”{others}, your program {verdict.problem}."
