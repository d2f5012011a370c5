"""The reports that `train` and `evaluate` print."""

import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np
from rich.cells import cell_len
from rich.text import Text

from glassnet.cli.layout import (
    TITLE_WIDTH,
    Section,
    align_table,
    create_console,
    format_number,
    format_percent,
    render_sections,
    truncate_text,
)
from glassnet.errors import escape_control_characters, format_count
from glassnet.tabular.ensemble.evaluation import Evaluation, Metrics
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.records import TrainingRecord
from glassnet.tabular.schema import IgnoredColumn, Schema


class DetailLevel(NamedTuple):
    """The most lines that each part which can be shortened may take."""

    column_lines: int
    """For each kind of column."""
    class_lines: int
    threshold_lines: int
    importance_lines: int
    is_spaced: bool


# The report uses the first level at which it fits the screen.
DETAIL_LEVELS = [
    DetailLevel(4, 30, 15, 10, True),
    DetailLevel(3, 10, 5, 8, True),
    DetailLevel(2, 6, 5, 5, True),
    DetailLevel(2, 6, 5, 5, False),
    DetailLevel(2, 4, 3, 4, False),
    DetailLevel(1, 4, 3, 4, False),
    DetailLevel(1, 3, 3, 3, False),
    DetailLevel(1, 2, 3, 3, False),
    DetailLevel(1, 2, 2, 2, False),
]
MAX_CURVE_WIDTH = 30
MAX_BAR_WIDTH = 16
BLOCKS = "▁▂▃▄▅▆▇█"
METRIC_TITLES = {
    "accuracy": "accuracy",
    "log_loss": "log loss",
    "roc_auc": "ROC AUC",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}


def build_training_json(model: Model, model_path: str, seconds: float) -> dict[str, Any]:
    training, evaluation = _get_records(model)
    schema, split = model.schema, training.run.split
    ignored = {c.name: c.reason for c in schema.columns if isinstance(c, IgnoredColumn)}
    return {
        "task": schema.target.task,
        "target": schema.target.name,
        "rows": training.run.row_count,
        "model": model_path,
        # An ignored column may have the same name as a feature, whose kind then takes precedence.
        "columns": {c.name: c.kind for c in [*schema.columns, *schema.feature_columns]},
        "ignored": ignored,
        "split": {"kind": split.kind, "column": split.column, "reason": split.description},
        "held_out": evaluation.held_out.summary,
        "intervals": evaluation.held_out.intervals,
        "baseline": evaluation.baseline.summary,
        "thresholds": msgspec.to_builtins(evaluation.held_out.thresholds),
        "importances": evaluation.importances,
        "leaks": [leak.columns for leak in evaluation.leaks],
        "seconds": round(seconds, 3),
    }


def print_training(
    model: Model,
    *,
    notes: list[str],
    warnings: list[str],
    model_path: str,
    seconds: float,
    lab_command: list[str],
) -> None:
    training, evaluation = _get_records(model)
    console, held_out = create_console(), evaluation.held_out
    width = console.width - TITLE_WIDTH
    task = f"classification, {model.class_count} classes" if model.class_count else "regression"
    target = f"{model.schema.target.name} ({task}), from {training.run.row_count:,} rows"
    weighted = "weighted " * training.run.has_sample_weight
    scores = _format_scores(f"{weighted}held-out row", held_out, evaluation.baseline, width)
    networks = format_count(len(model.networks), "network")
    command = Text(escape_control_characters(shlex.join(lab_command)), "cyan")
    # The command and the prompt after it need lines too.
    max_line_count = console.height - 2 - (TITLE_WIDTH + command.cell_len - 1) // console.width
    for level in DETAIL_LEVELS:
        sections: list[Section] = [
            ("Target", [target]),
            ("Columns", list(_format_columns(model.schema, width, level.column_lines))),
            ("Split", [training.run.split.description]),
            ("Loss", _format_curves(model, training, width)),
            ("Scores", scores),
            *_build_detail_sections(model, held_out, level, width),
            ("Matters", _format_importances(model, evaluation, level.importance_lines, width)),
            ("Notes", notes),
            ("Warning", warnings),
            ("Model", [f"{model_path} ({networks}, {seconds:.1f} s)"]),
        ]
        lines = render_sections(console, sections, level.is_spaced)
        if len(lines) <= max_line_count:
            break
    # The terminal wraps the command itself, so that it can be copied in one piece.
    lines.append(Text.assemble(("Inside".ljust(TITLE_WIDTH), "bold"), command))
    console.print(*lines, sep="\n", soft_wrap=True)


