"""Read a file, uploaded bytes or a data frame as a `Table` of cells, and write predictions.

This package finds the header and the data rows and parses single cells. `schema` decides what a
column means. Polars is imported only to read or write a file.
"""

from glassnet.tabular.io.cells import format_cell
from glassnet.tabular.io.files import read_batches, read_table
from glassnet.tabular.io.frames import as_column, as_table
from glassnet.tabular.io.options import ExpectedHeader
from glassnet.tabular.io.sparse import SparseMatrix
from glassnet.tabular.io.table import Table

__all__ = [
    "ExpectedHeader",
    "SparseMatrix",
    "Table",
    "as_column",
    "as_table",
    "format_cell",
    "read_batches",
    "read_table",
]
