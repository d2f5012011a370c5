"""Read any column of a table, whatever the schema does with it: for groups, times and weights."""

import numpy as np

from glassnet.tabular.io import Table
from glassnet.tabular.io.missing import MISSING_TOKENS, is_missing
from glassnet.tabular.schema.columns import DateColumn
from glassnet.tabular.schema.inference import infer_ordered_column
from glassnet.tabular.schema.labels import normalize_whitespace


def read_group_codes(table: Table, index: int) -> np.ndarray:
    """Return a code from 0 for each row, equal for equal cells, and -1 for a missing one."""
    if not table.is_text(index) and (values := table.get_array(index)).dtype.kind in "iu":
        return np.unique(values, return_inverse=True)[1]
    texts, indices = table.factorize(index)
    labels = [normalize_whitespace(text or "") for text in texts]
    codes = {label: code for code, label in enumerate(sorted(set(labels) - MISSING_TOKENS))}
    return np.array([codes.get(label, -1) for label in labels], np.intp).take(indices)


def read_ordered_values(table: Table, index: int) -> tuple[bool, np.ndarray] | None:
    """Return whether a column holds dates, and its float64 values. None if it holds labels."""
    found = infer_ordered_column(table, index)
    return (isinstance(found[0], DateColumn), found[1]) if found else None


def count_missing(table: Table, index: int) -> int:
    cells = table.factorize(index)
    return int(cells.count_rows()[[is_missing(text) for text in cells.texts]].sum())
