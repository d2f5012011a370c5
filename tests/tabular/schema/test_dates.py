import datetime as dt

import pytest

from glassnet.errors import InputError
from glassnet.tabular.schema import ColumnOverrides, read_cell
from tests.tabular.forms import infer_column, infer_from_text


def count_days(*parts):
    return (dt.datetime(*parts) - dt.datetime(1970, 1, 1)) / dt.timedelta(1)


DAY = count_days(2024, 1, 31)
SPELLINGS = {
    DAY: "2024-01-31|2024/1/31|31.1.2024|31.01.24|31/01/2024|1/31/24|31-01-2024|31-Jan-24|31JAN2024"
    "|Jan 31, 2024|Wednesday, 31st January 2024|2024年1月31日|20240131|2024-01-31 00:00:00",
    count_days(2024, 1, 31, 13, 30): "2024-01-31T13:30:00|2024-01-31 13:30|1/31/2024 1:30 PM"
    "|2024-01-31T13:30:00.000Z|2024-01-31 08:30:00-05:00|Wed, 31 Jan 2024 14:30:00 +0100",
    count_days(2024, 1, 31, 0, 15): "Jan 31 2024 12:15 am",
    count_days(2024, 9, 1): "2024-09|Sept 2024|September 2024|09/2024",
    0.75: "18:00|6:00:00 pm",
}


@pytest.mark.parametrize(
    ("cell", "day"), [(cell, day) for day, cells in SPELLINGS.items() for cell in cells.split("|")]
)
def test_spellings(cell, day):
    column, values = infer_column([cell, "n/a", cell])
    assert (column.kind, column.has_time) == ("date", day % 1 > 0)
    assert values == [pytest.approx(day, abs=1e-9), None, pytest.approx(day, abs=1e-9)]


@pytest.mark.parametrize("cells", [["1.2.10", "1.3.11"], ["may", "jun"], ["10-19", "20-29"]])
def test_what_only_resembles_dates(cells):
    assert infer_column(cells * 3)[0].kind == "category"


