"""Toy sets: points on a plane, each with a class or a number to predict."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

ROW_COUNT = 500
RADIUS = 3.0
GATE_ROW_COUNT = 4  # a gate's first rows are its truth table; the others repeat it

Array = NDArray[Any]
LabeledPoints = tuple[Array, Array]  # (rows, 2), and each row's target


def make_circle(random: Generator) -> LabeledPoints:
    y = _cycle_classes(2)
    inner, outer = 1.4 * random.random(ROW_COUNT) ** 0.5, random.uniform(2.1, RADIUS, ROW_COUNT)
    return _convert_polar(np.where(y, inner, outer), random.uniform(0, 2 * np.pi, ROW_COUNT)), y


def make_xor(random: Generator) -> LabeledPoints:
    signs = random.choice([-1, 1], (ROW_COUNT, 2))
    y = (signs[:, 0] != signs[:, 1]).astype(int)
    return signs * random.uniform(0.2, RADIUS, (ROW_COUNT, 2)), y


def make_blobs(random: Generator) -> LabeledPoints:
    y = _cycle_classes(2)
    return random.normal(2.6 * y[:, None] - 1.3, 0.55, (ROW_COUNT, 2)), y


def make_spiral(random: Generator) -> LabeledPoints:
    y, fraction = _cycle_classes(2), np.linspace(0.06, 1, ROW_COUNT)
    return _convert_polar(RADIUS * fraction, 3.5 * np.pi * fraction + np.pi * y), y


def make_moons(random: Generator) -> LabeledPoints:
    y = _cycle_classes(2)
    arc = _convert_polar(random.uniform(1.6, 2.05, ROW_COUNT), random.uniform(0, np.pi, ROW_COUNT))
    return (arc - [0.9, 0.45]) * (1 - 2 * y[:, None]), y


def make_three_classes(random: Generator) -> LabeledPoints:
    y, radius = _cycle_classes(3), random.uniform(0.3, RADIUS, ROW_COUNT)
    angle = 2 * np.pi / 3 * y + radius + random.uniform(-0.45, 0.45, ROW_COUNT)
    return _convert_polar(radius, angle), y


def make_slope(random: Generator) -> LabeledPoints:
    points = random.uniform(-RADIUS, RADIUS, (ROW_COUNT, 2))
    return points, points.sum(1) / (2 * RADIUS)


def make_hills(random: Generator) -> LabeledPoints:
    points = random.uniform(-RADIUS, RADIUS, (ROW_COUNT, 2))
    return points, np.cos(np.pi / 2 * points[:, 0]) * np.sin(np.pi / RADIUS * points[:, 1])


def _convert_polar(radius: Array, angle: Array) -> Array:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _cycle_classes(class_count: int) -> Array:
    return np.arange(ROW_COUNT) % class_count


class ToySet(NamedTuple):
    title: str
    class_count: int  # 0 for a regression
    make_points: Callable[[Generator], LabeledPoints]
    is_gate: bool = False


def _define_gate(name: str, *outputs: int) -> ToySet:
    corners = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]])
    return ToySet(
        f"{name} gate", 2, lambda _: (np.tile(corners, (11, 1)), np.tile(outputs, 11)), is_gate=True
    )


TOY_SETS = {
    "circle": ToySet("Circle", 2, make_circle),
    "xor": ToySet("XOR", 2, make_xor),
    "blobs": ToySet("Blobs", 2, make_blobs),
    "spiral": ToySet("Spiral", 2, make_spiral),
    "moons": ToySet("Moons", 2, make_moons),
    "three": ToySet("Three classes", 3, make_three_classes),
    "slope": ToySet("Slope (regression)", 0, make_slope),
    "hills": ToySet("Hills (regression)", 0, make_hills),
    "and-gate": _define_gate("AND", 0, 0, 0, 1),
    "or-gate": _define_gate("OR", 0, 1, 1, 1),
    "nand-gate": _define_gate("NAND", 1, 1, 1, 0),
    "xor-gate": _define_gate("XOR", 0, 1, 1, 0),
}


def generate_toy_set(name: str, noise: int = 0, seed: int = 0) -> LabeledPoints:
    """Return the points of `TOY_SETS[name]` and their targets, in random order.

    `noise` displaces each point at random, by about that percentage of the radius. A gate keeps
    its order and its exact truth table, and the copies of that table are always displaced a little.
    """
    toy_set, random = TOY_SETS[name], np.random.default_rng([seed, 1])
    points, y = toy_set.make_points(random)
    jitter = random.normal(0, 1, points.shape)
    if toy_set.is_gate:
        points[GATE_ROW_COUNT:] += jitter[GATE_ROW_COUNT:] * (0.06 + noise / 200)
        return points, y
    order = random.permutation(len(y))
    return (points + jitter * RADIUS * noise / 150)[order], y[order]
