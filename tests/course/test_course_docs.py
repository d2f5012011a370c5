"""The course's pages agree with the checker."""

import re
from pathlib import Path

from glassnet.course.checker.mistakes import FORMAT_MISTAKES, VARIANTS

MISTAKES_PAGE = Path(__file__).parents[2] / "docs" / "course" / "mistakes.md"


def test_every_mistake_is_listed_with_its_stages():
    page = MISTAKES_PAGE.read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `([a-z-]+)` \| [^|]+ \| ([^|]+) \|$", page, re.MULTILINE))
    stages = {}
    for variant in VARIANTS:
        stages.setdefault(variant.id, set()).update(map(str, variant.stages))
    assert set(listed) == {*stages, *FORMAT_MISTAKES}
    assert {mistake: set(listed[mistake].split(", ")) for mistake in stages} == stages
