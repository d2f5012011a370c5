"""A fitted estimator's HTML representation in a notebook: a summary and the loss curves.

It has no script or style sheet, which notebooks strip. Text takes the page's own color, so it
reads in a light theme and in a dark one.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from math import floor, log10

import numpy as np

from glassnet.errors import escape_control_characters
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.ensemble.records import MemberHistory
from glassnet.tabular.schema import IgnoredColumn

WIDTH, HEIGHT = 400, 200
LEFT, RIGHT, TOP, BOTTOM = 46, WIDTH - 14, 26, HEIGHT - 34
VALIDATION_COLOR, TRAINING_COLOR = "#2f81f7", "#d9822b"
MAX_CURVES, MAX_POINTS, MAX_NAMES, MAX_NAME_LENGTH = 10, 120, 4, 32
PLURALS = {"text": "text", "category": "categories", "class": "classes"}


def render_html(title: str, model: Model) -> str:
    details = "".join(
        f'<div style="opacity:.7">{name}</div><div>{escape(value)}</div>'
        for name, value in _describe_model(model)
    )
    chart = _render_loss_chart(model.training.members[:MAX_CURVES]) if model.training else ""
    # Jupyter would typeset whatever stands between two dollar signs in a column's name.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="font:13px/1.5 system-ui,sans-serif;'
        "max-width:820px;padding:10px 14px;border:1px solid #8886;border-radius:8px;"
        'overflow-wrap:anywhere">'
        f'<div style="font:600 13px/1.5 ui-monospace,monospace">{escape(title)}</div>'
        '<div style="display:flex;flex-wrap:wrap;gap:8px 20px;align-items:start;margin-top:8px">'
        '<div style="flex:1 1 300px;display:grid;grid-template-columns:max-content 1fr;'
        f'gap:2px 12px">{details}</div>'
        f"{chart}</div></div>"
    )


def _describe_model(model: Model) -> Iterator[tuple[str, str]]:
    schema, training = model.schema, model.training
    classes = schema.target.classes
    kind = (
        f"{_format_count(len(classes), 'class')}: {_format_names(classes)}"
        if classes
        else "a number"
    )
    is_positional = not schema.has_header and schema.target.position is not None
    yield "Predicts", f"{'column ' * is_positional}{_truncate_name(schema.target.name)} ({kind})"
    if training:
        yield "Rows", f"{training.run.row_count:,}"
    kinds = Counter(column.kind for column in schema.feature_columns)
    if schema.sparse_count:
        kinds["sparse column"] = schema.sparse_count
    yield "Columns", ", ".join(_format_count(count, kind) for kind, count in kinds.items())
    if ignored := [column for column in schema.columns if isinstance(column, IgnoredColumn)]:
        yield (
            "Ignored",
            _format_names([c.name for c in ignored], [f" ({c.reason})" for c in ignored]),
        )
    shapes = Counter("-".join(map(str, network.sizes)) for network in model.networks)
    yield "Members", ", ".join(f"{count} of {shape}" for shape, count in shapes.items())
    yield "Parameters", f"{sum(network.parameters.size for network in model.networks):,}"
    if training:
        best_epochs = sorted({member.best_epoch for member in training.members})
        yield (
            "Kept epochs",
            f"{best_epochs[0]} to {best_epochs[-1]}" if best_epochs[1:] else str(best_epochs[0]),
        )
        yield "Split", escape_control_characters(training.run.split.description)
        if training.evaluation:
            metrics = training.evaluation.held_out.summary.items()
            shown = (f"{n.replace('_', ' ')} {s:.4g}" for n, s in metrics if s is not None)
            yield "Held out", ", ".join(shown)


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else PLURALS.get(noun, noun + 's')}"


def _format_names(names: Sequence[str], notes: Sequence[str] = ("",) * MAX_NAMES) -> str:
    shown = [
        _truncate_name(name) + note for name, note in zip(names[:MAX_NAMES], notes, strict=False)
    ]
    unlisted_count = len(names) - len(shown)
    return ", ".join(shown) + (f" and {unlisted_count:,} more" if unlisted_count else "")


def _truncate_name(name: str) -> str:
    return escape_control_characters(
        name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…"
    )


def _render_loss_chart(members: list[MemberHistory]) -> str:
    """Return an SVG of each member's loss curves, with a marker at its best epoch."""
    losses = np.concatenate([[*m.train_loss, *m.validation_loss] for m in members])
    tick_step = _round_tick_step(max(float(np.ptp(losses)), float(losses.max()) / 100, 1e-9) / 6)
    low, high = (
        floor(float(losses.min()) / tick_step) * tick_step,
        float(losses.max()) + tick_step / 10,
    )
    epochs = max(len(member.train_loss) for member in members)

    def scale_x(epoch: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * ((epoch - 1) / (epochs - 1) if epochs > 1 else 0.5), 1)

    def scale_y(loss: float) -> float:
        return round(BOTTOM + (TOP - BOTTOM) * (loss - low) / (high - low), 1)

    def render_curve(curve: list[float], color: str) -> str:
        shown = np.unique(np.linspace(0, len(curve) - 1, MAX_POINTS).round().astype(int))
        points = " ".join(f"{scale_x(index + 1)},{scale_y(curve[index])}" for index in shown)
        return f'<polyline points="{points}" fill="none" stroke="{color}" opacity=".6"/>'

    def render_label(x: float, y: float, text: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" opacity=".8">{text}</text>'

    def render_marker(x: float, y: float) -> str:
        return f'<circle cx="{x}" cy="{y}" r="3" fill="{VALIDATION_COLOR}" stroke="currentColor"/>'

    parts = [
        render_label(LEFT - 6, 12, "loss", "end"),
        render_label((LEFT + RIGHT) / 2, HEIGHT - 3, "epoch", "middle"),
    ]
    for loss in np.arange(low, high, tick_step).tolist():
        parts.append(f'<path d="M{LEFT} {scale_y(loss)}H{RIGHT}" stroke="#8884"/>')
        parts.append(render_label(LEFT - 6, scale_y(loss) + 4, f"{loss:g}", "end"))
    step = int(_round_tick_step(max(epochs / 5, 1)))
    for epoch in sorted({1, *range(step, epochs + 1, step)}):
        parts.append(render_label(scale_x(epoch), BOTTOM + 16, str(epoch), "middle"))
    parts += [render_curve(member.train_loss, TRAINING_COLOR) for member in members]
    parts += [render_curve(member.validation_loss, VALIDATION_COLOR) for member in members]
    parts += [
        render_marker(scale_x(m.best_epoch), scale_y(m.validation_loss[m.best_epoch - 1]))
        for m in members
    ]
    for left, name, color in (130, "training", TRAINING_COLOR), (214, "held out", VALIDATION_COLOR):
        parts.append(f'<path d="M{left} 8h16" stroke="{color}" stroke-width="2"/>')
        parts.append(render_label(left + 21, 12, name))
    parts += [render_marker(304, 8), render_label(313, 12, "kept epoch")]
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" style="max-width:100%" role="img" '
        'aria-label="Each member&#39;s training and held-out loss, by epoch" '
        f'font-size="11" fill="currentColor">{"".join(parts)}</svg>'
    )


def _round_tick_step(minimum: float) -> float:
    """Return the smallest of 1, 2 or 5 times a power of 10 that is at least `minimum`."""
    power = 10.0 ** floor(log10(minimum))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= minimum)
