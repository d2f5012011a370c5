import datetime as dt
import os
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from glassnet.errors import InputError
from glassnet.tabular.schema import ColumnOverrides, infer_schema
from tests.tabular.forms import decode_features


@pytest.mark.parametrize("repeats", [2, 20])
@pytest.mark.parametrize("convert", [lambda f: f, pl.from_pandas, pa.Table.from_pandas])
def test_every_type_of_column(convert, repeats):
    frame = pd.DataFrame(
        {
            "small": np.array([0.5, 2, np.nan], np.float32),
            "whole": pd.array([7, None, 3], "Int64"),
            "money": [Decimal("1.234"), None, Decimal(2)],
            "flag": pd.array([True, False, None], "boolean"),
            "kind": pd.Categorical(["b", None, "a"], ["z", "b", "a"]),
            "when": pd.to_datetime(["1970-01-02 13:00+01:00", None, "1970-01-03 01:00+01:00"]),
            "wait": pd.to_timedelta([90, None, 1], "s"),
            "clock": [dt.time(6), dt.time(18), None],
            "nested": [[1], [2], []],
        }
    )
    frame = convert(pd.concat([frame] * repeats, ignore_index=True))
    data = infer_schema(frame, [0, 1] * (3 * repeats // 2))
    for features in (data.features, data.schema.read(frame), data.schema.read(frame[:3])):
        assert {
            name: cells[:3] for name, cells in decode_features(data.schema, features).items()
        } == {
            "small": [0.5, 2, None],
            "whole": [7, None, 3],
            "money": [1.234, None, 2],
            "flag": ["True", "False", ""],
            "kind": ["b", "", "a"],
            "when": [1.5, None, 2],
            "wait": [90, None, 1],
            "clock": [0.25, 0.75, None],
        }


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (pd.cut([1, 7, np.nan], [0, 5, 9]), ["(0, 5]", "(5, 9]", ""]),
        (pd.PeriodIndex(["1970-01", "1970-02", None], freq="M"), [0, 31, None]),
        (
            pd.array([dt.date(1970, 1, 2), dt.date(1970, 1, 3), None], "date32[pyarrow]"),
            [1, 2, None],
        ),
        (pd.PeriodIndex(["1970Q1", "1970Q2", None], freq="Q"), [0, 90, None]),
        (pd.PeriodIndex(["1970-01-05", "1970-01-14", None], freq="W"), [4, 11, None]),
        ([(1, 2), (3, 4), pd.NA], ["(1, 2)", "(3, 4)", ""]),
    ],
)
def test_pandas_own_types(cells, values):
    frame = pd.concat([pd.DataFrame({"x": cells})] * 10)
    data = infer_schema(frame, [0, 1] * 15)
    assert decode_features(data.schema, data.features)["x"] == values * 10
    assert decode_features(data.schema, data.schema.read(frame[:3]))["x"] == values


@pytest.mark.parametrize(
    "y",
    [
        np.array([0, 1, 0], "M8[D]"),
        np.array([0, 1, 0], "m8[ns]") * 10**9,
        pd.Series(pd.to_datetime([0, 1, 0], unit="D", utc=True)).dt.tz_convert("Asia/Tokyo"),
    ],
)
def test_dates_as_classes(y):
    assert infer_schema(np.eye(3), y, task="classification").y.tolist() == [0, 1, 0]


def test_an_array_of_numbers_keeps_every_column_and_is_not_copied():
    X = np.c_[np.arange(30.0), np.ones(30), np.full(30, np.nan)]
    data = infer_schema(X, np.arange(30) % 2)
    assert [column.kind for column in data.schema.columns] == ["number"] * 3
    assert np.shares_memory(data.features.numbers, X)
    X[4, 1] = np.inf
    with pytest.raises(InputError, match="row 5, column '2': 'inf' is not a finite number"):
        data.schema.read(X)


