import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from glassnet.errors import InputError
from glassnet.tabular.io import ExpectedHeader, delimited, limits, read_batches, read_table
from glassnet.tabular.schema import infer_schema
from tests.tabular.forms import create_workbook, decode_features

BODY = "1.5,red,10\n2.5,blue,30\n0.5,red,20\n4.5,blue,70\n3.5,red,50\n6.5,blue,40\n"
ROWS = [line.split(",") for line in BODY.split()]
HEADER = "size,colour,price\n"


def get_rows(table):
    return [list(row) for row in zip(*table.columns, strict=True)]


def read_text(text, **options):
    return read_table(text.encode(), **options)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Prices, 2024\n\n" + HEADER + BODY, "row 1, above the header: 'Prices 2024'"),
        ("Prices,,\nRows,6,\n,,\n" + HEADER + BODY, "row 2, above the header"),
        ("# one, two, three, four, five\n" + HEADER + BODY, "row 1, above the header"),
        ("Item,Item,Money\n" + HEADER + BODY, "row 1, above the header"),
        (HEADER + "cm,,EUR\n" + BODY, "row 2, under the header: 'cm EUR'"),
        (HEADER + "\n[cm],[name],[$]\n" + BODY, "row 3, under the header"),
        (HEADER + "-,,-\n" + BODY, "row 2, under the header"),
        (HEADER + BODY + "19,Total,220\n,ERP,\n", "row 8, totals"),
        (HEADER + BODY + "\nERP,,\nAnn,,\n", "row 10, a note"),
        (HEADER + BODY + "Total,,220\n", "row 8, totals"),
        (HEADER + BODY + "19,,220\n", "row 8, totals"),
        (HEADER + BODY + "19,All shops,220\n", "row 8, totals"),
        (HEADER + BODY + "3.2,Average,36.7\n19,Sum,220\n\nSource: our till\n", "row 11, a note"),
        (HEADER + BODY + "Prices include tax,,\n", "row 8, a note"),
        (HEADER + BODY[:23] + HEADER + BODY[23:], "repeat the header, such as row 4"),
        ("```csv\n" + HEADER + BODY + "```\n", "row 9, a note"),
    ],
)
def test_what_surrounds_the_data_is_skipped_and_reported(text, note):
    table = read_text(text)
    assert (table.names, get_rows(table)) == (["size", "colour", "price"], ROWS)
    assert note in " ".join(map(str, table.notes))


@pytest.mark.parametrize(
    "row", ["9,Total,", ",red,", "9,green,1", ",,7", "n/a,red,?", "a lot,red,many"]
)
def test_odd_data_rows_stay_at_either_end(row):
    body = BODY + "1,Total,3\n"
    assert read_text(f"{HEADER}{row}\n{body}{row}\n").row_count == 9


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ('1,5" nail,2', ["1", '5" nail', "2"]),
        ('1, "a, b" ,2', ["1", "a, b", "2"]),
        ('1,"a\n""b""",2', ["1", 'a\n"b"', "2"]),
        ("1,red,2,,", ["1", "red", "2"]),
    ],
)
def test_quotes_as_people_type_them(line, cells):
    assert get_rows(read_text(f"{HEADER}{line}\n{BODY}")) == [cells, *ROWS]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,dark,red,2", "row 8 has more fields than the table's 3 columns"),
        ("1,2", "row 8: expected 3 fields, found 2"),
        ('1,"red,2', "row 8: a quoted field is never closed"),
    ],
)
def test_a_broken_row_is_named(line, message):
    with pytest.raises(InputError, match=message):
        read_text(f"{HEADER}{BODY}{line}\n{BODY}")


def test_a_program_that_leaves_off_the_trailing_empty_fields():
    table = read_text(f"{HEADER}1,red\n{BODY}2,blue\n")
    assert table.columns[2].to_list() == [None, *(row[2] for row in ROWS), None]


