import numpy as np
import polars as pl
import pytest

from glassnet.datasets import penguins
from glassnet.tabular.inspection.leaks import find_leaks
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import infer_schema
from tests.tabular.examples import make_dataset, make_houses


def find_leaked_columns(frame, target):
    return [leak.columns for leak in find_leaks(infer_schema(frame, target))]


@pytest.mark.parametrize(
    ("target", "column"),
    [
        ("price", pl.col("price") * 1.2),
        ("price", pl.col("price").log()),
        ("band", pl.col("band").str.head(3)),
        ("band", pl.col("price")),
    ],
)
def test_a_function_of_the_target_is_found(target, column):
    frame = make_houses().select("area", "town", "noise", target, leak=column)
    assert find_leaked_columns(frame, target) == [["leak"]]


def test_a_column_that_is_filled_in_only_for_one_class_is_found():
    is_expensive = pl.col("band") == "high"
    assert find_leaked_columns(
        make_houses().select(
            "town", is_expensive=is_expensive, tax=pl.when(is_expensive).then("area")
        ),
        "is_expensive",
    ) == [["tax"]]


def test_parts_that_add_up_to_the_target_are_found():
    a, b, c = np.random.default_rng(0).integers(0, 300, (3, 500))
    assert find_leaked_columns(pl.DataFrame({"a": a, "c": c, "b": b, "total": a + b}), "total") == [
        ["a", "b"]
    ]


def test_good_predictors_are_no_leaks():
    assert not find_leaks(make_dataset("price"))
    assert not find_leaks(make_dataset("band"))
    assert not find_leaks(infer_schema(read_table(penguins.PATH), penguins.TARGET))


@pytest.mark.parametrize("rows", [12, 40, 2000])
def test_noise_is_no_leak_even_for_a_rare_class(rows):
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, 100))
    for y in (np.arange(rows) < rows / 100, random.integers(0, 8, rows), random.normal(size=rows)):
        assert not find_leaks(infer_schema(x, y))
