"""Draw the manual's chart from the rates that `benchmarks.training --save` wrote.

python -m benchmarks.chart rates.json docs/images/training.svg
"""

import json
import sys
from pathlib import Path

COLOURS = {
    "glassnet": "#2563eb",
    "JAX": "#475569",
    "PyTorch": "#94a3b8",
    "scikit-learn": "#cbd5e1",
}
WIDTH, LEFT, MAX_BAR_LENGTH, BAR, SPACING, TOP = 720, 210, 440, 17, 14, 48


def format_label(x, y, text, anchor="start", weight=400):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{text}</text>'


def draw_chart(results):
    scale = MAX_BAR_LENGTH / max(
        rates[n] / rates["JAX"] for rates in results.values() for n in COLOURS
    )
    parts, y = [format_label(16, 28, "Training speed, as a multiple of JAX's", weight=700)], TOP
    for network, rates in results.items():
        parts.append(format_label(16, y + 12, network, weight=700))
        for name, colour in COLOURS.items():
            ratio = rates[name] / rates["JAX"]
            length = ratio * scale
            parts += [
                format_label(LEFT - 8, y + 12, name, "end"),
                f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="14" fill="{colour}"/>',
                format_label(LEFT + length + 6, y + 12, f"{ratio:.2f}"),
            ]
            y += BAR
        y += SPACING
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}"',
            ' font-family="system-ui, sans-serif" font-size="13" fill="#0f172a">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    rates, picture = map(Path, sys.argv[1:])
    picture.write_text(draw_chart(json.loads(rates.read_text())))
