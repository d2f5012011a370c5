"""Finds a change that removes a diagnostic, by training each candidate and examining the result."""

from collections.abc import Generator, Iterator
from copy import deepcopy
from time import monotonic
from typing import Any, NamedTuple

from msgspec.structs import replace

from glassnet.lab.playground.diagnostics import BLOW_UP_SEVERITY, RunDiagnostics, format_loss
from glassnet.lab.playground.messages import DiagnosticKind, Remedy, RemedyStatus
from glassnet.lab.playground.rows import PlaygroundDataset
from glassnet.lab.playground.settings import Settings
from glassnet.lab.playground.training import create_network, create_run
from glassnet.lab.run import LEARNING_RATE_INDEX, Edits, Run
from glassnet.lab.url_state import format_edits, format_query

MIN_TRIAL_UPDATES = 4000
MAX_TRIAL_WORK = 1_000_000_000  # parameters × rows: about a second
TRIAL_CHECK_COUNT = 160
TRIAL_TIMEOUT_SECONDS = 0.01
REQUIRED_LOSS_RATIO = 0.8

_TANH_LAYER = ("Use a hidden layer of 6 tanh units", {"hidden": "6", "activation": "tanh"})
_ADAM = {"optimizer": "adam", "rate": 0.01}
_ROBUST_NETWORK = {"hidden": "8,8", "activation": "tanh", "start": "random", "penalty": "none"}
_FALLBACK = ("Use two layers of 8 tanh units, Adam at 0.01 and no penalty", _ROBUST_NETWORK | _ADAM)


class _Candidate(NamedTuple):
    label: str
    settings: Settings  # its `update` is where the changed run begins
    run: Run | None = None  # None to start afresh


