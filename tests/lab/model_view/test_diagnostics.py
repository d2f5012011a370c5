"""Each check fails on a model with that fault, and on no healthy one."""

import re
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import pytest

from glassnet.datasets import penguins
from glassnet.tabular.inspection import train_model
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import infer_schema
from tests.lab.model_view.models import Client, get_house_model, make_houses, train


def get_failures(model, frame):
    diagnostics = Client(model, frame).send_request("GetDiagnostics")["diagnostics"]
    return {item["title"]: item for item in diagnostics if item["status"] == "failed"}


def test_healthy_models_pass_every_check():
    assert get_failures(get_house_model(), make_houses()) == {}
    assert (
        get_failures(train_model(infer_schema(read_table(penguins.PATH), "species")).model, None)
        == {}
    )


def test_leak_is_named():
    frame = make_houses().select(pl.col("price").mul(0.2).alias("tax"), pl.all())
    leak = get_failures(train(frame, epochs=3), frame)["A column may leak the target"]
    assert "'tax' leaks 'price'" in leak["evidence"]


def test_loss_spike_is_reported_with_its_epoch():
    model = train(make_houses(), learning_rate=2, activation="relu")
    failure = get_failures(model, make_houses())["Training was unstable"]
    member, epoch = failure["replayPosition"]
    peak = float(re.search(r"up to (\S+) in", failure["evidence"])[1].replace(",", ""))
    assert peak == pytest.approx(model.training.members[member].train_loss[epoch], rel=0.01)


def test_dead_layer_is_counted():
    model = train(make_houses(), activation="relu", epochs=2, members=1)
    model.networks[0].biases[1][2:] = -1e6
    evidence = get_failures(model, make_houses())["Most units of a layer are dead"]["evidence"]
    inputs = model.encoder.transform(model.schema.read(make_houses()))
    dead_count = (model.networks[0].trace(inputs).scores[1] <= 0).all(0).sum()
    assert dead_count >= 10 and f"{dead_count} of the 12 in layer 2" in evidence


def test_model_of_noise_is_no_better_than_the_baseline():
    noise = pl.DataFrame(np.random.default_rng(1).normal(size=(150, 8)))
    assert list(get_failures(train(noise), noise)) == ["No better than the baseline"]


@pytest.mark.parametrize(("saved_epoch", "is_overfitted"), [(2, False), (4, True)])
def test_overfitting_counts_only_up_to_the_saved_epoch(saved_epoch, is_overfitted):
    model = get_house_model()
    curves = {"train_loss": [0.4, 0.3, 0.2, 0.1], "validation_loss": [0.4, 0.2, 0.3, 0.35]}
    members = [
        msgspec.structs.replace(member, best_epoch=saved_epoch, **curves)
        for member in model.training.members
    ]
    model = replace(model, training=msgspec.structs.replace(model.training, members=members))
    failures = get_failures(model, None)
    assert list(failures) == ["Overfitting in every member"] * is_overfitted
    assert all("0.2 after epoch 2, but 0.35" in item["evidence"] for item in failures.values())
