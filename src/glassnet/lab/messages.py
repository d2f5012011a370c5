"""The messages that every view exchanges with its page.

`glassnet.lab.typescript` generates the pages' types from this module and from each view's own
`messages` module. Fields are camelCase in JSON, bytes are base64, and NaN or infinity is null.
"""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

Count = Annotated[int, Meta(ge=0, le=10**9)]
RunId = Annotated[str, Meta(max_length=64)]
ErrorCode = Literal["invalid-input", "malformed-request", "run-not-open", "table-not-uploaded"]
FactorKind = Literal[
    "error", "sample-weight", "delta", "weight", "upstream-gradient", "dropout", "slope", "input"
]


class Message(Struct, rename="camel"):
    """The base class of everything that is sent between a page and `Lab.dispatch`."""


class Request[Response](Message, tag=True):
    """A message from a page. Its `type` field is the class name."""

    max_bytes: ClassVar[int] = 64 * 1024


class RunRequest[Response](Request[Response]):
    """A view's request about an open run. Its handler also receives that run's session, locked."""

    run_id: RunId


def extend_message[Extended: Message](
    base: Message, kind: type[Extended], **fields: Any
) -> Extended:
    """Return `base` as its subclass `kind`, with `fields` added or replaced."""
    return kind(**asdict(base) | fields)


class ErrorResponse(Message):
    """Sent in place of any response. `error` is worded for the user."""

    error: str
    code: ErrorCode


# Parts of a run's state


class Focus(Message):
    """The inspected weight, bias or unit. A weight connects `source` to `unit`.

    Layer l connects `unit_names[l]` to `unit_names[l + 1]`. The inputs are the units of layer -1.
    """

    kind: Literal["weight", "bias", "unit"]
    layer: int
    unit: int
    source: int = 0

    def __str__(self) -> str:
        return f"{self.kind}.{self.layer}.{self.unit}.{self.source}"


class LayerValues(Message):
    """One number for each parameter of a layer. `weights` is [unit][source]."""

    weights: list[list[float]]
    biases: list[float]


class LayerNames(Message):
    weights: list[list[str]]
    biases: list[str]


class Losses(Message):
    training: float
    validation: float


class LossHistory(Message):
    """The losses after some updates, in order. After going back, it extends past the present."""

    updates: list[int]
    training: list[float]
    validation: list[float]


class Examples(Message, kw_only=True):
    """A run's rows and their coordinates on the input plane, which spans `center` ± `extent`."""

    axis_names: tuple[str, str]
    center: float
    extent: float
    row_names: list[str]
    x: list[float]
    y: list[float]
    targets: list[float]  # class indices, or the values to predict
    class_names: list[str] | None
    training_row_count: int  # the remaining rows are held out
    is_curve: bool = False  # y is the target, and the surface is 0 along the predictions
    is_standardized: bool = False


class Heatmaps(Message):
    """Square grids of little-endian int16 values over the input plane, top row first."""

    output_size: int
    outputs: bytes  # one grid for each output; the colour saturates at 1 / headroom of the range
    headroom: int
    unit_size: int
    units: list[bytes]  # for each layer, inputs first, one grid for each unit


class Batch(Message):
    """The arithmetic of one update. Per-row lists hold only the first rows of a large batch."""

    update: int  # from 1
    size: int
    row_indices: list[int]
    row_names: list[str]
    targets: list[list[float]]  # [row][output]
    activations: list[list[list[float]]]  # [layer][row][unit], starting with the inputs
    output_scores: list[list[float]]  # [row][output]
    deltas: list[list[list[float]]]  # [layer][row][unit], of each row's own loss
    row_losses: list[float]
    loss: float
    gradients: list[LayerValues]
    steps: list[LayerValues]
    changed_parameter_count: int


class SumTerm(Message):
    source: int
    weight: float
    input: float
    product: float


class UnitSum(Message):
    """A unit's score z for one row: the listed terms, plus the omitted ones, plus the bias."""

    terms: list[SumTerm]
    omitted_sum: float
    omitted_count: int
    bias: float
    score: float
    activation: float  # before dropout
    dropout_factor: float | None = None  # 0 if the unit was dropped, else 1 / (1 − dropout)


class ChainFactor(Message):
    kind: FactorKind
    values: list[float]  # one for each row


class ChainRule(Message):
    """For each row, the factors of a unit's delta or a parameter's gradient, and their product."""

    factors: list[ChainFactor]
    products: list[float]


