"""Totals and notes are removed on arithmetic or structural evidence, and data rows never."""

import numpy as np
import pytest

from glassnet.tabular.io import read_batches, read_table
from tests.tabular.forms import format_csv

HEADER = ["shop", "currency", "orders", "turnover"]


def make_rows(row_count=30, shops=("Ayr", "Bath", "Cork")):
    random = np.random.default_rng(row_count)
    orders, turnover = random.integers(5, 60, row_count), random.integers(100, 999, row_count)
    return [
        [shops[i % len(shops)], "GBP", int(orders[i]), int(turnover[i])] for i in range(row_count)
    ]


def sum_rows(rows, label="Total", currency=""):
    return [label, currency, sum(row[2] for row in rows), sum(row[3] for row in rows)]


def read_turnover(rows):
    """Return the last column, after checking that batches hold the same rows as the table."""
    data = format_csv([HEADER, *rows]).encode()
    table = read_table(data)
    batch_rows = np.concatenate([batch.row_numbers for batch in read_batches(data)])
    assert batch_rows.tolist() == table.row_numbers.tolist()
    return [None if cell is None else float(cell) for cell in table.get_array(3)]


def get_turnover(rows):
    return [row[3] or None for row in rows]


@pytest.mark.parametrize("row_count", [6, 30, 100_000])
@pytest.mark.parametrize(
    ("label", "currency", "is_first"),
    [("Total", "GBP", False), ("Yhteensä", "", False), ("", "", False), ("All", "GBP", True)],
)
def test_a_row_of_sums_is_removed_whatever_its_label(label, currency, is_first, row_count):
    rows = make_rows(row_count)
    total = sum_rows(rows, label, currency)
    assert read_turnover([total, *rows] if is_first else [*rows, total]) == get_turnover(rows)


@pytest.mark.parametrize("label", ["Colgate Total", "Total", "Subtotal", "Average"])
def test_a_word_removes_no_row(label):
    rows = make_rows(shops=("Ayr", label, "Cork"))
    for row in rows:
        row[1] = ""
    assert read_turnover([*rows, sum_rows(rows)]) == get_turnover(rows)
    lone = [*make_rows(), [label, "", 7, 450]]
    assert read_turnover(lone) == get_turnover(lone)


@pytest.mark.parametrize("has_grand_total", [False, True])
def test_subtotals_are_removed(has_grand_total):
    rows = make_rows()
    groups = [rows[:12], rows[12:13], rows[13:]]
    report = [row for group in groups for row in [*group, sum_rows(group, "Quarter")]]
    assert read_turnover(report + [sum_rows(rows)] * has_grand_total) == get_turnover(rows)


def test_statistics_under_distinct_names_are_removed():
    rows = make_rows(shops=[f"shop {letter}{i}" for letter in "abc" for i in range(10)])
    numbers = np.array([row[2:] for row in rows])
    mean, low, high = (
        [name, "", *function(numbers, axis=0).round(2)]
        for name, function in [("Mean", np.mean), ("Least", np.min), ("Most", np.max)]
    )
    for footer in [mean], [mean, low, high], [[], low, high, mean], [sum_rows(rows), mean]:
        assert read_turnover(rows + footer) == get_turnover(rows)


@pytest.mark.parametrize(
    "rows",
    [
        [["Ayr", "GBP", 2**i, 2**i] for i in range(20)],
        [["Ayr", "GBP", 1, 2], ["Ayr", "GBP", 2, 3], ["Bath", "GBP", 3, 5]],
        [["Ayr", "GBP", 1, 1]] * 3 + [["Bath", "", 3, 3]],
        [row for row in make_rows(10) for _ in range(2)],
        [*make_rows(), ["Dover", "", "", ""]],
        [*make_rows(), [], *make_rows(3)],
    ],
    ids=["doubling", "chance", "small integers", "duplicates", "sparse row", "after an empty row"],
)
def test_data_that_resembles_a_summary_is_kept(rows):
    assert read_turnover(rows) == get_turnover(filter(None, rows))


def test_a_total_of_unrounded_numbers_is_removed():
    rows = make_rows()
    total = sum_rows(rows)
    assert read_turnover([*rows, ["All", "", total[2] + 1, total[3] - 2]]) == get_turnover(rows)


def test_totals_with_thousands_separators():
    lines = [f"a{i % 3};{1000 + 37 * i:,}".replace(",", ".") for i in range(9)]
    table = read_table("\n".join(["shop;turnover", *lines, "Summe;10.332"]).encode())
    assert table.row_count == 9
