"""Mistakes of numerical stability: formulas that are correct only while |z| is small."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import exp, log

from glassnet.core.neuron import sigmoid
from glassnet.course.checker.mistakes.base import (
    BACKPROPAGATION_STAGES,
    FORWARD_STAGES,
    MistakeVariant,
    define_variants,
)
from glassnet.course.checker.ops import Vector, compute_binary_cross_entropy

COMMON_EPSILONS = (1e-7, 1e-8, 1e-9, 1e-10, 1e-12, 1e-15)


def generate_variants() -> Iterator[MistakeVariant]:
    variants = (*generate_overflow_variants(), *generate_logarithm_variants())
    return (replace(variant, is_numerical=True) for variant in variants)


def generate_overflow_variants() -> Iterator[MistakeVariant]:
    advice = "Use 1 / (1 + e^−z) for z ≥ 0, and e^z / (1 + e^z) for z < 0."
    for signs, cause in (
        ([-1], "a very negative z, where e^−z overflows"),
        ([1], "a very large z, where e^z overflows"),
        ([-1, 1], "a large z of either sign, where exp overflows"),
    ):
        yield from define_variants(
            "exp-overflow",
            (2, *FORWARD_STAGES),
            f"Your sigmoid fails on {cause}. {advice}",
            {"sigmoid": partial(compute_overflowing_sigmoid, signs)},
        )
    yield from define_variants(
        "exp-overflow",
        BACKPROPAGATION_STAGES,
        "Your binary cross-entropy fails on a large |z|, where exp overflows. "
        "Use max(z, 0) − y·z + ln(1 + e^−|z|).",
        *({"binary_cross_entropy": partial(compute_overflowing_loss, sign)} for sign in (-1, 1)),
    )
    yield from define_variants(
        "softmax-overflow",
        (7, 8, 9),
        "Your softmax, or its loss, fails on a large |z|, where e^z overflows or underflows. "
        "Subtract the largest z from each z first: that changes no result.",
        {"softmax": partial(compute_shifted_softmax, lambda z: 0)},
        {"softmax": partial(compute_shifted_softmax, min)},
    )
    yield from define_variants(
        "softmax-overflow",
        (7, 8, 9),
        "Your softmax, or its loss, fails when every z is very negative, as when the search for "
        "the largest z starts from 0. Start it from z[0].",
        {"softmax": partial(compute_shifted_softmax, lambda z: max(0, *z))},
    )


def generate_logarithm_variants() -> Iterator[MistakeVariant]:
    def define_loss_variants(
        id: str, message: str, compute_log: Callable[[float], float]
    ) -> Iterator[MistakeVariant]:
        binary = {"binary_cross_entropy": partial(sum_binary_logs, compute_log)}
        categorical = {"cross_entropy": lambda z, a, y: -compute_log(a[y.index(1)])}
        alternatives = binary, categorical, binary | categorical
        return define_variants(id, BACKPROPAGATION_STAGES, message, *alternatives)

    message = (
        "Your cross-entropy fails when the network is confident and wrong: an activation rounds "
        "to exactly 0 or 1, and ln 0 is not finite. Compute the loss from z."
    )
    yield from define_loss_variants("log-of-zero", message, log)
    for epsilon in COMMON_EPSILONS:
        message = (
            f"Your cross-entropy keeps each probability at {epsilon:g} or more, which caps the "
            "loss of a confident, wrong prediction. Compute the loss from z."
        )
        compute_log = partial(compute_clipped_log, epsilon)
        yield from define_loss_variants("probability-clipped", message, compute_log)


def compute_overflowing_sigmoid(signs: list[int], z: float) -> float:
    exp(max(sign * z for sign in signs))  # raises OverflowError where the program's formula does
    return sigmoid(z)


def compute_overflowing_loss(sign: int, z: Vector, a: Vector, y: Vector) -> float:
    exp(max(sign * value for value in z))
    return compute_binary_cross_entropy(z, a, y)


def compute_shifted_softmax(get_shift: Callable[[Vector], float], z: Vector) -> Vector:
    exponentials = [exp(value - get_shift(z)) for value in z]
    return [value / sum(exponentials) for value in exponentials]


def sum_binary_logs(
    compute_log: Callable[[float], float], z: Vector, a: Vector, y: Vector
) -> float:
    return -sum(compute_log(p if label else 1 - p) for p, label in zip(a, y, strict=True))


def compute_clipped_log(epsilon: float, probability: float) -> float:
    return log(max(probability, epsilon))
