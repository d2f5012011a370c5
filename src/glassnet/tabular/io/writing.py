"""Write predictions, without overwriting an input or leaving a partial file."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from glassnet.errors import InputError
from glassnet.files import FilePath, atomic_write

# Each column's name, and its values as a Polars series or a NumPy array.
Batch = list[tuple[str, Any]]


def check_output_path(output_path: FilePath, input_paths: Iterable[FilePath | None]) -> None:
    """Raise now, and not after the work, if `output_path` can't or mustn't be written."""
    path = Path(output_path)
    if path.is_dir():
        raise InputError(f"{output_path} is a directory", advice="give the name of a file")
    if not path.parent.is_dir():
        raise InputError(f"can't write {output_path}: there is no directory {path.parent}")
    for input_path in filter(None, input_paths):
        if path.is_file() and os.path.exists(input_path) and path.samefile(input_path):
            message = f"{output_path} is an input of this command"
            raise InputError(message, advice="write to another file")


def write_batches(batches: Iterable[Batch], output_path: FilePath | None) -> None:
    """Write Parquet, xlsx, TSV or CSV by the extension, or for None, CSV to standard output."""
    from glassnet.tabular.io import writers

    frames = map(writers.create_frame, batches)
    if output_path is None:
        sys.stdout.flush()
        writers.write_csv(frames, sys.stdout.buffer, is_terminal=sys.stdout.isatty())
        return
    extension = Path(output_path).suffix.lower()
    if extension in (".xls", ".ods", ".gz", ".json"):
        advice = "end the name in .csv, .xlsx or .parquet"
        raise InputError(f"can't write {extension} files", advice=advice)
    with atomic_write(output_path) as file:
        if extension == ".parquet":
            writers.write_parquet(frames, file)
        elif extension == ".xlsx":
            writers.write_workbook(frames, file)
        else:
            writers.write_csv(frames, file, delimiter="\t" if extension == ".tsv" else ",")
