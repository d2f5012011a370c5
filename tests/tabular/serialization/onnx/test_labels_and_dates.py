"""The graph's string parsing, in ONNX Runtime, against the schema's."""

import unicodedata

import numpy as np
import pytest
from onnx import helper

from glassnet import InputError
from glassnet.tabular.io import as_table
from glassnet.tabular.schema import CategoricalColumn, DateColumn, read_column
from glassnet.tabular.serialization.onnx import dates, labels
from glassnet.tabular.serialization.onnx.graph import OPSETS, ROW_DIMENSION, STRING, Graph
from tests.tabular.serialization.onnx.runtime import create_session


def create_reader(add_nodes, column):
    """A function that reads cells as the graph does."""
    graph = Graph({"in", "out"})
    graph.add_output(
        "out",
        add_nodes(column, graph.add_input("in", STRING, [ROW_DIMENSION], "")),
        [ROW_DIMENSION],
    )
    session = create_session(
        helper.make_model_gen_version(graph.to_proto("g"), opset_imports=OPSETS)
    )
    return lambda cells: session.run(None, {"in": np.array(cells, object)})[0]


LEVELS = [
    "male",
    "AA",
    "Aa",
    "na",
    "Crème brûlée",
    "Straße",
    "strasser",
    "3",
    "2.50",
    "-7",
    "0",
    "True",
]
LEVELS += ["a.b (c)|[d]*\\", "U.S.", ".", "東京", "x1", "ΟΔΟΣ", "İzmir", "$1,000", "5 m²", "None"]
LEVELS += ["L'Aquila", "A-B", "office", "Schlossstraße", "Việt", "서울", "wait..."]
SUBSTITUTIONS = [("'", "’"), ("-", "–"), ("fi", "ﬁ"), ("ß", "ss"), ("ss", "ß"), ("...", "…")]
VARIANTS = [
    str.upper,
    str.lower,
    str.title,
    " {}".format,
    "{}\t".format,
    "{}.".format,
    "0{}".format,
]
VARIANTS += ["{}.0".format, "{}0".format, "\ufeff{}".format, "\u200b".join, "{}x".format]
VARIANTS += [lambda s: unicodedata.normalize("NFD", s), lambda s: s.replace(" ", "\xa0 ")]
VARIANTS += [lambda s: s.replace(".", ","), lambda s: s[:-1], lambda s: s.replace("x", "ｘ")]
VARIANTS += [lambda s, pair=pair: s.replace(*pair) for pair in SUBSTITUTIONS]


@pytest.mark.parametrize("missing_levels", [[], [""], ["", "NA"]])
def test_variant_spellings_get_the_codes_of_predict(missing_levels):
    category = CategoricalColumn("c", 0, LEVELS + missing_levels)
    words = [*LEVELS, "", "NA", "N/A", "?", "aa", "other", "0", "1", "False", "FALSCH", "Vrai"]
    cells = [
        second(first(word)) for word in words for first in VARIANTS for second in (str, *VARIANTS)
    ]
    actual = create_reader(labels.encode_labels, category)(cells)
    mismatches = {
        c: (code, category.encode(c))
        for c, code in zip(cells, actual, strict=True)
        if code != category.encode(c)
    }
    assert not mismatches, ascii(mismatches)


def test_pythons_none_is_missing_unless_it_is_a_label():
    assert create_reader(labels.encode_labels, CategoricalColumn("c", 0, ["a", ""]))(
        [None, np.nan]
    ).tolist() == [
        2,
        2,
    ]
    assert create_reader(labels.encode_labels, CategoricalColumn("c", 0, ["None", ""]))(
        ["None"]
    ).tolist() == [1]


def test_many_long_labels():
    levels = [f"{number} é {'long label ' * 1}ends" for number in range(254)] + ["z" * 50_000]
    cells = [level.upper() for level in levels[:-1]] + levels[-1:]
    assert create_reader(labels.encode_labels, CategoricalColumn("c", 0, levels))(
        cells
    ).tolist() == list(range(1, 256))


@pytest.mark.parametrize("format", ["", "%d/%m/%Y", "%m/%d/%Y", "%m.%d.%Y"])
def test_dates_are_read_as_predict_reads_them(format):
    column = DateColumn("when", 0, format, time_format="h:mm")
    read = create_reader(dates.parse_days, column)
    days = ["%Y-%m-%d", "%Y/%m/%d", *([format] if format else [])]
    days += ["%d.%m.%Y"] if "/" in format else []
    times = [
        "",
        " %H:%M",
        "T%H:%M:%S",
        " %H:%M:%S.%f",
        "T%H:%M:%SZ",
        "T%H:%M:%S-03:30",
        " %H:%M+02",
    ]
    moments = np.random.default_rng(0).integers(-8e15, 8e15, 200).astype("M8[us]").tolist()
    cells = [moment.strftime(day + time) for moment in moments for day in days for time in times]
    cells += [
        "",
        "NaT",
        None,
        " n/a",
        " 2024-2-3 ",
        "2000-02-29",
        "1900-03-01",
        "2023-12-31",
        "9:30",
    ]
    expected = read_column(column, as_table({"when": cells}), 0)
    np.testing.assert_allclose(read(cells), expected, rtol=0, atol=1e-10)


def test_eight_digits_are_a_date():
    read = create_reader(dates.parse_days, DateColumn("when", 0))
    expected = np.array(["2024-01-31", "1999-12-05", "2024-02-01"], "M8[D]").astype(float)
    np.testing.assert_array_equal(read(["20240131", "19991205.0", "2024-02-01"]), expected)


def test_a_format_that_the_graph_would_misread_is_refused():
    with pytest.raises(InputError, match="the day between the year and the month"):
        create_reader(dates.parse_days, DateColumn("when", 0, "%Y-%d-%m"))


@pytest.mark.parametrize(
    "cell", ["20241301", "soon", "2023-02-29", "2024-13-01", "2024-01-00", "03/04/2024"]
)
def test_a_date_that_cannot_be_read_stops_the_run(cell):
    with pytest.raises(Exception, match="column 'when' has a cell that is not a date like 2024"):
        create_reader(dates.parse_days, DateColumn("when", 0))(["2024-01-31", cell])


def test_late_levels_match_as_in_python():
    column = CategoricalColumn("c", 0, [f"Item  {index}" for index in range(3000)])
    cells = [variant(level) for level in column.levels[250:260] for variant in VARIANTS]
    actual = create_reader(labels.encode_labels, column)(cells)
    assert actual.tolist() == [column.encode(cell) for cell in cells]


@pytest.mark.parametrize(
    ("time_format", "cells"),
    [("mm:ss", ["59:52", "1:22:20", "3:05.5"]), ("h:mm", ["9:30", "25:00:00", "125:00:00"])],
)
def test_times_are_read_as_predict_reads_them(time_format, cells):
    column = DateColumn("when", 0, time_format=time_format)
    expected = read_column(column, as_table({"when": cells}), 0)
    np.testing.assert_allclose(create_reader(dates.parse_days, column)(cells), expected)
