"""Predict-then-try questions. Each answer is read off the run that its link opens."""

from functools import cache

import numpy as np

from glassnet.lab.lesson.messages import Question
from glassnet.lab.lesson.session import LessonSession
from glassnet.lab.step_record import StepRecord


@cache
def get_questions() -> list[Question]:
    return [_ask_changed_count(), _ask_direction(), _ask_doubled_rate(), _ask_loss_direction()]


def _run_first_update(query: str) -> tuple[LessonSession, StepRecord]:
    session = LessonSession(query)
    step = session.run.next_step
    session.run.advance(1)
    return session, step


def _ask_changed_count() -> Question:
    query = "update=1&focus=weight.0.0.0"
    _, step = _run_first_update(query)
    changed_count = np.count_nonzero(step.update.after != step.update.before)
    first, second = step.trace.scores[0][:, 0]
    return Question(
        "The first update learns from rows A1 and A2. How many of the nine parameters move?",
        ["2", "5", "7", "9"],
        str(changed_count),
        f"Why only {changed_count}? h1's score is {first:.1f} on A1 and {second:.1f} on A2, so "
        "ReLU turns it off on both. Its slope of 0 stops the gradient of w11, w12 and b1, and its "
        "value of 0 stops that of v1.",
        query,
    )


def _ask_direction() -> Question:
    query = "update=1"
    session, step = _run_first_update(query)
    before, after = step.net.weights[0][1, 0], session.run.net.weights[0][1, 0]
    return Question(
        f"In that batch, w21 has the gradient {step.trace.weight_gradients[0][1, 0]:+.6f}. "
        "Which way does Update move it?",
        ["Up", "Down", "Not at all"],
        "Up" if after > before else "Down" if after < before else "Not at all",
        "A gradient points uphill, toward more loss, so an update goes the other way. "
        f"w21 went from {before:.6f} to {after:.6f}.",
        query,
    )


def _ask_doubled_rate() -> Question:
    query = "rate=0.2&update=1&focus=bias.1.0.0"
    step, doubled_step = (_run_first_update(q)[0].run.net.biases[1][0] for q in ("", query))
    options = {1: "As far", 2: "Twice", 4: "4 times"}
    return Question(
        f"At rate 0.1, the first update moves bOutput by {step:.6f}. How far does it go at 0.2?",
        list(options.values()),
        options[round(doubled_step / step)],
        f"It moved by {doubled_step:.6f}. The gradient comes from the rows and the parameters "
        "alone; the rate only scales the step.",
        query,
    )


def _ask_loss_direction() -> Question:
    query = "batch=1&rate=1.0&update=1&focus=bias.1.0.0"
    session, step = _run_first_update(query)
    before, after = session.run.compute_losses(step.net).training, session.run.losses.training
    row_loss_after = session.run.net.mean_loss(session.X[:1], session.y[:1])
    return Question(
        "Take batch size 1 and rate 1, and make one update. What does the training loss do?",
        ["Falls", "Rises", "Stays"],
        "Falls" if after < before else "Rises" if after > before else "Stays",
        f"It went from {before:.6f} to {after:.6f}. The update saw only A1, whose own loss went "
        f"from {step.trace.loss:.6f} to {row_loss_after:.6f}. The other three rows had no say.",
        query,
    )
