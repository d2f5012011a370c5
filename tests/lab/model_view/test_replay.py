"""The view's replay shows what Python returns, and nothing of a run that it can't repeat."""

import numpy as np
import pytest

from glassnet.lab.model_view import view
from glassnet.lab.model_view.heatmap import MAX_CELLS_PER_AXIS, create_heatmap
from glassnet.tabular.ensemble.replay import replay
from tests.lab.model_view.models import (
    Client,
    get_customer_model,
    get_house_model,
    make_customers,
    make_houses,
    make_letters,
    perturb_member,
    train,
)


@pytest.fixture(scope="module")
def model():
    return get_house_model()


@pytest.fixture(scope="module")
def client(model):
    return Client(model, make_houses())


def test_every_route_to_an_update_shows_the_step_that_python_returns(model, client):
    opened = client.open_run("member=2&focus=weight.1.3.7")
    last, per_epoch = opened["metadata"]["lastUpdate"], opened["state"]["updatesPerEpoch"]
    routes = [("Seek", last // 2), ("Seek", 0), ("FinishEpoch", per_epoch), ("Reset", 0)]
    for action, update in [*routes, ("Seek", last - 1)]:
        state = client.apply_action(action, updateCount=update)
        assert (state["updateCount"], state["nextPhase"]) == (update, 0)
        for _ in range(4):
            state = client.apply_action("Step")
        step = replay(model, make_houses(), update=update, member=1)
        assert [row["rowNumber"] for row in state["batchPredictions"]] == (step.rows + 2).tolist()
        assert state["batchRowLosses"] == step.row_losses.tolist()
        gradients = state["batch"]["gradients"][1]["weights"]
        assert gradients == {"3": step.weight_gradients[1][3].tolist()}
        assert state["inspection"]["parameter"]["before"] == step.network.weights[1][3, 7]
    assert f"ends at update {last}" in client.apply_action("Step")["error"]


def assert_inspection_is_consistent(inspection):
    chain_rule, parameter = inspection["chainRule"], inspection["parameter"]
    factors = [factor["values"] for factor in chain_rule["factors"]]
    assert np.prod(factors, axis=0) == pytest.approx(chain_rule["products"], abs=1e-6)
    assert parameter["gradient"] != 0 and parameter["gradientCheck"]["agrees"]
    assert parameter["optimizerFormulas"][-1]["value"] == pytest.approx(parameter["step"], rel=1e-3)


@pytest.mark.parametrize("layer", [0, 1, 2])
def test_inspector_holds_with_text_statistics_and_each_optimizer(layer):
    model, frame = get_customer_model(), make_customers()
    assert model.encoder.statistics and model.encoder.vocabularies
    gradients = replay(model, frame, update=9).weight_gradients[layer]
    unit, source = np.unravel_index(abs(gradients).argmax(), gradients.shape)
    query = f"update=9&phase=update&focus=weight.{layer}.{unit}.{source}"
    inspection = Client(model, frame).open_run(query)["state"]["inspection"]
    assert inspection["parameter"]["gradient"] == gradients[unit, source]
    assert_inspection_is_consistent(inspection)


def test_class_weights_are_in_the_chain_rule():
    model = train(make_letters(), {"class_weights": list(range(1, 27))}, epochs=2)
    opened = Client(model, make_letters()).open_run("update=3&phase=update")
    assert opened["metadata"]["hasSampleWeights"]
    assert_inspection_is_consistent(opened["state"]["inspection"])


def test_only_the_saved_update_has_the_saved_parameters(client):
    saved_update = client.open_run()["metadata"]["savedUpdate"]
    assert client.apply_action("Seek", updateCount=saved_update)["hasSavedParameters"]
    assert not client.apply_action("Seek", updateCount=saved_update // 2)["hasSavedParameters"]


def test_link_cannot_show_a_step_after_the_last(client):
    last = client.open_run()["metadata"]["lastUpdate"]
    state = client.open_run(f"update={last}&phase=update")["state"]
    assert (state["nextPhase"], state["batch"]["update"]) == (0, last)


def test_run_cannot_be_edited(client):
    focus = client.open_run()["state"]["focus"]
    assert "error" in client.apply_action("SetLearningRate", value=0.1)
    assert "error" in client.apply_action("SetParameter", focus=focus, value=0.1)
    for query in ("edits=0:5:0.1", "member=5", "member=0", "update=99999"):
        assert "error" in client.open_run(query)


def test_verification_progress_rises_to_one(model, monkeypatch):
    monkeypatch.setattr(view, "PROGRESS_INTERVAL_SECONDS", -1)
    client = Client(model, make_houses())
    fractions = [client.send_request("VerifyReplay", member=0)["fraction"] for _ in range(70)]
    assert fractions == sorted(fractions)
    assert fractions[0] < 0.1 < fractions[15] < 0.9 < fractions[-1] == 1


def test_run_that_differs_from_its_record_is_never_opened(model):
    client = Client(perturb_member(model, 0), make_houses())
    for response in (
        client.open_run(),
        client.send_request("VerifyReplay", member=0),
        client.open_run(),
    ):
        assert "can't be repeated exactly" in response["error"]
    assert "state" in client.open_run("member=2")


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (None, "--data TABLE"),
        (make_houses(seed=1), "rows.csv has other rows"),
        (make_houses().reverse(), "in their order"),
        (make_houses().drop("price"), "no column 'price'"),
    ],
)
def test_replay_without_the_training_table_gives_the_reason(model, frame, reason):
    client = Client(model, frame)
    assert reason in client.send_request("GetSummary")["replayUnavailableReason"]
    assert reason in client.open_run()["error"]


def test_heatmap_is_bounded_and_keeps_an_outlier():
    matrix = np.full((1000, 700), 0.04)
    matrix[999, 0] = -4
    heatmap = create_heatmap(matrix)
    levels = np.frombuffer(heatmap.levels, np.int8).reshape(heatmap.shape)
    assert levels.shape == (MAX_CELLS_PER_AXIS, MAX_CELLS_PER_AXIS)
    assert (heatmap.max_magnitude, levels[-1, 0]) == (4, -127)
    assert np.count_nonzero(levels != 13) == 1
