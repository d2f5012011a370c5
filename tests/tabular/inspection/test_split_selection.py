import numpy as np
import polars as pl
import pytest

from glassnet.datasets import penguins
from glassnet.errors import InputError
from glassnet.tabular.inspection.split_selection import choose_split
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import infer_schema
from tests.tabular.inspection.tables import (
    make_answers,
    make_customers,
    make_daily_sales,
    make_people,
    make_stores,
)

CUSTOMERS, SALES = make_customers(), make_daily_sales()
MONTHS = pl.Series("month", np.datetime64("2024-01-01") + np.arange(1200) % 6 * 31)
STORE_DAYS = pl.concat(SALES.select(pl.lit(name).alias("store"), pl.all()) for name in "abc")


def shuffle_rows(frame):
    return frame.sample(fraction=1, shuffle=True, seed=0)


def choose_for(frame, ignore=(), **options):
    split, dataset = choose_split(infer_schema(frame, ignore=ignore), **options)
    return split, [column.name for column in dataset.schema.feature_columns]


@pytest.mark.parametrize("name", ["customer_id", "customerID", "Patient", "loan_id", "kunde"])
@pytest.mark.parametrize("is_ignored", [False, True])
def test_an_identifier_groups_rows_and_is_no_feature(name, is_ignored):
    frame = shuffle_rows(CUSTOMERS).rename({"customer_id": name})
    split, features = choose_for(frame, [name] * is_ignored)
    assert (split.kind, split.column) == ("group", name)
    assert split.description == f"grouped by {name}: 200 values in 1,200 rows"
    assert sorted(features) == ["age", "fee", "income", "plan", "usage"]


def test_a_numeric_identifier_groups_rows():
    split, features = choose_for(CUSTOMERS.with_columns(pl.col("customer_id").rank("dense") * 7))
    assert split.group == "customer_id"
    assert "customer_id" not in features


def test_without_an_identifier_a_measurement_that_tells_individuals_apart_groups_rows():
    split, features = choose_for(CUSTOMERS.drop("customer_id"))
    assert split.group in {"fee", "income"}
    assert split.group in features


@pytest.mark.parametrize("order", ["customer_id", "month"])
def test_monthly_rows_of_a_few_customers_are_grouped(order):
    frame = CUSTOMERS.clone().insert_column(1, MONTHS).sort(order, maintain_order=True)
    split, _ = choose_for(frame)
    assert (split.kind, split.group, split.time) == ("group", "customer_id", None)


def test_short_lived_groups_in_time_order_are_split_by_both():
    days = pl.Series("day", np.datetime64("2020-01-01") + np.arange(1200))
    split, _ = choose_for(CUSTOMERS.clone().insert_column(1, days))
    assert (split.group, split.time) == ("customer_id", "day")


TIME_ORDERED = {
    "ascending": SALES,
    "descending": SALES.reverse(),
    "nearly sorted": SALES[np.argsort(np.arange(360) + np.random.default_rng(0).normal(0, 5, 360))],
    "each store in turn": STORE_DAYS,
    "all stores each day": STORE_DAYS.sort("day"),
    "day numbers": SALES.with_columns(day=pl.int_range(360) + 1),
}


@pytest.mark.parametrize("frame", TIME_ORDERED.values(), ids=TIME_ORDERED)
def test_rows_in_time_order_are_split_by_time(frame):
    split, features = choose_for(frame)
    assert (split.kind, split.column) == ("time", "day")
    assert len(features) == frame.width - 1


def test_an_ignored_date_still_orders_the_rows():
    assert choose_for(STORE_DAYS, ["day"])[0].time == "day"


INDEPENDENT = {
    "date of birth": make_people(),
    "sorted by date of birth": make_people().sort("date_of_birth"),
    "shuffled dates": shuffle_rows(SALES),
    "sorted measurement": make_stores().sort("discount"),
    "store id": make_stores(),
    "many small stores": make_stores(1200, 200),
    "few distinct rows": make_answers(1000, 4, is_learnable=True),
    "lookup table": make_answers(1000, 6).with_columns(label=pl.col("q0") != pl.col("q1")),
    "chance repeats": make_answers(1500, 10, is_learnable=True),
}


@pytest.mark.parametrize("frame", INDEPENDENT.values(), ids=INDEPENDENT)
def test_independent_rows_get_a_plain_random_split(frame):
    split, features = choose_for(frame)
    assert (split.kind, split.is_grouped_by_duplicates) == ("random", False)
    assert len(features) == frame.width - 1


def test_the_penguins_get_a_random_split():
    dataset = infer_schema(read_table(penguins.PATH), penguins.TARGET)
    assert choose_split(dataset)[0].kind == "random"


COPIED = {
    "ten binary columns": make_answers(300, 10, copy_count=5),
    "six binary columns": make_answers(100, 6, copy_count=5),
    "resampled": make_answers(300, 12).sample(1500, with_replacement=True, seed=0),
    "some rows twice": pl.concat([make_people(), make_people()[:100]]),
}


@pytest.mark.parametrize("frame", COPIED.values(), ids=COPIED)
@pytest.mark.parametrize("option", [None, "random"])
def test_duplicate_rows_share_a_fold(frame, option):
    split, _ = choose_for(frame, split=option)
    assert (split.kind, split.is_grouped_by_duplicates) == ("random", True)
    assert "copies" in split.description


def test_options_override_the_structure():
    assert choose_for(SALES, split="random")[0].kind == "random"
    assert choose_for(shuffle_rows(SALES), time="DAY")[0].time == "day"
    split, features = choose_for(make_stores(), group="1")
    assert (split.group, split.is_requested) == ("store_id", True)
    assert "store_id" not in features


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "churn"}, "is the target"),
        ({"group": "customer"}, "nearest is 'customer_id'"),
        ({"group": "constant"}, "at least 2 different values"),
        ({"time": "constant"}, "at least 2 different values"),
        ({"split": "time"}, "split must be 'random'"),
        ({"split": "random", "group": "plan"}, "can't be combined"),
    ],
)
def test_invalid_options_are_errors(options, message):
    with pytest.raises(InputError, match=message):
        choose_for(CUSTOMERS.select(pl.lit(1).alias("constant"), pl.all()), **options)
