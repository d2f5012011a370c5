"""A training run that moves one phase at a time, in either direction.

Its start and its edits determine a run, so any position can be reproduced by restoring the nearest
earlier checkpoint and training on from there.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from time import monotonic

from glassnet.errors import Diverged, InputError
from glassnet.lab.loss_log import LossLog
from glassnet.lab.messages import Losses
from glassnet.lab.step_record import StepRecord, record_next_step
from glassnet.nn import Network, Snapshot, Trainer

PHASES = ("forward", "loss", "backward", "update")
LEARNING_RATE_INDEX = -1  # in an edit, in place of an index into `Network.parameters`
MAX_EDITS = 200
MAX_CHECKPOINTS = 64
WORK_PER_CLOCK_CHECK = 50_000_000  # parameters × rows: a few milliseconds

Edits = dict[int, dict[int, float]]  # update count → index → the value that is set at that count


class Run:
    """Moves a trainer forward and back, and reapplies the user's edits on the way.

    Parameters
    ----------
    trainer : Trainer
        A trainer that has made no update yet.
    compute_losses : callable
        Returns a network's training and validation loss.
    max_updates : int
        The update count at which the run ends.
    log_resolution : int, default=512
        See `LossLog`. With 0, no losses are logged.
    timeout_seconds : float, default=0.1
        How long one call may train. `resume` continues from there.
    checkpoints : sequence of Snapshot, default=()
        States of the same run that are already known.
    """

    def __init__(
        self,
        trainer: Trainer,
        compute_losses: Callable[[Network], Losses],
        *,
        max_updates: int,
        log_resolution: int = 512,
        timeout_seconds: float = 0.1,
        checkpoints: Sequence[Snapshot] = (),
    ) -> None:
        self.trainer, self.net = trainer, trainer.net
        self.compute_losses = compute_losses
        self.max_updates, self.timeout_seconds = max_updates, timeout_seconds
        self.initial_snapshot, self.initial_losses = trainer.snapshot(), compute_losses(self.net)
        self.edits: Edits = {0: {LEARNING_RATE_INDEX: trainer.optimizer.learning_rate}}
        self.next_phase = 0
        self.seek_target: tuple[int, int] | None = None  # an update count and a phase
        self.diverged_update: int | None = None  # the update that the last seek could not make
        self.last_step: StepRecord | None = None
        self.loss_log = LossLog(log_resolution) if log_resolution else None
        # For each update count with a parameter edit, the losses before and after the edit.
        self.edit_losses: dict[int, tuple[Losses, Losses]] = {}
        self._next_step: StepRecord | None = None
        self._losses: Losses | None = None
        self._furthest_losses: dict[int, Losses] = {}
        # A snapshot holds the parameters from before the edits at its update count.
        self._known_checkpoints = checkpoints
        self._checkpoints: dict[int, Snapshot] = {}
        self._checkpoint_stride = 1
        self._recent_checkpoints: deque[Snapshot] = deque(maxlen=8)  # for Back and for a reload

    @property
    def update_count(self) -> int:
        return self.trainer.updates

    @property
    def furthest_update(self) -> int:
        """The highest update count that the loss history reaches."""
        return max(self._furthest_losses, default=0)

    @property
    def learning_rate(self) -> float:
        return self.trainer.optimizer.learning_rate

    @property
    def next_step(self) -> StepRecord:
        self._next_step = self._next_step or record_next_step(self.trainer)
        return self._next_step

    @property
    def losses(self) -> Losses:
        self._losses = self._losses or self.compute_losses(self.net)
        return self._losses

    def get_displayed_step(self) -> tuple[StepRecord, int]:
        """Return the step to display and its completed phase count. An edit hides the last step."""
        if self.next_phase == 0 and self.last_step and self.update_count not in self.edits:
            return self.last_step, len(PHASES)
        return self.next_step, self.next_phase

    def get_history(self) -> dict[int, Losses]:
        """Return a sample of the loss log, with the present and the furthest losses, in order."""
        if self.loss_log is None:
            return {}
        present = {self.update_count: self.losses} if self.update_count else {}
        history = self._furthest_losses | self.loss_log.get_uniform_sample() | present
        return dict(sorted(history.items()))

    def advance_phase(self) -> None:
        """Run Forward, Loss or Backward, which change no parameter. Update is `advance(1)`."""
        self._check_update_limit()
        self.next_phase += 1

    def undo_phase(self) -> None:
        if self.next_phase:
            self.next_phase -= 1
        elif self.update_count:
            self.seek(self.update_count - 1, len(PHASES) - 1)

    def advance(self, update_count: int) -> None:
        """Train on. Edits that lie ahead, after going back, are applied again."""
        self._check_update_limit()
        self.seek(min(self.update_count + update_count, self.max_updates))

    def reset(self) -> None:
        """Start again without edits, at the present learning rate."""
        self.edits = {0: {LEARNING_RATE_INDEX: self.learning_rate}}
        self.truncate_history(-1)
        self.seek(0)

    def apply_edit(self, index: int, value: float) -> None:
        """Set a parameter or the learning rate. Pending phases and later edits are discarded."""
        now = self.update_count
        edits = {update: changes for update, changes in self.edits.items() if update <= now}
        if sum(map(len, edits.values())) >= MAX_EDITS and index not in edits.get(now, ()):
            raise InputError(f"a run holds up to {MAX_EDITS} edits; press Reset to start another")
        self.edits = edits
        self.truncate_history(now)
        self.edits.setdefault(now, {})[index] = value
        self.next_phase, self.seek_target = 0, None
        self._apply_edits()

    def truncate_history(self, last_update: int) -> None:
        """Drop the losses and checkpoints from after `last_update`."""
        if self.loss_log:
            self.loss_log.truncate(last_update)
        self._furthest_losses = {}
        self.edit_losses = {u: pair for u, pair in self.edit_losses.items() if u <= last_update}
        self._checkpoints = {u: c for u, c in self._checkpoints.items() if u <= last_update}
        recent = [c for c in self._recent_checkpoints if c.updates <= last_update]
        self._recent_checkpoints = deque(recent, self._recent_checkpoints.maxlen)
        self._checkpoint_stride = min(self._checkpoint_stride, _get_checkpoint_stride(last_update))

    def copy_history_from(self, other: Run) -> None:
        """Reuse the losses and checkpoints of a run with the same start and edits."""
        if self.loss_log and other.loss_log:
            self.loss_log.losses = other.loss_log.losses.copy()
        self.edit_losses, self._furthest_losses = other.edit_losses.copy(), other._furthest_losses
        self._checkpoints = other._checkpoints.copy()
        self._checkpoint_stride = other._checkpoint_stride
        self._recent_checkpoints = other._recent_checkpoints.copy()

    def seek(self, update_count: int, phase: int = 0, *, blocking: bool = False) -> None:
        """Go to the position after `update_count` updates; if `blocking`, without a timeout."""
        if update_count > self.max_updates:
            raise InputError(f"this run ends at update {self.max_updates:,}")
        self.seek_target = (update_count, phase)
        deadline = math.inf if blocking else monotonic() + self.timeout_seconds
        try:
            self._replay_to(update_count, deadline)
        except Diverged as error:
            self._restore_checkpoint(error.update - 2)
            self.seek(error.update - 1, blocking=True)
            self.diverged_update = error.update
            return
        self.next_phase, self.diverged_update = 0, None
        if self.update_count == update_count:
            self.next_phase, self.seek_target = phase, None

    def resume(self) -> None:
        if self.seek_target:
            self.seek(*self.seek_target)

    def _check_update_limit(self) -> None:
        if self.update_count >= self.max_updates:
            raise InputError(f"this run ends at update {self.max_updates:,}; go back, or Reset")

    def _replay_to(self, target: int, deadline: float) -> None:
        """Train until `target` or `deadline`. The last update is recorded as `last_step`."""
        checkpoint_update = self._find_checkpoint(target - 1).updates
        if not checkpoint_update <= self.update_count < target:
            self._restore_checkpoint(target - 1)
        self.last_step = None
        if target == 0:
            return
        stride = _get_checkpoint_stride(target)
        if stride > self._checkpoint_stride:
            self._checkpoint_stride = stride
            self._checkpoints = {u: c for u, c in self._checkpoints.items() if u % stride == 0}
        while self.update_count < target - 1 and monotonic() < deadline:
            self._train_updates(min(self._get_next_stop(), target - 1) - self.update_count)
        if self.update_count not in self.edit_losses:
            self._recent_checkpoints.append(self.trainer.snapshot())
        step = self.next_step
        self._train_updates(1)
        self.last_step = step
        if self.loss_log and self.update_count > self.furthest_update:
            self._furthest_losses = {self.update_count: self.losses}

    def _get_next_stop(self) -> int:
        """Return the next update count with a checkpoint, measurement, edit or clock check."""
        now, stride = self.update_count, self._checkpoint_stride
        work_per_update = (self.net.parameters.size + 1000) * self.trainer.batch_size
        return min(
            (now // stride + 1) * stride,
            now + 1 + WORK_PER_CLOCK_CHECK // work_per_update,
            *(update for update in self.edits if update > now),
            *([self.loss_log.get_next_update(now)] if self.loss_log else []),
        )

    def _train_updates(self, update_count: int) -> None:
        self.trainer.advance(update_count)
        self._losses = self._next_step = None
        now = self.update_count
        if now % self._checkpoint_stride == 0 and now not in self._checkpoints:
            self._checkpoints[now] = self.trainer.snapshot()
        if now in self.edits:
            self._apply_edits()
        elif self.loss_log and now not in self.loss_log.losses:
            self._log_losses()

    def _log_losses(self) -> None:
        if self.loss_log and self.loss_log.should_record(self.update_count):
            self.loss_log.losses[self.update_count] = self.losses

    def _find_checkpoint(self, max_update: int) -> Snapshot:
        stored = (*self._known_checkpoints, *self._checkpoints.values(), *self._recent_checkpoints)
        candidates = (snapshot for snapshot in stored if 0 < snapshot.updates <= max_update)
        return max(candidates, key=lambda snapshot: snapshot.updates, default=self.initial_snapshot)

    def _restore_checkpoint(self, max_update: int) -> None:
        self.trainer.restore(self._find_checkpoint(max_update))
        self._losses = None
        self._apply_edits()

    def _apply_edits(self) -> None:
        """Set the learning rate that is in force, and the parameters that were edited just here."""
        now = self.update_count
        rate_update = max(
            u for u in self.edits if u <= now and LEARNING_RATE_INDEX in self.edits[u]
        )
        self.trainer.optimizer.learning_rate = self.edits[rate_update][LEARNING_RATE_INDEX]
        self._next_step = None
        values = {i: v for i, v in self.edits.get(now, {}).items() if i != LEARNING_RATE_INDEX}
        if values:
            before = self.edit_losses[now][0] if now in self.edit_losses else self.losses
            self.net.parameters[list(values)] = list(values.values())
            self._losses = None
            self.edit_losses[now] = (before, self.losses)
        self._log_losses()


def _get_checkpoint_stride(update_count: int) -> int:
    """Return the least power of two that spans `update_count` with MAX_CHECKPOINTS."""
    return 1 << (max(update_count - 1, 0) // MAX_CHECKPOINTS).bit_length()
