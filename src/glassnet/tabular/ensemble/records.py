"""What a model stores about its training. These structs are part of the model file."""

from msgspec import Struct

from glassnet.nn import Network
from glassnet.tabular.ensemble.evaluation import Evaluation
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.splits import Split

TRAINING_VERSION = 2
"""Increase it with any change that gives a stored configuration other updates or other folds."""


class MemberConfig(Struct, frozen=True):
    name: str
    hidden: list[int]
    activation: str
    epochs: int
    batch_size: int
    learning_rate: float
    betas: tuple[float, float]
    eps: float
    weight_decay: float
    muon_update_scale: float | None
    """Muon's `update_scale`. None if AdamW trains every layer."""
    warmup_fraction: float
    """The fraction of the updates over which the learning rate rises, before it decays to 0."""
    initial_input_scale: float
    """The initial scale of the passthrough inputs."""
    initial_bin_scale: float
    scale_learning_rate: float
    scale_l1: float
    early_stopping: bool = False
    """Only in training version 1, where `best_epoch` is the best one before a long rise."""


class MemberHistory(Struct, frozen=True):
    config: MemberConfig
    fold: int | None
    """The fold that it held out. None if it trained on every row."""
    train_loss: list[float]
    """The mean batch loss of each epoch. A regression's is ½·error², of the scaled target."""
    validation_loss: list[float]
    """The same loss after each epoch, on the rows that chose `best_epoch`: see `selection`."""
    best_epoch: int
    """The saved parameters are those after this many epochs."""

    def is_compatible_with(self, network: Network) -> bool:
        return (
            tuple(self.config.hidden) == network.sizes[1:-1]
            and 1 <= self.best_epoch <= len(self.train_loss) <= self.config.epochs
            and len(self.validation_loss) == len(self.train_loss)
            and 0 < self.config.warmup_fraction <= 1
        )


class RunConfig(Struct, frozen=True):
    """What all members share."""

    training_version: int
    seed: int
    row_count: int
    fingerprint: str
    """A hash of the encoded training rows, in order."""
    unordered_fingerprint: str | None
    """A hash of the same rows in any order. None in training version 1."""
    split: Split
    fold_count: int
    """The number of folds that was requested from the `Splitter`."""
    class_weights: list[float] | None
    has_sample_weight: bool
    hyperparameters: Hyperparameters


class TrainingRecord(Struct, frozen=True):
    run: RunConfig
    members: list[MemberHistory]
    evaluation: Evaluation | None = None

    @property
    def is_replayable(self) -> bool:
        """Whether this version can reproduce the run's folds and updates."""
        return self.run.training_version == TRAINING_VERSION

    def validate(self, networks: list[Network], class_count: int) -> None:
        """Raise ValueError unless it describes `networks`. A regression's `class_count` is 0."""
        run, evaluation = self.run, self.evaluation
        is_valid = {
            "members": len(self.members) == len(networks)
            and all(map(MemberHistory.is_compatible_with, self.members, networks, strict=True))
            and all(m.fold is None or 0 <= m.fold < run.fold_count for m in self.members),
            "run": run.seed >= 0
            and 0 <= run.fold_count < 2**30
            and (run.class_weights is None or len(run.class_weights) == class_count > 0),
            "evaluation": evaluation is None or evaluation.is_compatible_with(class_count),
        }
        if fields := [field for field, valid in is_valid.items() if not valid]:
            raise ValueError(f"training.{fields[0]} is incompatible with the networks")
