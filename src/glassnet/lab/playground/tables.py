"""A user's table as a playground dataset: numbers standardized, and categories one-hot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from glassnet.errors import InputError
from glassnet.lab.errors import format_problem
from glassnet.lab.naming import get_column_title, get_row_numbers
from glassnet.lab.playground.rows import (
    FunctionCall,
    InputPlane,
    PlaygroundDataset,
    get_training_row_count,
)
from glassnet.nn.validation import Array
from glassnet.tabular.io import Table, read_table
from glassnet.tabular.preprocessing.basis import BasisEncoder, Term
from glassnet.tabular.preprocessing.target_scaling import TargetScaling
from glassnet.tabular.schema import Dataset, IgnoredColumn, Schema, infer_schema

MAX_ROWS = 5000  # a larger table is sampled, so that an epoch still fits in a frame
MAX_INPUTS = 1000
MAX_CLASSES = 32
MAX_LEVELS = 12  # of a category; the less frequent ones get no input


@dataclass(frozen=True, eq=False)
class TableDataset(PlaygroundDataset):
    schema: Schema
    encoder: BasisEncoder  # from the schema's columns to X
    target_scaling: TargetScaling
    labeled_row_count: int  # before sampling
    axes: Sequence[int]  # the two inputs on the plane
    notes: list[str]


def table_rows(
    table: Table | str,
    target: int = 0,
    split: int = 80,
    seed: int = 0,
    axes: Sequence[int] = (),
    task: Literal["classification", "regression"] | None = None,
) -> TableDataset:
    """Return a table, shuffled and split, as the playground trains on it.

    Parameters
    ----------
    table : Table or str
        A table or its path.
    target : int, default=0
        The target column's position from 1, or 0 for the last column.
    split : int, default=80
        The percentage of rows to train on.
    seed : int, default=0
    axes : sequence of int, default=()
        The indices of the two inputs to plot. By default, those that covary most with the target.
    task : {"classification", "regression"}, optional
        By default, as `glassnet train` decides.
    """
    table = read_table(table) if isinstance(table, str) else table
    if target > len(table.names):
        raise InputError(f"{table.source} has {len(table.names)} columns, so no column {target}")
    position = target or len(table.names)
    name = table.names[position - 1]
    data = infer_schema(
        table, name if len(table.match_columns(name)) == 1 else str(position), task=task
    )
    schema = data.schema
    order = np.random.default_rng([seed, 1]).permutation(len(data.y))[:MAX_ROWS]
    training_row_count = get_training_row_count(len(order), split)
    training = slice(training_row_count)
    features = data.features.take(order)
    encoder = _fit_encoder(schema, features.numbers[training])
    input_names = _get_input_names(schema, encoder)
    _check_size(table, data, len(input_names))
    X = encoder.transform(features)
    y, scaling = data.y[order], TargetScaling()
    if not schema.target.classes:
        scaling = TargetScaling(*_compute_scaling(y[training]))
        y = scaling.transform(y)

    if any(axis >= len(input_names) for axis in axes):
        raise InputError(f"the link's axes must be below {len(input_names)}, the number of inputs")
    axes = axes or _select_plot_features(X[training], y[training], schema)
    target_name = get_column_title(schema, schema.target.name)
    if len(input_names) > 1:
        plane = _create_input_plane(X, input_names, axes)
    else:
        plane = _create_target_plane(X, y, (input_names[0], target_name), schema)
    arguments = {"table": table.source, "target": target, "split": split, "seed": seed}
    return TableDataset(
        X=X,
        y=y,
        training=training_row_count,
        class_names=schema.target.classes or None,
        target_name=target_name,
        input_names=input_names,
        row_numbers=get_row_numbers(table)[data.row_mask][order],
        plane=plane,
        source_call=FunctionCall(
            __name__, "table_rows", arguments | ({"task": task} if task else {})
        ),
        schema=schema,
        encoder=encoder,
        target_scaling=scaling,
        labeled_row_count=len(data.y),
        axes=axes,
        notes=_list_notes(data, len(input_names)),
    )


def _get_input_names(schema: Schema, encoder: BasisEncoder) -> list[str]:
    names = [get_column_title(schema, column.name) for column in schema.numeric_columns]
    for index, code in encoder.one_hot:
        column = schema.categorical_columns[index]
        level = column.levels[code - 1] or "blank"
        names.append(f"{get_column_title(schema, column.name)}: {level}")
    return names


def _compute_scaling(values: Array) -> tuple[float, float]:
    """Return the mean and the standard deviation of the values that aren't missing."""
    present = values[~np.isnan(values)]
    magnitude = float(np.abs(present).max(initial=0))
    if not magnitude:
        return 0.0, 1.0
    present = present / magnitude  # so that no square overflows
    return magnitude * float(present.mean()), magnitude * float(present.std() or 1)


