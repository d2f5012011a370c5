"""Drift warnings, and the column statistics behind them."""

from functools import cache
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from glassnet.tabular.inspection.drift import DriftDetector
from glassnet.tabular.io import as_table
from glassnet.tabular.preprocessing.column_statistics import compute_column_statistics
from glassnet.tabular.schema import infer_schema


def make_columns(row_count, seed):
    random = np.random.default_rng(seed)
    return {
        "area": random.uniform(30, 200, row_count).round(1),
        "price": random.lognormal(12, 1, row_count).round(2),
        "income": random.pareto(1.5, row_count) * 1e4,
        "refund": random.lognormal(4, 1, row_count) * (random.random(row_count) < 0.1),
        "balance": random.standard_t(3, row_count) * 500,
        "flag": (np.arange(row_count) % 100 == 7).astype(float),
        "optional": np.where(random.random(row_count) < 0.7, np.nan, random.random(row_count)),
        "sold": np.datetime64("2022-01-01") + random.integers(0, 730, row_count),
        "town": random.choice(["Ayr", "Bath", "Cork"], row_count).astype(object),
    }


@cache
def create_detector(row_count=400):
    dataset = infer_schema(make_columns(row_count, 0), np.arange(row_count) / 7)
    statistics = compute_column_statistics(dataset.schema, dataset.features)
    model = SimpleNamespace(schema=dataset.schema, column_statistics=statistics)
    return dataset.schema, DriftDetector(model)


def find_drift(columns, training_row_count=400):
    schema, detector = create_detector(training_row_count)
    table = as_table(columns)
    return [warning.message for warning in detector.find_warnings(table, schema.read(table))]


@pytest.mark.parametrize("training_row_count", [40, 400, 5000])
def test_new_samples_of_any_size_give_no_warning(training_row_count):
    for seed, row_count in enumerate([1, 2, 3, 5, 10, 30, 100, 1000, 5000] * 8, 1):
        assert find_drift(make_columns(row_count, seed), training_row_count) == []


def test_segment_within_the_training_range_gives_no_warning():
    columns = make_columns(20_000, 1)
    for mask in columns["flag"] == 1, columns["area"] > 195, columns["refund"] > 0:
        assert find_drift({name: values[mask] for name, values in columns.items()}) == []


@pytest.mark.parametrize(
    "name, factor, row_count, side",
    [
        ("area", 100, 1, "above"),
        ("area", 100, 5000, "above"),
        ("area", 0.01, 20, "below"),
        ("price", 100, 20, "above"),
        ("price", 0.01, 200, "below"),
        ("refund", 100, 200, "above"),
    ],
)
def test_changed_unit_is_reported(name, factor, row_count, side):
    columns = make_columns(row_count, 1)
    (message,) = find_drift(columns | {name: columns[name] * factor})
    assert message.startswith(f"column '{name}'") and f"far {side}" in message


@pytest.mark.parametrize("first_day, row_count", [("2024-01-15", 30), ("2031-01-01", 1)])
def test_dates_after_the_last_training_date_are_reported(first_day, row_count):
    dates = np.datetime64(first_day) + np.arange(row_count)
    (message,) = find_drift(make_columns(row_count, 1) | {"sold": dates})
    assert "100% of its values after the last training date (about 2024-01-0" in message


@pytest.mark.parametrize("name", ["area", "sold", "town"])
@pytest.mark.parametrize("row_count, training_row_count", [(3, 40), (3000, 400)])
def test_all_missing_column_is_reported(name, row_count, training_row_count):
    columns = make_columns(row_count, 1) | {name: [None] * row_count}
    (message,) = find_drift(columns, training_row_count)
    assert f"'{name}' is missing in all {row_count:,} rows" in message


def test_missing_values_that_training_explains_give_no_warning():
    assert find_drift(make_columns(10, 1) | {"optional": [None] * 10}) == []
    assert find_drift(make_columns(1, 1) | {"area": [None]}) == []
    assert find_drift(make_columns(10, 1) | {"town": ["Oz"] * 10}) == []  # unknown, not missing


def test_constant_column_has_no_range_to_leave():
    dataset = infer_schema(np.zeros((100, 1)), np.arange(100) / 7)
    assert compute_column_statistics(dataset.schema, dataset.features)[0].value_range is None


def test_batches_are_judged_jointly():
    schema, detector = create_detector()
    blank, complete = make_columns(2, 1) | {"area": [None] * 2}, make_columns(2, 2)

    def count_warnings(*batches):
        counts = detector.create_empty_counts()
        for table in map(as_table, batches):
            counts = counts.merge(detector.count(table, schema.read(table)))
        return len(detector.create_warnings(counts))

    assert count_warnings() == count_warnings(blank) == count_warnings(blank, blank, complete) == 0
    assert count_warnings(blank, blank) == 1


@pytest.mark.parametrize(
    "values",
    [
        np.arange(13) * 2500.0 + 30_000,
        np.array([0.0, 1.0] * 10),
        np.array([-1.7e308, 0, 1.7e308]),
        np.array([0, 5e-324, 1e-323]),
        1.7e15 + np.arange(3.0),
    ],
)
def test_stored_bounds_enclose_the_values_and_equal_none_of_them(values):
    dataset = infer_schema(values[:, None], np.arange(len(values)) / 7)
    (statistics,) = compute_column_statistics(dataset.schema, dataset.features)
    bounds = msgspec.structs.astuple(statistics.value_range)
    assert np.isfinite(bounds).all() and not np.isin(bounds, values).any()
    assert bounds[0] < values.min() and values.max() < bounds[-1]
