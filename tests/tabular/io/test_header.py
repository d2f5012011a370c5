import numpy as np
import pytest

from glassnet.errors import InputError
from glassnet.tabular.io import read_table
from tests.tabular.forms import create_workbook, format_csv, get_options, infer_from_text

RANDOM = np.random.default_rng(0)
MEASUREMENTS = [[f"site {i}", *RANDOM.uniform(1, 90, 3).round(2)] for i in range(25)]
COUNTS = RANDOM.integers(1, 60, (25, 3)).tolist()


def read_text(text, **options):
    return read_table(text.encode(), **options)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("land,2019,2020\nFR,5,3\nDE,2,8\nIT,7,1\n", ["land", "2019", "2020"]),
        ("0,1,2\n5.5,3.1,9.2\n2.5,8.3,1.9\n7.1,1.2,4.4\n", ["0", "1", "2"]),
        ("0,1,2,y\n5.5,3,1,1\n2,8,0,0\n7,1,0,0\n", ["0", "1", "2", "y"]),
        (",a,b\n0,3,9\n1,8,1\n", ["column 1", "a", "b"]),
        ("1stFloor,3D,y\n5,3,9\n2,8,1\n", ["1stFloor", "3D", "y"]),
        ("cap,smell\nflat,none\nbell,foul\nflat,foul\n", ["cap", "smell"]),
        ("x\n1\n2\n", ["x"]),
        ("a b  c\n1 2  3\n 4 5 6 \n", ["a", "b", "c"]),
        ("1,2,3\n4,5,6\n9,1,1\n", None),
        ("flat,none\nbell,foul\nflat,foul\nbell,none\n", None),
        ("?,3,a\n1,4,b\n2,5,a\n", None),
        ("1,5;2,5;3\n2,5;3,5;4\n", None),
    ],
)
def test_the_header_is_told_from_data(text, names):
    table = read_text(text)
    assert (table.names if table.has_header else None) == names
    assert table.row_count == text.count("\n") - bool(names)


@pytest.mark.parametrize(
    "names",
    [
        ["site", "2024", "2023", "2022"],
        ["site", "1990", "2000", "2015"],
        ["site", "2025-10", "2025-11", "2025-12"],
        ["site", "Jan 2025", "Feb 2025", "Mar 2025"],
        ["site", "400", "450", "500"],
    ],
)
def test_numbers_and_dates_can_be_names(names):
    table = read_text(format_csv([names, *MEASUREMENTS]))
    assert (table.names, table.row_count) == (names, 25)


@pytest.mark.parametrize("first_row", [[15, 30, 45], [5, "oops", 3], [700, 9000, 350]])
def test_an_ambiguous_first_row_needs_an_option(first_row):
    text = format_csv([first_row, *(row for row in COUNTS if sum(row) != 3 * row[1])])
    with pytest.raises(InputError, match="row 1 could be the header or data") as error:
        read_text(text)
    assert get_options(error) == ["header", "header"]
    assert read_text(text, header=False).row_count == text.count("\n")
    assert read_text(text, header=True).names == list(map(str, first_row))


@pytest.mark.parametrize("save", [lambda rows: format_csv(rows).encode(), create_workbook])
def test_header_row_settles_the_header(save):
    preamble = [["probe", "gain", "offset"], *COUNTS[:2]] * 120
    data = save([*preamble, ["a", "b", "c"], *COUNTS])
    table = read_table(data, header_row=361)
    assert (table.names, table.row_count, table.row_numbers[0]) == (["a", "b", "c"], 25, 362)
    with pytest.raises(InputError, match="no names in row 999"):
        read_table(data, header_row=999)


@pytest.mark.parametrize("row_count", [3, 25])
def test_notes_above_and_below_a_sheet(row_count):
    above = [["Soil survey"], ["Made by the field team"], ["Units are ppm"], ["Draft"]]
    below = [["Source: the lab"], ["Sampled in May"], ["Not audited"], ["Page 1 of 1"]]
    rows = [*above, ["site", "n", "p", "k"], *MEASUREMENTS[:row_count], [], *below]
    table = read_table(create_workbook(rows))
    assert (table.names, table.row_count) == (["site", "n", "p", "k"], row_count)


@pytest.mark.parametrize(
    ("training_rows", "new_rows"),
    [
        ([[*row, 0.5 + i] for i, row in enumerate(COUNTS)], [[1, 2, 3], [9, 4, 4], [7, 7, 1]]),
        (
            [["band", "pay", "town", "y"]]
            + [["20-29", "Rather not say", "Ayr", "p"], ["30-39", "10-15", "Bath", "q"]] * 9,
            [["band", "pay", "town"], ["Under 20", "Rather not say", "Cork"]]
            + [["20-29", "10-15", "Ayr"]] * 2,
        ),
        (
            [["kids", "cars", "y"]] + [["3+", "No car", "p"], ["1", "2", "q"]] * 9,
            [["kids", "cars"], ["3+", "No car"], ["1", "2"], ["1", "2"]],
        ),
    ],
)
def test_every_data_row_is_read_at_prediction(training_rows, new_rows):
    schema = infer_from_text(format_csv(training_rows)).schema
    table = read_text(format_csv(new_rows), expected_header=schema.expected_header)
    assert len(schema.read(table)) == 3
