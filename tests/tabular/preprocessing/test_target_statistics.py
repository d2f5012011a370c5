import numpy as np
import polars as pl
import pytest

from glassnet.tabular.preprocessing.target_statistics import (
    build_statistic_targets,
    compute_fold_statistics,
    fit_target_statistics,
)
from glassnet.tabular.schema import infer_schema


def fit_tables(frame, sample_weight=None):
    dataset = infer_schema(frame, "y")
    targets = build_statistic_targets(dataset.y, sample_weight, 0)
    return dataset, fit_target_statistics(dataset.schema, dataset.features, targets, [])


def make_frame(row_count=600):
    rng = np.random.default_rng(0)
    shops = [f"shop{n}" for n in rng.integers(0, 150, row_count)]
    sizes = rng.choice(["small", "large"], row_count)
    return pl.DataFrame({"shop": shops, "size": sizes, "y": rng.normal(size=row_count)})


def test_values_equal_a_weighted_group_by():
    weights = np.random.default_rng(1).integers(0, 3, 600).astype(float)
    frame = make_frame()
    dataset, tables = fit_tables(frame, weights)
    for table, keys in zip(tables, (["shop"], ["shop", "size"]), strict=True):
        weight = pl.lit(pl.Series(weights))
        count = (pl.col("w") > 0).sum().over(keys)
        expected = frame.with_columns(w=weight).select(
            mean=(pl.col("y") * pl.col("w")).sum().over(keys) / (pl.col("w").sum().over(keys) + 2),
            log_count=(count * 600 / (weights > 0).sum()).clip(1).log() / 4,
            is_stored=count >= 2,
        )
        is_known = dataset.features.codes[:, 0] > 0
        values = expected.to_numpy()[:, :2] * expected["is_stored"].to_numpy()[:, None]
        actual = table.transform(dataset.features)
        np.testing.assert_allclose(actual[is_known], values[is_known], atol=1e-5)


def test_no_key_comes_from_a_single_row():
    dataset, tables = fit_tables(make_frame())
    for table in tables:
        counts = np.bincount(table.get_key_codes(dataset.features))
        assert counts[0] > 0
        assert counts[1:].min() == 2


@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_row_depends_on_no_target_of_its_own_part_or_of_held_out_rows(is_ordered):
    rng = np.random.default_rng(0)
    codes, y = rng.integers(1, 6, 200), rng.normal(size=200)
    parts = np.split(np.arange(150), 3)

    def compute_inputs(changed_rows):
        changed = y + np.isin(np.arange(200), changed_rows)
        targets = build_statistic_targets(changed, None, 0)
        return compute_fold_statistics(codes, targets, parts, is_ordered)[0][:, 0]

    def find_affected_parts(changed_rows):
        differences = abs(compute_inputs(changed_rows) - compute_inputs([]))
        return [bool(part.max() > 1e-6) for part in np.split(differences, 4)]

    assert find_affected_parts(parts[1]) == [not is_ordered, False, True, True]
    assert find_affected_parts(np.arange(150, 200)) == [False] * 4


def test_unordered_integers_get_statistics_and_ordered_ones_do_not():
    rng = np.random.default_rng(0)
    postcode, age, floor = rng.integers(0, 80, (3, 4000))
    y = rng.normal(size=80)[postcode] + age / 10 + rng.normal(size=4000)
    frame = pl.DataFrame({"age": age, "area": 98_000 + postcode, "floor": floor, "y": y})
    dataset, tables = fit_tables(frame)
    assert [[source.feature_index for source in table.sources] for table in tables] == [[1]]
    new = dataset.schema.read(frame.head(3).with_columns(area=pl.Series([None, 5.0, 98_000.5])))
    assert not tables[0].transform(new).any()


@pytest.mark.parametrize("level_count", [13, 50])
@pytest.mark.parametrize("function", [np.negative, np.log])
def test_unevenly_spaced_amounts_are_not_stored_as_codes(level_count, function):
    salaries = np.random.default_rng(0).integers(30_000, 200_000, level_count).repeat(5)
    _, tables = fit_tables(pl.DataFrame({"salary": salaries, "y": function(salaries / 7)}))
    assert tables == []
