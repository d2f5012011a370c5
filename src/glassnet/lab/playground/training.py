"""From the playground's settings to a network, an optimizer and a run."""

from typing import Any

import numpy as np

from glassnet.errors import InputError
from glassnet.lab.messages import Losses
from glassnet.lab.playground.rows import PlaygroundDataset
from glassnet.lab.playground.settings import Settings
from glassnet.lab.run import Run
from glassnet.nn import SGD, Adam, Network, Trainer

MAX_UPDATES = 100_000_000
MOMENTUM = 0.9


def get_network_arguments(settings: Settings, dataset: PlaygroundDataset) -> dict[str, Any]:
    loss = _resolve_loss(settings, dataset)
    hidden = [] if settings.hidden == "none" else [int(size) for size in settings.hidden.split(",")]
    needs_sigmoid = dataset.class_names and loss == "squared-error"
    return {
        "sizes": [dataset.X.shape[1], *hidden, dataset.get_output_count(loss)],
        "activation": settings.activation,
        "loss": loss,
        **({"output": "sigmoid"} if needs_sigmoid else {}),
        "dtype": "float64",
        "engine": "compiled",
        "seed": settings.seed,
    }


def create_network(
    settings: Settings, dataset: PlaygroundDataset
) -> tuple[Network, list[tuple[int, int]]]:
    """Return the initial network, and the (layer, unit) pairs whose weights were negated.

    In a narrow ReLU network, random weights often leave a unit off on every training row, where
    it can never learn. Negating its weights, which are symmetric about 0, turns it on.
    """
    net = Network(**get_network_arguments(settings, dataset))
    negated_units = []
    if settings.start == "zero":
        net.parameters[:] = 0
    elif settings.activation == "relu":
        for layer, weights in enumerate(net.weights[:-1]):
            is_off = net.trace(dataset.X[: dataset.training]).scores[layer].max(0) <= 0
            weights[is_off] *= -1
            negated_units += [(layer, int(unit)) for unit in np.flatnonzero(is_off)]
    return net, negated_units


def create_optimizer(settings: Settings) -> SGD | Adam:
    l1 = settings.strength if settings.penalty == "l1" else 0.0
    weight_decay = settings.strength if settings.penalty == "l2" else 0.0
    if settings.optimizer == "adam":
        return Adam(settings.rate, weight_decay=weight_decay, l1=l1)
    momentum = MOMENTUM if settings.optimizer == "momentum" else 0.0
    return SGD(settings.rate, momentum, weight_decay, l1)


def create_run(settings: Settings, dataset: PlaygroundDataset, net: Network) -> Run:
    X, y = dataset.X, dataset.targets(net.loss)
    training, validation = slice(dataset.training), slice(dataset.training, None)
    trainer = Trainer(
        net,
        X[training],
        y[training],
        batch_size=settings.batch,
        optimizer=create_optimizer(settings),
        seed=settings.seed,
        threads=1,
    )
    return Run(
        trainer,
        lambda net: Losses(
            net.mean_loss(X[training], y[training]), net.mean_loss(X[validation], y[validation])
        ),
        max_updates=MAX_UPDATES,
    )


def _resolve_loss(settings: Settings, dataset: PlaygroundDataset) -> str:
    if dataset.class_names is None:
        if settings.loss not in ("usual", "squared-error"):
            raise InputError(f"{settings.loss} is a loss for classes, but this target is a number")
        return "squared-error"
    if settings.loss != "usual":
        return settings.loss
    return "binary-cross-entropy" if len(dataset.class_names) == 2 else "cross-entropy"