class RemedySearch:
    """A search that proceeds in slices of time. It doesn't change or follow `run`."""

    def __init__(
        self, kind: DiagnosticKind, run: Run, settings: Settings, dataset: PlaygroundDataset
    ) -> None:
        self._kind, self._dataset = kind, dataset
        self._update_count, self._losses = run.update_count, run.losses
        self._settings = replace(settings, rate=run.edits[0][LEARNING_RATE_INDEX])
        self._edits = deepcopy(run.edits)
        work_per_update = (run.net.parameters.size + 1000) * run.trainer.batch_size
        self._trial_length = min(
            max(MIN_TRIAL_UPDATES, 2 * run.update_count), 1 + MAX_TRIAL_WORK // work_per_update
        )
        self._undo_candidate = self._create_undo_candidate(run)
        self._restart_settings = replace(settings, rate=run.learning_rate)
        self._search = self._search_candidates()
        self._status = RemedyStatus(is_pending=True, remedy=None)

    def advance(self, timeout_seconds: float) -> RemedyStatus:
        deadline = monotonic() + timeout_seconds
        while self._status.is_pending:
            try:
                next(self._search)
            except StopIteration as result:
                self._status = RemedyStatus(is_pending=False, remedy=result.value)
            if monotonic() >= deadline:
                break
        return self._status

    def _create_run(self, settings: Settings, edits: Edits | None = None) -> Run:
        run = create_run(settings, self._dataset, create_network(settings, self._dataset)[0])
        run.edits, run.timeout_seconds = edits or run.edits, TRIAL_TIMEOUT_SECONDS
        return run

    def _create_undo_candidate(self, run: Run) -> _Candidate | None:
        """Return the run as it was before its last edit of a parameter, if there is one."""
        update = max((u for u in run.edit_losses if u <= run.update_count), default=None)
        if update is None:
            return None
        edits = {u: changes for u, changes in self._edits.items() if u < update}
        if LEARNING_RATE_INDEX in run.edits[update]:
            edits[update] = {LEARNING_RATE_INDEX: run.edits[update][LEARNING_RATE_INDEX]}
        settings = replace(self._settings, update=update, edits=format_edits(edits))
        trial = self._create_run(settings, edits)
        trial.copy_history_from(run)
        trial.truncate_history(update - 1)
        trial.seek(0)
        return _Candidate(f"Undo the edit at update {update:,}", settings, trial)

    def _list_restart_candidates(self) -> Iterator[_Candidate]:
        settings = self._restart_settings
        rates = [float(f"{settings.rate / divisor:.2g}") for divisor in (10, 100, 1000)]
        lower_rates = [(f"Restart at rate {rate:g}", {"rate": rate}) for rate in rates]
        changes: list[tuple[str, dict[str, Any]]]
        match self._kind:
            case "edit":
                changes = [("Restart without edits", {})]
            case "blow-up" | "high-loss":
                changes = [*lower_rates, ("Remove the penalty", {"penalty": "none"}), _FALLBACK]
            case "dead-units":
                changes = [*lower_rates[:2], ("Use tanh units", {"activation": "tanh"}), _FALLBACK]
            case "symmetry":
                changes = [
                    ("Start from random weights", {"start": "random"}),
                    ("Start from random weights, with Adam at 0.01", {"start": "random"} | _ADAM),
                    _FALLBACK,
                ]
            case "underfitting":
                changes = [_TANH_LAYER, _FALLBACK]
            case "overfitting":
                # Adam's decay isn't scaled up with the gradient, so it needs a larger strength.
                l2_strengths = (0.3, 1.0) if settings.optimizer == "adam" else (0.01, 0.03)
                penalties = [*(("l2", s) for s in l2_strengths), ("l1", 0.003), ("l1", 0.01)]
                changes = [
                    (f"Use an {name.upper()} penalty of {s:g}", {"penalty": name, "strength": s})
                    for name, s in penalties
                ]
        for label, change in changes:
            changed = replace(settings, **change)
            if changed != settings or not change:
                yield _Candidate(label, changed)

    def _search_candidates(self) -> Generator[None, None, Remedy | None]:
        if self._undo_candidate and (remedy := (yield from self._try_change(self._undo_candidate))):
            return remedy
        if self._trial_length < self._update_count:
            # A shorter trial proves something only if the unchanged run has the problem by then.
            control = self._create_run(self._settings, self._edits)
            control.seek(0)
            yield from _seek_in_slices(control, self._trial_length)
            if self._find_kind(control, self._settings) != self._kind:
                return None
        for candidate in self._list_restart_candidates():
            if remedy := (yield from self._try_change(candidate)):
                return remedy
        return None

    def _try_change(self, candidate: _Candidate) -> Generator[None, None, Remedy | None]:
        settings, run = candidate.settings, candidate.run or self._create_run(candidate.settings)
        yield from _seek_in_slices(run, settings.update)
        initial_severity = RunDiagnostics(run, settings, self._dataset).get_severity()
        end = min(settings.update + self._trial_length, run.max_updates)
        if end < self._update_count and candidate.run:
            return None
        check_interval = -(-self._trial_length // TRIAL_CHECK_COUNT)
        while run.update_count < end:
            yield from _seek_in_slices(run, min(run.update_count + check_interval, end))
            severity = RunDiagnostics(run, settings, self._dataset).get_severity()
            if severity > initial_severity or severity == BLOW_UP_SEVERITY:
                return None  # playback would stop here
        if not self._is_success(run, settings):
            return None
        outcome = (
            f"Tried: at update {end:,} the training loss is {format_loss(run.losses.training)} "
            f"and the validation loss {format_loss(run.losses.validation)}."
        )
        return Remedy(candidate.label, format_query(settings), end, outcome)

    def _is_success(self, run: Run, settings: Settings) -> bool:
        kind = self._find_kind(run, settings)
        if self._kind == "edit":  # the run need only be back to what it was
            return kind not in ("edit", "blow-up", "high-loss")
        if kind or run.losses.training > REQUIRED_LOSS_RATIO * run.initial_losses.training:
            return False
        if self._kind in ("underfitting", "overfitting"):
            return run.losses.validation < REQUIRED_LOSS_RATIO * self._losses.validation
        return True

    def _find_kind(self, run: Run, settings: Settings) -> DiagnosticKind | None:
        diagnostic = RunDiagnostics(run, settings, self._dataset).find_diagnostic()
        return diagnostic.kind if diagnostic else None


def _seek_in_slices(run: Run, update_count: int) -> Iterator[None]:
    run.seek(update_count)
    yield
    while run.seek_target:
        run.resume()
        yield
