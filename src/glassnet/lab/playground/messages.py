"""The playground's own messages."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from glassnet.lab.messages import Focus, Message, Request, RunMetadata, RunRequest, RunState

MAX_TABLE_BYTES = 32 * 2**20

DiagnosticKind = Literal[
    "edit", "blow-up", "symmetry", "dead-units", "high-loss", "underfitting", "overfitting"
]


class Diagnostic(Message):
    """What is wrong with a run at its present update. It states only what was measured."""

    kind: DiagnosticKind
    title: str
    evidence: str
    focus: Focus | None = None  # where in the network to look
    reference_update: int | None = None  # an earlier update that `evidence` compares with


class TableInfo(Message):
    name: str
    column_titles: list[str]
    target: int  # from 1
    allows_task_choice: bool  # the target can be read as classes or as a number
    axes: list[int]
    notes: list[str]


class PlaygroundMetadata(RunMetadata, kw_only=True):
    settings: dict[str, str | float | None]  # by URL key
    table: TableInfo | None


class PlaygroundState(RunState, kw_only=True):
    diagnostic: Diagnostic | None
    stopped: bool  # the last action stopped early, at the update where the run got worse
    python_script: str


class Preset(Message):
    title: str
    query: str


class ToySetPreview(Message):
    name: str
    title: str
    is_gate: bool
    has_classes: bool
    points: list[tuple[float, float]]  # from -1 to 1
    targets: list[float]


class PlaygroundCatalog(Message):
    is_compiled: bool
    has_tables: bool  # whether tables can be uploaded and models exported
    max_table_bytes: int
    presets: list[Preset]
    feature_labels: dict[str, str]  # by URL value
    toy_sets: list[ToySetPreview]


class GetPlaygroundCatalog(Request[PlaygroundCatalog]):
    pass


class UploadedTable(Message):
    fingerprint: str
    default_target: int  # from 1


class UploadTable(Request[UploadedTable]):
    max_bytes: ClassVar[int] = MAX_TABLE_BYTES * 4 // 3 + Request.max_bytes  # base64

    name: Annotated[str, Meta(max_length=255)]
    content: bytes


class ExportedFile(Message):
    name: str
    content: bytes


class ExportRun(RunRequest[ExportedFile]):
    kind: Literal["model", "rows"]


class Remedy(Message):
    """A change that was tried, and that made the diagnostic go away."""

    label: str
    query: str  # opens the changed run
    update_count: int  # how far it was tried
    outcome: str


class RemedyStatus(Message):
    is_pending: bool  # repeat the request to continue the search
    remedy: Remedy | None


class FindRemedy(RunRequest[RemedyStatus]):
    """Search for a remedy for the run's latest diagnostic of this kind."""

    kind: DiagnosticKind
