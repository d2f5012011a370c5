"""An uploaded table: reading it, choosing its target, and opening a run on it."""

import hashlib
from contextlib import suppress

import numpy as np

from glassnet.errors import InputError
from glassnet.lab.naming import get_column_title
from glassnet.lab.playground.messages import TableInfo, UploadedTable
from glassnet.lab.playground.session import PlaygroundSession
from glassnet.lab.playground.settings import Settings
from glassnet.lab.playground.tables import MAX_CLASSES, table_rows
from glassnet.tabular.io import Table, read_table

MAX_TARGET_CANDIDATES = 8
MIN_LABELED_FRACTION = 0.9


def read_upload(content: bytes, name: str) -> tuple[Table, UploadedTable]:
    table = read_table(content, name=name)
    fingerprint = hashlib.sha256(content).hexdigest()[:16]
    return table, UploadedTable(fingerprint, _choose_default_target(table))


def create_table_session(settings: Settings, table: Table) -> PlaygroundSession:
    axes = [int(axis) for axis in settings.axes.split(",") if axis]
    task = None if settings.task == "auto" else settings.task
    dataset = table_rows(table, settings.target, settings.split, settings.seed, axes, task)
    is_numeric = dataset.schema.target.numeric_column is not None or task is not None
    info = TableInfo(
        name=table.source,
        column_titles=[get_column_title(dataset.schema, name) for name in table.names],
        target=settings.target or len(table.names),
        allows_task_choice=is_numeric and len(np.unique(dataset.y)) <= MAX_CLASSES,
        axes=list(dataset.axes),
        notes=dataset.notes,
    )
    return PlaygroundSession(settings, dataset, info)


def _choose_default_target(table: Table) -> int:
    """Return the position of the last column that can be a target and is mostly filled in.

    If none is, return the fullest. If none can be a target, raise the last column's error.
    """
    labeled_counts = {}
    for position in range(len(table.names), 0, -1)[:MAX_TARGET_CANDIDATES]:
        with suppress(InputError):
            labeled_counts[position] = table_rows(table, position).labeled_row_count
            if labeled_counts[position] >= MIN_LABELED_FRACTION * table.row_count:
                return position
    if not labeled_counts:
        table_rows(table)
    return max(labeled_counts, key=labeled_counts.__getitem__)
