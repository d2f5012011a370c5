"""A Parquet file, a million cells at a time."""

import io
import json
import os
from collections.abc import Iterator

import numpy as np
import polars as pl

from glassnet.errors import InputError
from glassnet.tabular.io import limits
from glassnet.tabular.io.options import BATCH_ROW_COUNT
from glassnet.tabular.io.table import Table, create_column_names

BATCH_CELL_COUNT = 1_000_000

_CORRUPT_FILE_ERRORS = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
    *(OSError, LookupError, TypeError, ValueError, OverflowError),
)


def read_parquet(source: str, data: bytes, is_streaming: bool) -> Iterator[Table]:
    # Polars panics at a zone such as +05:30. The values are in UTC, so the zone isn't needed.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    try:
        frame = pl.scan_parquet(data)
        # pandas saves a frame's index after its columns, where it would be the default target.
        pandas = json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}"))
        index_names = pandas.get("index_columns", [])
        names = sorted(frame.collect_schema().names(), key=lambda name: name not in index_names)
        row_count = frame.select(pl.len()).collect().item()
        limits.check_shape(source, row_count, len(names))
        step, text_bytes = max(1, BATCH_CELL_COUNT // max(1, len(names))), 0
        step = min(step, BATCH_ROW_COUNT) if is_streaming else step
        for start in range(0, max(row_count, 1), step):
            batch = frame.slice(start, step).collect()
            text_bytes += max(0, int(batch.estimated_size()) - 100 * batch.height * batch.width)
            limits.check_decompressed_size(source, text_bytes, len(data))
            limits.check_cell_sizes(source, batch.get_columns())
            yield Table(
                source,
                create_column_names([name.strip() for name in names], len(names)),
                [batch.get_column(name) for name in names],
                batch.height,
                row_numbers=np.arange(start + 1, start + 1 + batch.height),
            )
    except InputError:
        raise
    except _CORRUPT_FILE_ERRORS:
        message = f"{source} is a damaged or incomplete Parquet file"
        raise InputError(message, advice="copy or save it again") from None
