"""Searching for the smallest sets of mistakes that reproduce a program's answers.

A hypothesis is a set of mistake variants. As in Reiter's hitting-set algorithm, the search finds
the cheapest observation that contradicts a hypothesis, and extends the hypothesis only by variants
that affect the contradicted part of that observation.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from math import isfinite
from typing import NamedTuple

from glassnet.course.checker.cases import Json
from glassnet.course.checker.mistakes import VARIANTS, MistakeVariant
from glassnet.course.checker.ops import REFERENCE_OPS, TrainingOps, UndefinedBehavior
from glassnet.course.checker.output import Numbers, flatten
from glassnet.course.checker.rounding import Rounding, get_tolerance
from glassnet.course.checker.simulation import Simulation, create_job
from glassnet.course.checker.verdict import Verdict

Hypothesis = frozenset[MistakeVariant]

NO_MISTAKES: Hypothesis = frozenset()
MIN_DEFINED_CASES = 3
LEADER_COUNT = 4  # hypotheses per size that always get a search for interacting variants
MAX_SEARCH_COST = 80_000  # in units of `Observation.cost`: about half a second

# A mistake can drive |z| up in an ordinary case. Beyond the first limit a naive logarithm may end
# the program, and beyond the second the result depends on how the program guards exp.
SATURATED_PRE_ACTIVATION = 30
DIVERGED_PRE_ACTIVATION = 500


class Prediction(NamedTuple):
    numbers: Numbers | None  # None if the program crashes or prints NaN
    is_saturated: bool = False
    is_undefined: bool = False


class Fit(NamedTuple):
    hypothesis: Hypothesis
    rounding_mistake: str


class Contradiction(NamedTuple):
    hypothesis: Hypothesis
    observation_index: int
    keys: list[str]
    reproduced_count: int  # of the observations before it, without the undefined ones


def list_variants(hypothesis: Hypothesis) -> list[MistakeVariant]:
    """Return the variants in the catalog's order, which makes the search deterministic."""
    return sorted(hypothesis, key=get_variant_index)


@cache
def get_variant_index(variant: MistakeVariant) -> int:
    return VARIANTS.index(variant)


@cache
def get_compatible_variants(variant: MistakeVariant) -> Hypothesis:
    return frozenset(it for it in VARIANTS if it.overrides.keys().isdisjoint(variant.overrides))


def select_compatible(variants: Hypothesis, hypothesis: Hypothesis) -> Hypothesis:
    return variants.intersection(*map(get_compatible_variants, hypothesis))


@lru_cache(maxsize=1024)
def build_ops(hypothesis: Hypothesis) -> TrainingOps:
    overrides = {name: op for variant in hypothesis for name, op in variant.overrides.items()}
    return REFERENCE_OPS._replace(**overrides)


