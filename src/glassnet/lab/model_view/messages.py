"""The messages of the model view. Members count from 0 here, and from 1 on the page.

A `source` field is a noun phrase that names the rows behind the figures, and an
`unavailable_reason` field says why a part is None.
"""

from typing import Annotated, Literal

from msgspec import Meta, field

from glassnet.lab.messages import Count, Focus, Message, Request, RunMetadata, RunState, UnitSum

MAX_CELL_LENGTH = 10_000

# The model and its table


class ColumnSummary(Message):
    feature_index: int  # in `Schema.feature_columns`
    name: str
    kind: str  # "number", "date", "category" or "text"


class IgnoredColumnSummary(Message):
    name: str
    reason: str


class TrainingCurves(Message):
    """A member's losses after each epoch."""

    train_loss: list[float]
    validation_loss: list[float]
    saved_epoch: int


class MemberSummary(Message):
    sizes: list[int]
    activations: list[str]
    weight: float  # in the average of the members
    curves: TrainingCurves | None


class TableSummary(Message):
    name: str
    first_row_number: int


class Summary(Message, kw_only=True):
    file_name: str
    target_name: str
    class_names: list[str]  # empty for a regression
    target_center: float
    target_scale: float
    has_trend: bool  # whether a linear trend in time is added to the members' output
    columns: list[ColumnSummary]  # in the table's order
    ignored_columns: list[IgnoredColumnSummary]
    members: list[MemberSummary]
    training_row_count: int | None
    table: TableSummary | None
    notes: list[str]
    replay_unavailable_reason: str | None


class GetSummary(Request[Summary]):
    pass


# Performance


class Metric(Message):
    name: str
    value: float | None
    baseline: float | None
    interval: tuple[float, float] | None  # at 95% confidence


class ConfusionRow(Message):
    """The rows of one actual class, which may be one that the model doesn't have."""

    class_name: str
    class_index: int | None
    row_count: int
    counts: dict[int, int]  # by predicted class, without zeros
    precision: float | None
    recall: float | None


class CalibrationBin(Message):
    mean_probability: float
    observed_frequency: float
    row_count: int


class ThresholdRow(Message):
    threshold: float
    selected_fraction: float
    precision: float | None
    recall: float | None
    lift: float | None


class Evaluation(Message, kw_only=True):
    source: str
    split: str | None  # how training chose the held-out rows
    metrics: list[Metric]
    confusion: list[ConfusionRow]
    calibration: list[CalibrationBin]
    thresholds: list[ThresholdRow]
    error_percentiles: dict[int, float]


class RowPrediction(Message):
    """`actual` and `predicted` are class names, or numbers for a regression."""

    row_number: int
    actual: str | float
    predicted: str | float
    is_unknown_class: bool = False
    actual_probability: float | None = None
    predicted_probability: float | None = None
    error: float | None = None


class ErrorSegment(Message):
    """The rows with `label` in one column, or with a value within `bounds`."""

    feature_index: int
    label: str | None  # "" for missing values
    bounds: tuple[float, float] | None
    row_count: int
    mean_error: float  # the error rate, or the mean absolute error


class PredictionBin(Message):
    """Rows with similar predictions, and the 5th and 95th percentiles of their targets."""

    row_count: int
    mean_prediction: float
    mean_actual: float
    actual_lower: float
    actual_upper: float


class RowDetails(Message):
    """Values of single rows, which a report omits by default."""

    worst_rows: list[RowPrediction]
    points: list[tuple[float, float]]  # (predicted, actual), for a regression


class ErrorAnalysis(Message, kw_only=True):
    source: str
    is_held_out: bool
    misclassified_count: int | None
    mean_error: float
    segments: list[ErrorSegment]
    prediction_bins: list[PredictionBin]
    details: RowDetails | None


class GetEvaluation(Request[Evaluation]):
    pass


class GetErrorAnalysis(Request[ErrorAnalysis]):
    pass


class Diagnostic(Message):
    status: Literal["failed", "passed", "skipped"]
    title: str
    evidence: str
    advice: str = ""
    replay_position: tuple[int, int] | None = None  # the member and epoch that show it


class DiagnosticList(Message):
    diagnostics: list[Diagnostic]


class GetDiagnostics(Request[DiagnosticList]):
    pass


# Effects of columns


