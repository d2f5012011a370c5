"""The lesson's own messages."""

from glassnet.lab.messages import Message, RunMetadata


class Question(Message):
    prompt: str
    options: list[str]
    answer: str
    explanation: str
    query: str  # of the run that answers it


class LessonMetadata(RunMetadata, kw_only=True):
    questions: list[Question]
