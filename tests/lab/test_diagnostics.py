"""Every diagnostic is true, and every remedy works. tests/lab/claims.py has the reference."""

import pytest

from glassnet.lab import messages
from glassnet.lab.messages import Focus
from glassnet.lab.playground import remedies
from glassnet.lab.playground.presets import PRESETS
from tests.lab.claims import (
    Reference,
    check_diagnostic,
    check_preset,
    check_random_runs,
    follow_remedy,
)
from tests.lab.playground import PlaygroundClient

PRESETS_BY_TITLE = {preset.title: preset for preset in PRESETS}


def test_diagnostics_and_remedies_hold_for_random_settings(monkeypatch):
    monkeypatch.setattr(remedies, "MIN_TRIAL_UPDATES", 300)
    diagnostic_counts, remedy_counts = check_random_runs(range(20))
    assert len(diagnostic_counts) >= 4
    assert remedy_counts.total() > diagnostic_counts.total() / 2


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("XOR needs a hidden layer", "underfitting"),
        ("Rate too high", "blow-up"),
        ("Dead ReLU", "dead-units"),
        ("Overfitting", "overfitting"),
        ("Zero start", "symmetry"),
    ],
)
def test_a_failure_preset_gets_its_diagnostic_and_a_remedy(title, kind):
    remedies_by_kind, _ = check_preset(PRESETS_BY_TITLE[title], 800)
    assert next(iter(remedies_by_kind)) == kind
    assert remedies_by_kind[kind]


def test_the_spiral_preset_is_learned_without_a_diagnostic():
    remedies_by_kind, state = check_preset(PRESETS_BY_TITLE["Spiral"], 6400)
    assert remedies_by_kind == {}
    assert state.losses.validation < 0.05


def test_the_best_update_survives_the_downsampling_of_a_long_run():
    client = PlaygroundClient(PRESETS_BY_TITLE["Overfitting"].query)
    reference = Reference(client.state)
    expected = min(range(600), key=lambda u: reference.move_to(u).compute_validation_loss())
    assert client.apply_action(messages.Seek(53_000)).diagnostic.reference_update == expected


@pytest.mark.parametrize("name", ["and-gate", "nand-gate", "blobs", "slope"])
@pytest.mark.parametrize("rate", [0, 0.01])
def test_slow_training_on_a_linear_set_is_not_called_underfitting(name, rate):
    client = PlaygroundClient(f"data={name}&hidden=none&rate={rate}")
    epoch_count = 40
    assert client.play_until(epoch_count * client.state.updates_per_epoch).diagnostic is None


@pytest.mark.parametrize("hidden", ["none", "4,2"])
def test_a_harmful_edit_is_named_and_undone(hidden):
    client = PlaygroundClient(f"data=slope&hidden={hidden}&update=20")
    output_weight = Focus("weight", len(client.metadata.activations) - 1, 0, 0)
    client.apply_action(messages.SetParameter(output_weight, 1000))
    state = client.play_until(21)
    assert state.diagnostic.title.startswith("Your edit at update 20")
    check_diagnostic(state)
    remedy = client.find_remedy()
    assert remedy.label == "Undo the edit at update 20"
    follow_remedy(remedy, state)


@pytest.mark.parametrize("title", ["Dead ReLU", "Rate too high"])
def test_playback_stops_at_the_first_update_with_the_problem(title):
    client = PlaygroundClient(PRESETS_BY_TITLE[title].query)
    state = client.play_until(250)
    assert state.stopped and state.diagnostic
    assert state.history.updates[-1] == state.update_count
    previous = client.apply_action(messages.Seek(state.update_count - 1))
    assert previous.dead_units == [] and previous.losses.training < 1e6
