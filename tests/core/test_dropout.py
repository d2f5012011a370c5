import numpy as np

from glassnet import Trainer
from tests.nn.problems import make_problem


def trace_masks(step_count, sizes=(3, 200, 200, 2), seed=0, **options):
    net, x, y = make_problem(sizes, row_count=50, dropout=0.25, **options)
    trainer, masks = Trainer(net, x, y, batch_size=50, seed=seed), []
    for _ in range(step_count):
        masks.append(trainer.trace().dropout_masks)
        trainer.advance()
    return np.array(masks)


def test_masks_have_the_rate_and_are_independent():
    masks = trace_masks(10)
    assert set(np.unique(masks)) == {0, 4 / 3}
    noise = (masks - 1) * 3**0.5  # mean 0 and variance 1; 200,000 of them give an error of 0.0022
    assert abs(noise.mean()) < 0.01
    for axis in range(4):  # step, layer, row, unit
        assert abs((noise * np.roll(noise, 1, axis)).mean()) < 0.015


def test_masks_follow_from_the_seed_and_the_update():
    sizes = (3, 6, 6, 2)
    masks = trace_masks(3, sizes, engine="compiled")
    np.testing.assert_array_equal(masks, trace_masks(3, sizes, engine="plain"))
    assert (masks != trace_masks(3, sizes, seed=1)).any()


def test_dropout_acts_only_in_training():
    (net, x, y), (other, *_) = (make_problem([3, 20, 2], dropout=rate) for rate in (0.5, 0))
    np.testing.assert_array_equal(net.predict(x), other.predict(x))
    assert net.mean_loss(x, y) == other.mean_loss(x, y)


def test_a_dropout_key_repeats_a_traced_step():
    net, x, y = make_problem([3, 20, 2], dropout=0.5)
    trainer = Trainer(net, x, y, batch_size=8)
    trainer.advance(2)
    trace, rows = trainer.trace(), trainer.next_rows()
    assert net.trace(x[rows], y[rows], dropout_key=trace.dropout_key).loss == trace.loss
    assert net.trace(x[rows], y[rows]).loss != trace.loss
