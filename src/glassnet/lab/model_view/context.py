"""A model, the table that it is inspected with, and how the two relate."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Literal

import numpy as np

from glassnet.errors import InputError, InputWarning, format_count
from glassnet.lab.errors import format_problem
from glassnet.lab.naming import get_row_numbers
from glassnet.tabular.ensemble.evaluation import Evaluation
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.out_of_fold import OutOfFold, compute_out_of_fold
from glassnet.tabular.io import Table
from glassnet.tabular.schema import ColumnOverrides, Dataset, RawFeatures, apply_overrides

MAX_TARGET_CANDIDATES = 4


class ModelContext:
    """What every part of the model view reads.

    Parameters
    ----------
    model : Model
    model_path : str
    table : Table, optional
        The rows to inspect the model with. They need not have targets.
    target : str, optional
        The name or position of the target column in `table`, if the model doesn't name it.
    overrides : ColumnOverrides, optional
        How to read the table's numbers and dates.

    Attributes
    ----------
    table : Table or None
        All rows, without the column `target`.
    dataset : Dataset or None
        The rows that have a target. If None, `target_error` says why.
    row_match : {"same", "reordered", "different"}
        How `dataset` compares with the training rows.
    """

    def __init__(
        self,
        model: Model,
        model_path: str,
        table: Table | None = None,
        target: str | None = None,
        overrides: ColumnOverrides | None = None,
    ) -> None:
        self.model, self.schema, self.table = model, model.schema, table
        self.file_name, self.class_names = Path(model_path).name, model.schema.target.classes
        self.dataset: Dataset | None = None
        self.target_error = "there is no table: pass --data TABLE"
        self._target_column: tuple[Table, int] | None = None
        self._out_of_fold_lock = Lock()
        if table is not None:
            if not table.row_count:
                raise InputError(f"{table.source} has no rows")
            self.schema = apply_overrides(model.schema, table, overrides or ColumnOverrides())
            self._read_targets(table, target)
            if self.dataset is None:
                self.get_features()  # raises now if the model can't read the table
        self.row_match: Literal["same", "reordered", "different"] = (
            model.compare_rows(self.dataset) if self.dataset else "different"
        )

    @property
    def table_name(self) -> str:
        return Path(self.get_table().source).name

    @property
    def recorded_evaluation(self) -> Evaluation | None:
        return self.model.training.evaluation if self.model.training else None

    @cached_property
    def row_numbers(self) -> np.ndarray:
        """The number in the file of each row of `table`."""
        return get_row_numbers(self.get_table())

    @cached_property
    def dataset_rows(self) -> np.ndarray:
        """The index in `table` of each row of `dataset`."""
        return np.flatnonzero(self.get_dataset().row_mask)

    def get_table(self) -> Table:
        if self.table is None:
            raise InputError("this needs a table: pass --data TABLE")
        return self.table

    def get_dataset(self) -> Dataset:
        if self.dataset is None:
            raise InputError(f"this needs the targets, but {self.target_error}")
        return self.dataset

    def get_features(self) -> RawFeatures:
        """Return the features of `dataset`, or of all rows if none has a target."""
        return self.dataset.features if self.dataset else self.table_features

    @cached_property
    def table_features(self) -> RawFeatures:
        return self.schema.read(self.get_table())

    def get_out_of_fold(self) -> OutOfFold | None:
        """Return the training rows' held-out predictions, if the saved members can repeat them."""
        with self._out_of_fold_lock:
            return self._out_of_fold

    def get_notes(self, includes_reading: bool = True) -> list[InputWarning]:
        """Return what the user should know about the table, and about how it was read."""
        notes = list(self.dataset.notes) if self.dataset and includes_reading else []
        if self.row_match == "reordered":
            message = (
                f"{self.table_name} holds the training rows in another order, so the model's "
                "errors on them are smaller than on new rows"
            )
            notes.append(InputWarning(message))
        training = self.model.training
        has_same_size = self.dataset and training and len(self.dataset.y) == training.run.row_count
        if self.row_match == "different" and has_same_size:
            message = (
                f"{self.table_name} differs from the training table, but has as many rows; "
                "if it is an edited copy, the metrics are better than on new rows"
            )
            notes.append(InputWarning(message))
        return notes

    def get_target_text(self, dataset_row: int) -> str:
        assert self._target_column
        table, column_index = self._target_column
        return table.get_cell(int(self.dataset_rows[dataset_row]), column_index).strip()

    def find_row(self, row_number: int) -> int:
        """Return the index in `table` of the file's row `row_number`."""
        numbers = self.row_numbers
        if not numbers[0] <= row_number <= numbers[-1]:
            raise InputError(
                f"the table's rows go from {numbers[0]} to {numbers[-1]}, "
                f"so there is no row {row_number}"
            )
        index = int(numbers.searchsorted(row_number))
        if numbers[index] != row_number:
            raise InputError(f"row {row_number} holds no data; the next is row {numbers[index]}")
        return index

    def sample_rows(self, count: int) -> np.ndarray:
        """Return up to `count` sorted indices into `get_features()`, the same ones each time."""
        total = len(self.get_features())
        return np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False))

    def describe_rows(self, count: int) -> str:
        """Return a phrase for `count` of the rows of `get_features()`."""
        total = len(self.get_features())
        rows = format_count(total, "row" if self.row_match == "different" else "training row")
        prefix = "" if count == total else f"{count:,} of the "
        return f"{prefix}{rows} of {self.table_name}"

    @cached_property
    def _out_of_fold(self) -> OutOfFold | None:
        if self.row_match == "same":
            with suppress(InputError):
                return compute_out_of_fold(self.model, self.get_dataset())
        return None

    def _read_targets(self, table: Table, target: str | None) -> None:
        if target is not None:
            index = table.find_column(target)
            self.table, self.dataset = self._split_target(table, index)
            self._target_column = (table, index)
            return
        try:
            self.dataset = self.schema.read_dataset(table)
            self._target_column = (table, self.schema.resolve_target_index(table))
        except InputError as error:
            self.target_error = format_problem(error)
            if self.schema.target.position is None:
                self.target_error += ". Name their column with --target"
                self._detect_unnamed_target(table)

    def _split_target(self, table: Table, index: int) -> tuple[Table, Dataset]:
        """Return `table` without the column `index`, and the dataset with that as its target."""
        rest = table.select_columns([other for other in range(len(table.names)) if other != index])
        return rest, self.schema.read_dataset(rest, table.get_array(index))

    def _detect_unnamed_target(self, table: Table) -> None:
        """Accept a column as the target only if it reproduces the training rows' fingerprint."""
        known = {column.name for column in self.schema.columns} if self.schema.has_header else ()
        unused = [index for index, name in enumerate(table.names) if name not in known]
        for index in unused[::-1][:MAX_TARGET_CANDIDATES] + unused[:1]:
            with suppress(InputError):
                rest, dataset = self._split_target(table, index)
                if self.model.compare_rows(dataset) != "different":
                    self.table, self.dataset, self._target_column = rest, dataset, (table, index)
                    return
