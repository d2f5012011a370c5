"""`glassnet report`: one self-contained HTML file about a model."""

import argparse

from glassnet.cli import table_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file")
    parser.add_argument(
        "--data",
        metavar="TABLE",
        help="the training table or new rows; adds partial dependence and where the errors are",
    )
    parser.add_argument(
        "--target", metavar="COLUMN", help="the table's targets, if the model doesn't name them"
    )
    parser.add_argument("--out", required=True, metavar="FILE.html", help="the file to write")
    parser.add_argument(
        "--include-rows",
        action="store_true",
        help="add single rows' targets and predictions: the worst rows and a scatter plot",
    )
    table_options.add_arguments(parser)
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    if args.data is None and (args.target is not None or args.include_rows):
        args.usage_error(f"{'--include-rows' if args.include_rows else '--target'} needs --data")
    from glassnet.cli.terminal import print_notes
    from glassnet.errors import InputWarning
    from glassnet.files import atomic_write
    from glassnet.lab.model_view.context import ModelContext
    from glassnet.lab.model_view.report import build_report, render_report
    from glassnet.tabular.io.writing import check_output_path
    from glassnet.tabular.serialization import model_file

    check_output_path(args.out, [args.model, args.data])
    model, table = model_file.load(args.model), None
    if args.data is not None:
        table = table_options.read_input_table(args.data, args, model.schema.expected_header)
    overrides = table_options.get_column_overrides(args)
    context = ModelContext(model, args.model, table, args.target, overrides)
    report = build_report(context, args.include_rows)
    with atomic_write(args.out) as file:
        file.write(render_report(report).encode())
    notes = context.get_notes()
    if table is not None and context.dataset is None:
        notes.append(InputWarning(f"the report has no error analysis: {context.target_error}"))
    print_notes(notes, args)
    print(args.out)
    return 0