def test_day_or_month_first_is_never_guessed():
    cells = ["01/01/2024", "01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r"row 3, column 'x': '01/02/2024' .*'x=%d/%m/%Y'"):
        infer_column(cells)
    assert infer_column(cells, overrides=ColumnOverrides(date=["x=%d/%m/%Y"]))[1][1] == count_days(
        2024, 2, 1
    )
    assert infer_column([*cells, "01/31/2024"])[1][1] == count_days(2024, 1, 2)
    with pytest.raises(InputError, match="row 7, column 'x': '31/01/2024' is not a date"):
        infer_column([*cells, "01/31/2024", "01/30/2024", "31/01/2024"])


def test_prediction_keeps_the_order_of_training():
    schema = infer_from_text("d,y\n01/31/2024,p\n02/15/2024,q\n").schema
    for cell in ["01/02/2024", "2024-01-02", dt.date(2024, 1, 2)]:
        assert schema.read({"d": [cell]}).numbers[0, 0] == count_days(2024, 1, 2)


def test_the_users_format():
    assert infer_column(["031 2024", "032 2024"], overrides=ColumnOverrides(date=["x=%j %Y"]))[
        1
    ] == [
        DAY,
        DAY + 1,
    ]
    dotted = infer_column(
        ["01.02.2024", "1.3.2024 00:00"], overrides=ColumnOverrides(date=["x=%m.%d.%Y"])
    )[1]
    assert dotted == [count_days(2024, 1, 2), count_days(2024, 1, 3)]
    with pytest.raises(InputError, match=r"is not a date"):
        infer_column(["soon", "later"], overrides=ColumnOverrides(date=["x=%Q"]))


def test_points_keep_the_day_first_unless_training_had_them_otherwise():
    slashes = infer_from_text("d,y\n01/31/2024,p\n02/15/2024,q\n").schema
    points = infer_from_text("d,y\n01.31.2024,p\n02.15.2024,q\n").schema
    assert slashes.read({"d": ["5.3.24"]}).numbers[0, 0] == count_days(2024, 3, 5)
    assert points.read({"d": ["5.3.24"]}).numbers[0, 0] == count_days(2024, 5, 3)


def test_months_as_a_spreadsheet_saves_them():
    months = [dt.date(year, month, 1) for year in (2022, 2023) for month in range(1, 13)]
    values = infer_column([f"{month:%b-%y}" for month in months])[1]
    assert values == [count_days(month.year, month.month, 1) for month in months]
    year = [dt.date(2023, 1, 1) + dt.timedelta(day) for day in range(365)]
    assert infer_column([f"{day:%b-%d}" for day in year])[0].kind != "date"


def set_format(format):
    return ColumnOverrides(date=[f"x={format}"])


def test_day_counts_are_dates_only_if_name_and_values_agree():
    assert infer_column(["45322", "45323"], name="Sale Date")[1] == [DAY, DAY + 1]
    for name, cells in [("updates", [45322]), ("paid to date", [45322]), ("date fee", [59000])]:
        assert infer_column([*cells, 31500], name=name)[1] == [*cells, 31500]
    assert infer_from_text("x,value at date\n1,31500.5\n5,45000\n").y.tolist() == [31500.5, 45000]
    assert infer_column(["45322", "45323"], overrides=ColumnOverrides(date=["x"]))[1][0] == DAY


@pytest.mark.parametrize("separator", "/-.")
@pytest.mark.parametrize("fields", ["%y %m %d", "%d %m %y"])
def test_two_digit_years_are_told_from_days_or_need_a_format(fields, separator):
    format = fields.replace(" ", separator)
    recent = [dt.date(2022, 1, 1) + dt.timedelta(11 * i) for i in range(60)]
    spread = [dt.date(2003 + i % 22, 1 + i % 12, 1 + 5 * i % 27) for i in range(60)]
    with pytest.raises(InputError, match=r"day or the year first.*'x=%y/%m/%d'"):
        infer_column([f"{day:{format}}" for day in spread])
    for dates, overrides in (recent, None), (spread, set_format(format)):
        values = infer_column([f"{day:{format}}" for day in dates], overrides=overrides)[1]
        assert values == [count_days(day.year, day.month, day.day) for day in dates]


@pytest.mark.parametrize("years", [range(1941, 2004), range(1968, 2020), range(2012, 2031)])
def test_the_century_follows_from_the_span_of_the_years(years):
    column, values = infer_column([f"7/18/{year % 100:02}" for year in years])
    assert values == [count_days(year, 7, 18) for year in years]
    assert read_cell(column, f"7/18/{years[0] % 100}") == values[0]


def test_an_ambiguous_century_needs_a_format():
    cells = [f"7/18/{year}" for year in range(44, 53)]
    with pytest.raises(InputError, match=r"either century.*'x=%m/%d/19%y'"):
        infer_column(cells)
    for century in 19, 20:
        values = infer_column(cells, overrides=set_format(f"%m/%d/{century}%y"))[1]
        assert values == [count_days(100 * century + year, 7, 18) for year in range(44, 53)]


@pytest.mark.parametrize(
    "offsets", [{"UTC": 0, "EDT": -4, "CEST": 2, "JST": 9}, {"CST": -6, "CDT": -5}]
)
def test_named_time_zones(offsets):
    values = infer_column([f"2024-01-31 12:00:00 {name}" for name in offsets])[1]
    assert values == [count_days(2024, 1, 31, 12 - hours) for hours in offsets.values()]


def test_an_ambiguous_zone_name_is_read_only_on_its_own():
    cells = [f"2024-01-{day:02} 12:00 IST" for day in range(1, 31)]
    column, values = infer_column(cells)
    assert values[0] == count_days(2024, 1, 1, 12)
    with pytest.raises(InputError, match="time zone"):
        read_cell(column, "2024-01-01 12:00 UTC")
    with pytest.raises(InputError, match="time zone"):
        infer_column([*cells, "2024-01-01 12:00 UTC"])


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["48:10", "1:05:03", "39:59"], [2890, 3903, 2399]),
        (["1:23.5", "2:01.25"], [83.5, 121.25]),
        (["9:30", "17:45:00"], [34_200, 63_900]),
        (["37:30", "40:00"], [135_000, 144_000]),
    ],
)
def test_times_without_a_date(cells, seconds):
    assert infer_column(cells)[1] == pytest.approx([value / 86_400 for value in seconds])


def test_minutes_or_hours_are_never_guessed():
    cells = ["12:30", "1:05:03"]
    with pytest.raises(InputError, match=r"'12:30' could be h:mm or mm:ss.*'x=%M:%S'"):
        infer_column(cells)
    values = infer_column(cells, overrides=set_format("%M:%S"))[1]
    assert values == pytest.approx([750 / 86_400, 3903 / 86_400])
    for trained, cell in (["1:05:03", "1:22:20"], "59:52"), (["44:10", "59:52"], "1:05:03"):
        with pytest.raises(InputError, match="h:mm or mm:ss"):
            read_cell(infer_column(trained)[0], cell)
