import _thread
import signal
import threading

import numpy as np
import pytest

from glassnet import SGD, Diverged, Muon, Network, Trainer, train
from glassnet.nn.autotuner import ThreadAutotuner
from tests.nn.problems import make_problem

WIDE = {"sizes": [67, 129, 31, 5], "row_count": 1301}


@pytest.mark.parametrize("shape", [{"sizes": [3, 4, 2]}, WIDE, WIDE | {"input_scales": True}])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_traced_step_equals_the_untraced_one(shape, dtype):
    net, x, y = make_problem(**shape, dtype=dtype)
    before, trace = net.parameters.copy(), net.trace(x, y)
    history = train(net, x, y, 1, len(x), SGD(0.5), shuffle=False)
    np.testing.assert_array_equal(net.parameters, before - 0.5 * trace.gradients)
    assert history.train_loss == [trace.loss]


def test_a_run_is_the_same_however_it_is_divided_and_inspected():
    def create_trainer():
        net, x, y = make_problem(**WIDE, input_scales=True, dropout=0.1)
        return Trainer(net, x, y, batch_size=200, optimizer=Muon(), schedule=lambda n: 1 / (1 + n))

    uninterrupted, stepped = create_trainer(), create_trainer()
    losses = uninterrupted.advance(20)
    stepped.advance(6)
    snapshot = stepped.snapshot()
    stepped.advance(11)
    stepped.restore(snapshot)
    for n in range(6, 20):
        trace, update = stepped.trace(), stepped.preview()
        assert stepped.advance()[0] == losses[n] == trace.loss
        assert (update.count, update.rate_factor) == (n + 1, 1 / (1 + n))
        np.testing.assert_array_equal(update.gradients, trace.gradients)
        np.testing.assert_array_equal(update.after, stepped.net.parameters)
    np.testing.assert_array_equal(stepped.net.parameters, uninterrupted.net.parameters)
    assert stepped.net.unflatten(update.is_orthogonalized).weights[1].all()
    assert update.is_orthogonalized.sum() == 129 * 31


def collect_epoch_orders(epochs, engine="compiled", **options):
    trainer = Trainer(*make_problem([1, 2], engine=engine), rows=[3, 5, 8, 13], **options)
    orders = []
    for _ in range(epochs):
        orders.append(tuple(trainer.next_rows()))
        trainer.advance()
    return orders


def test_every_order_of_the_rows_is_equally_likely():
    orders, counts = np.unique(collect_epoch_orders(2400), axis=0, return_counts=True)
    assert len(orders) == 24
    assert (np.sort(orders) == [3, 5, 8, 13]).all()
    assert ((counts - 100) ** 2 / 100).sum() < 50  # χ² with 23 degrees of freedom, at p = 0.001


def test_the_order_follows_from_the_seed_alone():
    orders = collect_epoch_orders(9)
    assert orders == collect_epoch_orders(9, engine="plain") != collect_epoch_orders(9, seed=1)
    assert set(collect_epoch_orders(3, shuffle=False)) == {(3, 5, 8, 13)}


def test_validation_and_callback():
    net, x, y = make_problem([3, 4, 2])
    history = train(net, x, y, 9, validation=(x[:5], y[:5]), callback=lambda h: h.epochs == 3)
    assert len(history.train_loss) == len(history.validation_loss) == 3
    assert history.validation_loss[-1] == net.mean_loss(x[:5], y[:5])


@pytest.mark.parametrize(("engine", "threads"), [("plain", 1), ("compiled", 1), ("compiled", 2)])
def test_divergence_names_the_update(engine, threads, monkeypatch):
    """From w = b = 1 and x = 1, the error is 2 × (−2¹⁰)ⁿ: its square passes float32 at n = 7."""
    monkeypatch.setattr(ThreadAutotuner, "plan_next_call", lambda _, count: (count, threads))
    net = Network([1, 1], loss="squared-error", engine=engine)
    net.parameters[:] = 1
    trainer = Trainer(net, [[1], [1]], [0, 0], optimizer=SGD(512.5))
    with pytest.raises(Diverged, match="update 8:"):
        trainer.advance(100)
    assert trainer.updates == 7
    assert np.isfinite(net.parameters).all()


def test_an_overflow_in_the_last_update_is_caught():
    with pytest.raises(Diverged, match="update 1:"):
        train(Network([1, 1], loss="squared-error"), [[1e10]], [0], 1, optimizer=SGD(1e30))


@pytest.fixture
def default_sigint_handler():
    """A background job starts with SIGINT ignored."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.usefixtures("default_sigint_handler")
def test_ctrl_c_stops_a_run_that_would_take_days():
    trainer, expected = (Trainer(*make_problem(**WIDE), batch_size=1000) for _ in range(2))
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        trainer.advance(10**8)
    expected.advance(trainer.updates)
    np.testing.assert_array_equal(trainer.net.parameters, expected.net.parameters)
