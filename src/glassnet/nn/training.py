"""`train`: a number of epochs, and the history of their losses."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from glassnet.errors import Diverged, InputError
from glassnet.nn.checkpoint import Checkpoint
from glassnet.nn.features import FeaturesLike, check_dataset
from glassnet.nn.network import Network
from glassnet.nn.optimizers import Optimizer
from glassnet.nn.trainer import Snapshot, Trainer
from glassnet.nn.validation import Array, check_integer

MAX_UPDATES_PER_CALL = 100_000  # bounds the batch losses that are held


@dataclass
class History:
    """The losses of one call of `train`.

    Attributes
    ----------
    train_loss : list of float
        Each epoch's mean batch loss.
    validation_loss : list of float
        The loss on the validation rows after each epoch, if there are any.
    """

    train_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    @property
    def epochs(self) -> int:
        return len(self.train_loss)


def train(
    net: Network,
    X: FeaturesLike,
    y: ArrayLike,
    epochs: int = 10,
    batch_size: int = 32,
    optimizer: Optimizer | None = None,
    shuffle: bool = True,
    seed: int | None = 0,
    *,
    validation: tuple[FeaturesLike, ArrayLike] | None = None,
    threads: int | None = None,
    callback: Callable[[History], object] | None = None,
    row_weights: ArrayLike | None = None,
    schedule: Callable[[Array], ArrayLike] | None = None,
) -> History:
    """Train `net` in place.

    A further call continues the run: the shuffle and dropout go on from the next epoch. With the
    same optimizer, so do its moments and the schedule.

    Parameters
    ----------
    net : Network
    X : array-like of shape (rows, columns), Features or sparse matrix
    y : array-like of shape (rows,) or (rows, outputs)
        For cross-entropy, class indices from 0.
    epochs : int, default=10
    batch_size : int, default=32
    optimizer : SGD, Adam or Muon, default=Adam()
    shuffle : bool, default=True
        Whether each epoch takes the rows in a new random order.
    seed : int or None, default=0
        Of the shuffle and of dropout.
    validation : (X, y), optional
        Rows whose loss is recorded after each epoch.
    threads : int, optional
        The most threads to use. It changes no result.
    callback : callable, optional
        Gets the history after each epoch, and stops the run by returning True.
    row_weights : array-like of shape (rows,), optional
        A factor on each row's loss.
    schedule : callable, optional
        Maps an array of update numbers, from 0, to factors on the learning rate.
    """
    trainer = Trainer(
        net,
        X,
        y,
        batch_size=batch_size,
        optimizer=optimizer,
        shuffle=shuffle,
        seed=seed,
        threads=threads,
        row_weights=row_weights,
        schedule=schedule,
        epochs=check_integer("epochs", epochs),
    )
    if validation is not None:
        try:
            validation_x, validation_y = validation
            check_dataset(validation_x, validation_y, None, net.architecture)
        except (ValueError, TypeError) as error:
            raise InputError(
                f"validation must be a pair (X, y) for this network: {error}"
            ) from None
    identity = "" if optimizer is None else optimizer.identity
    _resume_checkpoint(trainer, identity)

    history, per_epoch = History(), trainer.updates_per_epoch
    has_epoch_task = callback is not None or validation is not None
    epochs_per_call = 1 if has_epoch_task else max(1, MAX_UPDATES_PER_CALL // per_epoch)
    try:
        while history.epochs < epochs:
            losses = trainer.advance(min(epochs_per_call, epochs - history.epochs) * per_epoch)
            history.train_loss += losses.reshape(-1, per_epoch).mean(1, np.float64).tolist()
            _store_checkpoint(trainer, identity)  # before the callback, which may save the network
            if validation is not None:
                history.validation_loss.append(net.mean_loss(*validation, threads=threads))
            if callback and (stop := callback(history)) and isinstance(stop, bool | np.bool_):
                break
    except Diverged:
        net.checkpoint = None  # its moments would ruin a run from repaired parameters
        raise
    except KeyboardInterrupt:
        _store_checkpoint(trainer, identity)
        raise
    return history


def _resume_checkpoint(trainer: Trainer, optimizer_identity: str) -> None:
    if (checkpoint := trainer.net.checkpoint) is None:
        return
    trainer.updates = checkpoint.epoch_count * trainer.updates_per_epoch
    if checkpoint.optimizer_identity == optimizer_identity:
        arrays = trainer.net.parameters, checkpoint.first_moment, checkpoint.second_moment
        trainer.restore(Snapshot(trainer.updates, checkpoint.update_count, *arrays))


def _store_checkpoint(trainer: Trainer, optimizer_identity: str) -> None:
    snapshot = trainer.snapshot()
    epoch_count = -(-snapshot.updates // trainer.updates_per_epoch)
    moments = snapshot.first_moment, snapshot.second_moment
    trainer.net.checkpoint = Checkpoint(epoch_count, optimizer_identity, snapshot.count, *moments)
