"""Any table in any form reads back the same, and any bytes give a table or a clean error."""

import gzip
import io
from collections import Counter
from contextlib import suppress
from unittest import mock

import msgspec
import pandas as pd
import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from glassnet.errors import InputError
from glassnet.tabular.io import delimited, read_batches, read_table
from glassnet.tabular.schema import Schema, infer_schema
from tests.tabular.forms import (
    create_workbook,
    decode_features,
    format_csv,
    forms,
    get_expected_values,
    tables,
)


def limit_examples(count):
    return settings(
        phases=[Phase.generate],
        report_multiple_bugs=False,
        max_examples=count,
        derandomize=True,
        deadline=None,
        database=None,
    )


def decode_in_order(schema, features):
    values = decode_features(schema, features)
    return [values[column.name] for column in schema.columns]


def create_parquet(columns):
    data = io.BytesIO()
    pl.DataFrame(columns).write_parquet(data)
    return data.getvalue()


@limit_examples(60)
@given(tables(), forms)
def test_a_table_reads_back_the_same_from_text(columns, form):
    data = infer_schema(read_table(form.save(columns)))
    assert decode_in_order(data.schema, data.features) == get_expected_values(columns)
    assert data.schema.target.get_labels()[data.y].tolist() == columns["y"]
    assert data.schema.has_header == form.header


@limit_examples(12)
@given(tables(), forms)
def test_files_and_frames_agree_and_predict_from_each_other(columns, form):
    form.header, form.money = True, form.money.replace("%", "")
    sources = [
        read_table(form.save(columns)),
        read_table(create_workbook(data=form.format_rows(columns, lambda value: value))),
        read_table(create_parquet(columns)),
        pl.DataFrame(columns),
        pd.DataFrame(columns),
        pd.DataFrame(columns).convert_dtypes(),
        columns,
    ]
    for source, other in zip(sources, sources[1:] + sources[:1], strict=True):
        data = infer_schema(source)
        schema = msgspec.json.decode(msgspec.json.encode(data.schema), type=Schema)
        assert decode_in_order(schema, data.features) == get_expected_values(columns)
        assert decode_in_order(schema, schema.read(other)) == get_expected_values(columns)


@limit_examples(30)
@given(tables(), forms, st.integers(0, 23))
def test_one_row_reads_as_it_did_in_training(columns, form, row):
    schema = infer_schema(read_table(form.save(columns))).schema
    form.extras &= {"spaces", "gzip", "title"}
    alone = {name: cells[row : row + 1] for name, cells in columns.items()}
    table = read_table(form.save(alone), expected_header=schema.expected_header)
    assert decode_in_order(schema, schema.read(table)) == get_expected_values(alone)
    if "%" not in form.money:  # a lone 0.5 could be a fraction
        assert decode_in_order(schema, schema.read(pd.DataFrame(alone))) == get_expected_values(
            alone
        )


@limit_examples(15)
@given(tables(), forms, st.integers(1500, 3000))
def test_batches_hold_the_same_rows_wherever_they_are_cut(columns, form, block_bytes):
    data = form.save({name: cells * 8 for name, cells in columns.items()})
    table_read_at_once = read_table(data)
    with mock.patch.object(delimited, "BLOCK_BYTES", block_bytes):
        batches, typed = list(read_batches(data)), infer_schema(read_table(data))
    assert decode_in_order(typed.schema, typed.features) == [
        cells * 8 for cells in get_expected_values(columns)
    ]

    def get_rows(table):
        rows = zip(table.row_numbers, *table.columns, strict=True)
        return [(number, *((cell or "").strip() for cell in row)) for number, *row in rows]

    assert [row for batch in batches for row in get_rows(batch)] == get_rows(table_read_at_once)


TOKENS = [*',;\t\n\n\n\r" .-/:%$1230aé\0', "NA", "1e999", "2024-01-31", "sep=", "Total", "x^", "１"]
SMALL = {"a": [1.5, 2.0, None, 4.0], "b": list("uvuv"), "y": list("ppqq")}
ROWS = [list(SMALL), *zip(*SMALL.values(), strict=True)]
FILES = [
    create_parquet(SMALL),
    create_workbook(data=ROWS),
    gzip.compress(format_csv(ROWS).encode(), mtime=0),
]
cells = st.lists(st.sampled_from(TOKENS), max_size=3).map("".join)


@st.composite
def damaged_files(draw):
    data = bytearray(draw(st.sampled_from(FILES)))
    data[draw(st.integers(4, len(data) - 1))] = draw(st.integers(0, 255))
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


def test_any_bytes_give_a_table_or_an_input_error():
    schema, outcomes = infer_schema(SMALL).schema, Counter()

    @limit_examples(250)
    @given(
        st.binary()
        | st.lists(st.sampled_from(TOKENS), max_size=60).map(lambda p: "".join(p).encode())
        | st.lists(st.tuples(cells, cells, cells), max_size=9).map(lambda r: format_csv(r).encode())
        | damaged_files(),
        st.sampled_from([None, True, False]),
    )
    def read_bytes(data, header):
        try:
            dataset = infer_schema(read_table(data, header=header))
            assert len(dataset.y) == len(dataset.features) > 0
            outcomes["trained"] += 1
        except InputError:
            outcomes["rejected"] += 1
        with suppress(InputError):
            table = read_table(data, header=header, expected_header=schema.expected_header)
            assert len(schema.read(table)) == table.row_count
            outcomes["predicted"] += 1

    read_bytes()
    assert min(outcomes[key] for key in ("trained", "rejected", "predicted")) >= 3, outcomes
    assert [len(infer_schema(read_table(data)).y) for data in FILES] == [4, 4, 4]


@limit_examples(15)
@given(tables(), forms)
def test_a_long_table_reads_as_a_short_one(columns, form):
    """Past these sizes, Polars parses numbers, dates and labels in place of Python."""
    form.header, form.extras = True, set()
    long_columns = {name: cells * 50 for name, cells in columns.items()}
    header, *rows = form.format_rows(columns, form.format_cell)
    data = format_csv([header, *rows * 50], delimiter=form.delimiter).encode()
    schema = infer_schema(columns).schema
    expected = get_expected_values(long_columns)
    for source in read_table(data), pl.DataFrame(long_columns), pd.DataFrame(long_columns):
        dataset = infer_schema(source)
        assert decode_in_order(dataset.schema, dataset.features) == expected
    for frame in pl.DataFrame(long_columns), pd.DataFrame(long_columns):
        for row_count in 1, 16, 17, len(frame):
            actual = decode_in_order(schema, schema.read(frame[:row_count]))
            assert actual == [cells[:row_count] for cells in expected]
