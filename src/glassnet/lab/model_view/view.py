"""The model view's request handlers."""

from functools import cache, lru_cache, partial

import numpy as np

from glassnet.errors import InputWarning
from glassnet.lab.api import View
from glassnet.lab.model_view import column_effects, messages, performance, summary
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.diagnostics import run_diagnostics
from glassnet.lab.model_view.explanation import explain_row
from glassnet.lab.model_view.replay import (
    ReplaySession,
    ReplayUrlState,
    ReplayVerifier,
    get_replay_unavailable_reason,
)
from glassnet.lab.url_state import parse_query
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.io import Table
from glassnet.tabular.schema import ColumnOverrides

MAX_VERIFIERS = 4
PROGRESS_INTERVAL_SECONDS = 0.2


def create_model_view(
    model: Model,
    model_path: str,
    table: Table | None = None,
    target: str | None = None,
    overrides: ColumnOverrides | None = None,
) -> tuple[View, list[InputWarning]]:
    """Return the view, and notes about `table`. The parameters are those of `ModelContext`."""
    context = ModelContext(model, model_path, table, target, overrides)
    get_verifier = lru_cache(MAX_VERIFIERS)(partial(ReplayVerifier, context))
    get_error_analysis = cache(partial(performance.analyze_errors, context))
    get_diagnostics = cache(partial(run_diagnostics, context))
    get_importances = cache(partial(column_effects.get_importances, context))
    get_dependence = cache(partial(column_effects.get_partial_dependence, context))

    def create_session(query: str) -> ReplaySession:
        url_state = parse_query(query, ReplayUrlState)
        return ReplaySession(url_state, context, get_verifier(url_state.member - 1))

    def verify_replay(request: messages.VerifyReplay) -> messages.VerificationProgress:
        fraction = get_verifier(request.member).verify_run(PROGRESS_INTERVAL_SECONDS)
        return messages.VerificationProgress(fraction)

    def get_random_row(_: messages.GetRandomRow) -> messages.RandomRow:
        return messages.RandomRow(int(np.random.default_rng().choice(context.row_numbers)))

    view = View(
        "model",
        "Model",
        create_session,
        {
            messages.GetSummary: lambda _: summary.get_summary(context),
            messages.GetEncodings: lambda _: summary.get_encodings(context),
            messages.GetEvaluation: lambda _: performance.get_evaluation(context),
            messages.GetErrorAnalysis: lambda _: get_error_analysis(),
            messages.GetDiagnostics: lambda _: messages.DiagnosticList(get_diagnostics()),
            messages.GetImportances: lambda _: get_importances(),
            messages.GetPartialDependence: lambda request: get_dependence(request.feature_index),
            messages.GetRandomRow: get_random_row,
            messages.ExplainRow: partial(explain_row, context),
            messages.VerifyReplay: verify_replay,
        },
    )
    notes = context.get_notes()
    if table is not None and (reason := get_replay_unavailable_reason(context)):
        notes.append(InputWarning(reason))
    return view, notes
