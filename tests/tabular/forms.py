"""Tables with known values, and the ways in which people save them."""

import csv
import datetime as dt
import gzip
import io
from dataclasses import dataclass

import numpy as np
import xlsxwriter
from hypothesis import strategies as st

from glassnet.tabular.io import read_table
from glassnet.tabular.schema import infer_schema

EPOCH = dt.date(1970, 1, 1)
LABELS = ["red", "dark, blue", 'the "best"', "crème", "a;b", "two\nlines", "None", "5 € off"]


def infer_from_text(text, target=None, **options):
    return infer_schema(read_table(text.encode()), target, **options)


def infer_column(cells, name="x", delimiter=",", **options):
    """Return the type and the values of a column that is saved beside a feature and a target."""
    rows = [[name, "other", "y"], *([c, "uv"[i % 2], "pq"[i % 2]] for i, c in enumerate(cells))]
    data = infer_from_text(format_csv(rows, delimiter=delimiter), **options)
    return data.schema.columns[0], decode_features(data.schema, data.features).get(name)


def decode_features(schema, features):
    """Return each column's numbers or labels by name, with None if missing or infrequent."""
    values = {}
    for column, numbers in zip(schema.numeric_columns, features.numbers.T.tolist(), strict=True):
        values[column.name] = [None if np.isnan(number) else number for number in numbers]
    for column, codes in zip(schema.categorical_columns, features.codes.T, strict=True):
        values[column.name] = [[None, *column.levels][code] for code in codes]
    return values


def format_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def get_options(raised):
    """Return the names of the options that a raised error suggests."""
    return [suggestion.option for suggestion in raised.value.suggestions]


def create_workbook(rows=None, **sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yy", "in_memory": True}) as book:
        for name, sheet_rows in (sheets or {"data": rows}).items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(sheet_rows):
                sheet.write_row(index, 0, row)
    return data.getvalue()


@st.composite
def tables(draw):
    """Columns by name, of Python values. The last one, "y", has two classes."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.integers(24, 60))

    def draw_column(kind):
        if kind == "label":
            return random.permutation(np.resize(random.choice(LABELS, 3, False), rows)).tolist()
        if kind == "date":
            values = [EPOCH + dt.timedelta(int(day)) for day in random.integers(0, 25_000, rows)]
        elif kind == "count":
            values = random.integers(-5000, 500_000, rows).tolist()
        else:
            values = (random.normal(size=rows) * 10.0 ** random.integers(0, 7)).round(2).tolist()
        return [None if random.random() < 0.1 else value for value in values]

    kinds = draw(st.lists(st.sampled_from(["label", "date", "count", "amount"]), max_size=5))
    columns = {f"{kind} {i}": draw_column(kind) for i, kind in enumerate(kinds)}
    size = (random.integers(1, 9000, rows) + 0.25).tolist()
    return columns | {"size": size, "y": ["no", "yes"] * (rows // 2) + ["no"] * (rows % 2)}


def get_expected_values(columns):
    def convert_cell(cell):
        if isinstance(cell, dt.date):
            return (cell - EPOCH).days
        return " ".join(cell.split()) if isinstance(cell, str) else cell

    return [
        [convert_cell(cell) for cell in cells] for name, cells in columns.items() if name != "y"
    ]


@dataclass
class Form:
    delimiter: str
    line_end: str
    encoding: str
    decimal: str
    thousands: bool
    money: str
    missing_token: str
    date: str
    quote_all: bool
    header: bool
    extras: set

    def format_cell(self, value):
        if value is None:
            return self.missing_token
        if isinstance(value, str):
            return value
        if isinstance(value, dt.date):
            return value.strftime(self.date)
        text = f"{value:,}" if self.thousands else str(value)
        return self.money.format(text.translate(str.maketrans(".,", self.decimal)))

    def format_rows(self, columns, cell):
        rows = [[cell(value) for value in row] for row in zip(*columns.values(), strict=True)]
        if "empty rows" in self.extras:
            rows[5:5] = [[], [""] * len(columns)]
        if "totals" in self.extras:
            rows.append([""] * (len(columns) - 2) + [cell(sum(columns["size"])), "Total"])
        if self.header and "units" in self.extras:
            rows.insert(0, ["" if name[0] in "ly" else "(unit)" for name in columns])
        if self.header:
            rows.insert(0, list(columns))
        if "trailing delimiter" in self.extras:
            rows = [[*row, ""] for row in rows]
        if self.header and "title" in self.extras:
            rows[:0] = [["Sales, by region"], ["Exported", "2024-05-01"], []]
        return rows

    def save(self, columns):
        rows = self.format_rows(columns, self.format_cell)
        quoting = csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL
        padding = " " * ("spaces" in self.extras)
        lines = [f"sep={self.delimiter}"] * ("sep line" in self.extras)
        for row in rows:
            cells = (format_csv([[c, "."]], delimiter=self.delimiter, quoting=quoting) for c in row)
            lines.append(
                (self.delimiter + padding).join(c.rsplit(self.delimiter, 1)[0] for c in cells)
            )
        data = self.line_end.join([*lines, ""]).encode(self.encoding)
        return gzip.compress(data) if "gzip" in self.extras else data


EXTRAS = ["title", "units", "totals", "empty rows", "trailing delimiter", "spaces", "sep line"]
forms = st.builds(
    Form,
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "windows-1252"]),
    decimal=st.sampled_from([".,", ",.", ",\xa0", ".'"]),
    thousands=st.booleans(),
    money=st.sampled_from(["{}", "${}", "{} €", "{}%"]),
    missing_token=st.sampled_from(["", "NA", "n/a", "?", "NaN", "#DIV/0!", "-"]),
    date=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y"]),
    quote_all=st.booleans(),
    header=st.booleans(),
    extras=st.sets(st.sampled_from([*EXTRAS, "gzip"])),
).filter(
    # Between commas, 1.234 is ambiguous even beside a decimal comma.
    lambda form: not (form.delimiter == "," and form.decimal == ",." and form.thousands)
)
