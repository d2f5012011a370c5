"""The columns of a training table, and how to read another table in the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from glassnet.errors import InputError, InputWarning, format_count, quote
from glassnet.tabular.io import ExpectedHeader, SparseMatrix, Table, as_table
from glassnet.tabular.schema.categories import read_texts
from glassnet.tabular.schema.columns import (
    CategoricalColumn,
    Column,
    DateColumn,
    FeatureColumn,
    NumericColumn,
    TextColumn,
)
from glassnet.tabular.schema.features import RawFeatures, map_columns, read_column
from glassnet.tabular.schema.target import UNSEEN_CLASS, Target, create_label_table, read_targets


@dataclass(frozen=True)
class Dataset:
    """The rows of a table that have a target."""

    schema: Schema
    features: RawFeatures
    y: np.ndarray
    """int64 class indices, with UNSEEN_CLASS for a new class, or float64 numbers."""
    row_mask: np.ndarray
    """Which rows of the original table these are."""
    notes: list[InputWarning]
    table: Table
    """These rows with all columns, the ignored ones too."""
    sample_weight: np.ndarray | None = None


class Schema(msgspec.Struct, frozen=True, dict=True):
    columns: list[Column]
    """All but the target, in the table's order."""
    target: Target
    has_header: bool = True
    sparse_count: int = 0
    """The width of a sparse training matrix, which has no `columns`."""

    def __post_init__(self) -> None:
        positions = [c.position for c in (*self.columns, self.target) if c.position is not None]
        if sorted(positions) != list(range(len(positions))):
            raise ValueError("the columns' positions must be 0, 1, 2, ... in some order")

    @cached_property
    def numeric_columns(self) -> list[NumericColumn | DateColumn]:
        return [column for column in self.columns if isinstance(column, NumericColumn | DateColumn)]

    @cached_property
    def categorical_columns(self) -> list[CategoricalColumn]:
        return [column for column in self.columns if isinstance(column, CategoricalColumn)]

    @cached_property
    def text_columns(self) -> list[TextColumn]:
        """These are also among the `categorical_columns`."""
        return [column for column in self.columns if isinstance(column, TextColumn)]

    @cached_property
    def feature_columns(self) -> list[FeatureColumn]:
        return [*self.numeric_columns, *self.categorical_columns]

    @property
    def expected_header(self) -> ExpectedHeader:
        return ExpectedHeader(
            tuple(self._positions) if self.has_header else (),
            tuple(column.name for column in self.numeric_columns),
            tuple(column.name for column in self.categorical_columns),
        )

    def read(self, data: Any) -> RawFeatures:
        """Return the features of each row of a table or a data frame, read as in training."""
        table = as_table(data)
        no_codes = np.empty((table.row_count, 0), np.int32)
        if self.sparse_count:
            return RawFeatures(
                no_codes.astype(np.float64), no_codes, sparse=self._read_sparse(table)
            )
        if table.sparse is not None and table.sparse.column_count == len(self.columns):
            table = as_table(table.sparse.to_dense())
        indices = self.resolve_column_indices(table)
        if table.matrix is not None and self._is_plain:
            uses_all = table.matrix.shape[1] == len(indices)
            matrix = np.asarray(table.matrix if uses_all else table.matrix[:, indices], np.float64)
            if not np.isinf(matrix).any():
                return RawFeatures(matrix, no_codes)
        columns = self.feature_columns
        return self.assemble_features(
            table, indices, lambda i: read_column(columns[i], table, indices[i])
        )

    def read_dataset(self, data: Any, y: Any = None) -> Dataset:
        """Return features and targets. The targets are `y`, or else the table's own column."""
        table = as_table(data)
        if y is None:
            targets = read_targets(self.target, table, self.resolve_target_index(table))
        else:
            targets = read_targets(self.target, create_label_table(y, table.row_count), 0)
        if np.isnan(targets).all():
            raise InputError(
                f"{table.source} has no rows with a value for {quote(self.target.name)}"
            )
        table = table.filter_rows(~np.isnan(targets))
        return self.create_dataset(table, self.read(table), targets)

    def create_dataset(self, table: Table, features: RawFeatures, targets: np.ndarray) -> Dataset:
        """`table` and `features` have only the rows whose `targets` aren't NaN."""
        row_mask = ~np.isnan(targets)
        y, notes = targets[row_mask], list(table.notes)
        if dropped_count := len(targets) - len(y):
            rows, name = format_count(dropped_count, "row"), quote(self.target.name)
            notes.append(InputWarning(f"left out {rows} without a value for {name}"))
        if self.target.values:
            y = y.astype(np.int64)
            if unseen_count := int((y == UNSEEN_CLASS).sum()):
                rows = format_count(unseen_count, "row")
                notes.append(InputWarning(f"found {rows} of a class that training didn't have"))
        return Dataset(self, features, y, row_mask, notes, table)

    def assemble_features(
        self, table: Table, indices: list[int], get_values: Callable[[int], np.ndarray]
    ) -> RawFeatures:
        """Collect `get_values(i)` for each feature column i, which is `table`'s `indices[i]`."""
        numbers = np.empty((table.row_count, len(self.numeric_columns)), np.float64, order="F")
        codes = np.empty((table.row_count, len(self.categorical_columns)), np.int32, order="F")
        outputs = [*numbers.T, *codes.T]
        map_columns(table, lambda i: np.copyto(outputs[i], get_values(i)), range(len(outputs)))
        if not self.text_columns:
            return RawFeatures(numbers, codes)
        pairs = zip(self.feature_columns, indices, strict=True)
        texts = [read_texts(table, i) for column, i in pairs if isinstance(column, TextColumn)]
        return RawFeatures(numbers, codes, np.column_stack(texts))

    def resolve_column_indices(self, table: Table) -> list[int]:
        """Return the index in `table` of each of the `feature_columns`."""
        if self.sparse_count:
            return []
        if self.has_header and table.has_header:
            if table.names == self._input_names:
                return self._indices_without_target
            return [self._find_column(table, column) for column in self.feature_columns]
        width = len(table.names) if table.sparse is None else table.sparse.column_count
        target = self.target.position
        if width == len(self.columns):
            return self._indices_without_target
        if target is None and table.has_header:
            target = next(iter(table.match_columns(self.target.name)), None)
        if target is not None and width == len(self.columns) + 1:
            return [index + (index >= target) for index in self._indices_without_target]
        raise InputError(
            f"{table.source} has {width} columns, and without names to match by it needs the "
            f"{len(self.columns)} of training, in their order"
            + (", with or without the target" if target is not None else "")
        )

    def resolve_target_index(self, table: Table) -> int:
        if table.has_header and (self.has_header or table.match_columns(self.target.name)):
            return self._find_column(table, self.target)
        if self.target.position is not None and len(table.names) > len(self.columns):
            return self.target.position
        raise InputError(f"{table.source} has no column for the target {quote(self.target.name)}")

    def _read_sparse(self, table: Table) -> SparseMatrix:
        sparse = table.sparse if table.matrix is None else SparseMatrix.from_dense(table.matrix)
        if sparse is None or sparse.column_count != self.sparse_count:
            shape = f"a matrix of {self.sparse_count:,} numeric columns"
            raise InputError(f"{table.source} must be {shape}, as in training")
        if not np.isfinite(sparse.values).all():
            raise InputError(f"{table.source} is sparse, so it can't hold NaN or infinity")
        return sparse

    def _find_column(self, table: Table, column: Column | Target) -> int:
        # An inexact match must not take another training column, such as `X` for a missing `x`.
        matches = [
            index
            for index in table.match_columns(column.name)
            if table.names[index] == column.name or table.names[index] not in self._positions
        ]
        if not matches:
            raise table.create_missing_column_error(column.name)
        positions = self._positions[column.name]
        if len(matches) == len(positions) > 1:
            return matches[positions.index(column.position)]
        return matches[0] if len(matches) == 1 else table.find_column(column.name)

    @cached_property
    def _is_plain(self) -> bool:
        return all(type(c) is NumericColumn and c.unit != "%" for c in self.columns)

    @cached_property
    def _input_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _indices_without_target(self) -> list[int]:
        indices = {column.position: index for index, column in enumerate(self.columns)}
        return [indices[column.position] for column in self.feature_columns]

    @cached_property
    def _positions(self) -> dict[str, list[int | None]]:
        """The positions that had each name in training."""
        positions: dict[str, list[int | None]] = {}
        columns: list[Column | Target] = [*self.columns, self.target]
        for column in sorted(columns, key=lambda column: column.position or 0):
            if column.position is not None or column.name not in self._input_names:
                positions.setdefault(column.name, []).append(column.position)
        return positions
