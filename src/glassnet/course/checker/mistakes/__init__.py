"""The catalog of known mistakes. Its order is the order in which they are reported."""

from functools import cache

from glassnet.course.checker.mistakes import backward, forward, loss, numerical, training
from glassnet.course.checker.mistakes.base import MistakeVariant
from glassnet.course.checker.mistakes.formats import FORMAT_MISTAKES

__all__ = ["FORMAT_MISTAKES", "VARIANTS", "MistakeVariant", "get_variants"]

VARIANTS = [
    variant
    for module in (forward, loss, backward, training, numerical)
    for variant in module.generate_variants()
]


@cache
def get_variants(stage: int) -> list[MistakeVariant]:
    return [variant for variant in VARIANTS if stage in variant.stages]
