"""Brace expansion: `a{b,c}` and `{1..3}`."""

import re

from guard.predict.shell.limits import Budget
from guard.predict.shell.syntax.tree import Part, Word, plain
from guard.predict.shell.values import number


def expand_braces(word: Word, budget: Budget) -> list[Word]:
    """Return the words that a word's braces expand to, in the shell's order."""
    pending = [[piece for part in word for piece in _pieces(part)]]
    done = []
    while pending:
        word = pending.pop()
        budget.spend("words", 1 + len(word) // 2)
        if found := _first_group(word, budget):
            start, end, choices = found
            budget.spend("words", len(choices) * (1 + len(word) // 4))
            pending += [word[:start] + choice + word[end + 1 :] for choice in reversed(choices)]
        else:
            done.append(word)
    return done


def _pieces(part: Part) -> Word:
    """Split a part so that each unquoted brace and comma is a part of its own."""
    if not (text := plain([part])):
        return [part]
    return [Part("literal", piece) for piece in re.split("([{,}])", text) if piece]


def _first_group(word: Word, budget: Budget) -> tuple[int, int, list[Word]] | None:
    """Find the leftmost brace group: the positions of its two braces, and its alternatives."""
    found = None
    open_groups: list[list[int]] = []  # the positions of each one's brace and commas
    for index, part in enumerate(word):
        mark = plain([part])
        if mark == "{":
            open_groups.append([index])
        elif mark == "," and open_groups:
            open_groups[-1].append(index)
        elif mark == "}" and open_groups:
            marks = [*open_groups.pop(), index]
            if found and found[0] < marks[0]:
                continue
            if len(marks) > 2:
                choices = [word[marks[n] + 1 : marks[n + 1]] for n in range(len(marks) - 1)]
            else:
                items = _range(plain(word[marks[0] + 1 : index][:2]), budget)
                choices = [[Part("literal", item)] for item in items]
            if choices:
                found = (marks[0], index, choices)
    return found


def _range(text: str, budget: Budget) -> list[str]:
    """Return the items of `1..9`, `a..z` or `1..9..2`, or an empty list if the text is no range."""
    ends = text.split("..")
    step = number(ends[2]) if len(ends) == 3 else 1
    if len(ends) not in (2, 3) or step is None:
        return []
    letters = all(len(end) == 1 and end.isascii() and end.isalpha() for end in ends[:2])
    first, last = (ord(end) if letters else number(end) for end in ends[:2])
    if first is None or last is None:
        return []
    direction = 1 if first <= last else -1
    codes = range(first, last + direction, direction * (abs(step) or 1))
    budget.spend("words", len(codes))
    padded = any(len(end) > 1 and end.removeprefix("-").startswith("0") for end in ends[:2])
    width = max(map(len, ends[:2])) if padded else 0
    return [chr(code) if letters else str(code).zfill(width) for code in codes]
