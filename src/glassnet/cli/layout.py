"""Lay out titled sections and tables in a terminal. Users' text is `Text`, and so never markup."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from glassnet.errors import escape_control_characters

DEFAULT_SCREEN_SIZE = (80, 24)  # when the output is not a terminal
MIN_WIDTH = 40
MAX_WIDTH = 120
TITLE_WIDTH = 9
MIN_CELL_WIDTH = 9

type Section = tuple[str, Sequence[str | Text]]


def create_console() -> Console:
    console = Console(highlight=False)
    width, height = console.size if console.is_terminal else DEFAULT_SCREEN_SIZE
    console.size = (min(max(width, MIN_WIDTH), MAX_WIDTH), height)
    if hasattr(console.file, "reconfigure"):
        console.file.reconfigure(errors="replace")  # not every encoding has the block characters
    return console


def render_sections(console: Console, sections: list[Section], is_spaced: bool) -> list[Text]:
    """Wrap each section's paragraphs beside its title. An empty section is left out."""
    lines: list[Text] = []
    for title, paragraphs in sections:
        margin = Text(title.ljust(TITLE_WIDTH), "bold yellow" if title == "Warning" else "bold")
        if is_spaced and paragraphs and lines:
            lines.append(Text())
        for paragraph in paragraphs:
            if isinstance(paragraph, str):
                paragraph = Text(escape_control_characters(paragraph))
            for line in paragraph.wrap(console, console.width - TITLE_WIDTH):
                line.rstrip()
                lines.append(Text.assemble(margin, line))
                margin = Text(" " * TITLE_WIDTH)
    return lines


def align_table(rows: list[list[str]], width: int) -> list[Text]:
    """Put each row's label on the left and its figures on the right.

    Tables of up to three short figures share their column positions.
    """
    cell_widths = [
        max(MIN_CELL_WIDTH, *map(len, column)) + 2 for column in zip(*rows, strict=True)
    ][1:]
    label_width = max(min(max(min(width - 45, 40), 23), width - sum(cell_widths)), 6)
    return [
        Text(
            truncate_text(escape_control_characters(label), label_width, pad=True)
            + "".join(map(str.rjust, figures, cell_widths, strict=True))
        )
        for label, *figures in rows
    ]


def truncate_text(text: str, width: int, pad: bool = False) -> str:
    line = Text(text)
    line.truncate(width, overflow="ellipsis", pad=pad)
    return line.plain


def format_percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{fraction:.1%}"


def format_number(value: float | None) -> str:
    if value is None:
        return "-"
    if 999.5 <= abs(value) < 1e10:
        return f"{value:,.0f}"
    return f"{value:#.3g}".removesuffix(".")
