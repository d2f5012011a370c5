import numpy as np
import pytest

from glassnet import Network

GRID = np.geomspace(1e-30, 1e30, 20_001, dtype=np.float32)
INPUTS = np.concatenate([GRID, -GRID, np.linspace(-100, 100, 200_001, dtype=np.float32)])


def apply_activation(name, inputs):
    net = Network([1, 1], loss="squared-error", output=name, engine="compiled")
    net.weights[0][:] = 1
    return net.predict(inputs[:, None])[:, 0]


@pytest.mark.parametrize(
    ("name", "exact"), [("tanh", np.tanh), ("sigmoid", lambda z: np.exp(-np.logaddexp(0, -z)))]
)
def test_float32_is_accurate_to_its_last_bits(name, exact):
    expected = exact(INPUTS.astype(np.float64))
    np.testing.assert_allclose(apply_activation(name, INPUTS), expected, rtol=3e-7, atol=2e-38)


@pytest.mark.parametrize("engine", ["plain", "compiled"])
@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_no_activation_hides_a_nan(activation, engine):
    net = Network([1, 20, 20], activation, engine=engine)
    net.biases[0][3] = np.nan
    assert np.isnan(net.predict([[1.0]])).all()


def test_the_callers_float_mode_is_left_alone():
    apply_activation("tanh", INPUTS)
    assert np.float32(1e-38) * np.float32(0.01) > 0
