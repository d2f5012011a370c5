"""Repeat one member's training, and verify the repetition against the model's record.

Training is determined by the rows, the configuration and the seed, so the model file needs no
checkpoints. But another kind of processor may round differently. So a replay is accepted only if
each epoch's loss equals the recorded one, and the parameters of the best epoch equal the saved
ones bit for bit.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassnet.errors import Diverged, InputError
from glassnet.nn import Network, Trace, Trainer, Update
from glassnet.nn.validation import check_integer
from glassnet.tabular.ensemble.members import MemberTask, create_trainer
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.training_data import restore_training_data
from glassnet.tabular.schema import Dataset

LOSS_TOLERANCE = 1e-6  # the record has seven significant digits


@dataclass(frozen=True, eq=False)
class Replayed(Trace):
    """One step of a member's training: a `Trace`, with these further attributes.

    Attributes
    ----------
    rows : ndarray of shape (batch_size,)
        The batch, as row indices in the table.
    network : Network
        The member before this step.
    update : Update
        What the optimizer then did.
    """

    rows: np.ndarray
    network: Network
    update: Update


def replay(
    model: Model,
    table: Any,
    y: Any = None,
    *,
    update: int,
    member: int = 0,
    sample_weight: np.ndarray | None = None,
) -> Replayed:
    """Return the step that `member` took after `update` updates. Both count from 0.

    `table` is the training table or frame, `y` its targets unless they are one of its columns, and
    `sample_weight` the weight of each of its rows, if training had weights. Raises an InputError
    if these are other rows, or if this machine can't repeat the run exactly.
    """
    dataset = model.schema.read_dataset(table, y)
    if sample_weight is not None:
        dataset = replace(dataset, sample_weight=sample_weight[dataset.row_mask])
    run = Replay(model, dataset, member)
    if check_integer("update", update, 0) >= run.last_update:
        raise InputError(f"update must be from 0 to {run.last_update - 1:,}, got {update:,}")
    table_rows = np.flatnonzero(dataset.row_mask)
    (step,) = [
        Replayed(
            **vars(trainer.trace()),
            rows=table_rows[trainer.next_rows()],
            network=trainer.net.copy(),
            update=trainer.preview(),
        )
        for trainer in run.repeat([update])
    ]
    return step


class Replay:
    """The training run of one member, on the model's training rows.

    Attributes
    ----------
    history : MemberHistory
    data : TrainingData
        `data.get_features(history.fold)` and `data.get_targets(history.fold)` are the trainer's X
        and y, and `data.targets.sample_weight` its weights. Their rows are the dataset's.
    updates_per_epoch, best_update, last_update : int
    batch_losses : list of ndarray
        For each epoch that `repeat` has verified, the loss of each batch.
    """

    def __init__(self, model: Model, dataset: Dataset, member: int) -> None:
        if check_integer("member", member, 0) >= len(model.networks):
            raise InputError(f"member must be from 0 to {len(model.networks) - 1}, got {member}")
        self.data = restore_training_data(model, dataset, [member])
        assert model.training is not None
        self.member, self.history = member, model.training.members[member]
        self._saved_network = model.networks[member]
        self.updates_per_epoch = self.create_trainer().updates_per_epoch
        self.best_update = self.history.best_epoch * self.updates_per_epoch
        self.last_update = len(self.history.train_loss) * self.updates_per_epoch
        self.batch_losses: list[np.ndarray] = []

    def create_trainer(self) -> Trainer:
        """Return the run before its first update."""
        task = MemberTask(self.member, self.history.config, self.history.fold)
        return create_trainer(self.data, task)

    def repeat(self, stops: Iterable[int]) -> Iterator[Trainer]:
        """Train from the start, and yield the trainer after each number of updates in `stops`.

        It continues to the end of the last stop's epoch, and at least to the best epoch. The
        yielded states are the original run's only if it gets there without an InputError.
        """
        trainer, pending = self.create_trainer(), sorted(set(stops), reverse=True)
        epoch_count = max([self.best_update - 1, *pending]) // self.updates_per_epoch + 1
        self.batch_losses = []
        for epoch, recorded_loss in enumerate(self.history.train_loss[:epoch_count], 1):
            epoch_end, losses = epoch * self.updates_per_epoch, []
            while pending and pending[-1] < epoch_end:
                losses.append(_advance_to(trainer, pending.pop()))
                yield trainer
            self.batch_losses.append(np.concatenate([*losses, _advance_to(trainer, epoch_end)]))
            loss = self.batch_losses[-1].mean(dtype=np.float64)
            if not math.isclose(loss, recorded_loss, rel_tol=LOSS_TOLERANCE):
                raise _make_mismatch_error(
                    f"epoch {epoch}'s loss is {loss:.7g} here, and was {recorded_loss:.7g}"
                )
            saved, actual = self._saved_network.parameters, trainer.net.parameters
            if epoch_end == self.best_update and actual.tobytes() != saved.tobytes():
                raise _make_mismatch_error(f"after epoch {epoch} the parameters aren't those saved")
        if pending == [trainer.updates]:
            yield trainer


def _advance_to(trainer: Trainer, update: int) -> np.ndarray:
    try:
        return trainer.advance(update - trainer.updates)
    except Diverged as error:
        raise _make_mismatch_error(f"here it diverges at update {error.update:,}") from None


def _make_mismatch_error(evidence: str) -> InputError:
    return InputError(
        f"this run can't be repeated exactly: {evidence}. Another kind of processor, or another "
        "version of glassnet, rounds differently",
        advice="replay it where it was trained, or train it again",
    )
