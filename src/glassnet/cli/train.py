"""`glassnet train`: train a model on a table, save it and print a summary."""

import argparse
import json
import os
import time
from functools import partial
from itertools import count
from pathlib import Path

from glassnet.cli import table_options
from glassnet.datasets import penguins
from glassnet.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".parquet", ".xlsx")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", nargs="?", metavar="TABLE", help="CSV, TSV, Parquet or xlsx (default: penguins)")
    add("--target", metavar="COLUMN", help="the column to predict (default: the last)")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="leave a column out")
    add("--task", choices=["classification", "regression"], help="default: as the target suggests")
    add("--weight", metavar="COLUMN", help="sample weights, for the loss and the scores")
    add("--out", metavar="MODEL", help="default: the table's name with .safetensors")
    add("--seed", type=partial(parse_integer, minimum=0), default=0, metavar="N", help="default: 0")
    add("--json", action="store_true", help="print one JSON object in place of the report")

    add = parser.add_argument_group(
        "held-out rows (default: by the table's structure)"
    ).add_argument
    add("--group", metavar="COLUMN", help="keep rows with equal values in one fold")
    add("--time", metavar="COLUMN", help="score on later rows than those trained on")
    add("--split", choices=["random"], help="disregard identifiers and time order")
    add("--validation", metavar="TABLE", help="choose epochs and score on these rows, not on folds")
    table_options.add_arguments(parser, training=True)

    add = parser.add_argument_group("hyperparameters (default: by the table's size)").add_argument
    add("--hidden", type=parse_sizes, metavar="N,N", help="the hidden layers' sizes, or `none`")
    add("--activation", choices=["relu", "tanh", "sigmoid", "linear"], help="of the hidden layers")
    add("--epochs", type=parse_integer, metavar="N", help="passes over the rows")
    add("--batch-size", type=parse_integer, metavar="N", help="rows in each update")
    add("--learning-rate", type=float, metavar="RATE", help="at the peak of the schedule")
    add("--members", type=parse_integer, metavar="N", help="networks to average")
    add("--threads", type=parse_integer, metavar="N", help="default: one for each core")


def parse_integer(text: str, minimum: int = 1) -> int:
    if not text.strip().isdecimal() or len(text) > 100 or not minimum <= int(text) < 2**63:
        raise argparse.ArgumentTypeError(f"expected an integer of {minimum} or more, got {text!r}")
    return int(text)


def parse_sizes(text: str) -> list[int]:
    return [] if text in ("none", "") else [parse_integer(size) for size in text.split(",")]


def run(args: argparse.Namespace) -> int:
    start_time = time.perf_counter()
    from glassnet.cli import summary
    from glassnet.cli.terminal import format_problem, print_notes, show_progress
    from glassnet.tabular.ensemble.hyperparameters import Hyperparameters
    from glassnet.tabular.inspection import train_model
    from glassnet.tabular.io.writing import check_output_path
    from glassnet.tabular.schema import infer_schema
    from glassnet.tabular.serialization import model_file

    table_path = str(penguins.PATH) if args.table is None else args.table
    target = penguins.TARGET if args.table is None and args.target is None else args.target
    model_path = find_unused_path(table_path) if args.out is None else args.out
    check_output_path(model_path, [table_path, args.validation])
    if Path(model_path).suffix.lower() in TABLE_SUFFIXES:
        raise InputError(
            f"--out names the model file, not a table; end {model_path} in .safetensors"
        )
    hyperparameters = Hyperparameters(
        hidden=args.hidden,
        activation=args.activation,
        epochs=args.epochs,
        batch_size=args.batch_size,
        learning_rate=args.learning_rate,
        members=args.members,
    )
    table = table_options.read_input_table(table_path, args)
    overrides = table_options.get_column_overrides(args)
    dataset = infer_schema(table, target, args.ignore, overrides, args.task)
    notes, validation = list(dataset.notes), None
    if args.validation:
        header = dataset.schema.expected_header
        table = table_options.read_input_table(args.validation, args, header)
        validation = dataset.schema.read_dataset(table)
        notes += [note.with_prefix(f"in {args.validation}, ") for note in validation.notes]
    with show_progress("Training") as progress:
        result = train_model(
            dataset,
            hyperparameters,
            group=args.group,
            time=args.time,
            split=args.split,
            weight=args.weight,
            validation=validation,
            seed=args.seed,
            threads=args.threads,
            progress=progress,
        )
    if args.out is None:
        model_path = find_unused_path(table_path)  # another run may have taken the name meanwhile
    model_file.save(result.model, model_path)
    seconds = time.perf_counter() - start_time
    if args.json:
        print_notes(notes + result.warnings, args)
        print(json.dumps(summary.build_training_json(result.model, model_path, seconds)))
        return 0
    credit = [penguins.CREDIT] if args.table is None else []
    summary.print_training(
        result.model,
        notes=[format_problem(note, args) for note in notes] + credit,
        warnings=[format_problem(warning, args) for warning in result.warnings],
        model_path=model_path,
        seconds=seconds,
        lab_command=build_lab_command(model_path, table_path, args),
    )
    return 0


def find_unused_path(table_path: str) -> str:
    stem = Path(Path(table_path).name.removesuffix(".gz")).stem
    paths = (f"{stem}{f'-{number}' * (number > 1)}.safetensors" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def build_lab_command(model_path: str, table_path: str, args: argparse.Namespace) -> list[str]:
    model, table = (f"./{p}" if p.startswith("-") else p for p in (model_path, table_path))
    return ["glassnet", "lab", model, "--data", table, *table_options.format_arguments(args)]
