"""Replay gives the original run's values exactly, or raises."""

from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import pytest

from glassnet.datasets import penguins
from glassnet.errors import InputError
from glassnet.nn import Trace, Trainer
from glassnet.tabular.ensemble.fitting import fit
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.replay import Replay, replay
from glassnet.tabular.ensemble.splits import Split
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import infer_schema
from glassnet.tabular.serialization import model_file

SMALL = Hyperparameters(hidden=[8], epochs=6, members=2, batch_size=50)


@pytest.fixture(scope="module")
def table():
    return read_table(penguins.PATH)


@pytest.fixture(scope="module")
def model(table):
    return fit(infer_schema(table, "species"), SMALL).model


def create_replay(model, table, member=0):
    return Replay(model, model.schema.read_dataset(table), member)


def replace_first_member(model, **changes):
    first, *rest = model.training.members
    members = [msgspec.structs.replace(first, **changes), *rest]
    return replace(model, training=msgspec.structs.replace(model.training, members=members))


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
@pytest.mark.parametrize("kind", ["default", "weighted", "validation", "time"])
def test_the_best_epoch_gives_the_saved_parameters_bit_for_bit(table, target, kind, tmp_path):
    dataset = infer_schema(table, target)
    weights = np.arange(table.row_count) % 4.0 if kind == "weighted" else None
    if kind == "weighted":
        dataset = replace(dataset, sample_weight=weights[dataset.row_mask])
    options = {
        "default": {},
        "weighted": {"class_weights": [1, 5, 2] if target == "species" else None},
        "validation": {"validation": dataset},
        "time": {"split": Split("time", time="year")},
    }[kind]
    hyperparameters = Hyperparameters(members=6, epochs=8) if kind == "default" else SMALL
    model_file.save(fit(dataset, hyperparameters, seed=3, **options).model, tmp_path / "model")
    model = model_file.load(tmp_path / "model")
    for member, saved in enumerate(model.networks):
        update = Replay(model, dataset, member).best_update - 1
        step = replay(model, table, update=update, member=member, sample_weight=weights)
        assert step.update.after.tobytes() == saved.parameters.tobytes()
        assert step.update.before.tobytes() != saved.parameters.tobytes()


def test_a_step_is_the_one_that_training_took(table, monkeypatch):
    seen, advance = [], Trainer.advance

    def advance_stepwise(trainer, updates=1):
        losses = []
        for _ in range(updates):
            rows, before = trainer.next_rows(), trainer.net.parameters.copy()
            losses.extend(advance(trainer))
            seen.append((rows, before, losses[-1], trainer.net.parameters.copy()))
        return np.array(losses)

    data = infer_schema(table, "body_mass_g")
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "advance", advance_stepwise)
        model = fit(data, replace(SMALL, members=1), threads=1).model
    count = create_replay(model, table).last_update
    assert len(seen) == count
    for update in (0, 1, 5, 6, 7, count - 1):
        step, (rows, before, loss, after) = replay(model, table, update=update), seen[update]
        assert isinstance(step, Trace)
        # Two penguins have no mass, so the table's rows and training's are numbered differently.
        assert step.rows.tolist() == np.flatnonzero(data.row_mask)[rows].tolist()
        assert step.loss == loss
        assert np.array_equal(step.network.parameters, before)
        assert np.array_equal(step.update.after, after)


def test_targets_may_be_passed_separately(model, table):
    frame = pl.read_csv(penguins.PATH, null_values="NA")
    step = replay(model, frame.drop("species"), frame["species"], update=9, member=1)
    assert np.array_equal(step.gradients, replay(model, table, update=9, member=1).gradients)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.head(300), "another length"),
        (lambda frame: frame.reverse(), "another order"),
        (
            lambda frame: frame.with_columns(pl.col("body_mass_g").replace(3750, 3751)),
            "other values",
        ),
    ],
)
def test_other_rows_are_refused(model, change, message):
    with pytest.raises(InputError, match=message):
        replay(model, change(pl.read_csv(penguins.PATH, null_values="NA")), update=0)


def test_one_different_bit_refuses_even_the_first_update(model, table):
    perturbed = model.networks[0].copy()
    perturbed.parameters[5] = np.nextafter(perturbed.parameters[5], np.float32(np.inf))
    with pytest.raises(
        InputError, match=r"can't be repeated exactly.*parameters aren't those saved"
    ):
        replay(replace(model, networks=[perturbed, model.networks[1]]), table, update=0)


def test_an_epoch_after_the_best_one_is_checked_too(model, table):
    per_epoch = create_replay(model, table).updates_per_epoch
    early = replay(model, table, update=2 * per_epoch).network
    losses = model.training.members[0].train_loss
    other = replace_first_member(
        model, best_epoch=2, train_loss=[*losses[:-1], losses[-1] * 1.00001]
    )
    other = replace(other, networks=[early, model.networks[1]])
    assert replay(other, table, update=5 * per_epoch - 1).loss > 0
    with pytest.raises(InputError, match="epoch 6's loss is"):
        replay(other, table, update=5 * per_epoch)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"update": 36}, "from 0 to 35"),
        ({"update": -1}, "update"),
        ({"update": 1.5}, "update"),
        ({"update": 0, "member": 2}, "from 0 to 1"),
        ({"update": 0, "member": -1}, "member"),
    ],
)
def test_a_step_that_was_never_taken_is_refused(model, table, arguments, message):
    with pytest.raises(InputError, match=message):
        replay(model, table, **arguments)


def test_a_model_with_no_training_record_is_refused(model, table):
    with pytest.raises(InputError, match="no record"):
        replay(replace(model, training=None), table, update=0)