class GradientCheck(Message):
    """The central finite difference of the batch's loss."""

    epsilon: float
    slope: float
    agrees: bool


class OptimizerFormula(Message):
    explanation: str  # may be empty
    formula: str
    value: float


class LossCurve(Message):
    """The batch's loss as one parameter varies around its value before the update."""

    parameter_values: list[float]
    losses: list[float]
    loss_after_step: float


class ParameterUpdate(Message):
    gradient: float
    gradient_check: GradientCheck
    learning_rate: float
    before: float
    step: float
    after: float
    optimizer_formulas: list[OptimizerFormula]  # empty for plain gradient descent
    loss_curve: LossCurve | None  # None for a large network


class Inspection(Message):
    unit_sum: UnitSum
    chain_rule: ChainRule
    parameter: ParameterUpdate | None  # None for a unit


# A run's state


class RunMetadata(Message, kw_only=True):
    """What is constant throughout a run."""

    unit_names: list[list[str]]  # for each layer, inputs first
    activations: list[str]
    loss: str
    is_plain_sgd: bool  # whether a step is exactly −learning rate × gradient
    has_sample_weights: bool  # whether a batch's loss is a weighted mean
    initial_parameters: list[LayerValues]
    initial_losses: Losses
    parameter_names: list[LayerNames] | None = None
    examples: Examples | None = None


class Progress(Message, kw_only=True):
    """The part of a run's state whose size doesn't depend on the network."""

    query: str  # the URL query string that reproduces this state
    update_count: int
    epoch: int
    updates_per_epoch: int
    next_phase: int  # 0 Forward, 1 Loss, 2 Backward, 3 Update
    seek_target: int | None  # the update count that `Resume` continues to
    warning: str  # why the last action stopped early; may be empty
    changed_parameter_count: int
    parameter_count: int
    next_row_names: list[str]  # of the first rows of the next batch
    next_batch_size: int
    learning_rate: float
    losses: Losses
    history: LossHistory
    edited_updates: list[int]
    heatmaps: Heatmaps | None = None
    is_partial: bool = False  # the page keeps the previous state's remaining fields


class DiagramState(Progress, kw_only=True):
    """All that the network diagram draws."""

    completed_phase_count: int  # of `batch`, 0 to 4; at 4, `batch` is from before the last update
    parameters: list[LayerValues]
    batch: Batch
    focus: Focus
    followed_row: int  # an index into the batch
    dead_units: list[tuple[int, int]] = []  # (layer, unit)


class RunState(DiagramState, kw_only=True):
    inspection: Inspection | None  # None for an input


# Actions on a run


class BaseAction(Message, tag=True):
    pass


class Step(BaseAction):
    """Run the next phase."""


class Back(BaseAction):
    """Undo one phase."""


class FinishEpoch(BaseAction):
    pass


class Reset(BaseAction):
    pass


class Resume(BaseAction):
    """Continue toward `seek_target`, if there is one, and send the full state."""


class Seek(BaseAction):
    update_count: Count


class Play(BaseAction):
    update_count: Annotated[int, Meta(ge=1, le=10**9)]
    allow_partial: bool = False


class SetLearningRate(BaseAction):
    value: float


class SetParameter(BaseAction):
    focus: Focus
    value: float


class SetFocus(BaseAction):
    focus: Focus


class FollowRow(BaseAction):
    row: Count


Action = (
    Step
    | Back
    | FinishEpoch
    | Reset
    | Resume
    | Seek
    | Play
    | SetLearningRate
    | SetParameter
    | SetFocus
    | FollowRow
)


# Requests and their responses


class ViewLink(Message):
    name: str
    title: str


class ViewList(Message):
    views: list[ViewLink]
    command: str  # the command line that started the lab


class ListViews(Request[ViewList]):
    pass


class OpenedRun(Message):
    """Both fields hold the view's own subclasses."""

    metadata: RunMetadata
    state: RunState


class OpenRun(Request[OpenedRun]):
    """Open the run that `query` describes. The page chooses `run_id`, and may reuse it."""

    view: str
    run_id: RunId
    query: str


class ActionResult(Message):
    state: Progress  # the view's own subclass of RunState, unless `is_partial`
    discarded_work: bool  # the action dropped updates or edits that the previous query had


class ApplyAction(Request[ActionResult]):
    run_id: RunId
    action: Action
