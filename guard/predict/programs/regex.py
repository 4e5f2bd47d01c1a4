"""The regular expressions of `grep`, `sed` and `find`, tried with Python's under a time limit."""

from __future__ import annotations

import re
from collections.abc import Callable

from guard.predict.shell.limits import Budget
from guard.predict.shell.values import UNKNOWN
from guard.util.patterns import spelt_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard.predict.programs.timebox import Result


FIXED, BASIC, EXTENDED = "fixed", "basic", "extended"
MORE_CLASSES = {
    "[:xdigit:]": "0-9a-fA-F",
    "[:space:]": r"\s",
    "[:blank:]": r" \t",
    "[:print:]": " -~",
    "[:graph:]": "!-~",
    "[:punct:]": r"!-/:-@\[-`{-~",
}


class Regex:
    """Some patterns, of which any may match. A method returns None where it cannot work out the answer."""

    def __init__(self, patterns: list[str], flavour: str, ignore_case: bool, budget: Budget) -> None:
        self._patterns = [line for pattern in patterns for line in pattern.split("\n")]
        self._flavour = flavour
        self._ignore_case = ignore_case
        self._budget = budget
        either = {FIXED: "\n", BASIC: "\\|", EXTENDED: "|"}[flavour]
        special = UNKNOWN + {FIXED: "", BASIC: "\\.*[^$", EXTENDED: "\\.*[^$+?({"}[flavour]
        choices = [choice for pattern in self._patterns for choice in pattern.split(either)]
        if ignore_case:
            choices = [choice.lower() for choice in choices]
        # Every matching line holds one of these strings. Most searches need no more than that.
        self._needed = [_plain_start(choice, special) for choice in choices]
        self._is_plain = self._needed == choices
        hiding = UNKNOWN + ("([\\" if len(choices) > 1 else "")  # these can make a `|` mean something else
        if not self._is_plain and any(char in "".join(choices) for char in hiding):
            self._needed = [""]

    def matching(self, lines: list[str]) -> list[bool] | None:
        """Return whether each line matches."""
        if not self._is_plain:
            return self._try(lambda regex: [bool(regex.search(line)) for line in lines])
        return [self.may_match(line) for line in lines]

    def may_match(self, text: str) -> bool:
        """A quick test by substrings. If it returns False, no line of the text matches."""
        if self._ignore_case:
            text = text.lower()
        return any(word in text for word in self._needed)

    def replace(self, replacement: str, lines: list[str], count: int) -> list[str] | None:
        template = "&".join(part.replace("&", r"\g<0>") for part in replacement.split("\\&"))
        return self._try(lambda regex: [regex.sub(template, line, count) for line in lines])

    def _try(self, question: Callable[[re.Pattern[str]], Result]) -> Result | None:
        import warnings

        from guard.predict.programs.timebox import within_time

        if any(UNKNOWN in pattern for pattern in self._patterns):
            return None
        source = "|".join(_translated(pattern, self._flavour) for pattern in self._patterns)
        flags = re.MULTILINE | re.DOTALL  # for a search across lines, which passes a whole text as one
        if self._ignore_case:
            flags |= re.IGNORECASE
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                answer = within_time(lambda: question(re.compile(source, flags)))
        except (re.error, OverflowError, IndexError):
            return None
        if answer is None:
            self._budget.spend("slow patterns")
        return answer


def _plain_start(pattern: str, special: str) -> str:
    """Return the literal text before a pattern's first special character, less one character.

    That last character may be optional, as in `ab*`.
    """
    for at, char in enumerate(pattern):
        if char in special:
            return pattern[: max(at - 1, 0)]
    return pattern


def _translated(pattern: str, flavour: str) -> str:
    """Translate a POSIX pattern into Python's syntax."""
    pattern = spelt_out(pattern)
    for name, members in MORE_CLASSES.items():
        pattern = pattern.replace(name, members)
    pieces = []
    characters = iter(pattern)
    for char in characters:
        escaped = next(characters, "\\") if char == "\\" else ""
        if escaped in ("<", ">"):
            pieces.append(r"\b")
        elif flavour == BASIC and (escaped or char) in "(){}|+?":
            pieces.append(escaped or "\\" + char)
        else:
            pieces.append(char + escaped)
    return "".join(pieces)
