"""Out-of-fold predictions come from the saved members, and no row's target reaches its own."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from glassnet.errors import InputError
from glassnet.tabular.ensemble.fitting import fit
from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
from glassnet.tabular.ensemble.members import MemberRun, MemberTask, ValidationSet
from glassnet.tabular.ensemble.out_of_fold import compute_out_of_fold
from glassnet.tabular.ensemble.replay import replay
from glassnet.tabular.ensemble.selection import select_subensembles
from glassnet.tabular.ensemble.splits import Split
from glassnet.tabular.schema import infer_schema
from glassnet.tabular.serialization import model_file
from tests.tabular.examples import QUICK, make_dataset


def make_shops(row_count, shop_count, effect=0.0):
    rng = np.random.default_rng(0)
    shops = rng.integers(0, shop_count, row_count)
    y = effect * rng.normal(size=shop_count)[shops] + rng.normal(size=row_count)
    sizes = rng.choice([*"abc"], row_count)
    return pl.DataFrame({"shop": [f"shop{n}" for n in shops], "size": sizes, "y": y})


def compute_relative_error(dataset, predictions):
    is_scored = ~np.isnan(predictions)
    return np.mean((predictions - dataset.y)[is_scored] ** 2) / dataset.y[is_scored].var()


def test_a_random_target_with_5000_levels_does_not_beat_the_baseline():
    dataset = infer_schema(make_shops(15_000, 5000), "y")
    model, out_of_fold = fit(dataset, Hyperparameters(epochs=3, members=4))
    assert len(model.encoder.statistics) == 2
    assert 0.995 < compute_relative_error(dataset, out_of_fold.predictions) < 1.01


def test_statistics_do_not_cross_groups():
    frame = make_shops(2000, 100, effect=3).with_columns(owner=pl.col("shop"))
    dataset = infer_schema(frame, "y", ["owner"])
    errors = [
        compute_relative_error(dataset, fit(dataset, QUICK, split=split).out_of_fold.predictions)
        for split in (Split(), Split("group", group="owner"))
    ]
    assert errors[0] < 0.2
    assert errors[1] > 0.95


def test_a_saved_model_reproduces_the_out_of_fold_predictions(tmp_path):
    dataset = infer_schema(make_shops(600, 60, effect=1), "y")
    dataset = replace(dataset, sample_weight=np.arange(600) % 3.0)
    model, expected = fit(dataset, Hyperparameters(epochs=5))
    model_file.save(model, tmp_path / "model")
    actual = compute_out_of_fold(model_file.load(tmp_path / "model"), dataset)
    assert np.isfinite(expected.predictions).all()
    np.testing.assert_allclose(actual.predictions, expected.predictions, atol=1e-12)
    with pytest.raises(InputError, match="trained with sample weights"):
        compute_out_of_fold(model, replace(dataset, sample_weight=None))


def test_a_split_by_time_scores_later_rows_and_saves_a_model_of_all_rows():
    days = np.arange(600)
    y = np.where(days < 500, 0, 10) + np.random.default_rng(0).normal(size=600) + days / 100
    frame = pl.DataFrame({"day": np.datetime64("2020-01-01") + days, "y": y})
    dataset = infer_schema(frame, "y")
    model, out_of_fold = fit(dataset, Hyperparameters(members=4), split=Split("time", time="day"))
    assert np.isnan(out_of_fold.predictions).tolist() == [True] * 420 + [False] * 180
    assert np.mean((y - out_of_fold.predictions)[-50:]) > 7
    assert abs(np.mean((y - model.predict(frame))[-50:])) < 4
    with pytest.raises(InputError, match="every member trained on all rows"):
        compute_out_of_fold(model, dataset)


@pytest.mark.parametrize("slope", [0, 0.5])
def test_the_reported_error_holds_on_later_rows(slope):
    days = np.arange(900)
    y = slope * days + np.random.default_rng(0).normal(0, 5, 900)
    frame = pl.DataFrame({"day": np.datetime64("2020-01-01") + days, "y": y})
    split = Split("time", time="day")
    dataset = infer_schema(frame[:720], "y")
    model, out_of_fold = fit(dataset, Hyperparameters(members=4), split=split)
    reported = np.nanmean((out_of_fold.predictions - y[:720]) ** 2) ** 0.5
    actual = np.mean((model.predict(frame[720:]) - y[720:]) ** 2) ** 0.5
    assert (reported, actual) == pytest.approx((5, 5), abs=1)
    assert replay(model, frame[:720], update=0).loss < 1  # it verifies the whole run


def test_validation_rows_replace_the_folds():
    dataset = make_dataset("band")
    validation = dataset.schema.read_dataset(make_dataset("band", 90, seed=1).table)
    model, out_of_fold = fit(dataset, QUICK, validation=validation)
    assert [member.fold for member in model.training.members] == [None, None]
    assert np.mean(out_of_fold.predictions.argmax(axis=1) == validation.y) > 0.7


class TestSelection:
    """Two configurations with two epochs each. Every target is 0, so an output is an error."""

    def run_selection(self, errors_by_fold):
        config = fit(make_dataset("price", 20), QUICK).model.training.members[0].config
        runs, validation_sets = [], {}
        for fold, errors in enumerate(errors_by_fold):
            for name, outputs in errors.items():
                task = MemberTask(len(runs), config.__replace__(name=name), fold)
                runs.append(MemberRun(task, None, [], np.array(outputs, float), {}))
            validation_sets[fold] = ValidationSet(np.arange(2), None, None, np.zeros(2), np.ones(2))
        return select_subensembles(runs, validation_sets, lambda rows: rows % 2)

    def get_choices(self, subensembles):
        return [
            [(s.best_epoch, s.weight) for s in part.selections.values()] for part in subensembles
        ]

    def test_each_fold_gets_the_choice_of_the_others(self):
        first = {"a": [[1, 1], [2, 2]], "b": [[9, 9], [5, 5]]}
        second = {"a": [[9, 9], [3, 3]], "b": [[-3, -3], [9, 9]]}
        saved, scored = self.run_selection([first, second])
        assert self.get_choices(saved) == self.get_choices(scored)
        assert self.get_choices(saved) == [[(2, 0.5), (1, 0.5)], [(1, 1), (2, 0)]]

    def test_each_half_of_a_single_fold_gets_the_choice_of_the_other(self):
        saved, scored = self.run_selection([{"a": [[0, 3], [1, 0]]}])
        assert self.get_choices(saved) == [[(2, 1)]]
        assert [part.row_indices.tolist() for part in scored] == [[0], [1]]
        assert self.get_choices(scored) == [[(2, 1)], [(1, 1)]]