class Importances(Message):
    source: str
    loss_increases: list[tuple[int, float]]  # (feature index, increase), largest first


class GetImportances(Request[Importances]):
    pass


class PartialDependence(Message):
    source: str
    feature_index: int
    values: list[float]  # numbers, or days since 1970; empty for labels
    labels: list[str]
    mean_predictions: list[list[float]]  # [class][value]; a regression has one list


class GetPartialDependence(Request[PartialDependence]):
    feature_index: Count


# One prediction


class ColumnEncoding(Message):
    levels: list[str]  # the commonest labels
    has_more_levels: bool
    inputs: list[tuple[int, str]]  # (input index, label) of each network input from this column


class EncodingList(Message):
    columns: list[ColumnEncoding]  # by feature index


class GetEncodings(Request[EncodingList]):
    pass


class Cell(Message):
    text: str  # before any edit
    note: str = ""  # how the model reads the cell, if that isn't evident
    error: str = ""


class Contributions(Message):
    base_value: float
    values: list[float]  # by feature index


class PredictionInterval(Message):
    coverage: float
    lower: float
    upper: float


class MemberTrace(Message, kw_only=True):
    """One member's forward pass."""

    member: int
    unit_names: list[list[str]]
    encoded_inputs: list[float]  # before `input_scales`
    input_scales: list[float]
    activations: list[list[float]]  # [layer][unit], starting with the inputs
    scores: list[list[float]]
    focus: Focus
    unit_sum: UnitSum


class Prediction(Message, kw_only=True):
    """`value`, `member_values` and `contributions` are of the predicted class's probability."""

    value: float
    class_index: int | None
    probabilities: list[float]
    unedited_value: float | None  # None without edits
    interval: PredictionInterval | None
    contributions: Contributions
    member_values: list[tuple[int, float]]  # (member, value) of the members that are averaged
    trace: MemberTrace


class Explanation(Message, kw_only=True):
    cells: list[Cell]  # by feature index
    actual: str | float | None
    is_unknown_class: bool
    is_training_row: bool
    held_out_by: list[int]  # the members that didn't train on this row
    is_held_out: bool  # whether `prediction` is of those members only
    prediction: Prediction | None  # None if a cell has an error


class ExplainRow(Request[Explanation]):
    row_number: Count | None = None  # in the file; None is a row of typical values
    # Typed cells, by feature index.
    edits: dict[Count, Annotated[str, Meta(max_length=MAX_CELL_LENGTH)]] = field(
        default_factory=dict
    )
    held_out: bool = False  # average only the members that held the row out, if any did
    member: Count | None = None  # whose forward pass to send
    unit: tuple[Count, Count] | None = None  # (layer, unit); None is the prediction's output


class RandomRow(Message):
    row_number: int


class GetRandomRow(Request[RandomRow]):
    pass


# Replay


class VerificationProgress(Message):
    fraction: float  # 1 only once the whole run has matched its record


class VerifyReplay(Request[VerificationProgress]):
    member: Count


class MatrixHeatmap(Message):
    """Signed bytes in row-major order. A byte b stands for ±`max_magnitude` × (b / 127)²."""

    shape: tuple[int, int]
    max_magnitude: float
    levels: bytes


class ReplayMetadata(RunMetadata, kw_only=True):
    member: int
    saved_update: int
    last_update: int
    batch_loss_updates: list[int]
    batch_losses: list[float]  # the mean since the previous entry


class ReplayState(RunState, kw_only=True):
    """Parameters, gradients and steps are of the focused unit, and activations of the followed row.

    Each of those lists is sent as an object with that one index as its key.
    """

    has_saved_parameters: bool
    # By layer, with a row for each source. The last two are empty before Backward.
    weight_heatmaps: list[MatrixHeatmap]
    gradient_heatmaps: list[MatrixHeatmap]
    step_heatmaps: list[MatrixHeatmap]
    batch_predictions: list[RowPrediction]
    batch_row_losses: list[float]


# The report


class Report(Message, kw_only=True):
    """All that `glassnet report` embeds. A part is None or empty if it can't be computed."""

    version: str
    summary: Summary
    evaluation: Evaluation
    error_analysis: ErrorAnalysis | None
    diagnostics: list[Diagnostic]
    importances: Importances | None
    partial_dependences: list[PartialDependence]
