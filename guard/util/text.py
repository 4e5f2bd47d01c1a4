"""Keeps text from people and models as text, wherever it is shown."""

import re
from collections.abc import Iterable

MARKDOWN = {ord(char): f"\\{char}" for char in "\\`*_[]|~#!$"} | {
    ord("&"): "&amp;",
    ord("<"): "&lt;",
    ord(">"): "&gt;",
    ord("@"): "@&#8203;",  # mentions nobody
}


def line(text: str) -> str:
    """One line for a terminal: control, direction and invisible characters are spelt out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def plain(text: str) -> str:
    """As `line`, but line breaks stay."""
    return "\n".join(line(part.expandtabs(4)) for part in text.replace("\r\n", "\n").split("\n"))


def without_colours(text: str) -> str:
    """A program's output as a terminal would leave it."""
    return re.sub(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B|\][^\a\x1b]*(\a|\x1b\\))", "", text).replace("\r\n", "\n")


def fenced(text: str) -> str:
    """Text in a block that nothing within it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def markdown(text: str) -> str:
    """One line of Markdown that starts no link, tag, table cell or heading."""
    return _escape(line(" ".join(text.split())))


def prose(text: str) -> str:
    """As `markdown`, but code spans stay, and it starts no list or bot's command. Not for a table's cell."""
    parts = re.split(r"(?<!`)(`+)([^`]+)\1(?!`)", line(" ".join(text.split())))
    result = _escape(parts[0])
    for span, after in zip(parts[2::3], parts[3::3], strict=True):
        result += f"`{span}`{_escape(after)}"
    result = re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", result)
    return f"\\{result}" if result.startswith(("-", "+", "=", "/")) else result


def _escape(text: str) -> str:
    # Within a word, an underscore is no markup.
    escaped = re.sub(r"(?<=[^\W_])\\_(?=[^\W_])", "_", text.translate(MARKDOWN))
    # GitHub links an address or an issue's number with no markup, and "fixes #1" closes that issue.
    escaped = escaped.replace("://", "\\://").replace("www.", "www\\.")
    return re.sub(r"(?i)(\\#|gh-)(?=[1-9])", r"\1&#8203;", escaped)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: the start and, since failures come last, more of the end."""
    if len(text) <= limit:
        return text
    gap = "\n[... cut ...]\n"
    room = max(limit - len(gap), 0)
    return (text[: room // 4] + gap + text[len(text) - (room - room // 4) :])[:limit]


def some(items: list[str], most: int = 3) -> str:
    """The first few items, and a count of the rest."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def shell_word(text: str) -> str:
    """A path as one word of a command to paste."""
    import shlex  # most calls of the agent's hook word no refusal

    return shlex.quote(f"./{text}" if text.startswith("-") else text)