def print_evaluation(model: Model, metrics: Metrics) -> None:
    console = create_console()
    width = console.width - TITLE_WIDTH
    sections: list[Section] = [
        ("Scores", _format_scores("row", metrics, None, width)),
        *_build_detail_sections(model, metrics, DETAIL_LEVELS[0], width),
    ]
    console.print(*render_sections(console, sections, is_spaced=True), sep="\n")


def _get_records(model: Model) -> tuple[TrainingRecord, Evaluation]:
    assert model.training and model.training.evaluation
    return model.training, model.training.evaluation


def _format_columns(schema: Schema, width: int, line_count: int) -> Iterator[str]:
    names_by_kind: dict[str, list[str]] = {}
    for column in sorted(schema.columns, key=lambda column: isinstance(column, IgnoredColumn)):
        kind = f"ignored ({column.reason})" if isinstance(column, IgnoredColumn) else column.kind
        names_by_kind.setdefault(kind, []).append(escape_control_characters(column.name))
    for kind, names in names_by_kind.items():
        # An ignored column is the likelier surprise, so those get a line more.
        available_width = (line_count + kind.startswith("ignored")) * (width - 10) + 8 - len(kind)
        ends = np.cumsum([cell_len(name) + 2 for name in names]) - 2
        if ends[-1] > available_width:
            available_width -= len(f" and {len(names):,} more") * (len(names) > 1)
        shown = names[: (ends <= available_width).sum()]
        shown = shown or [truncate_text(names[0], max(available_width, 10))]
        remainder = f" and {len(names) - len(shown):,} more" * (len(shown) < len(names))
        yield f"{kind}: {', '.join(shown)}{remainder}"


def _format_curves(model: Model, training: TrainingRecord, width: int) -> list[Text]:
    """Draw the heaviest member's losses up to the epoch that it kept, on one logarithmic scale.

    Later epochs are not part of the model.
    """
    member = training.members[int(np.argmax(model.member_weights))]
    curves = np.array([member.train_loss, member.validation_loss])[:, : member.best_epoch]
    point_count = min(member.best_epoch, MAX_CURVE_WIDTH, max(width - 54, 4))
    points = np.array([part.mean(axis=1) for part in np.array_split(curves, point_count, axis=1)])
    logs = np.log(points.T.clip(curves.max() / 1e3 or 1))
    heights = ((logs - logs.min()) / (np.ptp(logs) or 1) * (len(BLOCKS) - 1)).round().astype(int)
    lines = [
        Text.assemble(
            f"{name}  ",
            ("".join(BLOCKS[height] for height in row), style),
            f"  {format_number(curve[0])} → {format_number(curve[-1])}",
        )
        for name, style, row, curve in zip(
            ("training", "held out"), ("blue", "cyan"), heights, curves, strict=True
        )
    ]
    if member.best_epoch == 1:  # a single point is no curve
        lines = [
            Text(f"training {format_number(curves[0, 0])}, held out {format_number(curves[1, 0])}")
        ]
    lines[-1].append(f", kept epoch {member.best_epoch} of {member.config.epochs}", "dim")
    return lines


