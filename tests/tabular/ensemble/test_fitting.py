import pickle
import sys
import threading
from dataclasses import replace

import joblib
import numpy as np
import polars as pl
import pytest

from glassnet.errors import InputError
from glassnet.tabular.ensemble import pool
from glassnet.tabular.ensemble.fitting import fit
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.training_data import restore_training_data
from glassnet.tabular.schema import infer_schema
from glassnet.tabular.serialization.model_file import to_bytes
from tests.tabular.examples import QUICK, make_dataset


def test_the_seed_determines_the_model_for_any_thread_count():
    def fit_bytes(seed, threads):
        return to_bytes(fit(make_dataset("band", 150), seed=seed, threads=threads).model)

    assert fit_bytes(1, 1) == fit_bytes(1, 2) == fit_bytes(1, 7) != fit_bytes(2, 2)


def test_retraining_to_the_best_epoch_equals_a_checkpoint(monkeypatch):
    hyperparameters = Hyperparameters(epochs=30, members=2)
    expected = fit(make_dataset("price", 100), hyperparameters).model
    assert min(member.best_epoch for member in expected.training.members) < 30
    monkeypatch.setattr(pool, "MAX_CHECKPOINT_BYTES", 0)
    assert to_bytes(fit(make_dataset("price", 100), hyperparameters).model) == to_bytes(expected)


@pytest.mark.parametrize("members", [None, 1, 2, 3, 7, 40])
def test_members_sets_the_count_and_each_keeps_its_best_epoch(members):
    model = fit(make_dataset("band", 100), Hyperparameters(epochs=6, members=members)).model
    assert len(model.networks) == (members or 15)
    assert (len({member.fold for member in model.training.members}) > 1) == (members != 1)
    for member in model.training.members:
        assert member.validation_loss[member.best_epoch - 1] == min(member.validation_loss)


def test_hyperparameters_reach_every_member():
    options = Hyperparameters(np.array([5, 4]), "sigmoid", np.int64(3), 17, np.float32(0.5), 6)
    model = fit(make_dataset("band"), options).model
    for network, member in zip(model.networks, model.training.members, strict=True):
        assert (network.sizes[1:], network.activations[0]) == ((5, 4, 3), "sigmoid")
        assert (len(member.train_loss), member.config.batch_size) == (3, 17)
        assert member.config.learning_rate == 0.5
    assert b"[5,4]" in to_bytes(model)


@pytest.mark.parametrize(
    "options",
    [
        {"hidden": "64"},
        {"hidden": [0]},
        {"activation": "softmax"},
        {"epochs": 1.5},
        {"learning_rate": 0},
        {"members": 10**6},
    ],
)
def test_an_invalid_hyperparameter_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Hyperparameters(**options)


@pytest.mark.parametrize(
    ("class_weights", "positive_weight", "expected"),
    [(None, 1, 0.1), ([1, 9], 1, 0.5), (None, 9, 0.5), ([9, 1], 9, 0.1)],
)
def test_weights_shift_the_probabilities(class_weights, positive_weight, expected):
    y = np.arange(600) % 10 == 0
    dataset = infer_schema(np.random.default_rng(0).normal(size=(600, 3)), y)
    dataset = replace(dataset, sample_weight=np.where(y, positive_weight, 1.0))
    model = fit(dataset, QUICK, class_weights=class_weights).model
    probabilities = model.predict_raw_features(dataset.features)
    assert probabilities[:, 1].mean() == pytest.approx(expected, abs=0.06)


def test_rows_of_zero_weight_affect_neither_the_loss_nor_the_epoch_choice():
    x = np.random.default_rng(0).normal(size=(600, 1))
    is_corrupt = np.arange(600) % 3 > 0
    dataset = infer_schema(x, np.where(is_corrupt, -x[:, 0], x[:, 0]))
    model = fit(replace(dataset, sample_weight=1.0 - is_corrupt)).model
    assert np.std(model.predict(x) - x[:, 0]) < 0.15
    assert max(min(member.validation_loss) for member in model.training.members) < 0.1


def test_progress_increases_from_0_to_1():
    fractions = []
    fit(make_dataset("band", 100), progress=fractions.append)
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == pytest.approx((0, 1))


def test_an_interrupt_stops_every_member(monkeypatch):
    train_member, running, reporting_threads, interrupts = pool.train_member, [], set(), []

    def train_and_track(*arguments):
        running.append(finished := threading.Event())
        try:
            return train_member(*arguments)
        finally:
            finished.set()

    def interrupt_once(_):
        reporting_threads.add(threading.get_ident())
        if len(reporting_threads) == 3 and not interrupts:
            interrupts.append(True)
            raise KeyboardInterrupt

    monkeypatch.setattr(pool, "train_member", train_and_track)
    endless = Hyperparameters(epochs=10**9, members=3)
    with pytest.raises(KeyboardInterrupt):
        fit(make_dataset("band"), endless, threads=3, progress=interrupt_once)
    assert [finished.wait(timeout=60) for finished in running] == [True] * 3


def test_the_job_count_follows_parallel_config():
    with joblib.parallel_config(n_jobs=5):
        assert (pool.get_job_count(None), pool.get_job_count(3)) == (5, 3)


def test_training_data_holds_no_raw_table_and_reports_its_size():
    frame = pl.DataFrame({"x": np.arange(500) / 7, "secret": "abcdef", "y": np.arange(500) / 3})
    dataset = infer_schema(frame, "y", ["secret"])
    data = restore_training_data(fit(dataset, QUICK).model, dataset, [0])
    assert b"abcdef" not in pickle.dumps(data)
    assert sys.getsizeof(data) > data.X.nbytes
