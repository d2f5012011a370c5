"""The playground as a view of the lab.

uploads.py and model_export.py need Polars and safetensors, so they are imported on first use.
"""

import csv
import io
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from glassnet.datasets.toy_sets import TOY_SETS
from glassnet.errors import InputError
from glassnet.lab.api import View
from glassnet.lab.errors import LabError
from glassnet.lab.lru_store import LruStore
from glassnet.lab.playground.messages import (
    MAX_TABLE_BYTES,
    ExportedFile,
    ExportRun,
    FindRemedy,
    GetPlaygroundCatalog,
    PlaygroundCatalog,
    RemedyStatus,
    ToySetPreview,
    UploadedTable,
    UploadTable,
)
from glassnet.lab.playground.presets import PRESETS
from glassnet.lab.playground.rows import TOY_FEATURES, PlaygroundDataset, toy_rows
from glassnet.lab.playground.session import PlaygroundSession
from glassnet.lab.playground.settings import Settings
from glassnet.lab.session import Session
from glassnet.lab.url_state import parse_query

if TYPE_CHECKING:
    from glassnet.tabular.io import Table

MAX_TABLES = 4
PREVIEW_ROW_COUNT = 250
REMEDY_TIMEOUT_SECONDS = 0.03


def create_playground_view(
    has_tables: bool = True, is_compiled: Callable[[], bool] = lambda: True
) -> View:
    """Create the view.

    Parameters
    ----------
    has_tables : bool, default=True
        Whether `glassnet.tabular` can be imported, for uploads and for model files.
    is_compiled : callable
        Returns False while the first run would have to wait for the compiler.
    """
    playground = _Playground(has_tables, is_compiled)
    return View(
        "playground",
        "Playground",
        playground.create_session,
        {
            GetPlaygroundCatalog: playground.get_catalog,
            UploadTable: playground.upload_table,
            ExportRun: playground.export_run,
            FindRemedy: _find_remedy,
        },
    )


class _Playground:
    def __init__(self, has_tables: bool, is_compiled: Callable[[], bool]) -> None:
        self._has_tables, self._is_compiled = has_tables, is_compiled
        self._tables: LruStore[Table] = LruStore(MAX_TABLES)  # by fingerprint

    def create_session(self, query: str) -> PlaygroundSession:
        settings = parse_query(query, Settings)
        if settings.data != "table":
            inputs = settings.inputs.split(",")
            dataset = toy_rows(settings.data, inputs, settings.noise, settings.split, settings.seed)
            return PlaygroundSession(settings, dataset)
        self._check_has_tables("a link to a run on your own table")
        table = self._tables.get(settings.table)
        if table is None:
            raise LabError(
                "this link is for a run on a table, and links don't carry tables; "
                "drop that file on this page to open the run",
                "table-not-uploaded",
            )
        from glassnet.lab.playground.uploads import create_table_session

        return create_table_session(settings, table)

    def get_catalog(self, _: GetPlaygroundCatalog) -> PlaygroundCatalog:
        return PlaygroundCatalog(
            is_compiled=self._is_compiled(),
            has_tables=self._has_tables,
            max_table_bytes=MAX_TABLE_BYTES,
            presets=PRESETS,
            feature_labels={key: feature.label for key, feature in TOY_FEATURES.items()},
            toy_sets=[_create_preview(name) for name in TOY_SETS],
        )

    def upload_table(self, request: UploadTable) -> UploadedTable:
        self._check_has_tables("training on your own table")
        from glassnet.lab.playground.uploads import read_upload

        table, uploaded = read_upload(request.content, request.name)
        self._tables.put(uploaded.fingerprint, table)
        return uploaded

    def export_run(self, request: ExportRun, session: Session) -> ExportedFile:
        session = _check_session(session)
        if request.kind == "rows":
            if session.settings.data == "table":
                raise InputError("only a toy set's rows can be downloaded")
            return ExportedFile("playground.csv", _format_toy_csv(session.dataset).encode())
        self._check_has_tables("the model file")
        from glassnet.lab.playground.model_export import serialize_model

        return ExportedFile("playground.safetensors", serialize_model(session))

    def _check_has_tables(self, feature: str) -> None:
        if not self._has_tables:
            raise InputError(f"{feature} needs the local install: run “glassnet lab”")


def _find_remedy(request: FindRemedy, session: Session) -> RemedyStatus:
    return _check_session(session).find_remedy(request.kind, REMEDY_TIMEOUT_SECONDS)


def _check_session(session: Session) -> PlaygroundSession:
    if not isinstance(session, PlaygroundSession):
        raise InputError("runId must name a playground run")
    return session


def _create_preview(name: str) -> ToySetPreview:
    toy_set, dataset = TOY_SETS[name], toy_rows(name)
    rows, plane = slice(dataset.training if toy_set.is_gate else PREVIEW_ROW_COUNT), dataset.plane
    return ToySetPreview(
        name=name,
        title=toy_set.title,
        is_gate=toy_set.is_gate,
        has_classes=toy_set.class_count > 0,
        points=((plane.points[rows] - plane.center) / plane.extent).round(3).tolist(),
        targets=dataset.y[rows].round(2).tolist(),
    )


def _format_toy_csv(dataset: PlaygroundDataset) -> str:
    text = io.StringIO()
    columns = [*np.transpose(dataset.plane.points).tolist(), dataset.y.tolist()]
    header = [*dataset.plane.axis_names, dataset.target_name]
    csv.writer(text, lineterminator="\n").writerows([header, *zip(*columns, strict=True)])
    return text.getvalue()
