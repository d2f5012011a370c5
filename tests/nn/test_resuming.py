import pickle

import numpy as np
import pytest
import safetensors.numpy

from glassnet import SGD, Adam, Diverged, InputError, Muon, Network, train
from tests.nn.problems import make_lookup_problem, make_problem


def round_trip_pickle(net, optimizer, path):
    return pickle.loads(pickle.dumps(net)), pickle.loads(pickle.dumps(optimizer))


def round_trip_file(net, optimizer, path):
    net.save(path)
    return Network.load(path), pickle.loads(pickle.dumps(optimizer))


def train_in_parts(epoch_counts, create_optimizer, round_trip=None, path=None):
    net, x, y = make_problem([3, 9, 9, 2], dropout=0.2, engine="compiled")
    optimizer, losses = create_optimizer(), []
    for epochs in epoch_counts:
        losses += train(net, x, y, epochs, 5, optimizer, schedule=lambda n: 1 / (1 + n)).train_loss
        if round_trip:
            net, optimizer = round_trip(net, optimizer, path)
    return net.parameters.tobytes(), losses


@pytest.mark.parametrize("round_trip", [None, round_trip_pickle, round_trip_file])
@pytest.mark.parametrize("create_optimizer", [lambda: None, lambda: SGD(0.1, 0.9), Adam, Muon])
def test_four_epochs_and_six_equal_ten(create_optimizer, round_trip, tmp_path):
    expected = train_in_parts([10], create_optimizer)
    for epoch_counts in [4, 6], [1] * 10:
        assert (
            train_in_parts(epoch_counts, create_optimizer, round_trip, tmp_path / "net") == expected
        )


def test_a_callback_saves_a_network_that_resumes(tmp_path):
    (net, x, y), adam = make_problem([3, 9, 2], engine="compiled"), Adam(0.01)
    train(net, x, y, 5, 5, adam, callback=lambda h: net.save(tmp_path / str(h.epochs)))
    resumed = Network.load(tmp_path / "2")
    train(resumed, x, y, 3, 5, adam)
    np.testing.assert_array_equal(resumed.parameters, net.parameters)


def test_moments_belong_to_one_network_and_one_optimizer():
    adam, results = Adam(0.01), []
    for is_used in False, True:
        net, x, y = make_problem([3, 4, 2])
        if is_used:
            parameters = net.parameters.copy()
            train(net, x, y, 2, 10, Adam(0.01))
            net.parameters = parameters
        train(net, x, y, 2, 10, adam, shuffle=False)
        results.append(net.parameters)
    np.testing.assert_array_equal(*results)


def test_training_works_again_after_divergence():
    (net, x, y), sgd = make_problem([3, 1], "squared-error"), SGD(0.01, momentum=0.9)
    train(net, x, y, 1, optimizer=sgd)
    sgd.learning_rate = 1e30
    with pytest.raises(Diverged):
        train(net, x, y, 50, optimizer=sgd, callback=lambda history: False)
    net.parameters[:], sgd.learning_rate = 0, 0.01
    assert train(net, x, y, 3, optimizer=sgd).train_loss[-1] < 1


def test_a_saved_lookup_network_predicts_the_same(tmp_path):
    net, x, _, _ = make_lookup_problem(
        [5, 2], input_scales=True, activation="tanh", dtype="float32"
    )
    net.save(tmp_path / "net")
    loaded = Network.load(tmp_path / "net")
    assert repr(loaded) == repr(net)
    np.testing.assert_array_equal(loaded.predict(x), net.predict(x))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-9], "truncated"),
        (lambda content: content[:-1] + b"\x01", "checksum"),
        (lambda content: content.replace(b"relu", b"tanh"), "checksum"),
        (lambda _: safetensors.numpy.save({"a": np.ones(1)}), "not written by Network.save"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(damage, message, tmp_path):
    path = tmp_path / "net"
    Network([3, 4, 2]).save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        Network.load(path)
