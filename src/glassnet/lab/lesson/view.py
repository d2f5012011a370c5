"""The lesson as a view of the lab."""

from glassnet.lab.api import View
from glassnet.lab.lesson.messages import LessonMetadata
from glassnet.lab.lesson.questions import get_questions
from glassnet.lab.lesson.session import LessonSession
from glassnet.lab.messages import extend_message


class _SessionWithQuestions(LessonSession):
    def get_metadata(self) -> LessonMetadata:
        return extend_message(super().get_metadata(), LessonMetadata, questions=get_questions())


def create_lesson_view() -> View:
    return View("lesson", "Lesson", _SessionWithQuestions)
