"""Stage 6 beside its procedure typed out line by line, bit for bit."""

import math
import random

import pytest

from glassnet.backends import neuron as compiled
from glassnet.core import neuron


def train_literally(xs, ys, rate, epochs):
    weights, bias = [0.0] * len(xs[0]), 0.0
    for _ in range(epochs):
        grad_w, grad_b = [0.0] * len(weights), 0.0
        for x, y in zip(xs, ys, strict=True):
            z = 0.0
            for w, value in zip(weights, x, strict=True):
                z += w * value
            try:
                p = 1 / (1 + math.exp(-(z + bias)))
            except OverflowError:
                p = 0.0
            delta = (p - y) * p * (1 - p)
            grad_w = [g + delta * value for g, value in zip(grad_w, x, strict=True)]
            grad_b += delta
        weights = [w - rate * (g / len(xs)) for w, g in zip(weights, grad_w, strict=True)]
        bias -= rate * (grad_b / len(xs))
    return weights, bias


@pytest.mark.parametrize("train", [neuron.train, compiled.train])
@pytest.mark.parametrize(("inputs", "scale"), [(0, 1), (1, 1), (3, 1e-310), (20, 1), (37, 300)])
def test_same_bits(train, inputs, scale):
    generator = random.Random(inputs)
    xs = [[generator.gauss(0, scale) for _ in range(inputs)] for _ in range(41)]
    ys, weights = [float(generator.random() < 0.4) for _ in xs], [0.0] * inputs
    bias = train(weights, 0.0, xs, ys, 0.7, 30, [0.0] * len(xs), [0.0] * inputs)
    assert (weights, bias) == train_literally(xs, ys, 0.7, 30)


def test_the_sigmoid_is_zero_just_where_exp_overflows():
    edge = -709.782712893384
    assert neuron.sigmoid(edge) == 1 / (1 + math.exp(-edge)) > 0
    with pytest.raises(OverflowError):
        math.exp(-math.nextafter(edge, -math.inf))
    assert neuron.sigmoid(math.nextafter(edge, -math.inf)) == 0


def test_the_threshold_is_on_the_probability():
    assert neuron.classify([], -1e-17, []) == 1
    assert neuron.classify([], -1e-15, []) == 0
