"""The options that settle what a table can't say for itself, shared by the commands."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glassnet.tabular.io import ExpectedHeader, Table
    from glassnet.tabular.schema import ColumnOverrides

DECIMAL_SEPARATORS = {"point": ".", "comma": ","}


def add_arguments(parser: argparse.ArgumentParser, training: bool = False) -> None:
    """Only `training` can change a column's kind. Otherwise a model has settled the kinds."""
    group = parser.add_argument_group("reading the table (COLUMN is a name, or a position from 1)")
    parser.set_defaults(category=[], text=[])
    for is_offered, option, metavar, help_text in [
        (training, "--category", "COLUMN", "read a column as labels"),
        (training, "--text", "COLUMN", "read a column as words, such as titles or descriptions"),
        (True, "--number", "COLUMN", "read numbers, and any word among them as missing"),
        (True, "--date", "COLUMN[=FORMAT]", "read dates, as in sold=%%d/%%m/%%Y"),
    ]:
        if is_offered:
            group.add_argument(option, action="append", default=[], metavar=metavar, help=help_text)
    header = group.add_mutually_exclusive_group()
    header.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )
    header.add_argument(
        "--header-row", type=parse_row_number, metavar="N", help="the row of the names, from 1"
    )
    group.add_argument(
        "--decimal", choices=DECIMAL_SEPARATORS, help="the decimal separator of every column"
    )
    group.add_argument("--sheet", help="the sheet of a workbook, by name or position")


def parse_row_number(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and 1 <= int(text) <= 10_000):
        raise argparse.ArgumentTypeError(f"expected a row number from 1 to 10000, got {text!r}")
    return int(text)


def read_input_table(
    path: str, args: argparse.Namespace, expected_header: ExpectedHeader | None = None
) -> Table:
    from glassnet.tabular.io import read_table

    # Labels keep their spelling, such as 1.10, only if they are read as text.
    cast_numbers = not (args.category or args.text or args.date or expected_header)
    return read_table(path, cast_numbers=cast_numbers, **_get_read_options(args, expected_header))


def read_input_batches(
    path: str, args: argparse.Namespace, expected_header: ExpectedHeader
) -> Iterator[Table]:
    from glassnet.tabular.io import read_batches

    return read_batches(path, **_get_read_options(args, expected_header))


def get_column_overrides(args: argparse.Namespace) -> ColumnOverrides:
    from glassnet.tabular.schema import ColumnOverrides

    return ColumnOverrides(args.category, args.number, args.date, args.text)


def format_arguments(args: argparse.Namespace) -> list[str]:
    """Return the arguments that another command needs to read the same file for the model."""
    arguments = [] if args.header is None else ["--header" if args.header else "--no-header"]
    values = {"--header-row": args.header_row, "--decimal": args.decimal, "--sheet": args.sheet}
    return arguments + [f"{option}={value}" for option, value in values.items() if value]


def _get_read_options(args: argparse.Namespace, header: ExpectedHeader | None) -> dict[str, Any]:
    return {
        "header": args.header,
        "header_row": args.header_row,
        "sheet": args.sheet,
        "decimal_separator": DECIMAL_SEPARATORS.get(args.decimal, ""),
        "expected_header": header,
    }
