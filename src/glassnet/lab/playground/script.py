"""The Python script that repeats a playground run, bit for bit."""

from collections.abc import Iterator
from dataclasses import fields

from glassnet.lab.playground.rows import PlaygroundDataset
from glassnet.lab.playground.settings import Settings
from glassnet.lab.playground.training import create_optimizer, get_network_arguments
from glassnet.lab.run import LEARNING_RATE_INDEX, Run


def generate_script(
    settings: Settings, dataset: PlaygroundDataset, run: Run, negated_units: list[tuple[int, int]]
) -> str:
    optimizer = create_optimizer(settings)
    optimizer.learning_rate = run.edits[0][LEARNING_RATE_INDEX]
    optimizer_class = type(optimizer).__name__
    optimizer_arguments = {
        field.name: getattr(optimizer, field.name)
        for field in fields(optimizer)
        if field.name == "learning_rate"
        or (field.init and getattr(optimizer, field.name) != field.default)
    }
    module, function, arguments = dataset.source_call
    lines = [
        f"from glassnet import {optimizer_class}, Network, Trainer",
        f"from {module} import {function}",
        "",
        f"rows = {function}({_format_keywords(arguments)})",
        f"X, y, cut = rows.X, rows.targets({run.net.loss!r}), rows.training",
        f"net = Network({_format_keywords(get_network_arguments(settings, dataset))})",
        *(["net.parameters[:] = 0"] if settings.start == "zero" else []),
        *(
            f"net.weights[{layer}][{unit}] *= -1  # this unit was off on every training row"
            for layer, unit in negated_units
        ),
        f"optimizer = {optimizer_class}({_format_keywords(optimizer_arguments)})",
        "trainer = Trainer(net, X[:cut], y[:cut], "
        f"batch_size={settings.batch}, optimizer=optimizer, seed={settings.seed})",
        *_format_updates_and_edits(run),
        'print("training", net.mean_loss(X[:cut], y[:cut]), '
        '"validation", net.mean_loss(X[cut:], y[cut:]))',
    ]
    return "\n".join(lines)


def _format_keywords(arguments: dict[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in arguments.items())


def _format_updates_and_edits(run: Run) -> Iterator[str]:
    previous = 0
    for update in sorted({run.update_count, *(u for u in run.edits if u <= run.update_count)}):
        if update > previous:
            yield f"trainer.advance({update - previous})"
        previous = update
        for index, value in run.edits.get(update, {}).items():
            if index != LEARNING_RATE_INDEX:
                yield f"net.parameters[{index}] = {value!r}"
            elif update:
                yield f"optimizer.learning_rate = {value!r}"
