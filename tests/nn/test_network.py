import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

from glassnet import SGD, Adam, InputError, Muon, Network, train
from glassnet.nn import Dense, Dropout, Encoding, Features
from tests.nn.problems import make_lookup_problem, make_problem

ROWS, LABELS = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 0, 1, 1]


@pytest.mark.parametrize("engine", ["plain", "compiled"])
@pytest.mark.parametrize(
    ("rows", "batch_size", "losses", "changed"),
    [
        (0, 2, (0.589058, 0.573756), 0),
        (2, 2, (0.588095, 0.569541), 5),
        (4, 2, (0.577160, 0.565208), 9),
        (4, 4, (0.583328, 0.569533), 9),
    ],
)
def test_the_lessons_losses(rows, batch_size, losses, changed, engine):
    net = Network([2, 2, 1], loss="binary-cross-entropy", dtype="float64", engine=engine)
    net.weights[0][:], net.biases[0][:] = [[0.6, -0.2], [-0.3, 0.8]], 0.1
    net.weights[1][:] = [[0.5, -0.4]]
    start = net.parameters.copy()
    if rows:
        train(net, ROWS[:rows], LABELS[:rows], 1, batch_size, SGD(0.1), shuffle=False)
    validation_loss = net.trace([[-0.5, 0.5], [0.5, -0.5]], [0, 1]).loss
    assert (net.mean_loss(ROWS, LABELS), validation_loss) == pytest.approx(losses, abs=5e-7)
    assert (net.parameters != start).sum() == changed


def test_weights_and_biases_are_views_of_the_parameters():
    net = Network([3, 5, 2])
    assert [w.shape for w in net.weights] == [(5, 3), (2, 5)]
    assert all(w.std() > 0 for w in net.weights)
    net.weights[0], net.weights[1][:], net.biases[0][:] = 1, 1, 1
    net.biases[1] += 1
    np.testing.assert_array_equal(net.parameters, np.ones(32))
    net.parameters -= 1
    np.testing.assert_array_equal(net.predict([[1, 2, 3]]), [[0.5, 0.5]])


@pytest.mark.parametrize(
    "clone", [Network.copy, copy.deepcopy, lambda n: pickle.loads(pickle.dumps(n))]
)
def test_a_copy_is_equal_and_independent(clone):
    net, x, _ = make_problem([3, 5, 2], engine="compiled")
    before, duplicate = net.predict(x), clone(net)
    np.testing.assert_array_equal(duplicate.predict(x), before)
    duplicate.weights[1][:], duplicate.biases[1][:] = 0, 0
    assert (duplicate.predict(x) == 0.5).all()
    np.testing.assert_array_equal(net.predict(x), before)


@pytest.mark.parametrize("engine", ["plain", "compiled"])
def test_tracing_changes_nothing(engine):
    net, x, y = make_problem([3, 5, 2], engine=engine)
    before, trace = net.parameters.copy(), net.trace(x, y)
    np.testing.assert_array_equal(net.predict(x), trace.activations[-1])
    np.testing.assert_array_equal(net.trace(x).scores[0], trace.scores[0])
    assert net.mean_loss(x, y, rows=[2, 5]) == pytest.approx(trace.row_losses[[2, 5]].mean())
    np.testing.assert_array_equal(net.parameters, before)


def test_predicts_from_any_layout_and_from_many_threads():
    net, x, _ = make_problem([40, 300, 3], row_count=20_000, dtype="float32")
    expected = net.predict(x, threads=1)
    forms = [x, np.asfortranarray(x), x.astype(">f4"), np.repeat(x, 2, 1)[:, ::2]]
    with ThreadPoolExecutor(4) as pool:
        for actual in pool.map(net.predict, forms):
            np.testing.assert_array_equal(actual, expected)
    assert net.predict(x[:0]).shape == (0, 3)


@pytest.mark.parametrize("engine", ["plain", "compiled"])
def test_an_encoding_makes_the_inputs(engine):
    encoding = Encoding(2, [0], [(0, [0, 2, 6])], [(1, [0, 2])], means=[1, 0, 0, 0, 0.5])
    net = Network([5, 2], encoding=encoding, input_scales=True, engine=engine)
    net.scales[0] = 10
    inputs = net.trace([[-1, 0], [1, 1], [3, 2]]).inputs
    expected = [[-20, 0, 0, 1, -0.5], [0, 0.5, 0, 0, -0.5], [20, 1, 0.25, 0, 0.5]]
    np.testing.assert_array_equal(inputs, expected)


def test_a_network_is_a_list_of_specs():
    net = Network([3, 5, 2], "tanh", dropout=0.1)
    assert net.layers == (Dense(3, 5, "tanh"), Dropout(5, 0.1), Dense(5, 2, "softmax"))


