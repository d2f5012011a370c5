"""Diagnosing a stage: which searches to run, on which of its cases."""

from collections.abc import Iterable
from typing import NamedTuple

from glassnet.course.checker.cases.base import FORMATTING
from glassnet.course.checker.cases.neuron import PROBE_DISTANCES
from glassnet.course.checker.mistakes import MistakeVariant, get_variants
from glassnet.course.checker.output import flatten
from glassnet.course.checker.rounding import list_roundings
from glassnet.course.checker.search import (
    NO_MISTAKES,
    Fit,
    Hypothesis,
    Observation,
    Search,
    get_variant_index,
    select_compatible,
)
from glassnet.course.checker.verdict import Verdict

MAX_MISTAKES = 3
MAX_CLASS_MISTAKES = 2  # stage 6 prints too little to tell larger sets apart
MAX_NUMERICAL_MISTAKES = 4


class Diagnosis(NamedTuple):
    """`fits` are equally small, and each reproduces every case but the extreme `unexplained`."""

    fits: list[Fit]
    unexplained: list[Verdict]


def diagnose_stage(
    stage: int, verdicts: list[Verdict], epoch_diagnosis: Diagnosis | None = None
) -> Diagnosis:
    """Explain the verdicts of the valid cases.

    In stage 6, `epoch_diagnosis` is that of stage 5, unless the program does not answer stage 5.
    """
    observations = [Observation(it, it.case.request, it.numbers) for it in verdicts]
    extremes = [it for it in observations if it.verdict.case.is_extreme]
    ordinary = [it for it in observations if not it.verdict.case.is_extreme]
    if stage == 6:
        ordinary += filter(None, map(select_boundary_probes, ordinary.copy()))
    # Gradients cancel in the formatting cases, which would hide variants from the search.
    ordinary.sort(key=lambda it: (it.verdict.case.description == FORMATTING, it.cost))
    printed = [flatten(it.numbers) for it in verdicts if it.numbers and not it.case.is_extreme]
    if not printed:
        return Diagnosis([], [])
    variants, roundings = get_variants(stage), list_roundings(flatten(printed))
    # In stage 6, wrong parameters often give the correct classes on one case.
    search = Search(ordinary, variants, roundings, allows_cancellation=stage == 6)
    if stage == 6:
        fits = find_class_fits(search, epoch_diagnosis)
    else:
        fits = search.find_fits(NO_MISTAKES, MAX_MISTAKES)
    numerical = frozenset(variant for variant in variants if variant.is_numerical)
    fits = sort_fits(remove_vaguer_fits(fits, ordinary))
    extensions = [extend_to_extremes(fit, search, extremes, numerical) for fit in fits]
    return select_best_diagnosis(extensions)


def select_boundary_probes(observation: Observation) -> Observation | None:
    """Keep only the test inputs at which the class changes: they refute as much, for less."""
    classes = observation.numbers["predictions"] if observation.numbers else []
    if len(classes) < len(PROBE_DISTANCES):
        return None
    changes = [index for index in range(1, len(classes)) if classes[index] != classes[index - 1]]
    indices = [changes[0] - 1, changes[0]] if changes else [0, -1]
    request = observation.job.request
    request = request | {"test_inputs": [request["test_inputs"][index] for index in indices]}
    numbers = {"predictions": [classes[index] for index in indices]}
    return Observation(observation.verdict, request, numbers)


def find_class_fits(search: Search, epoch_diagnosis: Diagnosis | None) -> list[Fit]:
    """Search stage 6, where many hypotheses give the same classes, starting from stage 5's fits."""
    if fits := search.find_fits(NO_MISTAKES, 0):
        return fits
    epoch_fits = epoch_diagnosis.fits if epoch_diagnosis else []
    seeds = {frozenset(map(get_stage_6_variant, fit.hypothesis)) for fit in epoch_fits}
    # One class for every input is what nearly any severe mistake gives, so it names none.
    has_boundary = any(
        len(set(it.numbers["predictions"])) > 1 for it in search.observations if it.numbers
    )
    has_unknown_mistake = epoch_diagnosis is not None and not epoch_fits
    for size in range(MAX_CLASS_MISTAKES + 1):
        if size and (not has_boundary or (has_unknown_mistake and size > 1)):
            break
        if fits := search.find_fits(NO_MISTAKES, size) if size else []:
            seeded = [fit for fit in fits if any(seed <= fit.hypothesis for seed in seeds)]
            return seeded or fits
        if fits := [fit for seed in seeds for fit in search.find_fits(seed, size)]:
            return [search.remove_unneeded_variants(fit) for fit in fits]
    return []


def get_stage_6_variant(variant: MistakeVariant) -> MistakeVariant:
    """Return stage 6's variant with the same operations, which may have another id."""
    equivalents = (it for it in get_variants(6) if it.overrides == variant.overrides)
    return next(equivalents, variant)


def remove_vaguer_fits(fits: list[Fit], observations: list[Observation]) -> list[Fit]:
    """Among fits with the same ids, keep those that leave the fewest results undefined."""
    ids = {fit: {variant.id for variant in fit.hypothesis} for fit in fits}
    counts = {
        fit: sum(it.predict(fit.hypothesis).is_undefined for it in observations) for fit in fits
    }
    return [
        fit
        for fit in fits
        if not any(ids[other] == ids[fit] and counts[other] < counts[fit] for other in fits)
    ]


def extend_to_extremes(
    fit: Fit, search: Search, extremes: list[Observation], numerical: Hypothesis
) -> Diagnosis:
    """Add the numerical mistakes that explain the extreme cases, or as many of them as possible.

    They have no effect on the other cases, so they are searched for last and not counted.
    """
    base = fit.hypothesis
    explainable = extremes
    if base:  # another mistake can change an extreme case in ways that no variant models
        options = [base, *(base | {it} for it in select_compatible(numerical, base))]
        explainable = [it for it in extremes if any(search.is_reproduced(it, h) for h in options)]
    extended_search = Search([*explainable, *search.observations], numerical, search.roundings)
    if fits := extended_search.find_fits(base, MAX_NUMERICAL_MISTAKES):
        return Diagnosis(fits, [it.verdict for it in extremes if it not in explainable])
    return Diagnosis([fit], [it.verdict for it in extremes if not search.is_reproduced(it, base)])


def select_best_diagnosis(diagnoses: list[Diagnosis]) -> Diagnosis:
    """Merge the diagnoses that leave the fewest cases unexplained, with the fewest mistakes."""
    ranked = []
    for fits, unexplained in diagnoses:
        for fit in fits:
            id_count = len({variant.id for variant in fit.hypothesis})
            ranked.append(((len(unexplained), len(fit.hypothesis), id_count), fit, unexplained))
    if not ranked:
        return Diagnosis([], [])
    best_rank, _, unexplained = min(ranked, key=lambda entry: entry[0])
    return Diagnosis(sort_fits({fit for rank, fit, _ in ranked if rank == best_rank}), unexplained)


def sort_fits(fits: Iterable[Fit]) -> list[Fit]:
    return sorted(fits, key=lambda fit: sorted(map(get_variant_index, fit.hypothesis)))
