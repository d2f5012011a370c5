from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from glassnet.errors import InputError
from glassnet.tabular.ensemble.splits import Split, Splitter
from glassnet.tabular.schema import infer_schema
from tests.tabular.inspection.tables import make_customers, make_daily_sales


def make_features(row_count):
    return np.random.default_rng(0).normal(size=(row_count, 3))


def test_folds_partition_the_rows_and_are_stratified():
    classes = np.repeat([0, 1, 2], [900, 80, 20])
    folds = Splitter(Split(), infer_schema(make_features(1000), classes)).create_folds(10, seed=0)
    assert sorted(np.concatenate([fold.validation_rows for fold in folds])) == list(range(1000))
    for training_rows, validation_rows in folds:
        assert np.bincount(classes[validation_rows]).tolist() == [90, 8, 2]
        assert training_rows.tolist() == sorted(set(range(1000)) - set(validation_rows))


def test_the_seed_determines_the_folds():
    splitter = Splitter(Split(), infer_schema(make_features(50), np.arange(50) / 7))
    first, repeated, other = (splitter.partition(np.arange(50), 5, seed) for seed in (1, 1, 2))
    assert (first == repeated).all()
    assert (first != other).any()


def test_duplicates_share_a_fold_whatever_the_sign_of_zero():
    rows = make_features(100) * [0, 1, 1]
    rows[::7, 1] = np.nan
    dataset = infer_schema(np.vstack([rows, rows, rows * [-1, 1, 1]]), np.tile(rows[:, 2], 3))
    parts = Splitter(Split(is_grouped_by_duplicates=True), dataset).partition(np.arange(300), 5, 0)
    assert (parts.reshape(3, 100) == parts[:100]).all()
    assert np.bincount(parts).tolist() == [60] * 5


def test_a_group_has_one_fold_and_missing_identifiers_are_no_group():
    frame = make_customers(50)
    frame = frame.with_columns(pl.when(pl.int_range(300) >= 60).then("customer_id"))
    splitter = Splitter(Split("group", group="customer_id"), infer_schema(frame))
    parts = splitter.partition(np.arange(300), 5, seed=0)
    assert (np.ptp(parts[60:].reshape(40, 6), axis=1) == 0).all()
    assert len(set(parts[:60])) == 5


def test_there_are_no_more_folds_than_groups():
    dataset = infer_schema(make_customers(3), "usage")
    splitter = Splitter(Split("group", group="customer_id"), dataset)
    assert len(splitter.create_folds(6, seed=0)) == 3
    assert len(splitter.create_folds(6, seed=0, max_count=2)) == 2


def test_a_time_split_validates_on_later_rows_in_any_row_order():
    frame = pl.concat([make_daily_sales(100)] * 3).sample(fraction=1, shuffle=True, seed=0)
    (fold,) = Splitter(Split("time", time="day"), infer_schema(frame)).create_folds(6, seed=0)
    assert frame["day"][fold.training_rows].max() < frame["day"][fold.validation_rows].min()
    assert (len(fold.training_rows), len(fold.validation_rows)) == (210, 90)


def test_rows_without_weight_do_not_count_toward_a_fold():
    dataset = replace(infer_schema(make_daily_sales(100)), sample_weight=np.arange(100) // 90)
    (fold,) = Splitter(Split("time", time="day"), dataset).create_folds(5, seed=0)
    assert fold.validation_rows.tolist() == [97, 98, 99]
    parts = Splitter(Split(), dataset).partition(np.arange(100), 5, seed=0)
    assert np.bincount(parts[90:]).tolist() == [2] * 5


def test_a_split_by_group_and_time_separates_both():
    frame = make_customers(100).with_columns(month=pl.int_range(600) % 6)
    split = Split("group", group="customer_id", time="month")
    (fold,) = Splitter(split, infer_schema(frame, "churn")).create_folds(6, seed=0)
    training, validation = frame[fold.training_rows], frame[fold.validation_rows]
    assert training["month"].max() < validation["month"].min()
    assert not set(training["customer_id"]) & set(validation["customer_id"])
    assert (training["customer_id"].n_unique(), validation["customer_id"].n_unique()) == (70, 30)


def test_a_time_column_must_be_ordered():
    with pytest.raises(InputError, match="'plan' must hold dates or numbers"):
        Splitter(Split("time", time="plan"), infer_schema(make_customers(20)))
