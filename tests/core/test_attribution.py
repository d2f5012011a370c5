import numpy as np
import pytest

from tests.nn.problems import make_lookup_problem, make_problem

STARTS, ENDS = [0, 5, 7, 3], [1, 2, 7, 9]
DELTAS = np.random.default_rng(0).normal(size=(4, 3))


def compute_differences(forward_pass):
    z = forward_pass.pre_activations[-1]
    return ((z[ENDS] - z[STARTS]) * DELTAS).sum(axis=1)


@pytest.mark.parametrize("engine", ["plain", "compiled"])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_dense_parts_add_up(activation, engine):
    net, x, _ = make_problem([4, 11, 6, 3], activation=activation, engine=engine)
    forward_pass = net.create_predictor().forward(x)
    parts = forward_pass.attribute_differences(STARTS, ENDS, DELTAS).dense
    np.testing.assert_allclose(parts.sum(axis=1), compute_differences(forward_pass), atol=1e-12)


def test_a_linear_network_gives_weight_times_change():
    net, x, _ = make_problem([4, 3])
    parts = net.create_predictor().forward(x).attribute_differences(STARTS, ENDS, DELTAS).dense
    np.testing.assert_allclose(parts, DELTAS @ net.weights[0] * (x[ENDS] - x[STARTS]))


@pytest.mark.parametrize("engine", ["plain", "compiled"])
def test_lookup_parts_add_up(engine):
    net, x, _, _ = make_lookup_problem([11, 6, 3], input_scales=True, engine=engine)
    forward_pass = net.create_predictor().forward(x)
    totals = forward_pass.attribute_differences(STARTS, ENDS, DELTAS).dense.sum(axis=1)
    for sign, starts, ends in (1, STARTS, ENDS), (-1, ENDS, STARTS):
        parts = forward_pass.attribute_differences(starts, ends, DELTAS).sparse
        pair_indices = np.repeat(np.arange(4), np.diff(x.offsets)[ends])
        totals += sign * np.bincount(pair_indices, parts, 4)
    np.testing.assert_allclose(totals, compute_differences(forward_pass), atol=1e-12)
