"""A run as one browser tab has it: the actions that move it, its state, and its URL."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

import numpy as np
from msgspec.structs import replace

from glassnet.errors import InputError
from glassnet.lab import messages
from glassnet.lab.inspection import (
    MAX_LISTED_ROWS,
    MAX_SUM_TERMS,
    check_focus,
    get_parameter_index,
    get_row_deltas,
    get_unit_targets,
    inspect_step,
)
from glassnet.lab.messages import (
    Action,
    ActionResult,
    Batch,
    DiagramState,
    Focus,
    Inspection,
    LayerValues,
    LossHistory,
    Progress,
    RunMetadata,
    RunState,
    extend_message,
)
from glassnet.lab.optimizer_formulas import is_plain_sgd
from glassnet.lab.run import LEARNING_RATE_INDEX, PHASES, Run
from glassnet.lab.step_record import StepRecord
from glassnet.lab.url_state import (
    UrlState,
    clear_position,
    format_edits,
    format_query,
    parse_edits,
    parse_focus,
)
from glassnet.nn.validation import Array

MAX_EDITED_VALUE = 1000
MAX_NEXT_ROW_NAMES = 4


class Session:
    """The base class of each view's session, which extends `get_metadata` and `get_state`.

    Parameters
    ----------
    url_state : UrlState
        The settings that `run` was built from, and the position to open.
    run : Run
    X, y : array-like
        The data that the run's trainer was given.
    unit_names : list of list of str
        For each layer, inputs first.
    get_row_name : callable
        Maps a row index of `X` to its name on the page.
    """

    default_focus = Focus("weight", 0, 0, 0)
    max_learning_rate: float | None = None  # None if the learning rate can't be edited
    allows_parameter_edits = False
    max_sum_terms = MAX_SUM_TERMS
    sample_weights: Array | None = None  # the factor on the loss of each row of X

    def __init__(
        self,
        url_state: UrlState,
        run: Run,
        X: Any,
        y: Array,
        unit_names: list[list[str]],
        get_row_name: Callable[[int], str],
    ) -> None:
        self.run, self.X, self.y = run, X, y
        self.unit_names, self.get_row_name = unit_names, get_row_name
        self.lock = Lock()
        self.settings = clear_position(url_state)
        focus = parse_focus(url_state.focus) if url_state.focus else self.default_focus
        self.focus = check_focus(focus, run.net)
        self.requested_row = url_state.row  # None follows the batch's last row
        for update, changes in parse_edits(url_state.edits).items():
            for index, value in changes.items():
                self._check_edit(index, value)
            run.edits.setdefault(update, {}).update(changes)
        run.seek(0)
        self._url_position = (url_state.update, PHASES.index(url_state.phase))
        self._inspection_cache: tuple[object, Inspection | None] = (None, None)

    def seek_to_url_position(self, other_sessions: Sequence[Session] = ()) -> None:
        """Go to the URL's position, reusing the work of another session on the same run."""
        for other in other_sessions if self._url_position[0] else ():
            with other.lock:
                if type(other) is type(self) and other.get_run_key() == self.get_run_key():
                    self.run.copy_history_from(other.run)
                    break
        self.run.seek(*self._url_position)

    def apply_action(self, action: Action) -> ActionResult:
        run = self.run
        run.diverged_update = None
        had_later_edits = max(run.edits) > run.update_count
        discarded_work = False
        match action:
            case messages.Step() if run.next_phase == len(PHASES) - 1:
                self.advance(1)
            case messages.Step():
                run.advance_phase()
            case messages.Back():
                run.undo_phase()
            case messages.FinishEpoch():
                per_epoch = run.trainer.updates_per_epoch
                self.advance(per_epoch - run.update_count % per_epoch)
            case messages.Play(update_count):
                self.advance(update_count)
                run.seek_target = None  # on a timeout, the frame just has fewer updates
            case messages.Reset():
                run.reset()
                discarded_work = True
            case messages.Resume():
                run.resume()
            case messages.Seek(update_count):
                run.seek(update_count)
            case messages.SetLearningRate(value):
                self._check_edit(LEARNING_RATE_INDEX, value)
                run.apply_edit(LEARNING_RATE_INDEX, value)
                discarded_work = had_later_edits
            case messages.SetParameter(focus, value):
                if check_focus(focus, run.net).kind == "unit":
                    raise InputError("a unit has no value to set; select its bias or a weight")
                index = get_parameter_index(focus, run.net)
                self._check_edit(index, value)
                run.apply_edit(index, value)
                discarded_work = had_later_edits
            case messages.SetFocus(focus):
                self.focus = check_focus(focus, run.net)
            case messages.FollowRow(row):
                self.requested_row = row
        allow_partial = isinstance(action, messages.Play) and action.allow_partial
        state = self.get_partial_state() if allow_partial else self.get_state()
        return ActionResult(state, discarded_work)

    def advance(self, update_count: int) -> None:
        self.run.advance(update_count)

    def pack_parameters(self, flat: Array) -> list[LayerValues]:
        """Split an array that is laid out like `net.parameters`. A view may send less than all."""
        views = self.run.net.unflatten(flat)
        return [
            LayerValues(weights.tolist(), biases.tolist())
            for weights, biases in zip(views.weights, views.biases, strict=True)
        ]

    def pack_rows(self, values: Array) -> Any:
        """Convert a (rows, units) array of the batch. A view may send less than all."""
        return values.tolist()

    def get_followed_row(self, row_count: int) -> int:
        last_row = row_count - 1
        return last_row if self.requested_row is None else min(self.requested_row, last_row)

    def get_metadata(self) -> RunMetadata:
        run = self.run
        return RunMetadata(
            unit_names=self.unit_names,
            activations=list(run.net.activations),
            loss=run.net.loss,
            is_plain_sgd=is_plain_sgd(run.trainer.optimizer),
            has_sample_weights=self.sample_weights is not None,
            initial_parameters=self.pack_parameters(run.initial_snapshot.parameters),
            initial_losses=run.initial_losses,
        )

    def get_progress(self) -> Progress:
        run, history = self.run, self.run.get_history()
        next_rows = run.trainer.next_rows()
        overflow = (
            f"update {run.diverged_update} overflows, so the run stays at update {run.update_count}"
        )
        return Progress(
            query=format_query(self.get_url_state()),
            update_count=run.update_count,
            epoch=run.update_count // run.trainer.updates_per_epoch,
            updates_per_epoch=run.trainer.updates_per_epoch,
            next_phase=run.next_phase,
            seek_target=run.seek_target[0] if run.seek_target else None,
            warning=overflow if run.diverged_update else "",
            changed_parameter_count=int(
                np.count_nonzero(run.net.parameters != run.initial_snapshot.parameters)
            ),
            parameter_count=run.net.parameters.size,
            next_row_names=[self.get_row_name(row) for row in next_rows[:MAX_NEXT_ROW_NAMES]],
            next_batch_size=len(next_rows),
            learning_rate=run.learning_rate,
            losses=run.losses,
            history=LossHistory(
                list(history),
                [losses.training for losses in history.values()],
                [losses.validation for losses in history.values()],
            ),
            edited_updates=sorted(update for update in run.edits if update),
        )

    def get_diagram_state(self) -> DiagramState:
        step, completed_phase_count = self.run.get_displayed_step()
        batch = self._pack_batch(step)
        return extend_message(
            self.get_progress(),
            DiagramState,
            completed_phase_count=completed_phase_count,
            parameters=self.pack_parameters(self.run.net.parameters),
            batch=batch,
            focus=self.focus,
            followed_row=self.get_followed_row(len(batch.row_names)),
        )

    def get_state(self) -> RunState:
        state = self.get_diagram_state()
        key = (self.run.get_displayed_step()[0], self.focus, state.followed_row)
        if key != self._inspection_cache[0]:  # the four phases of an update share one inspection
            inspection = inspect_step(*key, self.X, self.y, self.sample_weights, self.max_sum_terms)
            self._inspection_cache = (key, inspection)
        return extend_message(state, RunState, inspection=self._inspection_cache[1])

    def get_partial_state(self) -> Progress:
        """Return the state for a frame of playback, which may omit what is slow to compute."""
        return self.get_state()

    def get_url_state(self) -> UrlState:
        update, phase = self.run.seek_target or (self.run.update_count, self.run.next_phase)
        return replace(
            self.get_run_key(),
            update=update,
            phase=PHASES[phase],
            focus="" if self.focus == self.default_focus else str(self.focus),
            row=self.requested_row,
        )

    def get_run_key(self) -> UrlState:
        """Return the settings and the edits, which determine all of the run's numbers."""
        key = replace(self.settings, edits=format_edits(self.run.edits))
        if self.max_learning_rate is None:
            return key
        return replace(key, rate=self.run.edits[0][LEARNING_RATE_INDEX])

    def _pack_batch(self, step: StepRecord) -> Batch:
        trace, listed = step.trace, slice(MAX_LISTED_ROWS)
        row_indices = step.row_indices[listed]
        steps = step.update.after - step.update.before
        return Batch(
            update=step.number,
            size=len(step.row_indices),
            row_indices=row_indices.tolist(),
            row_names=[self.get_row_name(row) for row in row_indices],
            targets=get_unit_targets(self.y[row_indices], step.net).tolist(),
            activations=[self.pack_rows(a[listed]) for a in (trace.inputs, *trace.activations)],
            output_scores=self.pack_rows(trace.scores[-1][listed]),
            deltas=[self.pack_rows(get_row_deltas(step, i)) for i in range(len(trace.deltas))],
            row_losses=trace.row_losses[listed].tolist(),
            loss=trace.loss,
            gradients=self.pack_parameters(trace.gradients),
            steps=self.pack_parameters(steps),
            changed_parameter_count=int(np.count_nonzero(steps)),
        )

    def _check_edit(self, index: int, value: float) -> None:
        if index == LEARNING_RATE_INDEX:
            if self.max_learning_rate is None:
                raise InputError("this run's learning rate can't be edited")
            if not 0 <= value <= self.max_learning_rate:
                raise InputError(
                    f"the learning rate must be from 0 to {self.max_learning_rate:g}, not {value:g}"
                )
        elif not self.allows_parameter_edits or index >= self.run.net.parameters.size:
            raise InputError(f"this run has no parameter {index} to edit")
        elif not abs(value) <= MAX_EDITED_VALUE:
            raise InputError(
                f"a parameter must be from -{MAX_EDITED_VALUE} to {MAX_EDITED_VALUE}, not {value:g}"
            )
