"""The metadata of format 1, which glassnet 0.1 wrote. These structs never change.

`field(name=...)` gives the JSON key where it differs from the attribute. `migrations` converts
the structs to runtime objects.
"""

import zlib
from collections.abc import Iterable
from typing import ClassVar, Literal

import numpy as np
from msgspec import Struct, field

VERSION = 1


class BaseColumn(Struct, frozen=True, tag_field="kind"):
    name: str
    position: int


class NumericColumn(BaseColumn, frozen=True, tag="number"):
    unit: str = ""
    decimal_separator: str = field(default="", name="decimal")
    delimiter: str = field(default="", name="separator")
    """The training file's delimiter, "sheet" for a workbook, or "" for a data frame."""
    percent: Literal["", "signs", "fractions"] = ""
    lenient: bool = False


class DateColumn(BaseColumn, frozen=True, tag="date"):
    format: str = ""
    has_time: bool = False
    lenient: bool = False


class CategoricalColumn(BaseColumn, frozen=True, tag="category"):
    levels: list[str]
    """Level i has code i + 1, and any other label has code 0. The level "" is the missing value."""


class IgnoredColumn(BaseColumn, frozen=True, tag="ignored"):
    reason: str
    """One of "as asked", "constant", "empty", "nearly empty", "row number", "identifier" and
    "free text"."""


Column = NumericColumn | DateColumn | CategoricalColumn | IgnoredColumn


class Target(Struct, frozen=True):
    name: str
    position: int | None
    numeric_column: NumericColumn | None = field(default=None, name="number")
    classes: list[bool | int | float | str] = field(default_factory=list, name="values")
    dtype: str = "object"


class Schema(Struct, frozen=True):
    columns: list[Column]
    target: Target
    has_header: bool = field(default=True, name="named")


class NumericFeature(Struct, frozen=True):
    column_index: int = field(name="number")
    """An index into the schema's numeric and date columns."""
    calendar_feature: Literal["day of the year", "weekday", "minute of the day"] | None = field(
        name="cycle"
    )
    center: float = field(name="centre")
    scale: float
    bin_edges: list[float] = field(name="knots")
    """In units of z / √(1 + (z/3)²), where z = (value − center) / scale."""


class PiecewiseLinearEncoder(Struct, frozen=True, tag="ramps"):
    numeric_features: list[NumericFeature] = field(name="values")
    missing_indicator_columns: list[int] = field(name="flagged")
    one_hot_codes: list[list[int]] = field(name="codes")
    input_means: list[float] = field(name="means")


class BasisTerm(Struct, frozen=True):
    factors: list[int]
    function: Literal["none", "sin"] = "none"
    coefficient: float = field(default=1.0, name="times")


class BasisEncoder(Struct, frozen=True, tag="formulas"):
    centers: list[float] = field(name="centres")
    scales: list[float]
    terms: list[BasisTerm]
    one_hot: list[tuple[int, int]] = field(default_factory=list, name="matches")


class NetworkSpec(Struct, frozen=True):
    sizes: list[int]
    activations: list[str]
    loss: str
    dtype: Literal["float32", "float64"]
    input_scales: bool
    crc32: int
    dropout: ClassVar[float] = 0.0


class Hyperparameters(Struct, frozen=True):
    hidden: list[int] | None = None
    activation: str | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    members: int | None = None


class RunConfig(Struct, frozen=True):
    seed: int
    row_count: int = field(name="rows")
    fingerprint: str
    fold_count: int = field(name="folds")
    """0 if the members were validated on a separate table."""
    class_weights: list[float] | None
    hyperparameters: Hyperparameters = field(default=Hyperparameters(), name="settings")


class MemberConfig(Struct, frozen=True):
    name: str
    hidden: list[int]
    activation: str
    epochs: int
    batch_size: int
    learning_rate: float
    betas: tuple[float, float]
    eps: float
    weight_decay: float
    warmup_fraction: float = field(name="warm_up")
    initial_input_scale: float = field(name="first_scale")
    initial_bin_scale: float = field(name="first_ramp_scale")
    scale_learning_rate: float
    scale_l1: float
    early_stopping: bool = field(name="stops_early")


class MemberHistory(Struct, frozen=True):
    config: MemberConfig = field(name="style")
    train_loss: list[float]
    validation_loss: list[float]
    best_epoch: int = field(name="kept_epoch")


class ClassMetrics(Struct, frozen=True):
    row_count: int = field(name="rows")
    precision: float | None
    recall: float | None


class Metrics(Struct, frozen=True):
    row_count: int = field(name="rows")
    summary: dict[str, float | None]
    classes: list[ClassMetrics] = []
    confusion: list[tuple[int, int, int]] = []
    calibration: list[tuple[float, float, int]] = []
    error_percentiles: dict[int, float] = field(default_factory=dict, name="errors")


class Leak(Struct, frozen=True):
    columns: list[str]
    message: str


class Evaluation(Struct, frozen=True):
    validation: Metrics = field(name="held_out")
    baseline: Metrics
    importances: dict[str, float]
    leaks: list[Leak]


class TrainingRecord(Struct, frozen=True):
    run_config: RunConfig = field(name="plan")
    members: list[MemberHistory]
    evaluation: Evaluation | None = field(default=None, name="assessment")


class Metadata(Struct, frozen=True):
    format_version: int
    written_by: str
    schema: Schema
    encoder: PiecewiseLinearEncoder | BasisEncoder
    networks: list[NetworkSpec]
    target_center: float = field(name="centre")
    target_scale: float = field(name="scale")
    training: TrainingRecord | None


def compute_checksum(tensors: Iterable[np.ndarray]) -> int:
    """Return `NetworkSpec.crc32` for one member's tensors. Format 1 has no metadata checksum."""
    return zlib.crc32(b"".join(tensor.tobytes() for tensor in tensors))