def _fit_encoder(schema: Schema, numbers: Array) -> BasisEncoder:
    scalings = [_compute_scaling(column) for column in numbers.T]
    return BasisEncoder(
        [center for center, _ in scalings],
        [scale for _, scale in scalings],
        [Term([index]) for index in range(len(scalings))],
        [
            (index, level + 1)
            for index, column in enumerate(schema.categorical_columns)
            for level in range(min(len(column.levels), MAX_LEVELS))
        ],
    )


def _check_size(table: Table, data: Dataset, input_count: int) -> None:
    if len(data.y) < 2:
        raise InputError(f"{table.source} needs two rows or more: one to train on, one to hold out")
    if not input_count:
        raise InputError(f"{table.source} has no number or repeated label to use as an input")
    for count, limit, noun in (
        (input_count, MAX_INPUTS, "inputs"),
        (len(data.schema.target.classes), MAX_CLASSES, "classes in that target"),
    ):
        if count > limit:
            raise InputError(
                f"{table.source} has {count:,} {noun}, and the playground shows up to {limit:,}; "
                "“glassnet train” takes more"
            )


def _select_plot_features(X: Array, y: Array, schema: Schema) -> list[int]:
    """Return the two inputs that covary most with the target, numbers before categories."""
    class_count = len(schema.target.classes)
    targets = np.eye(class_count)[y] if class_count else y[:, None]
    covariances = np.abs((targets - targets.mean(0)).T @ X).sum(0)
    order = np.lexsort((-covariances, np.arange(X.shape[1]) >= len(schema.numeric_columns)))
    return [int(order[0]), int(order[min(1, len(order) - 1)])]


def _create_input_plane(X: Array, input_names: list[str], axes: Sequence[int]) -> InputPlane:
    x_index, y_index = axes
    means = X.mean(0)

    def compute_inputs(x: Array, y: Array) -> Array:
        inputs = np.tile(means, (len(x), 1))
        inputs[:, y_index], inputs[:, x_index] = y, x
        return inputs

    axis_names, points = (input_names[x_index], input_names[y_index]), X[:, axes]
    return InputPlane(axis_names, points, 0.0, _compute_extent(points), compute_inputs)


def _create_target_plane(
    X: Array, y: Array, axis_names: tuple[str, str], schema: Schema
) -> InputPlane:
    """Plot a single input against the target: its value, or a height for each class."""
    class_count = len(schema.target.classes)
    points = np.column_stack([X[:, 0], np.linspace(-1, 1, class_count)[y] if class_count else y])
    extent = _compute_extent(points)
    return InputPlane(axis_names, points, 0.0, extent, lambda x, _: x[:, None], not class_count)


def _compute_extent(points: Array) -> float:
    return float(np.clip(1.1 * np.abs(points).max(), 1.5, 3.5))


def _list_notes(data: Dataset, input_count: int) -> list[str]:
    schema = data.schema
    notes = [f"{text[0].upper()}{text[1:]}." for text in map(format_problem, data.notes)]
    if len(data.y) > MAX_ROWS:
        notes.append(f"Using {MAX_ROWS:,} of {len(data.y):,} rows, picked at random.")
    scaled = "Numbers" if schema.target.classes else "Numbers and the target"
    notes.append(f"{scaled} are scaled to mean 0 and standard deviation 1.")
    if input_count > 2:
        notes.append("Pictures hold the other inputs at their means.")
    if any(len(column.levels) > MAX_LEVELS for column in schema.categorical_columns):
        notes.append(f"Only a category's {MAX_LEVELS} commonest labels get an input.")
    ignored = [f"{c.name} ({c.reason})" for c in schema.columns if isinstance(c, IgnoredColumn)]
    if ignored:
        notes.append(f"Not used: {', '.join(ignored[:8])}{', …' if ignored[8:] else '.'}")
    return notes
