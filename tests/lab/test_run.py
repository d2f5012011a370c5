"""However a run reaches a position, it has the bits of a plain Trainer that went straight there."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassnet import SGD, Adam, Diverged, InputError, Network, Trainer
from glassnet.lab.messages import Losses
from glassnet.lab.run import LEARNING_RATE_INDEX, MAX_EDITS, Run

X = np.random.default_rng(0).normal(size=(11, 2))
Y = X[:, 0] * X[:, 1]


def create_trainer(optimizer=None):
    net = Network([2, 3, 1], "tanh", "squared-error", "float64", engine="compiled")
    return Trainer(net, X, Y, batch_size=4, optimizer=optimizer or Adam(0.01))


def create_run(optimizer=None, **options):
    options = {"max_updates": 10**7, "log_resolution": 8, "timeout_seconds": 600, **options}
    return Run(create_trainer(optimizer), lambda net: Losses(net.mean_loss(X, Y), 0.0), **options)


def train_directly(edits, update_count):
    """Return the final parameters, and the loss before and after each update count's edits."""
    trainer, losses = create_trainer(), {}
    for update in range(update_count + 1):
        trainer.advance(min(update, 1))
        loss_before = trainer.net.mean_loss(X, Y)
        for index, value in edits.get(update, {}).items():
            if index == LEARNING_RATE_INDEX:
                trainer.optimizer.learning_rate = value
            else:
                trainer.net.parameters[index] = value
        losses[update] = (loss_before, trainer.net.mean_loss(X, Y))
    return trainer.net.parameters, losses


OPERATIONS = st.one_of(
    st.tuples(st.just("advance"), st.integers(1, 60)),
    st.tuples(st.just("seek"), st.integers(0, 200)),
    st.tuples(st.just("apply_edit"), st.integers(-1, 2), st.sampled_from([0.0, 0.02, 0.1])),
    st.tuples(st.sampled_from(["undo_phase", "reset"])),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(OPERATIONS, max_size=14))
def test_any_sequence_of_operations_matches_direct_training(operations):
    run = create_run()
    for name, *arguments in operations:
        getattr(run, name)(*arguments)
    assert np.array_equal(run.net.parameters, train_directly(run.edits, run.update_count)[0])
    history = run.loss_log.losses | run.get_history()
    _, expected = train_directly(run.edits, max(history | run.edit_losses, default=0))
    for update, losses in history.items():
        assert losses.training == expected[update][1]
    for update, (before, after) in run.edit_losses.items():
        assert (before.training, after.training) == expected[update]


def test_going_back_keeps_later_edits_until_a_new_edit():
    run = create_run()
    run.advance(2)
    run.apply_edit(LEARNING_RATE_INDEX, 0.5)
    run.undo_phase()
    assert (run.update_count, run.next_phase, run.learning_rate) == (1, 3, 0.01)
    run.advance(1)
    assert (run.update_count, run.learning_rate) == (2, 0.5)
    run.undo_phase()
    run.apply_edit(LEARNING_RATE_INDEX, 0.2)
    run.advance(3)
    assert run.learning_rate == 0.2


def test_a_long_seek_is_resumed_after_each_timeout():
    run = create_run(timeout_seconds=0)
    run.seek(30, 2)
    assert run.update_count < 30
    while run.seek_target:
        run.resume()
    assert (run.update_count, run.next_phase) == (30, 2)
    assert np.array_equal(run.net.parameters, train_directly({}, 30)[0])


def test_the_loss_log_is_the_same_for_one_seek_as_for_many_steps():
    stepped, direct = create_run(), create_run()
    stepped.seek(0)
    for _ in range(100):
        stepped.advance(7)
    direct.seek(0)
    direct.seek(700)
    assert stepped.loss_log.losses == direct.loss_log.losses


def test_memory_grows_only_with_the_logarithm_of_the_update_count():
    def get_stored_size():
        excluded = ("trainer", "net", "compute_losses")
        return len(pickle.dumps({k: v for k, v in vars(run).items() if k not in excluded}))

    run = create_run(log_resolution=512)
    run.advance(2**10)
    early_size = get_stored_size()
    for _ in range(255):
        run.advance(2**10)
    assert get_stored_size() < 2.5 * early_size
    assert 256 <= len(run.get_history()) <= 513


def test_a_run_that_diverges_stays_at_its_last_finite_update():
    run, trainer = create_run(SGD(10.0)), create_trainer(SGD(10.0))
    with pytest.raises(Diverged) as raised:
        trainer.advance(5000)
    run.advance(5000)
    assert run.diverged_update == raised.value.update == run.update_count + 1
    assert np.isfinite(run.net.parameters).all()
    run.advance(1)
    assert run.update_count == raised.value.update - 1


def test_updates_and_edits_have_limits():
    run = create_run(max_updates=MAX_EDITS)
    for _ in range(MAX_EDITS):
        run.apply_edit(LEARNING_RATE_INDEX, 0.02)
        run.advance(1)
    for operation in (run.advance_phase, lambda: run.advance(1), lambda: run.apply_edit(0, 0.1)):
        with pytest.raises(InputError, match="Reset"):
            operation()
