import pytest

from glassnet.errors import InputError
from glassnet.tabular.io import read_table
from glassnet.tabular.schema import ColumnOverrides, infer_schema, read_cell
from tests.tabular.forms import get_options, infer_column, infer_from_text

MANY = [str(7 * i % 41 + 0.5) for i in range(40)]


@pytest.mark.parametrize(
    ("cells", "delimiter", "numbers"),
    [
        (["1,234.5", "12", " 1e3 ", "+.5"], ",", [1234.5, 12, 1000, 0.5]),
        (["1.234,5", "1.000", "0,125"], ";", [1234.5, 1000, 0.125]),
        (["1,234", "2,000"], ",", [1234, 2000]),
        (["1.234", "2.000"], ",", [1.234, 2]),
        (["$ -", "12,-", "USD 3"], ",", [0, 12, 3]),
        (["1.234", "0.125"], ";", [1.234, 0.125]),
        (["1 234", "12'000", "1,23,456.5"], ",", [1234, 12000, 123456.5]),
        (["($1,200.50)", "-$3", "$-4", "−5", "US$ 6"], ",", [-1200.5, -3, -4, -5, 6]),
        (["12%", "3.5 %", "１８", "'7", '="8"', "9-"], ",", [12, 3.5, 18, 7, 8, -9]),
        (["1", "None", "#N/A", "—", "null", "2"], ",", [1, None, None, None, None, 2]),
        ([f"{cell} kg" for cell in MANY], ",", [float(cell) for cell in MANY]),
        ([f"{c} kg".replace(".", ",") for c in MANY], ",", [float(cell) for cell in MANY]),
        (["1,5 zł", "20 zł"], ";", [1.5, 20]),
        (["1.5 m²", "20 m²", "3 m²"] * 3, ",", [1.5, 20, 3] * 3),
    ],
)
def test_spellings(cells, delimiter, numbers):
    column, values = infer_column(cells, delimiter=delimiter)
    assert (values if column.kind == "number" else None) == numbers


def test_one_column_shows_the_decimal_separator_of_all():
    assert infer_from_text("a;b;y\n1.234;0,5;p\n2.000;1;q\n").features.numbers[:, 0].tolist() == [
        1234,
        2000,
    ]
    assert infer_from_text("a;b;y\n1.234;0.5;p\n2.000;1;q\n").features.numbers[:, 0].tolist() == [
        1.234,
        2,
    ]


@pytest.mark.parametrize("word", ["about 3", "<0.5", "12,5", "inf", "1e999", "3 lb"])
@pytest.mark.parametrize("numbers", [MANY, [f"{cell}25" for cell in MANY]])
def test_a_word_among_numbers_is_named_and_can_be_settled(word, numbers):
    cells = [*numbers, word]
    with pytest.raises(InputError, match=f"row 42, column 'x': '{word}' .* number=\\['x'"):
        infer_column(cells)
    assert infer_column(cells, overrides=ColumnOverrides(number=["x"]))[1] == [
        *map(float, numbers),
        None,
    ]
    assert infer_column(cells, overrides=ColumnOverrides(category=["1"]))[0].kind == "category"


@pytest.mark.parametrize(
    "cells",
    [
        MANY + ["not measured"] * 60,
        [f"{cell} kg" for cell in MANY] + [f"{cell} lb" for cell in MANY[:30]],
        MANY + [f"{cell}k" for cell in MANY[:20]],
    ],
)
def test_many_words_among_numbers_do_not_make_labels(cells):
    with pytest.raises(InputError, match="row 42, column 'x'"):
        infer_column(cells)


def test_a_scale_with_a_word_is_a_category():
    assert infer_column(["0", "1", "2", "3+"] * 9)[0].levels == ["0", "1", "2", "3+"]


