"""Categories, ignored columns, the target, and matching columns at prediction."""

import pickle

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest

from glassnet.errors import InputError
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import (
    INFREQUENT_CODE,
    ColumnOverrides,
    Schema,
    drop_feature,
    infer_schema,
    read_group_codes,
    read_ordered_values,
)
from tests.tabular.forms import decode_features, infer_column, infer_from_text

SHUFFLED = np.random.default_rng(0).permutation(60)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["male"] * 9 + ["female"] * 8 + ["MALE ", "male.", "ｍale"], ["male", "female"]),
        (["A"] * 12 + ["a"] * 9, ["A", "a"]),
        (["AA"] * 40 + ["Aa"] * 9 + ["aa"] * 3, ["AA", "Aa", "aa"]),
        (["caf\xe9", "cafe\u0301", "a\xa0b", "a  b"], ["a b", "caf\xe9"]),
        (["FR", "NA", "DE", ""] * 2, ["", "DE", "FR", "NA"]),
        (["Asia", "Europe", "NA", "?", "None"] * 2, ["", "Asia", "Europe", "None"]),
        (["x", ""] * 5, ["", "x"]),
    ],
)
def test_levels(cells, levels):
    column, values = infer_column(cells)
    assert column.levels == levels
    assert None not in values


def test_labels_as_other_programs_spell_them():
    assert infer_column(["NA", "EMEA", "", "APAC"] * 3)[1][:3] == ["NA", "EMEA", ""]
    schema = infer_schema(
        {"a": ["L'Aquila", "Rome"] * 2, "b": [True, False] * 2, "y": [0, 1] * 2}
    ).schema
    typed = schema.read({"a": ["L’Aquila"], "b": ["FALSCH"]})
    assert decode_features(schema, typed) == {"a": ["L'Aquila"], "b": ["False"]}


def test_rare_and_unseen_labels_share_a_code():
    data = infer_schema({"c": ["u", "v"] * 20 + ["once"]}, [0, 1] * 20 + [0])
    assert data.features.codes[-1, 0] == INFREQUENT_CODE
    codes = data.schema.read({"c": ["never", "once", None, " V"]}).codes
    assert codes[:, 0].tolist() == [INFREQUENT_CODE, INFREQUENT_CODE, INFREQUENT_CODE, 2]


def test_numbers_as_labels_match_however_they_are_written():
    schema = infer_schema(
        {"zip": ["01234", "3"] * 2}, [0, 1] * 2, overrides=ColumnOverrides(category=["zip"])
    ).schema
    for cells in ([1234, 3], [1234.0, 3.0] * 10, ["1234", "3.0"]):
        assert schema.read(pl.DataFrame({"zip": cells})).codes[:2, 0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", range(1, 61), "row number"),
        ("", SHUFFLED * 3, "row number"),
        ("Unnamed: 0", SHUFFLED * 3, "row number"),
        ("CustomerID", SHUFFLED + 5000, "row number"),
        ("Mach number", SHUFFLED * 977, None),
        ("CustomerID", SHUFFLED * 977, None),
        ("pressure", range(40, 100), None),
        ("week", range(1, 53), None),
        ("who", [f"u{i}" for i in SHUFFLED], "identifier"),
        ("ticket", [f"PC {i}" if i % 3 == 0 else i * 977 for i in SHUFFLED], "identifier"),
        ("k", [5] * 60, "constant"),
        ("k", ["a"] * 60, "constant"),
        ("k", ["", "NA"] * 30, "empty"),
        ("year", range(1900, 2020), None),
        ("hour", [*range(24)] * 5, None),
        ("paid", SHUFFLED * 977, None),
        ("store_id", SHUFFLED % 4, None),
        ("number of cells", SHUFFLED * 977, None),
    ],
)
def test_ignored_columns(name, cells, reason):
    assert getattr(infer_column(list(cells), name)[0], "reason", None) == reason


def test_a_count_is_kept_when_there_is_nothing_else():
    assert (
        infer_schema({"x": range(30), "y": np.arange(30) ** 2}).schema.columns[0].kind == "number"
    )


def infer_with_target(cells, **options):
    return infer_from_text(
        "x,y\n" + "".join(f"{i % 7}.5,{c}\n" for i, c in enumerate(cells)), **options
    )


