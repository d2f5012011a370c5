"""`glassnet evaluate`: a model's metrics on a table that has the target."""

import argparse
import json
from dataclasses import replace

from glassnet.cli import table_options
from glassnet.errors import InputWarning, quote

TRAINING_ROWS = {"same": "the training rows", "reordered": "the training rows in another order"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from `glassnet train`")
    add("table", metavar="TABLE", help="CSV, TSV, Parquet or xlsx, with the target column")
    add(
        "--weight", metavar="COLUMN", help="sample weights (default: training's column, if present)"
    )
    add("--json", action="store_true", help="print one JSON object in place of the report")
    table_options.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from glassnet.cli.terminal import print_notes
    from glassnet.tabular.ensemble.split_columns import read_sample_weight
    from glassnet.tabular.inspection import evaluate_dataset
    from glassnet.tabular.schema import apply_overrides
    from glassnet.tabular.serialization import model_file

    model = model_file.load(args.model)
    table = table_options.read_input_table(args.table, args, model.schema.expected_header)
    schema = apply_overrides(model.schema, table, table_options.get_column_overrides(args))
    dataset = schema.read_dataset(table)
    notes, weight = list(dataset.notes), args.weight
    training_weight = model.training.run.split.weight if model.training else None
    if weight is None and training_weight is not None:
        if table.match_columns(training_weight):
            weight = training_weight
        method = "weighted by" if weight is not None else "unweighted, as the table has no column"
        notes.append(InputWarning(f"the scores are {method} {quote(training_weight)}"))
    if weight is not None:
        dataset = replace(dataset, sample_weight=read_sample_weight(dataset, weight))
    if rows := TRAINING_ROWS.get(model.compare_rows(dataset)):
        notes.append(InputWarning(f"these are {rows}, so expect worse scores on new ones"))
    metrics = evaluate_dataset(model, dataset)
    print_notes(notes, args)
    if args.json:
        print(json.dumps({"rows": metrics.rows, **metrics.summary, "intervals": metrics.intervals}))
    else:
        from glassnet.cli.summary import print_evaluation

        print_evaluation(model, metrics)
    return 0
