"""Writes for a person. Whatever is passed in stays text."""

import json
import os
import sys
from collections.abc import Iterable, Sequence

from guard.util.text import line, plain

COLOURS = {"good": 32, "bad": 31, "note": 33}


def say(text: str = "", tone: str = "") -> None:
    coloured = tone and sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"
    print(f"\x1b[{COLOURS[tone]}m{plain(text)}\x1b[0m" if coloured else plain(text), flush=True)


def section(title: str, items: Iterable[object]) -> None:
    """A heading and one line for each item, so that no item can pose as a heading. Empty, it is left out."""
    if lines := [f"  - {line(' '.join(str(item).split()))}" for item in items]:
        say("\n".join([f"{title}:", *lines]))


def table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def data(value: object) -> None:
    """For a program, as JSON."""
    print(json.dumps(value, indent=2))
