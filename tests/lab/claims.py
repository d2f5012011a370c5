"""Checks each sentence of a playground diagnostic against an independent calculation.

The parameters come from the run's Python script, which drives a plain Trainer. Scores, losses and
gradients come from NumPy, and linear separability from SciPy's linear programming.

`python -m tests.lab.claims` checks every preset over a million updates, and
`python -m tests.lab.claims N` checks N random settings.
"""

import re
import sys
from collections import Counter
from random import Random
from urllib.parse import parse_qs, urlencode

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import expit, logsumexp

from glassnet.datasets.toy_sets import TOY_SETS
from glassnet.lab.playground.presets import PRESETS
from tests.lab.playground import PlaygroundClient

ACTIVATIONS = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh, "sigmoid": expit}
NUMBER = r"(too large to compute|[\d,]*\d(?:\.\d+)?(?:e[-+]\d+)?)"
DENSE_UPDATE_COUNT = 600  # up to here, a claimed minimum is compared with every update


class Reference:
    """The run of one state. Positions are cached, so it should be asked in ascending order."""

    def __init__(self, state):
        setup = re.match(r".*?\ntrainer = [^\n]*", state.python_script, re.DOTALL)[0]
        exec(setup, variables := {})
        self.net, self.trainer, self.rows = (
            variables["net"],
            variables["trainer"],
            variables["rows"],
        )
        self.X, self.y, self.cut = variables["X"], variables["y"], variables["cut"]
        self.edits = [
            item.split(":")
            for item in parse_qs(state.query).get("edits", [""])[0].split(",")
            if item
        ]
        self._snapshots = {0: (self.trainer.snapshot(), self.trainer.optimizer.learning_rate)}

    def move_to(self, update, applies_edits=True):
        start = max(u for u in self._snapshots if u <= update)
        self.trainer.restore(self._snapshots[start][0])
        self.trainer.optimizer.learning_rate = self._snapshots[start][1]
        for edit_update, target, value in self.edits:
            if start <= int(edit_update) < update:
                self.trainer.advance(int(edit_update) - self.trainer.updates)
                self._apply_edit(target, value)
        self.trainer.advance(update - self.trainer.updates)
        self._snapshots[update] = (self.trainer.snapshot(), self.trainer.optimizer.learning_rate)
        for edit_update, target, value in self.edits:
            if int(edit_update) == update and applies_edits:
                self._apply_edit(target, value)
        return self

    def compute_scores(self, rows=None):
        values, scores = self.X[slice(self.cut) if rows is None else rows], []
        for w, b, name in zip(self.net.weights, self.net.biases, self.net.activations, strict=True):
            scores.append(values @ w.T + b)
            values = ACTIVATIONS.get(name, np.array)(scores[-1])
        return scores

    def compute_loss(self, rows=None):
        rows = slice(self.cut) if rows is None else rows
        z, y = self.compute_scores(rows)[-1], self.y[rows]
        if self.net.loss == "cross-entropy":
            return np.mean(logsumexp(z, axis=1) - z[np.arange(len(y)), y])
        y = y.reshape(z.shape)
        if self.net.loss == "binary-cross-entropy":
            return np.mean(np.logaddexp(0, np.where(y, -z, z)).sum(1))
        outputs = ACTIVATIONS.get(self.net.activations[-1], np.array)(z)
        return np.mean(((outputs - y) ** 2).sum(1)) / 2

    def compute_validation_loss(self):
        return self.compute_loss(slice(self.cut, None))

    def _apply_edit(self, target, value):
        if target == "rate":
            self.trainer.optimizer.learning_rate = float(value)
        else:
            self.net.parameters[int(target)] = float(value)


def extract_numbers(text, pattern):
    """Return the numbers that stand in `text` where `pattern` has #."""
    match = re.search(pattern.replace("#", NUMBER), text)
    assert match, f"{pattern!r} is not in {text!r}"
    return [np.inf if "large" in s else float(s.replace(",", "")) for s in match.groups()]


def assert_rounded(claimed, expected):
    if claimed > 1e300:  # where a sum overflows depends on its order
        assert not expected < 1e300
    else:
        assert claimed == pytest.approx(expected, rel=0.006, abs=1e-12)


def is_linearly_separable(X, y):
    """Return whether some linear scores rank each row's own class first."""
    X, class_count = np.column_stack([X, np.ones(len(X))]), y.max() + 1
    identity = np.eye(class_count)
    constraints = [
        np.kron(identity[other] - identity[label], x)
        for x, label in zip(X, y, strict=True)
        for other in range(class_count)
        if other != label
    ]
    costs, margins = np.zeros(len(constraints[0])), -np.ones(len(constraints))
    return linprog(costs, constraints, margins, bounds=(None, None)).success