def test_rows_as_lists_or_dictionaries():
    schema = infer_schema(
        [{"a": 1.5, "b": "u"}, {"a": 2, "b": "v"}, {"b": "u"}] * 2, [0, 1, 0] * 2
    ).schema
    for rows in ([[None, "v"], [3, "u"]], [{"b": "v"}, {"a": "3", "b": "u"}]):
        assert decode_features(schema, schema.read(rows)) == {"a": [None, 3], "b": ["v", "u"]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.ones(2), "Reshape your data"),
        ([[1, 2], [3]], "rows differ in length"),
        ({"a": [1], "b": [1, 2]}, "same length"),
        (np.ones((2, 2), complex), "Complex data"),
        (np.ones((3, 2)), "3 rows and the target 2"),
    ],
)
def test_what_is_no_table(data, message):
    with pytest.raises(InputError, match=message):
        infer_schema(data, [0, 1])


@pytest.mark.parametrize(("library", "absent"), [("pandas", "pyarrow"), ("polars", "pandas")])
def test_frames_need_no_other_library(library, absent):
    program = f"""
import sys
sys.modules["pyarrow"] = sys.modules["{absent}"] = None
from {library} import DataFrame
from glassnet.tabular.schema import infer_schema
frame = DataFrame(dict(a=[1.5, None] * 20, b=["u", "v"] * 20, y=["p", "q"] * 20))
print(infer_schema(frame, frame["y"]).schema.read(frame[1:2]).codes.tolist())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[[2, 2]]\n"


@pytest.mark.parametrize("row_count", [1, 16, 17])
def test_a_timedelta_array_is_in_seconds_at_any_length(row_count):
    X = (np.arange(40) * 90 * 10**9).astype("m8[ns]").reshape(-1, 1)
    features = infer_schema(X, np.arange(40) % 2).schema.read(X[:row_count])
    assert features.numbers[:, 0].tolist() == [90 * i for i in range(row_count)]


@pytest.mark.parametrize("row_count", [3, 30])
@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("dtypes", [("f8", "f4"), ("f4", "f8")])
def test_float_labels_match_in_either_precision(dtypes, create_frame, row_count):
    doses = np.resize([0.1, 0.2, 0.7], 30)
    fitted, given = (create_frame({"dose": doses.astype(dtype)}) for dtype in dtypes)
    dataset = infer_schema(fitted, [0, 1] * 15, overrides=ColumnOverrides(category=["dose"]))
    assert dataset.schema.read(given[:row_count]).codes[:, 0].tolist() == [1, 2, 3] * (
        row_count // 3
    )


@pytest.mark.parametrize("cells", [[True, False], ["TRUE", "FALSE"], pd.array([True, False])])
def test_booleans_are_read_as_a_column_of_zeros_and_ones(cells):
    schema = infer_schema({"member": [0, 1, 1, 0]}, [0, 1, 0, 1]).schema
    assert schema.read(pd.DataFrame({"member": cells})).numbers[:, 0].tolist() == [1, 0]


def test_a_frames_names_are_unchanged():
    schema = infer_schema(pd.DataFrame({"a ": [1, 5], " b": [3, 1]}), [0, 1]).schema
    assert [column.name for column in schema.columns] == ["a ", " b"]
    assert schema.read({"b": [2], "a": [7]}).numbers.tolist() == [[7, 2]]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_frames_are_read_in_a_forked_child():
    program = """
import os, signal, numpy as np, pandas as pd, polars as pl
from glassnet.tabular.schema import infer_schema
columns = dict(a=["1.5", "2"], b=["u", "v"], c=["2024-01-31", "2024-02-01"], y=[0, 1])
columns = {name: cells * 15_000 for name, cells in columns.items()}
columns["y"][0] = None
frames = [pl.DataFrame(columns), pd.DataFrame(columns), pl.DataFrame(columns).to_arrow()]
expected = infer_schema(frames[0]).features
if os.fork() == 0:
    signal.alarm(120)
    for frame in frames:
        features = infer_schema(frame).schema.read(frame[1:])
        assert np.array_equal(features.numbers, expected.numbers)
        assert np.array_equal(features.codes, expected.codes)
    os._exit(0)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], check=True)
