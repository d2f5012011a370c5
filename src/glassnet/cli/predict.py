"""`glassnet predict`: write one output row for each data row of a table, a batch at a time."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from glassnet.cli import table_options
from glassnet.errors import InputWarning

if TYPE_CHECKING:
    from glassnet.tabular.ensemble.model import Model
    from glassnet.tabular.io.writing import Batch


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from `glassnet train`")
    add("table", metavar="TABLE", help="CSV, TSV, Parquet or xlsx")
    add("--keep", action="append", default=[], metavar="COLUMN", help="copy a column to the output")
    add("--out", metavar="FILE", help=".csv, .tsv, .xlsx or .parquet (default: standard output)")
    add(
        "--explain",
        type=parse_reason_count,
        default=0,
        metavar="N",
        help="add the N columns with the largest contributions to each prediction",
    )
    add(
        "--interval",
        type=parse_coverage,
        metavar="COVERAGE",
        help="add a regression's prediction interval, such as 0.9",
    )
    add(
        "--threshold",
        type=parse_probability,
        metavar="P",
        help="predict the second of two classes where its probability is P or more",
    )
    table_options.add_arguments(parser)


def parse_reason_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected an integer of at least 1, got {text!r}")
    return int(text)


def parse_probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text)) <= 1:
            return value
    raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, got {text!r}")


def parse_coverage(text: str) -> float:
    with suppress(ValueError):
        if 0 < (value := float(text)) < 1:
            return value
    raise argparse.ArgumentTypeError(
        f"expected a number between 0 and 1, such as 0.9, got {text!r}"
    )


def run(args: argparse.Namespace) -> int:
    from glassnet.tabular.io.writing import check_output_path, write_batches
    from glassnet.tabular.serialization import model_file

    if args.out is not None:
        check_output_path(args.out, [args.model, args.table])
    write_batches(predict_batches(model_file.load(args.model), args), args.out)
    return 0


def predict_batches(model: Model, args: argparse.Namespace) -> Iterator[Batch]:
    """Yield each batch's output columns, then print the notes about the whole table."""
    from glassnet.cli.prediction_columns import compute_output_columns
    from glassnet.cli.terminal import print_notes
    from glassnet.tabular.inspection.drift import DriftDetector
    from glassnet.tabular.schema import UnknownCategoryCounter, apply_overrides

    schema, overrides = model.schema, table_options.get_column_overrides(args)
    unknown_categories, drift_detector = UnknownCategoryCounter(schema), DriftDetector(model)
    drift_counts = drift_detector.create_empty_counts()
    notes: dict[InputWarning, None] = {}
    for table in table_options.read_input_batches(args.table, args, schema.expected_header):
        notes |= dict.fromkeys(table.notes)
        kept_indices = dict.fromkeys(table.find_column(column) for column in args.keep)
        features = apply_overrides(schema, table, overrides).read(table)
        unknown_categories.count(table, features)
        drift_counts = drift_counts.merge(drift_detector.count(table, features))
        batch: Batch = [(table.names[index], table.get_series(index)) for index in kept_indices]
        yield batch + compute_output_columns(
            model, features, args.explain, args.interval, args.threshold
        )
    warnings = [*unknown_categories.get_warnings(), *drift_detector.create_warnings(drift_counts)]
    if not drift_counts.row_count:
        warnings.append(InputWarning(f"{args.table} has no data rows"))
    print_notes([*notes, *warnings], args)
