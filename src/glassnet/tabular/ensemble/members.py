"""Train one member. Fitting and replay both start from `create_trainer`."""

from collections.abc import Container
from functools import partial
from typing import NamedTuple

import numpy as np

from glassnet.nn import Adam, Features, Muon, Network, Trainer
from glassnet.tabular.ensemble.progress import ProgressMonitor
from glassnet.tabular.ensemble.records import MemberConfig
from glassnet.tabular.ensemble.training_data import TrainingData
from glassnet.tabular.preprocessing.encoder import Encoded

MUON_MOMENTUM = 0.9
MUON_ITERATIONS = 3
INITIAL_INDICATOR_SCALE = 0.4
WORK_PER_REPORT = 2_000_000_000  # parameters × rows: a tenth of a second at most


class MemberTask(NamedTuple):
    member: int
    config: MemberConfig
    fold: int | None


class ValidationSet(NamedTuple):
    row_indices: np.ndarray
    X: Encoded
    classes: np.ndarray | None
    targets: np.ndarray | None
    """The scaled target of a regression."""
    sample_weight: np.ndarray


class MemberRun(NamedTuple):
    task: MemberTask
    network: Network
    train_loss: list[float]
    validation_outputs: np.ndarray
    """(epochs, validation rows): the output, or the probability of the row's class."""
    checkpoints: dict[int, np.ndarray]
    """The parameters after some epochs, which count from 1."""

    def restore_network(self, epoch: int) -> Network:
        network = self.network.copy()
        network.parameters[:] = self.checkpoints[epoch]
        return network


def train_member(
    data: TrainingData,
    task: MemberTask,
    validation: ValidationSet | None,
    checkpoint_epochs: Container[int],
    monitor: ProgressMonitor,
) -> MemberRun:
    with monitor.track_member():
        trainer = create_trainer(data, task)
        train_loss, outputs, checkpoints = [], [], {}
        for epoch in range(1, task.config.epochs + 1):
            train_loss.append(_train_epoch(trainer, monitor))
            if epoch in checkpoint_epochs:
                checkpoints[epoch] = trainer.net.parameters.copy()
            if validation:
                activations = trainer.net.predict(validation.X, threads=1)
                columns = 0 if validation.classes is None else validation.classes
                outputs.append(activations[np.arange(len(activations)), columns])
    return MemberRun(task, trainer.net, train_loss, np.array(outputs), checkpoints)


def create_trainer(data: TrainingData, task: MemberTask) -> Trainer:
    """Return the member's run before its first update."""
    config, rows = task.config, data.folds[task.fold].training_rows
    network_seed, shuffle_seed = np.random.SeedSequence([data.seed, task.member]).generate_state(2)
    trainer = Trainer(
        _create_network(data, task, int(network_seed)),
        data.get_features(task.fold),
        data.get_targets(task.fold),
        batch_size=config.batch_size,
        optimizer=_create_optimizer(config),
        scale_optimizer=Adam(
            config.scale_learning_rate, config.betas, config.eps, l1=config.scale_l1
        ),
        seed=int(shuffle_seed),
        threads=1,  # members run in parallel instead
        rows=rows,
        row_weights=data.targets.sample_weight,
    )
    update_count = config.epochs * trainer.updates_per_epoch
    trainer.schedule = partial(_compute_schedule, update_count, config.warmup_fraction)
    return trainer


def _create_optimizer(config: MemberConfig) -> Adam | Muon:
    if config.muon_update_scale is None:
        return Adam(config.learning_rate, config.betas, config.eps, config.weight_decay)
    return Muon(
        config.learning_rate,
        MUON_MOMENTUM,
        config.weight_decay,
        betas=config.betas,
        eps=config.eps,
        iterations=MUON_ITERATIONS,
        update_scale=config.muon_update_scale,
    )


def _create_network(data: TrainingData, task: MemberTask, seed: int) -> Network:
    """Return a network whose initial prediction is the baseline's."""
    config, fold = task.config, data.folds[task.fold]
    y, sample_weight, class_count = data.targets
    encoding = fold.encoder.batch_encoding
    network = Network(
        [encoding.input_count, *config.hidden, class_count or 1],
        config.activation,
        "cross-entropy" if class_count else "squared-error",
        seed=seed,
        engine="compiled",
        input_scales=True,
        encoding=encoding,
    )
    network.weights[-1][:] = 0
    if class_count:
        rows = fold.training_rows
        weights = None if sample_weight is None else sample_weight[rows]
        counts = np.bincount(y[rows], weights, class_count) + 0.5
        network.biases[-1][:] = np.log(counts / counts.sum())
    bins_start = len(encoding.passthrough)
    bins_stop = bins_start + sum(len(edges) - 1 for _, edges in encoding.bins)
    network.scales[:bins_start] = config.initial_input_scale
    network.scales[bins_start:bins_stop] = config.initial_bin_scale
    network.scales[bins_stop:] = INITIAL_INDICATOR_SCALE
    if isinstance(data.X, Features):
        # A row's tokens start with the total variance of one one-hot input, however many they are.
        network.scales[-encoding.sparse_count :] /= max(len(data.X.indices) / len(y), 1) ** 0.5
    return network


def _compute_schedule(update_count: int, warmup_fraction: float, updates: np.ndarray) -> np.ndarray:
    """Return learning-rate multipliers: a linear warm-up, and a linear decay to 0."""
    fractions = np.minimum((updates + 0.5) / update_count, 1)
    multipliers: np.ndarray = np.minimum(fractions / warmup_fraction, 1) * (1 - fractions)
    return multipliers


def _train_epoch(trainer: Trainer, monitor: ProgressMonitor) -> float:
    update_count = trainer.updates_per_epoch
    chunk_size = WORK_PER_REPORT // (len(trainer.net.parameters) * (trainer.batch_size + 8)) + 1
    total = 0.0
    for start in range(0, update_count, chunk_size):
        losses = trainer.advance(min(chunk_size, update_count - start))
        total += float(losses.sum(dtype=np.float64))
        monitor.add_epochs(len(losses) / update_count)
    return total / update_count
