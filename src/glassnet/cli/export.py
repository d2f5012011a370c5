"""`glassnet export`: write a model as one ONNX file that takes the table's raw columns."""

import argparse
from pathlib import Path

from glassnet.errors import InputError, escape_control_characters

MAX_LISTED_INPUTS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from `glassnet train`")
    parser.add_argument("--onnx", required=True, metavar="FILE", help="the file to write")


def run(args: argparse.Namespace) -> int:
    from glassnet.tabular.io.writing import check_output_path
    from glassnet.tabular.serialization import model_file
    from glassnet.tabular.serialization.onnx import save_onnx

    check_output_path(args.onnx, [args.model])
    output_path = Path(args.onnx)
    # An existing file with another suffix, such as a table or a model, was named by mistake.
    if output_path.is_file() and output_path.suffix.lower() != ".onnx":
        raise InputError(
            f"{args.onnx} exists and is not named .onnx", advice="write to another file"
        )
    model = model_file.load(args.model)
    input_descriptions = save_onnx(model, args.onnx)
    if output_path.is_file():  # a pipe, such as standard output, gets only the graph
        print(f"Wrote {escape_control_characters(args.onnx)}. It takes:")
        print(*(f"  {line}" for line in format_inputs(input_descriptions)), sep="\n")
        print(f"It gives `prediction`{' and `probabilities`' * bool(model.schema.target.values)}.")
    return 0


def format_inputs(descriptions: dict[str, str]) -> list[str]:
    listed = [(escape_control_characters(name), text) for name, text in descriptions.items()]
    del listed[MAX_LISTED_INPUTS:]
    name_width = max(len(name) for name, _ in listed)
    lines = [f"{name:{name_width}}  {text}" for name, text in listed]
    if unlisted_count := len(descriptions) - len(listed):
        lines.append(f"and {unlisted_count:,} more")
    return lines