@pytest.mark.parametrize(("late", "value"), [("n/a", None), ('"1,234.5"', 1234.5), ("2 ", 2)])
def test_a_big_files_plain_numbers_may_stop_being_plain(monkeypatch, late, value):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1000)
    data = infer_schema(read_text(f"{HEADER}{BODY * 90}{late},red,10\n{BODY * 30}Total,,26410\n"))
    sizes = [float(row[0]) for row in ROWS]
    assert decode_features(data.schema, data.features)["size"] == [*sizes * 90, value, *sizes * 30]
    with pytest.raises(InputError, match="row 542, column 'size': 'big'"):
        infer_schema(read_text(f"{HEADER}{BODY * 90}big,red,10\n{BODY * 30}"))


def test_one_column_keeps_its_missing_values_and_decimal_commas():
    assert get_rows(read_text("x\n1,5\n\n2,5\n", expected_header=ExpectedHeader(("x", "y")))) == [
        ["1,5"],
        [None],
        ["2,5"],
    ]


def test_paths_are_not_patterns(tmp_path):
    path = tmp_path / "données [1] *.CSV"
    path.write_text(HEADER + BODY)
    assert get_rows(read_table(path)) == ROWS
    with pytest.raises(InputError, match=r"can't read .*none\.csv: No such file"):
        read_table(tmp_path / "none.csv")


def test_columns_are_found_by_name_normalized_name_or_position():
    table = read_text("Body Mass,x,X,x2,x2\n1,2,3,4,5\n")
    assert [table.find_column(column) for column in ["body_mass", "X", "x", "5"]] == [0, 2, 1, 4]
    with pytest.raises(InputError, match="the nearest is 'Body Mass'"):
        table.find_column("body mas")
    with pytest.raises(InputError, match="columns 4 and 5 are both called 'x2'"):
        table.find_column("x2")


def test_sheets_and_exact_numbers():
    data = create_workbook(
        Cover=[["Read me"]], Data=[[], ["a", "b"], [1.23456789e-12, "007"]], More=[["c", "d"]]
    )
    table = read_table(data)
    assert (float(table.columns[0][0]), table.columns[1][0]) == (1.23456789e-12, "007")
    assert table.row_numbers.tolist() == [3]
    assert "read the sheet 'Data'" in table.notes[0].message
    assert read_table(data, sheet="more").names == read_table(data, sheet="3").names == ["c", "d"]
    with pytest.raises(InputError, match="no sheet 'Nope'; it has 'Cover', 'Data', 'More'"):
        read_table(data, sheet="Nope")


def test_a_sheet_is_read_as_it_is_shown():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet, code = book.add_worksheet(), book.add_format({"num_format": "00000"})
        sheet.merge_range("B1:B2", "id", code)
        sheet.merge_range("C1:D1", "product", code)
        sheet.write_row("C2", ["size", "colour"])
        sheet.merge_range("E1:E2", "price", code)
        sheet.merge_range("D3:D5", "red", code)
        sheet.write_column("B3", [7, 123456, 42], code)
        sheet.write_column("C3", [1.5, 2, 8])
        sheet.write_column("E3", [10, 30, 20])
    table = read_table(data.getvalue())
    assert table.names == ["id", "size", "colour", "price"]
    assert get_rows(table) == [
        ["00007", "1.5", "red", "10"],
        ["123456", "2", "red", "30"],
        ["00042", "8", "red", "20"],
    ]


def test_a_later_batch_keeps_the_files_decimal_separator(monkeypatch):
    schema = infer_schema(read_text("a;b;y\n1.5;1;p\n2.5;2;q\n")).schema
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 5000)
    batches = list(read_batches(b"a;b\n" + b"1,5;1\n" * 900 + b"1.200;2\n" * 3000))
    assert len(batches) > 2
    assert [x for b in batches for x in schema.read(b).numbers[:, 0]] == [1.5] * 900 + [1200] * 3000


def create_far_cell_workbook():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    return data.getvalue()


