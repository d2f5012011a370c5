"""A test case, and helpers to build one."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

Json = Any

FORMATTING = "numbers that are easy to misprint"


@dataclass(frozen=True, eq=False)
class Case:
    """`checkpoints` maps a path prefix of the response to the quantity that it isolates.

    A stage's checkpoints are ordered so that each depends only on those before it. An extreme case
    has a z large enough to saturate or overflow a naive formula.
    """

    description: str
    request: Json
    checkpoints: dict[str, str] = field(default_factory=dict)
    is_valid: bool = True
    is_extreme: bool = False

    @cached_property
    def text(self) -> str:
        return json.dumps(self.request, separators=(",", ":"))


def make_samples(*rows: tuple[Json, Json]) -> list[Json]:
    return [{"x": x, "y": y} for x, y in rows]


def make_invalid_case(case: Case, description: str, **fields: Json) -> Case:
    return Case(description, case.request | fields, is_valid=False)
