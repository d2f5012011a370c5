"""The playground's runs, tables and exports, without a browser."""

import numpy as np
import pytest

from glassnet import InputError
from glassnet.datasets import penguins
from glassnet.datasets.toy_sets import TOY_SETS
from glassnet.lab import messages
from glassnet.lab.playground.view import create_playground_view
from glassnet.tabular.io import read_table
from glassnet.tabular.serialization import model_file
from tests.lab.playground import PlaygroundClient, create_lab, upload_table


def open_table(lines, query=""):
    lab = create_lab()
    return PlaygroundClient(upload_table(lab, "\n".join(lines).encode()) + query, lab)


@pytest.mark.parametrize("name", TOY_SETS)
def test_every_toy_set_can_be_learned(name):
    client = PlaygroundClient(f"data={name}&split=80&hidden=16,16,16&optimizer=adam&rate=0.01")
    while client.state.losses.validation > 0.1:
        assert client.state.epoch < 200
        client.apply_action(messages.Play(100))


@pytest.mark.parametrize("name", TOY_SETS)
def test_the_default_network_learns_with_relu(name):
    client = PlaygroundClient(f"data={name}&activation=relu")
    assert client.state.dead_units == []
    exec(client.state.python_script, variables := {})
    losses = variables["trainer"].advance(4000)
    # Two layers of 4 and 2 units can fit only a little of the spiral or the hills.
    ratio = 1 if name in ("spiral", "hills") else 0.5
    assert losses[-100:].mean() < ratio * client.metadata.initial_losses.training


def test_playing_on_after_a_blow_up_ends_at_the_last_finite_update():
    client = PlaygroundClient("data=slope&hidden=none&rate=1.0")
    client.play_until(10_000)
    for _ in range(2):
        state = client.play_until(10_000)
        assert state.stopped
        assert state.warning.startswith(f"update {state.update_count + 1} overflows")


@pytest.mark.parametrize(
    "query",
    [
        "data=three&loss=squared-error&inputs=x2,x1x1,sin1&optimizer=momentum&penalty=l1&noise=20",
        "data=three&loss=binary-cross-entropy&hidden=none&start=zero",
        "data=hills&optimizer=adam&penalty=l2&seed=4&edits=0:3:0.5,20:rate:0.1,20:1:-2.0,90:2:1.0",
        "data=and-gate&loss=cross-entropy&activation=relu",
        "table",
        "table&target=3",
        "table&target=8&task=regression",
    ],
)
def test_the_script_and_the_model_file_reproduce_the_run(query, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab, table_path = create_lab(), tmp_path / "it's.csv"
    if query.startswith("table"):
        table_path.write_bytes(penguins.PATH.read_bytes())
        query = query.replace("table", upload_table(lab, table_path.read_bytes(), table_path.name))
    client = PlaygroundClient(f"{query}&update=60", lab)
    if not table_path.exists():
        table_path.write_bytes(client.export_file("rows"))
    exec(client.state.python_script, variables := {})
    net, dataset = variables["net"], variables["rows"]
    assert [w.tolist() for w in net.weights] == [layer.weights for layer in client.state.parameters]

    (tmp_path / "model").write_bytes(client.export_file("model"))
    model, table = model_file.load(tmp_path / "model"), read_table(table_path)
    predictions = model.predict(table)[dataset.row_numbers - min(dataset.row_numbers)]
    assert predictions == pytest.approx(model.decode(net.predict(dataset.X)))
    if not dataset.class_names:
        targets = model.schema.read_dataset(table).y
        assert np.mean(predictions) == pytest.approx(targets.mean(), abs=targets.std())


def test_a_reload_reuses_the_open_run_and_does_not_repeat_it():
    create_session = create_playground_view().create_session
    first, second = (create_session("edits=5:rate:0.1&update=2000") for _ in range(2))
    first.run.timeout_seconds, second.run.timeout_seconds = 600, 0
    first.seek_to_url_position()
    second.seek_to_url_position([first])
    assert second.run.seek_target is None
    assert second.get_state() == first.get_state()


def test_a_large_table_is_sampled_and_a_last_column_of_dates_is_not_the_target():
    lines = [f"{row % 97},{row % 89 / 7},2020-01-{row % 28 + 1:02}" for row in range(6000)]
    metadata = open_table(["a,b,day", *lines]).metadata
    assert metadata.table.target == 2
    assert len(metadata.examples.row_names) == 5000
    assert "Using 5,000 of 6,000 rows, picked at random." in metadata.table.notes


def test_a_mostly_empty_last_column_is_not_the_target():
    comments = ["late", "wet", *[""] * 8]
    lines = [f"{row % 7},{'ab'[row % 3 > 0]},{comments[row % 10]}" for row in range(100)]
    assert open_table(["x,kind,comments", *lines]).metadata.table.target == 2


@pytest.mark.parametrize("content", [b"", b"only\n1\n2\n", b"a,b\n1,2\n", b"\x89PNG\r\n\x1a\n\0\0"])
def test_a_table_with_nothing_to_learn_is_rejected(content):
    with pytest.raises(InputError):
        upload_table(create_lab(), content)
