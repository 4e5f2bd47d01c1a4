"""Guard's part of a text file that is the project's: some lines between two comments."""

import re
from collections.abc import Iterable

BEGIN, END = "# >>> guard init", "# <<< guard init"
BLOCK = re.compile(rf"^{BEGIN}\r?\n.*?^{END}\r?$\n?", re.MULTILINE | re.DOTALL)


def find(text: str) -> list[str]:
    """The lines of the block, if there is one."""
    block = BLOCK.search(text)
    return block[0].splitlines()[1:-1] if block else []


def put(text: str, lines: Iterable[str], at: int | None = None) -> str:
    """Replace the block, or add it at the end or at the offset `at`, with the file's own line ends."""
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    at = len(text) if at is None else at
    start, end = old.span() if (old := BLOCK.search(text)) else (at, at)
    gap = newline if start and text[start - 1] != "\n" else ""
    return text[:start] + gap + newline.join([BEGIN, *lines, END, ""]) + text[end:]


def remove(text: str) -> str:
    return BLOCK.sub("", text)
