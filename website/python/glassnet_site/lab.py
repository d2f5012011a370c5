"""Answers the lesson and the playground, as the local lab's server does."""

from glassnet.lab.api import Lab
from glassnet.lab.lesson.view import create_lesson_view
from glassnet.lab.playground.view import create_playground_view

_lab = Lab([create_lesson_view(), create_playground_view(has_tables=False)])


def dispatch(text: str) -> str:
    """Answer one JSON message of `glassnet.lab.messages`."""
    return _lab.dispatch_json(text).decode()
