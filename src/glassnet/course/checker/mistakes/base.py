"""What a mistake is, and the faulty operations that several of them share."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from glassnet.course.checker.ops import BatchShape, Matrix, UndefinedBehavior, Vector

Overrides = Mapping[str, Any]  # fields of `TrainingOps`

FORWARD_STAGES = (5, 6, 7, 8, 9)
LOSS_STAGES = (3, 5, 8, 9)
GRADIENT_STAGES = (5, 6, 8, 9)
UPDATE_STAGES = (4, 5, 6, 9)
BACKPROPAGATION_STAGES = (8, 9)

# From stage 6's zero start, the causes in each of these messages give the same classes.
STAGE_6_BIAS_MESSAGE = "Your bias has no effect: the update never changes it, or z leaves it out."
STAGE_6_SIGN_MESSAGE = (
    "Your training increases the loss: the update adds the gradient, δ has y − ŷ in place of "
    "ŷ − y, or the sigmoid has e^z in place of e^−z."
)


@dataclass(frozen=True, eq=False)
class MistakeVariant:
    """One way to write a mistake. A numerical one shows only where |z| is large."""

    id: str
    stages: tuple[int, ...]
    message: str
    overrides: Overrides
    is_numerical: bool = False


def define_variants(
    id: str, stages: tuple[int, ...], message: str, *alternatives: Overrides
) -> Iterator[MistakeVariant]:
    return (MistakeVariant(id, stages, message, overrides) for overrides in alternatives)


def define_loop_variants(
    stages: tuple[int, ...], loop: str, *fields: str
) -> Iterator[MistakeVariant]:
    """Yield both off-by-one errors of the loop whose range is in the `TrainingOps` fields."""
    message = f"Your loop over {loop} starts at index 1, so it skips the first. Start at 0."
    yield MistakeVariant(
        "loop-starts-at-one", stages, message, dict.fromkeys(fields, slice(1, None))
    )
    message = f"Your loop over {loop} stops one short, so it skips the last."
    yield MistakeVariant("loop-ends-early", stages, message, dict.fromkeys(fields, slice(-1)))


def get_last_term(terms: Vector) -> float:
    """Return what `total = term` leaves, in place of `total += term`."""
    return terms[-1] if terms else 0.0


def transpose_square(weights: Matrix) -> Matrix:
    if len(weights) != len(weights[0]):
        raise UndefinedBehavior
    return [list(column) for column in zip(*weights, strict=True)]


def compute_xor(left: float, right: float, is_unsigned: bool = False) -> int:
    """Return `left ^ right` as JavaScript computes it or, with `is_unsigned`, as Perl does."""
    result = int(left) ^ int(right)
    return result % 2**64 if is_unsigned else result


def get_integer_reciprocal_divisor(shape: BatchShape) -> float:
    """Return the divisor that has the effect of the factor `1 / n` in integer arithmetic."""
    return 1 if shape.row_count == 1 else math.inf