def create_zip_archive():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("table.csv", HEADER + BODY)
    return data.getvalue()


def create_long_parquet():
    data = io.BytesIO()
    pl.select(a=pl.repeat(None, limits.MAX_ROWS + 1, dtype=pl.Boolean)).write_parquet(data)
    return data.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b" \n\n", "is empty"),
        (lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0", "is not a table"),
        (lambda: b'[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "is not a table"),
        (lambda: b"<!DOCTYPE html>\n<p>Sign in, please</p>", "is not a table"),
        (lambda: gzip.compress(BODY.encode())[:-9], "cut short"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), r"is an \.xls"),
        (lambda: bz2.compress(BODY.encode()), "is a bz2"),
        (lambda: lzma.compress(BODY.encode()), "is an xz"),
        (create_zip_archive, "is a zip archive"),
        (lambda: create_workbook([["x" * 30_000] * 50] * 50), "decompresses to over"),
        (lambda: b"a," * 30_000, "limit of 20,000 columns"),
        (lambda: b"a,b\n1," + b"x" * 1_000_001, "limit of 1,000,000 bytes in one cell"),
        (lambda: b"x" * 30_000_000, "bytes in one row"),
        (lambda: gzip.compress((b"1," + b"a" * 998 + b"\n") * 70_000), "decompresses to over"),
        (create_far_cell_workbook, "cells in a sheet"),
        (create_long_parquet, "limit of 20,000,000 rows"),
    ],
)
def test_unreadable_files_are_rejected_with_the_cause(make, message):
    with pytest.raises(InputError, match=message):
        read_table(make())


@pytest.mark.parametrize("block_bytes", [1000, delimited.BLOCK_BYTES])
def test_a_late_code_keeps_its_leading_zeros(monkeypatch, block_bytes):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    codes = [f"{code:05}" for code in (90210, 60614, 10001, 501) for _ in range(400)]
    data = infer_schema(
        read_text("zip,y\n" + "".join(f"{c},{i % 2}\n" for i, c in enumerate(codes)))
    )
    assert decode_features(data.schema, data.features)["zip"] == codes


def test_rows_in_two_encodings():
    rows = "1,Besançon\n2,Orléans\n".encode() * 3 + "3,Orléans\n".encode("windows-1252")
    assert infer_schema(read_table(b"x,town\n" + rows)).schema.target.classes == [
        "Besançon",
        "Orléans",
    ]


def test_a_sheets_durations_and_new_error_values():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["shift", "rate", "y"])
        sheet.write_column("A2", [30 / 24, 0.5, 70.25], book.add_format({"num_format": "[h]:mm"}))
        sheet.write_column("B2", [2, 7])
        sheet.write_formula("B4", "=1/0", None, "#DIV/0!")
        sheet.write_column("C2", "pqp")
    spilled = io.BytesIO()
    with zipfile.ZipFile(data) as source, zipfile.ZipFile(spilled, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"#DIV/0!", b"#SPILL!"))
    dataset = infer_schema(read_table(spilled.getvalue()))
    values = decode_features(dataset.schema, dataset.features)
    assert values == {"shift": [1.25, 0.5, 70.25], "rate": [2, 7, None]}


def test_parquet_from_pandas(capfd):
    times = pd.to_datetime(["1970-01-02 05:45+05:45", "1970-01-03 17:45+05:45"])
    columns = {"when": times, "tags": [["a"], []], "size": [{"w": 1}, {"w": 2}], "y": ["p", "q"]}
    data = pd.DataFrame(columns, pd.Index(["k1", "k2"], name="key")).to_parquet()
    dataset = infer_schema(read_table(data))
    assert dataset.schema.target.name == "y"
    assert decode_features(dataset.schema, dataset.features) == {"when": [1, 2.5]}
    assert [column.reason for column in dataset.schema.columns[2:]] == ["nested", "nested"]
    assert capfd.readouterr().err == ""