def check_edit(text, now, reference):
    update, before, after = extract_numbers(text, "update # raised the training loss from # to #")
    assert_rounded(before, reference.move_to(int(update), applies_edits=False).compute_loss())
    assert_rounded(after, reference.move_to(int(update)).compute_loss())
    assert after > before
    assert_rounded(*extract_numbers(text, "is now #"), reference.move_to(now).compute_loss())


def check_blow_up(text, now, reference):
    loss, update, earlier_update, earlier_loss = extract_numbers(
        text, r"loss is # at update #\. At update # it was #"
    )
    assert update == now and earlier_update < now and loss > 1000 * earlier_loss
    assert_rounded(earlier_loss, reference.move_to(int(earlier_update)).compute_loss())
    assert_rounded(loss, reference.move_to(now).compute_loss())


def check_overshoot(text, now, reference):
    update, before, after = extract_numbers(text, "Update # overshot.* from # to #")
    rows, start = reference.move_to(now - 1).trainer.next_rows(), reference.net.parameters.copy()
    loss_before = reference.compute_loss(rows)
    assert update == now and after > before
    assert_rounded(before, loss_before)
    assert_rounded(after, reference.move_to(now).compute_loss(rows))
    step, nearby_losses = reference.net.parameters - start, []
    for fraction in 10.0 ** -np.arange(2, 30):
        reference.net.parameters[:] = start + fraction * step
        nearby_losses.append(reference.compute_loss(rows))
    assert min(nearby_losses) < loss_before, "the step didn't begin downhill"


def check_symmetry(text, now, reference):
    assert not reference.move_to(0, applies_edits=False).net.parameters.any()
    for update in (now, now + 10):
        scores = reference.move_to(update).compute_scores()[0]
        assert extract_numbers(text, "All # units") == [scores.shape[1]]
        assert np.allclose(scores, scores[:, :1])


def check_dead_units(text, now, reference):
    layer, unit = (int(number) - 1 for number in re.search(r"h(\d+)\.(\d+)", text).groups())
    if "died" in text:
        assert extract_numbers(text, "died at update #") == [now]
        assert reference.move_to(now - 1).compute_scores()[layer][:, unit].max() > 0
    is_dead = reference.move_to(now).compute_scores()[layer].max(0) <= 0
    assert is_dead[unit] and reference.net.activations[layer] == "relu"
    assert extract_numbers(text, "lost # of #") == [is_dead.sum(), len(is_dead)]


def check_high_loss(text, now, reference):
    before, after = extract_numbers(text, "gone from # to #")
    assert_rounded(before, reference.move_to(0, applies_edits=False).compute_loss())
    assert_rounded(after, reference.move_to(now).compute_loss())
    assert after > before


def check_underfitting(text, now, reference):
    assert set(reference.net.activations[:-1]) <= {"linear"}
    X, y = reference.X[: reference.cut], reference.rows.y[: reference.cut]
    if "variance" in text:
        design = np.column_stack([X, np.ones(len(X))])
        unexplained = np.var(y - design @ np.linalg.pinv(design) @ y) / np.var(y)
        assert extract_numbers(text, "leaves #%") == [pytest.approx(100 * unexplained, abs=0.51)]
        return
    assert not is_linearly_separable(X, y)
    assert "straight line" not in text or reference.rows.input_names == ["x1", "x2"]
    z = reference.move_to(now).compute_scores()[-1]
    error_rate = np.mean((z.argmax(1) if z.shape[1] > 1 else z[:, 0] >= 0) != y)
    if np.abs(z).min() > 1e-12:  # otherwise rounding decides a prediction
        assert extract_numbers(text, "gets #%") == [pytest.approx(100 * error_rate, abs=0.51)]


def check_overfitting(text, now, reference):
    best_update, lowest, validation, training_then, training = extract_numbers(
        text, "lowest at update #.* risen from # to #, .* fell from # to #"
    )
    assert validation > lowest and training < training_then
    assert "measured" in text or now <= DENSE_UPDATE_COUNT
    for update in range(min(now, DENSE_UPDATE_COUNT if "measured" not in text else 512)):
        assert reference.move_to(update).compute_validation_loss() > 0.994 * lowest
    assert_rounded(lowest, reference.move_to(int(best_update)).compute_validation_loss())
    assert_rounded(training_then, reference.compute_loss())
    assert_rounded(validation, reference.move_to(now).compute_validation_loss())
    assert_rounded(training, reference.compute_loss())


