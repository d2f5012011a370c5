"""The column types that a model file stores. Reading and inference are in the other modules."""

from functools import cached_property
from typing import Literal

import msgspec

from glassnet.tabular.schema.labels import LabelEncoder

# Reasons for ignoring a column that other packages test for.
IGNORED_BY_USER = "requested"
CONSTANT = "constant"

TimeFormat = Literal["", "h:mm", "mm:ss", "h:mm:ss", "two fields"]


class BaseColumn(msgspec.Struct, frozen=True, dict=True, tag_field="kind"):
    name: str
    position: int
    """Its index in the training table."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class NumericColumn(BaseColumn, frozen=True, tag="number"):
    unit: str = ""
    """What followed the numbers in training, such as "kg" or "%"."""
    currency: str | None = ""
    """Training's currency. "" accepts any one currency in a file, and None any mixture."""
    percent: Literal["", "points", "fraction"] = "points"
    """Whether `12%` is read as 12 or as 0.12, or "" if training's numbers don't show which."""
    decimal_separator: str = ""
    delimiter: str = ""
    """The training file's conventions. They settle `1.234` in a file too short to show its own."""
    lenient: bool = False
    """Whether a word is a missing value, as the user may request, and not an error."""


class DateColumn(BaseColumn, frozen=True, tag="date"):
    """Read as days since 1970-01-01, in UTC if a time has a zone."""

    format: str = ""
    """The user's format, or the order of day, month and year that training showed."""
    has_time: bool = False
    lenient: bool = False
    """Whether a cell that is no date is a missing value, as the user may request."""
    first_year: int = 1950
    """A two-digit year is in the hundred years from this one."""
    time_format: TimeFormat = ""
    """How a time without a date is read. "h:mm" and "mm:ss" accept h:mm:ss as well."""
    zone_offsets: dict[str, int | None] = {}
    """Minutes east of UTC for zone names, over the standard ones. "*" stands for all others."""


class CategoricalColumn(BaseColumn, frozen=True, tag="category"):
    levels: list[str]
    """Most frequent first. Level i has code i + 1, and any other label has INFREQUENT_CODE."""

    @property
    def code_count(self) -> int:
        return len(self.levels) + 1

    @property
    def missing_code(self) -> int:
        return self.encode(None)

    def encode(self, label: str | None) -> int:
        return self.label_encoder.encode(label)

    @cached_property
    def label_encoder(self) -> LabelEncoder:
        return LabelEncoder(self.levels)


class TextColumn(CategoricalColumn, frozen=True, tag="text"):
    """Titles, names or descriptions. Raw features hold its strings as well as its codes."""


class IgnoredColumn(BaseColumn, frozen=True, tag="ignored"):
    reason: str


FeatureColumn = NumericColumn | DateColumn | CategoricalColumn | TextColumn
Column = NumericColumn | DateColumn | CategoricalColumn | TextColumn | IgnoredColumn
