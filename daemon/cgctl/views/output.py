"""What every report shares: `--json`, colour, and text that cannot drive the terminal."""

import json
import os
import shutil
import sys
import time
import unicodedata
from collections.abc import Sequence
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
session_option = click.option(
    "--session",
    "-s",
    "session_id",
    metavar="ID",
    help="A session id or its start. Default: the one you are in, or this project's latest.",
)

COLOURS = {"Healthy": "green", "Warning": "yellow", "Degraded": "red", "Critical": "bright_red"}
BIDI_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def emit_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))


def plain(text: str, lines: bool = False) -> str:
    """`text` with control characters spelt out, on one line unless `lines`."""
    if lines:
        return "\n".join(plain(line) for line in text.split("\n"))
    if text.isprintable():
        return text
    return "".join(" " if char in "\n\r\t" else ascii(char)[1:-1] if _is_control(char) else char for char in text)


def paint(text: str, colour: str | None = None, bold: bool = False) -> str:
    """Click drops the colour again where stdout is no terminal."""
    return text if os.environ.get("NO_COLOR") or not (colour or bold) else click.style(text, fg=colour, bold=bold)


def ago(at: float) -> str:
    seconds = max(0, time.time() - at)
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return f"{seconds:.0f}s ago"


def short_path(path: str, room: int) -> str:
    home = os.path.expanduser("~")
    path = f"~{path[len(home) :]}" if f"{path}/".startswith(f"{home}/") else path
    return path if len(path) <= room else f"…{path[1 - room :]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns, the last cut to the terminal. Rich would take `status` as long again to import."""
    cells = [list(headings), *([plain(cell) for cell in row] for row in rows)]
    widths = [max(_width(row[column]) for row in cells) for column in range(len(headings) - 1)]
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    room = max(12, columns - sum(widths) - 2 * len(widths))
    for number, row in enumerate(cells):
        padded = [
            paint(cell, COLOURS.get(cell)) + " " * (width - _width(cell))
            for cell, width in zip(row, widths, strict=False)
        ]
        click.echo(paint("  ".join([*padded, clip(row[-1], room)]).rstrip(), bold=number == 0))


def sparkline(values: Sequence[float], width: int) -> str:
    """Values from 0 to 1. Where several share a column it shows the lowest, so that no dip is hidden."""
    columns = min(width, len(values))
    lows = (min(values[len(values) * n // columns : len(values) * (n + 1) // columns]) for n in range(columns))
    return "".join("▁▂▃▄▅▆▇█"[min(7, int(low * 8))] for low in lows)


def clip(text: str, room: int) -> str:
    if _width(text) <= room:
        return text
    text = text[:room]
    while _width(text) >= room:
        text = text[:-1]
    return f"{text}…"


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _is_control(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in BIDI_CONTROLS
