import numpy as np
import pytest

from tests.nn.problems import make_lookup_problem, make_problem

ACTIVATIONS = ["linear", "relu", "tanh", "sigmoid"]
HEADS = [("cross-entropy", None), ("binary-cross-entropy", None)]
HEADS += [("squared-error", output) for output in ACTIVATIONS]


def assert_gradients_match_finite_differences(net, x, y):
    gradients, slopes = net.trace(x, y).gradients, []
    for index, value in enumerate(net.parameters.copy()):
        net.parameters[index] = value + 1e-6
        upper_loss = net.mean_loss(x, y)
        net.parameters[index] = value - 1e-6
        slopes.append((upper_loss - net.mean_loss(x, y)) / 2e-6)
        net.parameters[index] = value
    np.testing.assert_allclose(gradients, slopes, rtol=0, atol=1e-7)


@pytest.mark.parametrize("engine", ["plain", "compiled"])
@pytest.mark.parametrize(("loss", "output"), HEADS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_dense_gradients(activation, loss, output, engine):
    sizes = [3, 4, 1, 2] if engine == "plain" else [1, 19, 5, 2]
    problem = make_problem(sizes, loss, 5, activation=activation, output=output, engine=engine)
    assert_gradients_match_finite_differences(*problem)


def test_lookup_gradients():
    net, x, y, _ = make_lookup_problem([5, 3], activation="tanh", input_scales=True)
    net.scales[3] = 0
    assert_gradients_match_finite_differences(net, x, y)
