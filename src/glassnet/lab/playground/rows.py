"""The rows that a playground run trains on, and their coordinates on the input plane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet.datasets.toy_sets import GATE_ROW_COUNT, RADIUS, TOY_SETS, generate_toy_set
from glassnet.nn.validation import Array

SINE_FREQUENCY = 2


class ToyFeature(NamedTuple):
    """The product of some of a point's coordinates, or the sine of SINE_FREQUENCY times that."""

    label: str
    coordinate_indices: list[int]
    is_sine: bool = False

    def compute_values(self, points: Array) -> Array:
        product: Array = points[:, self.coordinate_indices].prod(axis=1)
        return np.sin(SINE_FREQUENCY * product) if self.is_sine else product


TOY_FEATURES = {
    "x1": ToyFeature("x1", [0]),
    "x2": ToyFeature("x2", [1]),
    "x1x1": ToyFeature("x1²", [0, 0]),
    "x2x2": ToyFeature("x2²", [1, 1]),
    "x1x2": ToyFeature("x1·x2", [0, 1]),
    "sin1": ToyFeature("sin 2x1", [0], is_sine=True),
    "sin2": ToyFeature("sin 2x2", [1], is_sine=True),
}


@dataclass(frozen=True, eq=False)
class InputPlane:
    """The square that the heatmaps show: `center` ± `extent` on both axes."""

    axis_names: tuple[str, str]
    points: Array  # (rows, 2)
    center: float
    extent: float
    compute_inputs: Callable[[Array, Array], Array]  # from x and y on the plane
    is_curve: bool = False  # y is the target, so the predictions form a curve


class FunctionCall(NamedTuple):
    module: str
    function: str
    arguments: dict[str, object]


@dataclass(frozen=True, eq=False)
class PlaygroundDataset:
    """The first `training` rows are trained on, and the rest are held out."""

    X: Array
    y: Array  # class indices, or the values to predict
    training: int
    class_names: list[str] | None
    target_name: str
    input_names: list[str]
    row_numbers: Array
    plane: InputPlane
    source_call: FunctionCall  # the call that reproduces this dataset

    def get_output_count(self, loss: str) -> int:
        """Two classes share one sigmoid output, unless `loss` needs a softmax."""
        count = len(self.class_names) if self.class_names else 1
        return 1 if count == 2 and loss != "cross-entropy" else count

    def targets(self, loss: str) -> Array:
        """Return `y` in the form that a network with this loss takes."""
        output_count = self.get_output_count(loss)
        if loss == "cross-entropy" or output_count == 1:
            return self.y
        return np.eye(output_count)[self.y]


def get_training_row_count(row_count: int, split: int) -> int:
    """Return `split` percent of `row_count`, leaving at least one row on each side."""
    return min(max(round(row_count * split / 100), 1), row_count - 1)


def toy_rows(
    name: str, inputs: Sequence[str] = ("x1", "x2"), noise: int = 0, split: int = 50, seed: int = 0
) -> PlaygroundDataset:
    """Return a toy set as the playground trains on it.

    Parameters
    ----------
    name : str
        A key of `glassnet.datasets.toy_sets.TOY_SETS`, such as "circle".
    inputs : sequence of str, default=("x1", "x2")
        Keys of `TOY_FEATURES`.
    noise : int, default=0
        The points' random displacement, as a percentage of the set's radius.
    split : int, default=50
        The percentage of rows to train on. A gate always trains on its truth table.
    seed : int, default=0
    """
    toy_set, features = TOY_SETS[name], [TOY_FEATURES[key] for key in inputs]
    points, y = generate_toy_set(name, noise, seed)
    center, extent = (0.5, 1.0) if toy_set.is_gate else (0.0, RADIUS * 1.15)

    def compute_inputs(x1: Array, x2: Array) -> Array:
        coordinates = np.column_stack([x1, x2])
        return np.column_stack([feature.compute_values(coordinates) for feature in features])

    arguments = {"name": name, "inputs": list(inputs), "noise": noise, "split": split, "seed": seed}
    return PlaygroundDataset(
        X=compute_inputs(*points.T),
        y=y,
        training=GATE_ROW_COUNT if toy_set.is_gate else get_training_row_count(len(y), split),
        class_names=[str(index) for index in range(toy_set.class_count)] or None,
        target_name="label" if toy_set.class_count else "y",
        input_names=[feature.label for feature in features],
        row_numbers=np.arange(1, len(y) + 1),
        plane=InputPlane(("x1", "x2"), points, center, extent, compute_inputs),
        source_call=FunctionCall(__name__, "toy_rows", arguments),
    )
