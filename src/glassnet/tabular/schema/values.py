"""What columns of numbers and of dates share: their values, and the cells that have none."""

import re
from typing import NamedTuple

import numpy as np

from glassnet.errors import Suggestion
from glassnet.tabular.io import Table
from glassnet.tabular.schema.columns import DateColumn, NumericColumn

# Up to this many distinct values can be a scale with a word in it, such as 0, 1, 2, 3+.
MAX_SCALE_SIZE = 12
NO_ROWS = np.empty(0, np.intp)


class ParsedValues(NamedTuple):
    values: np.ndarray
    """float64, with NaN for a missing or an invalid cell."""
    invalid_rows: np.ndarray = NO_ROWS
    """The rows that hold neither a value nor a missing value."""


def check_values(
    column: NumericColumn | DateColumn,
    table: Table,
    index: int,
    parsed: ParsedValues,
    is_training: bool = False,
) -> np.ndarray:
    """Return the values, or raise for the first invalid cell unless the column is lenient."""
    if not len(parsed.invalid_rows):
        return parsed.values
    has_no_values = is_training and bool(np.isnan(parsed.values).all())
    if column.lenient and not has_no_values:
        return parsed.values
    key = table.get_column_key(index)
    suggestions = [Suggestion(column.kind, column=key, purpose="to read such cells as missing")]
    if is_training:
        suggestions.append(
            Suggestion("category", column=key, purpose="to read the column as labels")
        )
    if isinstance(column, DateColumn):
        problem = f"is not a date like {column.format or column.time_format or '2024-01-31'}"
    else:
        problem = "is not a finite number" + (f" in {column.unit}" if column.unit else "")
    raise table.create_cell_error(
        parsed.invalid_rows[0],
        index,
        problem,
        *suggestions[has_no_values:],
        advice="correct the cell",
    )


def is_mostly_values(table: Table, index: int, parsed: ParsedValues) -> bool:
    """Return whether the invalid cells are typing errors, and not a sign that all are labels."""
    if not len(parsed.invalid_rows):
        return True
    texts, indices = table.factorize(index)
    valid_indices = indices[~np.isnan(parsed.values)]
    value_count = np.count_nonzero(np.bincount(valid_indices))
    # 12k and 15k are one error, made twice.
    invalid_texts = (texts[i] or "" for i in np.unique(indices[parsed.invalid_rows]))
    word_count = len({re.sub(r"^\W*\d[\d.,]*", "", text) for text in invalid_texts})
    invalid_count = len(parsed.invalid_rows)
    invalid_fraction = invalid_count / (invalid_count + len(valid_indices))
    has_repeated_words = invalid_fraction >= 0.03 and invalid_count >= 2 * word_count
    is_scale = value_count <= MAX_SCALE_SIZE and has_repeated_words
    are_codes = word_count > MAX_SCALE_SIZE and invalid_fraction >= 0.1
    return bool(value_count > word_count and not is_scale and not are_codes)