def test_a_sparse_matrix_equals_its_dense_form():
    x = scipy.sparse.random_array((300, 40), density=0.1, rng=0)
    y, options = np.arange(300) % 2, {"sizes": [40, 9, 2], "dtype": "float64"}
    net, dense_net = Network(**options, encoding=Encoding(0, sparse_count=40)), Network(**options)
    train(net, x, y, 2)
    train(dense_net, x.toarray(), y, 2)
    np.testing.assert_allclose(net.predict(x), dense_net.predict(x.toarray()), atol=1e-12)


def test_a_predictor_is_frozen_and_the_network_is_not():
    net, x, _, _ = make_lookup_problem([300, 300, 2], 3000, dtype="float32")
    predictor, before = net.create_predictor(), net.predict(x)
    net.weights[0] += 1
    assert (net.predict(x) != before).any()
    for rows in np.array([2999, 4, 4]), slice(1, 2), slice(None):
        np.testing.assert_array_equal(predictor.predict(x[rows]), before[rows])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(predictor)).predict(x), before)


def predict_sparse(*arrays):
    net = Network([3, 2], encoding=Encoding(0, sparse_count=3))
    return net.predict(Features(np.empty((1, 0)), *map(np.array, arrays)))


def train_tiny(x=((1, 2),), y=(0,), net=None, **options):
    return train(net or Network([2, 3]), x, y, **options)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Network([3]), "at least one layer"),
        (lambda: Network([3, 0]), "sizes"),
        (lambda: Network([3, 2.5]), "sizes"),
        (lambda: Network([10**5, 10**5]), "the limit"),
        (lambda: Network([3, 4, 2], "softmax"), "activation must be one of"),
        (lambda: Network([3, 4, 2], ["relu", "relu"]), "for 1 hidden"),
        (lambda: Network([3, 2], loss="mse"), "squared-error"),
        (lambda: Network([3, 2], output="linear"), "softmax"),
        (lambda: Network([3, 2], dtype="int8"), "float32"),
        (lambda: Network([3, 2], encoding=Encoding(1, [0])), "has 1 inputs"),
        (lambda: Encoding(2, [2]), "from 0 to 1"),
        (lambda: Network([2, 2]).predict([1, 2]), r"pass \[row\]"),
        (lambda: Network([2, 2]).predict([[1, 2], [3]]), "rectangular"),
        (lambda: Network([2, 2]).predict([["1", "2"]]), "numbers"),
        (lambda: Network([2, 2]).predict([[1j, 2]]), "numbers"),
        (lambda: Network([2, 2]).mean_loss([[1, 2]], [0], rows=[1]), "from 0 to 0"),
        (lambda: train_tiny(x=[[1, 2, 3]]), r"\(rows, 2\)"),
        (lambda: train_tiny(x=[[1, np.nan]]), r"X\[0, 1\] is nan"),
        (lambda: train_tiny(x=[[1, None]]), r"X\[0, 1\] is None"),
        (lambda: train_tiny(x=[[1e300, 0]]), "finite float32"),
        (lambda: train_tiny(x=np.r_[np.ones(5_000_001), np.inf].reshape(-1, 2)), "2500000, 1"),
        (lambda: train_tiny(x=np.empty((0, 2)), y=[]), "no rows"),
        (lambda: train_tiny(y=[3]), "from 0 to 2"),
        (lambda: train_tiny(y=[-1]), "from 0 to 2"),
        (lambda: train_tiny(y=[0.5]), "integers"),
        (lambda: train_tiny(y=[[0, 1, 0]]), "one class index"),
        (lambda: train_tiny(y=[0, 1]), "shape"),
        (lambda: train_tiny(y=[2], net=Network([2, 1], loss="binary-cross-entropy")), "0 to 1"),
        (lambda: train_tiny(epochs=0), "epochs"),
        (lambda: train_tiny(batch_size=0), "batch_size"),
        (lambda: train_tiny(threads=0), "threads"),
        (lambda: train_tiny(optimizer="adam"), "optimizer"),
        (lambda: train_tiny(row_weights=[-1]), "negative"),
        (lambda: train_tiny(validation=([[1, 2]], [7])), "validation"),
        (lambda: Network([3, 2], dropout=1), "dropout"),
        (lambda: Encoding(1, bins=[(0, [1, 1])]), "increasing"),
        (lambda: Encoding(1, one_hot=[(0, [2, 1])]), "increasing"),
        (lambda: Network([2, 2]).predict(scipy.sparse.eye_array(2)), "sparse_count=2"),
        (lambda: predict_sparse([0, 1], [3], [1]), "from 0 to 2"),
        (lambda: predict_sparse([0, 2], [0], [1]), "X.offsets"),
        (lambda: predict_sparse([1, 0], [0], [1]), "non-decreasing"),
        (lambda: predict_sparse([0, 1], [0], []), "X.values"),
        (lambda: Muon(iterations=0), "iterations"),
        (lambda: SGD(np.nan), "learning_rate"),
        (lambda: Adam(betas=(0.9, 1)), "betas"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