@pytest.mark.parametrize(
    ("cells", "options", "classes"),
    [
        (["10", "2", "2.0"], {}, ["2", "10"]),
        (["007", "010"], {}, ["007", "010"]),
        (range(11), {}, []),
        (["0.5", "1"], {}, []),
        (range(3), {"task": "regression"}, []),
        (["0.5", "1"], {"task": "classification"}, ["0.5", "1"]),
        (["0.5", "1"], {"overrides": ColumnOverrides(category=["y"])}, ["0.5", "1"]),
        (["yes"] * 5 + ["no", "Yes "], {}, ["no", "yes"]),
        (["None", "mild"], {}, ["None", "mild"]),
        (["-", "1+", "2+"], {}, ["-", "1+", "2+"]),
        (["-", "low", "high"] * 5, {}, ["-", "high", "low"]),
        (["RrYy"] * 90 + ["rryy", "RRYY"] * 10, {}, ["RRYY", "RrYy", "rryy"]),
        (["Yes", "yes", "no"] * 9, {}, ["Yes", "no", "yes"]),
        (["NA", "EU"], {}, ["EU", "NA"]),
    ],
)
def test_task_and_classes(cells, options, classes):
    data = infer_with_target(cells, **options)
    assert (data.schema.target.classes, len(data.y)) == (classes, len(cells))


def test_rows_without_a_target_are_left_out_and_counted():
    data = infer_with_target(["yes", "", "no", "NA", "?", "-"])
    assert data.row_mask.tolist() == [True, False, True, False, False, False]
    assert data.features.numbers[:, 0].tolist() == [0.5, 2.5]
    assert list(map(str, data.notes)) == ["left out 4 rows without a value for 'y'"]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["a", "a"], {}, "'y' has only one class, 'a'"),
        (["a", "b"], {"task": "regression"}, "row 2, column 'y': 'a' is not a finite number"),
        ([*range(20), "lots"], {}, "row 22, column 'y': 'lots'"),
        ([f"u{i}" for i in range(30)], {}, "different text in nearly every row"),
        (range(1001), {"task": "classification"}, "limit of 1,000"),
        (["2024-01-31", "2024-02-01"], {}, "'y' holds dates"),
        (["a", "b"], {"ignore": ["y"]}, "'y' is the target"),
        (["a", "b"], {"ignore": ["x"]}, "no column to learn from"),
    ],
)
def test_targets_that_cannot_be_learned(cells, options, message):
    with pytest.raises(InputError, match=message):
        infer_with_target(cells, **options)


@pytest.mark.parametrize(
    "y",
    [
        np.array([3, -1, 3], np.int8),
        np.array([True, False, True]),
        np.array([2.0, 1.0, 2.0]),
        np.array(["NA", "a ", "A"]),
        np.array(["1", "1.0", ""]),
        np.array([2**62 + 1, 2**62, 0]),
        pd.Series(["b", "a", "b"], dtype="category"),
        pl.Series(["b", "a", "b"]),
        np.array([[1], [2], [1]], object),
    ],
)
def test_a_callers_labels_come_back_as_they_were(y):
    data = infer_schema(np.eye(3), y, task="classification")
    schema = msgspec.json.decode(msgspec.json.encode(data.schema), type=Schema)
    labels, given = schema.target.get_labels()[data.y], np.asarray(y).ravel()
    assert (labels.tolist(), labels.dtype) == (given.tolist(), given.dtype)
    assert pickle.loads(pickle.dumps(data.schema)) == schema


TRAINING = "id,Body Mass,y,colour\n" + "".join(
    f"{i},{i % 5}.5,{'pq'[i % 2]},{'uv'[i % 2]}\n" for i in range(12)
)


@pytest.mark.parametrize(
    "text",
    ["COLOUR ,extra,body_mass\nv,?,7\n", "3,7,q,v\n", "3,7,v", "Title\n\ncolour;Body Mass\nv;7"],
)
def test_columns_are_matched_by_name_or_else_by_position(text):
    schema = infer_from_text(TRAINING, "y").schema
    features = schema.read(read_table(text.encode(), expected_header=schema.expected_header))
    assert decode_features(schema, features) == {"Body Mass": [7], "colour": ["v"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("colour,Body Mas\nv,7\n", "no column 'Body Mass'; the nearest is 'Body Mas'"),
        ("colour,colour,Body Mass\nv,u,7\n", "columns 1 and 2 are both called 'colour'"),
        ("7,v\n", "has 2 columns"),
        ("colour,Body Mass\nv,heavy\nu,7\nu,8\n", "row 2, column 'Body Mass': 'heavy'"),
        ("Body Mass\n7\n", "no column 'colour'"),
    ],
)
def test_tables_that_do_not_match(text, message):
    schema = infer_from_text(TRAINING, "y").schema
    with pytest.raises(InputError, match=message):
        schema.read(read_table(text.encode(), expected_header=schema.expected_header))