class Observation:
    """What the program printed for one request, and what each hypothesis would print."""

    def __init__(self, verdict: Verdict, request: Json, numbers: Numbers | None) -> None:
        self.verdict, self.numbers = verdict, numbers
        self.job = job = create_job(request)
        self.predictions: dict[Hypothesis, Prediction] = {}
        # Roughly proportional to the time of one simulation.
        update_count = len(job.samples) / max(job.batch_size, 1)
        unit_count = sum(len(layer.biases) + 1 for layer in job.layers)
        training_cost = unit_count * job.epochs * (len(job.samples) + update_count)
        self.cost = 4 + training_cost + len(request.get("test_inputs", []))

    def predict(self, hypothesis: Hypothesis) -> Prediction:
        if hypothesis not in self.predictions:
            self.predictions[hypothesis] = self.simulate_program(hypothesis)
        return self.predictions[hypothesis]

    def simulate_program(self, hypothesis: Hypothesis) -> Prediction:
        simulation = Simulation(self.job, build_ops(hypothesis))
        try:
            numbers = {key: flatten(value) for key, value in simulation.compute_response().items()}
        except UndefinedBehavior:
            return Prediction(None, is_undefined=True)
        except ArithmeticError, ValueError:
            numbers = {}
        max_pre_activation = 0 if self.verdict.case.is_extreme else simulation.max_pre_activation
        if max_pre_activation > DIVERGED_PRE_ACTIVATION:
            return Prediction(None, is_undefined=True)
        is_finite = numbers and isfinite(sum(map(sum, numbers.values())))
        is_saturated = max_pre_activation > SATURATED_PRE_ACTIVATION
        return Prediction(numbers if is_finite else None, is_saturated)

    def find_mismatches(self, hypothesis: Hypothesis, rounding: Rounding) -> list[str]:
        """Return the keys that contradict `hypothesis`; "" stands for the entire answer."""
        predicted, is_saturated, is_undefined = self.predict(hypothesis)
        if predicted is None or self.numbers is None:
            may_fail = predicted is None or is_saturated
            return [] if is_undefined or (self.numbers is None and may_fail) else [""]
        return [
            key
            for key, printed in self.numbers.items()
            if not all(map(rounding.matches, printed, predicted[key], strict=True))
        ]

    def has_effect(self, base: Hypothesis, variant: MistakeVariant, key: str) -> bool:
        before, after = self.predict(base).numbers, self.predict(base | {variant}).numbers
        if not (key and before and after):
            return before != after
        pairs = zip(before[key], after[key], strict=True)
        return before != after and any(abs(old - new) > get_tolerance(old) for old, new in pairs)


