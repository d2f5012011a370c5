"""The model view's results and components as one self-contained HTML file."""

import base64
import hashlib
import html
import json
import posixpath
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from string import Template

import msgspec

from glassnet import __version__
from glassnet.errors import InputError
from glassnet.lab.model_view import column_effects, performance
from glassnet.lab.model_view.context import ModelContext
from glassnet.lab.model_view.diagnostics import run_diagnostics
from glassnet.lab.model_view.messages import Report
from glassnet.lab.model_view.summary import get_summary

STATIC_DIRECTORY = Path(__file__).parents[1] / "static"
ENTRY_MODULE = "model/report.js"
STYLE_SHEETS = (
    "styles/base.css",
    "styles/chart.css",
    "model/components.css",
    "model/overview.css",
    "model/report.css",
)
MAX_DEPENDENCE_COLUMNS = 6
MIN_DEPENDENCE_ROWS = 20  # the quantiles of fewer rows are those rows
MAX_WORST_ROWS = 20

_RELATIVE_IMPORT = re.compile(r'(?<=from ")\.[./\w-]+\.js(?=";$)', re.MULTILINE)
_FONT_URL = re.compile(r'(?<=url\(")[./\w-]+\.woff2(?="\))')


def build_report(context: ModelContext, include_rows: bool = False) -> Report:
    """Collect the results. Without `include_rows`, each number summarizes several rows."""
    evaluation = performance.get_evaluation(context)
    error_analysis = performance.analyze_errors(context) if context.dataset else None
    if error_analysis and error_analysis.details:
        del error_analysis.details.worst_rows[MAX_WORST_ROWS:]
        error_analysis.details = error_analysis.details if include_rows else None
    summary, importances = get_summary(context), None
    # Notes on reading are for the author, and may quote cells.
    summary.notes = [note.format() for note in context.get_notes(includes_reading=False)]
    feature_indices = [column.feature_index for column in summary.columns]
    with suppress(InputError):  # neither recorded nor computable
        importances = column_effects.get_importances(context)
        feature_indices = [index for index, _ in importances.loss_increases]
    has_enough_rows = context.table and len(context.get_features()) >= MIN_DEPENDENCE_ROWS
    dependences = (
        column_effects.get_partial_dependence(context, index)
        for index in (feature_indices if has_enough_rows else [])
    )
    return Report(
        version=__version__,
        summary=summary,
        evaluation=evaluation,
        error_analysis=error_analysis,
        diagnostics=[item for item in run_diagnostics(context) if item.status != "skipped"],
        importances=importances,
        partial_dependences=list(
            islice(
                (item for item in dependences if item.values or item.labels), MAX_DEPENDENCE_COLUMNS
            )
        ),
    )


def render_report(report: Report) -> str:
    """Return the HTML. Its content security policy allows no request and no other script."""
    import_map = json.dumps({"imports": _collect_modules(ENTRY_MODULE)})
    entry_script = f'import "{ENTRY_MODULE}";'
    return Template(_read_text("model/report.html")).substitute(
        title=html.escape(f"Model report: {report.summary.target_name}"),
        script_hashes=" ".join(map(_hash_script, (import_map, entry_script))),
        style=f"<style>{''.join(map(_inline_fonts, STYLE_SHEETS))}</style>",
        scripts=(
            f'<script type="application/json" id="report">{_encode_data(report)}</script>'
            f'<script type="importmap">{import_map}</script>'
            f'<script type="module">{entry_script}</script>'
        ),
    )


def _encode_data(report: Report) -> str:
    """Without a literal "<", no text from the table can end the script element."""
    return msgspec.json.encode(report).decode().replace("<", "\\u003c")


def _collect_modules(entry_path: str) -> dict[str, str]:
    """Map the path of each module that `entry_path` needs to a data URL of its source."""
    modules: dict[str, str] = {}

    def add_module(path: str) -> str:
        if path not in modules:
            modules[path] = ""
            source = _RELATIVE_IMPORT.sub(
                lambda match: add_module(_resolve_path(path, match[0])), _read_text(path)
            )
            modules[path] = _encode_data_url("text/javascript", source.encode())
        return path

    add_module(entry_path)
    return modules


def _inline_fonts(path: str) -> str:
    def encode_font(match: re.Match[str]) -> str:
        font_path = STATIC_DIRECTORY / _resolve_path(path, match[0])
        return _encode_data_url("font/woff2", font_path.read_bytes())

    return _FONT_URL.sub(encode_font, _read_text(path))


def _resolve_path(importer_path: str, relative_path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer_path), relative_path))


def _read_text(path: str) -> str:
    return (STATIC_DIRECTORY / path).read_text("utf-8")


def _encode_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _hash_script(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
