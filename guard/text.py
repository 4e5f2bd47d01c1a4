"""Keeps text from people and models as text, wherever it is shown."""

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


def markdown(text: str) -> str:
    """One line of Markdown that starts no link, tag, table cell or heading."""
    escaped = line(" ".join(text.split())).translate(MARKDOWN)
    return escaped.replace("://", "\\://").replace("www.", "www\\.")  # GitHub links a bare address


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


def shell_word(text: str) -> str:
    """A path as one word of a command to paste. The hook cannot afford to import `shlex`."""
    text = f"./{text}" if text.startswith("-") else text
    if text and all(char.isalnum() or char in "_-./+@,:=" for char in text):
        return text
    return "'" + text.replace("'", "'\\''") + "'"