class Search:
    """A search among `candidates` for the hypotheses that reproduce all `observations`.

    Unless `allows_cancellation`, a hypothesis is dropped if its last variant breaks an observation
    that was reproduced without it: only an exactly opposite mistake could repair that.
    """

    def __init__(
        self,
        observations: list[Observation],
        candidates: Iterable[MistakeVariant],
        roundings: list[Rounding],
        allows_cancellation: bool = False,
    ) -> None:
        self.observations, self.candidates = observations, frozenset(candidates)
        self.roundings, self.allows_cancellation = roundings, allows_cancellation
        self.effects: dict[tuple[Hypothesis, int, str], Hypothesis] = {}
        self.outcomes: dict[Hypothesis, Fit | Contradiction] = {}
        self.max_cost = self.get_cost() + MAX_SEARCH_COST

    def find_fits(self, base: Hypothesis, max_additions: int) -> list[Fit]:
        """Return the smallest fits that contain `base`, as far as the cost limit allows."""
        outcome = self.test_hypothesis(base)
        if isinstance(outcome, Fit):
            return [outcome]
        frontier = [outcome]
        for size in range(1, max_additions + 1):
            fits, next_frontier = self.expand_frontier(frontier, base)
            if not fits and size == 2:
                # A variant may have an effect only beside another. Pairs are few enough to try,
                # with a part of what may still be spent.
                max_cost = self.max_cost
                if max_additions > size:
                    self.max_cost -= (max_cost - self.get_cost()) * 2 / 3
                fits, more = self.expand_frontier(frontier, base, includes_interactions=True)
                self.max_cost, next_frontier = max_cost, next_frontier + more
            if fits:
                return self.add_equivalent_fits(fits, base)
            frontier = next_frontier
        return []

    def expand_frontier(
        self, frontier: list[Contradiction], base: Hypothesis, includes_interactions: bool = False
    ) -> tuple[list[Fit], list[Contradiction]]:
        """Add one variant to each hypothesis, beginning with those that reproduce the most."""
        fits: dict[Hypothesis, Fit] = {}
        contradictions: dict[Hypothesis, Contradiction] = {}
        ranked = sorted(frontier, key=lambda it: (-it.reproduced_count, len(it.keys)))
        for rank, (parent, index, keys, _) in enumerate(ranked):
            # Triples are too many to finish; `add_equivalent_fits` finds the near alternatives.
            if self.get_cost() > self.max_cost or (fits and len(parent - base) >= 2):
                break
            reference = parent if includes_interactions or rank < LEADER_COUNT else base
            effects = [self.find_effects(reference, index, key) for key in keys]
            # One key may be wrong only by two mistakes' interaction, so the first step tries all.
            suspects = NO_MISTAKES.union(*effects) if parent == base else min(effects, key=len)
            for variant in list_variants(select_compatible(suspects, parent)):
                child = parent | {variant}
                outcome = self.test_hypothesis(child)
                if isinstance(outcome, Fit):
                    if self.has_evidence(child, child - base):
                        fits[child] = outcome
                elif outcome.observation_index >= index or self.allows_cancellation:
                    contradictions[child] = outcome
        return list(fits.values()), list(contradictions.values())

    def add_equivalent_fits(self, fits: list[Fit], base: Hypothesis) -> list[Fit]:
        """Add the fits that differ in one variant. The search's shortcuts may have missed them."""
        remainders = {fit.hypothesis - {it} for fit in fits for it in fit.hypothesis - base}
        outcomes = (
            self.test_hypothesis(remainder | {variant})
            for remainder in remainders
            if remainder != base  # every single variant with an effect has been tried
            for variant in select_compatible(self.candidates, remainder)
        )
        found = (outcome for outcome in outcomes if isinstance(outcome, Fit))
        equivalent = (it for it in found if self.has_evidence(it.hypothesis, it.hypothesis - base))
        return list({*fits, *equivalent})

    def get_cost(self) -> float:
        return sum(len(it.predictions) * it.cost for it in self.observations)

    def test_hypothesis(self, hypothesis: Hypothesis) -> Fit | Contradiction:
        if hypothesis not in self.outcomes:
            self.outcomes[hypothesis] = self.compare_observations(hypothesis)
        return self.outcomes[hypothesis]

    def compare_observations(self, hypothesis: Hypothesis) -> Fit | Contradiction:
        roundings, reproduced_count = self.roundings, 0
        for index, observation in enumerate(self.observations):
            mismatches = [observation.find_mismatches(hypothesis, it) for it in roundings]
            if all(mismatches):
                return Contradiction(hypothesis, index, min(mismatches, key=len), reproduced_count)
            reproduced_count += not observation.predict(hypothesis).is_undefined
            roundings = [it for it, keys in zip(roundings, mismatches, strict=True) if not keys]
        return Fit(hypothesis, roundings[0].mistake)

    def is_reproduced(self, observation: Observation, hypothesis: Hypothesis) -> bool:
        return any(not observation.find_mismatches(hypothesis, it) for it in self.roundings)

    def has_evidence(self, hypothesis: Hypothesis, variants: Hypothesis) -> bool:
        """Return whether each variant shows in printed numbers, or a numerical one in a crash.

        An undefined result matches anything, and many mistakes can cause the same crash.
        """
        defined = [it for it in self.observations if not it.predict(hypothesis).is_undefined]
        return len(defined) >= MIN_DEFINED_CASES and all(
            any(
                observation.find_mismatches(hypothesis - {variant}, self.roundings[0])
                for observation in defined
                if observation.numbers or variant.is_numerical
            )
            for variant in variants
        )

    def find_effects(self, base: Hypothesis, index: int, key: str) -> Hypothesis:
        """Return the candidates that, added to `base`, change `key` of an observation."""
        if (base, index, key) not in self.effects:
            observation = self.observations[index]
            self.effects[base, index, key] = frozenset(
                variant
                for variant in select_compatible(self.candidates, base)
                if observation.has_effect(base, variant, key)
            )
        return self.effects[base, index, key]

    def remove_unneeded_variants(self, fit: Fit) -> Fit:
        for variant in list_variants(fit.hypothesis):
            outcome = self.test_hypothesis(fit.hypothesis - {variant})
            fit = outcome if isinstance(outcome, Fit) else fit
        return fit
