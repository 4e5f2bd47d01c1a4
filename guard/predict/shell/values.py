"""Text that is only partly known, and text that is only worked out when something needs it."""

from collections.abc import Callable, Iterable, Sequence

# A command's output or a file's content. Most of it is never needed, so it is only computed when called.
LazyText = Callable[[], str]

# Stands inside a string for a part that exists only at run time. Unicode reserves it for internal use.
UNKNOWN = "\uffff"
# Follows a value that is a secret; see taint.py. It is reserved in the same way.
SECRET = "\ufffe"


class Array(tuple[str, ...]):
    """The items of a variable that was assigned as a list. zsh tells a list of one from a string."""


def known(text: str) -> LazyText:
    return lambda: text


unknown = known(UNKNOWN)
nothing = known("")


def nth(words: Sequence[str], index: int, default: str = "") -> str:
    """Return the word at an index, or `default` if there are too few words."""
    return words[index] if -len(words) <= index < len(words) else default


def printable(word: str) -> str:
    """Replace the internal marks in a word, so that it can be shown to a person."""
    return word.replace(UNKNOWN, "…").replace(SECRET, "")


def lines_of(items: Iterable[str], end: str = "\n") -> str:
    return "".join(item + end for item in items)


def quote(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"


def split_quoted(text: str) -> list[str]:
    """Split text into words as `xargs` and git do: quotes group, and nothing is expanded."""
    if not any(char in text for char in "'\"\\"):
        return text.split()
    import shlex

    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def is_zsh(shell: str) -> bool:
    """Whether a shell's name or path, such as `/bin/zsh-5.9`, is zsh's."""
    return shell.rpartition("/")[2].startswith("zsh")


def number(text: str) -> int | None:
    """The value of a small whole number, or None for any other text."""
    digits = text.strip().removeprefix("-")
    return int(text) if digits.isascii() and digits.isdigit() and len(digits) < 10 else None