@pytest.mark.parametrize(
    ("text", "number"),
    [("a;b\n1.234;1\n", 1234), ("a,b\n1.234,1\n", 1.234), ("a;b\n1.234;0.5\n", 1.234)],
)
def test_training_settles_the_separator_of_a_file_like_its_own(text, number):
    schema = infer_from_text("a;b;y\n1.234,5;1;p\n2;3;q\n").schema
    assert (
        schema.read(read_table(text.encode(), expected_header=schema.expected_header)).numbers[0, 0]
        == number
    )


def test_a_quoted_comma_is_ambiguous_after_training_on_decimal_commas():
    schema = infer_from_text("a;b;y\n1,5;1;p\n2;3;q\n").schema
    with pytest.raises(InputError, match=r"could be 1200 or 1\.2"):
        schema.read(read_table(b'a,b\n"1,200",1\n', expected_header=schema.expected_header))


@pytest.mark.parametrize(
    ("text", "separator", "number"),
    [
        ("a;y\n1.234;p\n2.000;q\n", ",", 1234),
        ("a;y\n1,480;p\n875;q\n", ".", 1480),
        ("a,y\n1.480,p\n875,q\n", ",", 1480),
        ("a;b;y\n1,480;0,5;p\n875;1;q\n", ".", 1480),
        ("a;b;c;y\n1.234;0,5;0.5;p\n2.000;1;1;q\n", ".", 1.234),
        ('a,b,y\n2.600,"21,35",p\n1.779,"22,40",q\n', ".", 2.6),
    ],
)
def test_an_ambiguous_separator_needs_the_option(text, separator, number):
    with pytest.raises(InputError, match=r"row 2, column 'a': .* could be") as error:
        infer_from_text(text)
    assert get_options(error) == ["decimal", "decimal"]
    table = read_table(text.encode(), decimal_separator=separator)
    assert infer_schema(table, ignore=table.names[1:-1]).features.numbers[0, 0] == number


def test_lists_of_options_are_labels_and_show_no_separator():
    dataset = infer_from_text("picks,y\n" + '"1,4",3.250\n"2,3",7.125\n' * 3)
    assert (dataset.schema.columns[0].levels, dataset.y[0]) == (["1,4", "2,3"], 3.25)


@pytest.mark.parametrize("other", ["900 SEK", "SEK 900", "£900", "A$900"])
def test_currencies_are_never_mixed(other):
    cells = [f"{cell} USD" for cell in MANY]
    with pytest.raises(InputError, match=r"row 42, .* another currency"):
        infer_column([*cells, other])
    column = infer_column(cells)[0]
    assert [read_cell(column, cell) for cell in ("$900", "900")] == [900, 900]
    with pytest.raises(InputError, match="another currency"):
        read_cell(column, other)


@pytest.mark.parametrize(("unit", "other"), [(" kg", "9 lb"), ("k", "9000"), (" kg", "9%")])
def test_another_unit_is_rejected_at_prediction(unit, other):
    with pytest.raises(InputError, match=f"not a finite number in {unit.strip()}"):
        read_cell(infer_column([cell + unit for cell in MANY])[0], other)


def test_percentages_and_fractions_are_never_confused():
    percentages = [f"{cell}%" for cell in MANY]
    column = infer_column(percentages)[0]
    assert [read_cell(column, cell) for cell in ("0.5%", "35", "0")] == [0.5, 35, 0]
    with pytest.raises(InputError, match=r"could be 0\.5% or 50%"):
        read_cell(column, "0.5")
    with pytest.raises(InputError, match=r"could be 0\.5% or 50%"):
        infer_column([*percentages, "0.5"])
    assert read_cell(infer_column(["0.25", "0.5"])[0], "35%") == 0.35
    with pytest.raises(InputError, match="35%"):
        read_cell(infer_column(["0.25", "0.5", "1.5"])[0], "35%")


@pytest.mark.parametrize("name", ["ZIP", "x"])
def test_padded_digits_are_labels_if_they_repeat(name):
    cells = [f"{i * 613:05}" for i in range(150)]
    assert infer_column(cells * 5, name)[1] == cells * 5
    assert infer_column(cells, name)[1] == [int(cell) for cell in cells]
