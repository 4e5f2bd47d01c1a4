"""The regular expressions of `grep`, `sed` and `find`, tried with Python's under a time limit."""

from __future__ import annotations

from guard.hints import Callable
from guard.patterns import spelt_out
from guard.shell.limits import Budget
from guard.shell.values import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

    from guard.programs.timebox import Result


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
    """Each question is answered with None where it cannot be decided."""

    def __init__(self, patterns: list[str], flavour: str, ignore_case: bool, budget: Budget) -> None:
        self._patterns = [line for pattern in patterns for line in pattern.split("\n")]
        self._flavour = flavour
        self._ignore_case = ignore_case
        self._budget = budget

    def matching(self, lines: list[str]) -> list[bool] | None:
        either = {FIXED: "\n", BASIC: "\\|", EXTENDED: "|"}[self._flavour]
        choices = [choice for pattern in self._patterns for choice in pattern.split(either)]
        special = UNKNOWN + {FIXED: "", BASIC: "\\.*[^$", EXTENDED: "\\.*[^$+?({"}[self._flavour]
        if any(char in choice for choice in choices for char in special):
            return self._try(lambda regex: [bool(regex.search(line)) for line in lines])
        fold = str.lower if self._ignore_case else str
        return [any(fold(choice) in line for choice in choices) for line in map(fold, lines)]

    def replace(self, replacement: str, lines: list[str], count: int) -> list[str] | None:
        template = "&".join(part.replace("&", r"\g<0>") for part in replacement.split("\\&"))
        return self._try(lambda regex: [regex.sub(template, line, count) for line in lines])

    def _try(self, question: Callable[[re.Pattern[str]], Result]) -> Result | None:
        import re
        import warnings

        from guard.programs.timebox import within_time

        if any(UNKNOWN in pattern for pattern in self._patterns):
            return None
        source = "|".join(_translated(pattern, self._flavour) for pattern in self._patterns)
        flags = re.IGNORECASE if self._ignore_case else 0
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                answer = within_time(lambda: question(re.compile(source, flags)))
        except (re.error, OverflowError, IndexError):
            return None
        if answer is None:
            self._budget.spend("slow patterns")
        return answer


def _translated(pattern: str, flavour: str) -> str:
    """A pattern in Python's own syntax."""
    pattern = spelt_out(pattern)
    for name, members in MORE_CLASSES.items():
        pattern = pattern.replace(name, members)
    pieces, characters = [], iter(pattern)
    for char in characters:
        escaped = next(characters, "\\") if char == "\\" else ""
        if escaped in ("<", ">"):
            pieces.append(r"\b")
        elif flavour == BASIC and (escaped or char) in "(){}|+?":
            pieces.append(escaped or "\\" + char)
        else:
            pieces.append(char + escaped)
    return "".join(pieces)