def test_two_columns_with_one_name():
    text = "a,a,y\n1,5,p\n2,7,q\n"
    with pytest.raises(InputError, match=r"columns 1 and 2 are both called 'a'.* ignore=\[1\]"):
        infer_from_text(text)
    schema = infer_from_text(text, ignore=["1"]).schema
    assert schema.read(read_table(text.encode())).numbers[:, 0].tolist() == [5, 7]


def test_a_labelled_table_may_have_missing_targets_and_new_classes():
    table = {"Body Mass": [1, 2, 3], "colour": list("uvu"), "Y": ["Q", None, "new"]}
    data = infer_from_text(TRAINING, "y").schema.read_dataset(table)
    assert (data.y.tolist(), data.features.numbers[:, 0].tolist()) == ([1, -1], [1, 3])
    assert len(data.notes) == 2


def test_a_merged_spelling_of_a_class_is_listed():
    [note] = infer_with_target(["yes", "no"] * 9 + ["YES"]).notes
    assert note.message == "read the rare spelling 'YES' as the class 'yes'"


@pytest.mark.parametrize(
    "y", [pd.Series([True, None, False], dtype="boolean"), pl.Series([True, None, False])]
)
def test_nullable_boolean_labels_give_boolean_classes(y):
    labels = infer_schema(np.eye(3), y, task="classification").schema.target.get_labels()
    assert (labels.tolist(), labels.dtype) == ([False, True], bool)


TITLES = [
    f"{rank} {field} {role}"
    for rank in ("Senior", "Junior", "Chief", "Acting")
    for field in ("Water", "Road", "Tax", "Park", "Fire")
    for role in ("Clerk", "Engineer", "Inspector")
]


@pytest.mark.parametrize("repeat_count", [1, 3])
def test_titles_are_text_and_those_that_repeat_are_levels_too(repeat_count):
    cells = TITLES * repeat_count + [None]
    dataset = infer_schema({"title": cells}, np.arange(len(cells)) % 2)
    [column] = dataset.schema.text_columns
    assert set(column.levels) == (set(TITLES) if repeat_count > 1 else set())
    assert dataset.features.texts[:, 0].tolist() == [*cells[:-1], ""]
    assert dataset.schema.read({"title": ["New title"]}).texts.tolist() == [["New title"]]


def test_text_can_be_requested():
    assert infer_column(["a b", "c"] * 3)[0].kind == "category"
    assert infer_column(["a b", "c"] * 3, overrides=ColumnOverrides(text=["x"]))[0].kind == "text"


def test_thousands_of_levels_are_kept():
    cells = [f"sku\xa0{i}" for i in range(3000)] * 3
    dataset = infer_schema({"product": cells}, np.arange(9000) % 2)
    assert sorted(dataset.features.codes[:3000, 0]) == list(range(1, 3001))


def test_the_schema_stores_no_label_of_a_single_row():
    columns = {"town": ["Ayr", "Ayr", "Secretville"], "note": ["a secret", "b secret", "c secret"]}
    dataset = infer_schema(columns, [0, 1, 0], overrides=ColumnOverrides(text=["note"]))
    assert b"ecret" not in msgspec.json.encode(dataset.schema)


def test_any_column_can_be_read_or_dropped():
    text = "who,day,title,y\nann,1970-01-02,a,p\n,1970-01-03,b,q\nann ,,a,q\nbo,,b,\n"
    dataset = infer_from_text(text, ignore=["who"], overrides=ColumnOverrides(text=["title"]))
    assert read_group_codes(dataset.table, 0).tolist() == [0, -1, 0]
    assert read_ordered_values(dataset.table, 0) is None
    np.testing.assert_equal(read_ordered_values(dataset.table, 1), (True, [1, 2, np.nan]))
    dropped = drop_feature(dataset, 2, "group")
    assert (dropped.schema.columns[2].reason, dropped.features.texts) == ("group", None)
    assert dropped.features.codes.shape == (3, 0)
    with pytest.raises(InputError, match="no column to learn from"):
        drop_feature(dropped, 1, "time")


@pytest.mark.parametrize(
    ("name", "y", "kind"),
    [
        ("angle", np.sin(np.arange(60) / 10), "number"),
        ("id", np.sin(np.arange(60) / 10), "ignored"),
        ("rank", np.sort(SHUFFLED) + 0.5, "ignored"),
        ("sample", np.repeat([1, 2, 0], 20), "ignored"),
        ("sample", SHUFFLED + 0.5, "ignored"),
    ],
)
def test_a_counter_is_kept_if_the_target_follows_it_without_being_sorted(name, y, kind):
    table = {name: range(60), "batch": ["a", "b"] * 30, "y": y}
    assert infer_schema(table).schema.columns[0].kind == kind