def _format_scores(noun: str, metrics: Metrics, baseline: Metrics | None, width: int) -> list[Text]:
    def format_metric(name: str, value: float | None) -> str:
        return format_percent(value) if name == "accuracy" else format_number(value)

    def format_interval(name: str) -> str:
        if name not in metrics.intervals:
            return "-"
        low, high = (format_metric(name, end) for end in metrics.intervals[name])
        return f"{low} to {high}" if low.startswith("-") else f"{low.removesuffix('%')}–{high}"

    names = list(metrics.summary)
    rows = [
        ["", *(METRIC_TITLES[name] for name in names)],
        [format_count(metrics.rows, noun), *(format_metric(n, metrics.summary[n]) for n in names)],
    ]
    if metrics.intervals:
        rows.append(["95% interval", *map(format_interval, names)])
    if baseline is not None:
        rows.append(["baseline", *(format_metric(n, baseline.summary[n]) for n in names)])
    lines = align_table(rows, width)
    lines[0].stylize("dim")
    lines[1].stylize("bold")
    return lines


def _build_detail_sections(
    model: Model, metrics: Metrics, level: DetailLevel, width: int
) -> list[Section]:
    if not metrics.classes:
        p5, p25, _, p75, p95 = map(format_number, metrics.errors.values())
        return [("Errors", [f"half are from {p25} to {p75}, nine in ten from {p5} to {p95}"])]
    classes: Section = "Classes", _format_classes(model, metrics, level.class_lines, width)
    if not metrics.thresholds:
        return [classes]
    thresholds: Section = "Cutoff", _format_thresholds(model, metrics, level.threshold_lines, width)
    # The threshold table includes the second class's precision and recall.
    return [classes, thresholds] if level.class_lines > 3 else [thresholds]


def _format_classes(model: Model, metrics: Metrics, line_count: int, width: int) -> list[Text]:
    classes = list(zip(model.schema.target.classes, metrics.classes, strict=True))
    heading = ""
    if len(classes) > max(line_count, 3):
        classes.sort(key=lambda pair: 2 if pair[1].recall is None else pair[1].recall)
        heading, classes = f"the hardest {line_count} of {len(classes):,}", classes[:line_count]
    rows = [
        [name, format_percent(c.precision), format_percent(c.recall), f"{c.rows:,}"]
        for name, c in classes
    ]
    lines = align_table([[heading, "precision", "recall", "rows"], *rows], width)
    lines[0].stylize("dim")
    return lines


def _format_thresholds(model: Model, metrics: Metrics, line_count: int, width: int) -> list[Text]:
    """Show the default threshold, and those whose recalls are spread the widest around it."""
    shown = [min(metrics.thresholds, key=lambda row: abs(row.threshold - 0.5))]
    while len(shown) < min(line_count, len(metrics.thresholds)):
        others = (row for row in metrics.thresholds if row not in shown)
        # A recall near 0 is of no use, so 0 counts as shown.
        recalls = [0, *(row.recall for row in shown)]
        shown.append(max(others, key=lambda row: min(abs(row.recall - r) for r in recalls)))
    rows = [
        [
            f"{row.threshold:g} or more: {row.selected_fraction:.0%} of rows",
            format_percent(row.precision),
            format_percent(row.recall),
            f"{row.lift:.1f}×",
        ]
        for row in sorted(shown, key=lambda row: row.threshold)
    ]
    heading = f"threshold for {model.schema.target.classes[1]}"
    lines = align_table([[heading, "precision", "recall", "lift"], *rows], width)
    lines[0].stylize("dim")
    return lines


def _format_importances(
    model: Model, evaluation: Evaluation, line_count: int, width: int
) -> list[Text]:
    importances = evaluation.importances or {}
    largest = max([0, *importances.values()])
    shown = [(name, value) for name, value in importances.items() if value > largest / 1000]
    if not (shown := shown[:line_count]):
        return []
    heading = f"{'log loss' if model.class_count else 'RMSE'} if shuffled"
    lines = align_table([[name, f"+{format_number(value)}"] for name, value in shown], width)
    bar_width = min(MAX_BAR_WIDTH, max(width - lines[0].cell_len - len(heading) - 3, 4))
    for line, (_, value) in zip(lines, shown, strict=True):
        half_cells = max(1, round(2 * bar_width * value / largest))
        line.append("  " + "━" * (half_cells // 2) + "╸" * (half_cells % 2), "cyan")
    lines[0].append(f" {heading}", "dim")
    return lines
