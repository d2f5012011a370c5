"""The names that the pages give to a network's units, and to a table's rows and columns."""

from typing import TYPE_CHECKING

import numpy as np

from glassnet.nn import Network

if TYPE_CHECKING:
    from glassnet.tabular.io import Table
    from glassnet.tabular.schema import Schema


def get_hidden_unit_names(net: Network) -> list[list[str]]:
    return [
        [f"h{layer}.{unit + 1}" for unit in range(size)]
        for layer, size in enumerate(net.sizes[1:-1], 1)
    ]


def get_column_title(schema: Schema, name: str) -> str:
    """Return a column's display name. In a table with no header, `name` is only its position."""
    return f"column {name}" if name.isdecimal() and not schema.has_header else name


def get_row_numbers(table: Table) -> np.ndarray:
    """Return each row's number in its file, as a spreadsheet shows it."""
    if table.row_numbers is None:
        return np.arange(1, table.row_count + 1)
    return table.row_numbers