CHECKS = {
    "edit": check_edit,
    "blow-up": check_blow_up,
    "symmetry": check_symmetry,
    "dead-units": check_dead_units,
    "high-loss": check_high_loss,
    "underfitting": check_underfitting,
    "overfitting": check_overfitting,
}


@np.errstate(all="ignore")
def check_diagnostic(state, reference=None):
    text, reference = (
        f"{state.diagnostic.title} {state.diagnostic.evidence}",
        reference or Reference(state),
    )
    try:
        CHECKS[state.diagnostic.kind](text, state.update_count, reference)
        if "overshot" in text:
            check_overshoot(text, state.update_count, reference)
    except AssertionError as error:
        error.add_note(f"{state.query}: {text}")
        raise


def follow_remedy(remedy, diagnosed_state):
    """Play the remedy's run as the page would, and check that it does what the page said."""
    kind, client = diagnosed_state.diagnostic.kind, PlaygroundClient(remedy.query)
    state = client.play_until(remedy.update_count)
    assert not state.stopped
    update, training, validation = extract_numbers(remedy.outcome, "update #.* is # and .* loss #")
    reference = Reference(state).move_to(int(update))
    assert_rounded(training, reference.compute_loss())
    assert_rounded(validation, reference.compute_validation_loss())
    if kind == "edit":
        assert state.losses.training < diagnosed_state.losses.training
    else:
        assert state.diagnostic is None
        assert training < client.metadata.initial_losses.training


def check_preset(preset, update_count):
    """Play on through every stop. Return the remedy for each kind of diagnostic, and the state."""
    client, remedies = PlaygroundClient(preset.query), {}
    reference = Reference(client.state)
    while client.state.update_count < update_count and not client.state.warning:
        now = client.state.update_count
        state = client.play_until(min(now + max(now, 100), update_count), frame_size=25_000)
        if state.diagnostic:
            check_diagnostic(state, reference)
            if state.diagnostic.kind not in remedies:
                remedies[state.diagnostic.kind] = remedy = client.find_remedy()
                if remedy:
                    follow_remedy(remedy, state)
    return remedies, state


def draw_query(random):
    values = {
        "data": random.choice(list(TOY_SETS)),
        "noise": random.choice([0, 0, 20, 50]),
        "split": random.choice([10, 10, 50]),
        "seed": random.randrange(1000),
        "inputs": random.choice(["x1,x2", "x1,x2", "x1", "x1x1,x2x2", "x2,x1x2,sin1"]),
        "hidden": random.choice(["none", "none", "1", "4", "4,2", "8,8"]),
        "activation": random.choice(["relu", "relu", "tanh", "sigmoid", "linear"]),
        "start": random.choice(["random"] * 7 + ["zero"]),
        "loss": random.choice(["usual"] * 3 + ["squared-error"]),
        "optimizer": random.choice(["sgd", "momentum", "adam"]),
        "rate": random.choice([0.001, 0.03, 0.03, 0.3, 3, 10]),
        "batch": random.choice([1, 10, 10, 30]),
        "penalty": random.choice(["none"] * 4 + ["l1", "l2"]),
        "strength": random.choice([0.001, 0.1, 3]),
        "edits": random.choice([""] * 5 + ["40:rate:1.0", "40:0:1000.0", "0:1:-50.0"]),
    }
    return urlencode(values)


def check_random_runs(seeds):
    """Return how often each kind of diagnostic was checked, and how often its remedy."""
    diagnostic_counts, remedy_counts = Counter(), Counter()
    for seed in seeds:
        client = PlaygroundClient(draw_query(Random(seed)))
        state = client.play_until(Random(seed).choice([45, 200, 400]))
        if state.diagnostic:
            check_diagnostic(state)
            diagnostic_counts[state.diagnostic.kind] += 1
            if remedy := client.find_remedy():
                follow_remedy(remedy, state)
                remedy_counts[state.diagnostic.kind] += 1
    return diagnostic_counts, remedy_counts


def report_presets():
    for preset in PRESETS:
        remedies, last_state = check_preset(preset, 1_000_000)
        labels = {kind: remedy and remedy.label for kind, remedy in remedies.items()}
        title = last_state.diagnostic and last_state.diagnostic.title
        print(f"{preset.title}, update {last_state.update_count:,}: {title} {labels}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        print("diagnostics and remedies:", *check_random_runs(range(int(sys.argv[1]))))
    else:
        report_presets()
