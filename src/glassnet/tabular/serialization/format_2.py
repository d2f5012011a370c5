"""The metadata of format 2. Once it is released, these structs never change.

Each has the fields of the runtime class with the same name, where they are documented, with a
tensor's name in place of an array. `conversion` copies between the two by field name.
"""

from typing import Literal

from msgspec import Struct

VERSION = 2

TensorName = str


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    """Every field is required and no other is accepted, so none is dropped or added silently."""


class NumericColumn(Record, frozen=True, tag_field="kind", tag="number"):
    name: str
    position: int
    unit: str
    currency: str | None
    percent: Literal["", "points", "fraction"]
    decimal_separator: str
    delimiter: str
    lenient: bool


class DateColumn(Record, frozen=True, tag_field="kind", tag="date"):
    name: str
    position: int
    format: str
    has_time: bool
    lenient: bool
    first_year: int
    time_format: Literal["", "h:mm", "mm:ss", "h:mm:ss", "two fields"]
    zone_offsets: dict[str, int | None]


class CategoricalColumn(Record, frozen=True, tag_field="kind", tag="category"):
    name: str
    position: int
    levels: list[str]


class TextColumn(Record, frozen=True, tag_field="kind", tag="text"):
    name: str
    position: int
    levels: list[str]


class IgnoredColumn(Record, frozen=True, tag_field="kind", tag="ignored"):
    name: str
    position: int
    reason: str


class Target(Record, frozen=True):
    name: str
    position: int | None
    numeric_column: NumericColumn | None
    values: list[bool | int | float | str]
    dtype: str


class Schema(Record, frozen=True):
    columns: list[NumericColumn | DateColumn | CategoricalColumn | TextColumn | IgnoredColumn]
    target: Target
    has_header: bool
    sparse_count: int


class NumericFeature(Record, frozen=True):
    column_index: int
    calendar_feature: str | None
    center: float
    scale: float
    bin_edges: list[float]


class KeySource(Record, frozen=True):
    feature_index: int
    code_count: int
    integers: TensorName | None


class TargetStatistics(Record, frozen=True):
    sources: list[KeySource]
    keys: TensorName
    values: TensorName


class SparseColumns(Record, frozen=True):
    indices: TensorName
    scales: TensorName


class Encoder(Record, frozen=True, tag_field="type", tag="piecewise-linear"):
    numeric_features: list[NumericFeature]
    missing_indicators: list[int]
    statistics: list[TargetStatistics]
    one_hot_codes: list[list[int]]
    vocabularies: list[list[str]]
    sparse: SparseColumns | None
    input_means: list[float]


class Term(Record, frozen=True):
    factors: list[int]
    function: Literal["none", "sin"]
    coefficient: float


class BasisEncoder(Record, frozen=True, tag_field="type", tag="basis"):
    centers: list[float]
    scales: list[float]
    terms: list[Term]
    one_hot: list[tuple[int, int]]


class NetworkSpec(Record, frozen=True):
    sizes: list[int]
    activations: list[str]
    loss: str
    dtype: Literal["float32", "float64"]
    input_scales: bool
    dropout: float


class TargetScaling(Record, frozen=True):
    center: float
    scale: float
    minimum: float | None


class Split(Record, frozen=True):
    kind: Literal["random", "group", "time", "validation"]
    reason: str
    group: str | None
    time: str | None
    is_grouped_by_duplicates: bool
    weight: str | None
    is_requested: bool


class Hyperparameters(Record, frozen=True):
    hidden: list[int] | None
    activation: str | None
    epochs: int | None
    batch_size: int | None
    learning_rate: float | None
    members: int | None


class RunConfig(Record, frozen=True):
    training_version: int
    seed: int
    row_count: int
    fingerprint: str
    unordered_fingerprint: str | None
    split: Split
    fold_count: int
    class_weights: list[float] | None
    has_sample_weight: bool
    hyperparameters: Hyperparameters


class MemberConfig(Record, frozen=True):
    name: str
    hidden: list[int]
    activation: str
    epochs: int
    batch_size: int
    learning_rate: float
    betas: tuple[float, float]
    eps: float
    weight_decay: float
    muon_update_scale: float | None
    warmup_fraction: float
    initial_input_scale: float
    initial_bin_scale: float
    scale_learning_rate: float
    scale_l1: float
    early_stopping: bool


class MemberHistory(Record, frozen=True):
    config: MemberConfig
    fold: int | None
    train_loss: list[float]
    validation_loss: list[float]
    best_epoch: int


class ClassMetrics(Record, frozen=True):
    rows: int
    precision: float | None
    recall: float | None


class ThresholdMetrics(Record, frozen=True):
    threshold: float
    selected_fraction: float
    precision: float
    recall: float
    lift: float


class Metrics(Record, frozen=True):
    rows: int
    summary: dict[str, float | None]
    classes: list[ClassMetrics]
    confusion: list[tuple[int, int, int]]
    calibration: list[tuple[float, float, int]]
    errors: dict[int, float]
    intervals: dict[str, tuple[float, float]]
    thresholds: list[ThresholdMetrics]


class Leak(Record, frozen=True):
    columns: list[str]
    message: str


class IntervalCalibration(Record, frozen=True):
    row_count: int
    knots: list[float]
    coverages: list[float]
    offsets: TensorName
    scale_parameters: TensorName
    scale_coefficient: float


class ContributionReferences(Record, frozen=True):
    numbers: TensorName
    codes: TensorName
    mean_prediction: list[float]
    mean_contributions: TensorName


class Evaluation(Record, frozen=True):
    held_out: Metrics
    baseline: Metrics
    importances: dict[str, float] | None
    leaks: list[Leak]
    interval_calibration: IntervalCalibration | None
    contribution_references: ContributionReferences | None


class TrainingRecord(Record, frozen=True):
    run: RunConfig
    members: list[MemberHistory]
    evaluation: Evaluation | None


class ValueRange(Record, frozen=True):
    minimum: float
    lower: float
    upper: float
    maximum: float


class ColumnStatistics(Record, frozen=True):
    present_count: int
    missing_count: int
    value_range: ValueRange | None


class Trend(Record, frozen=True):
    column: int
    coefficient: float


class Metadata(Record, frozen=True):
    checksum: str
    """See `checksum`. It comes first, so that no user's text can be mistaken for it."""
    format_version: int
    written_by: str
    schema: Schema
    encoder: Encoder | BasisEncoder
    networks: list[NetworkSpec]
    target_scaling: TargetScaling
    training: TrainingRecord | None
    member_weights: list[float]
    column_statistics: list[ColumnStatistics]
    trend: Trend | None
