"""zsh's globs: `**/` with no option, groups such as `(a|b)`, and qualifiers such as `(N.)`."""

import re

from guard.predict.shell.expand import QUOTED, SPLIT, Piece
from guard.predict.shell.limits import Budget
from guard.predict.shell.state import Shell
from guard.predict.shell.zsh_parameters import modified

# Placeholders for the unquoted `(`, `|` and `)` of a pattern. Unicode reserves them for internal use.
OPEN, BAR, CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
MARKS = str.maketrans("(|)", OPEN + BAR + CLOSE)
ESCAPES = str.maketrans({char: "\\" + char for char in "\\*?[]^~"})
RUNS_CODE = r"""[^:]*(e[:{\['"/]|\+[^\W\d_])"""  # the qualifiers `e:CODE:` and `+FUNCTION`


def matching_names(field: list[Piece], shell: Shell) -> list[str]:
    """Return the file names that a word matches, or the word itself if it matches none.

    Brackets at the end are qualifiers by default, but a group in Claude Code's zsh, so the matches of both
    are returned.
    """
    pattern = "".join(text.translate(ESCAPES if kind in (QUOTED, SPLIT) else MARKS) for text, kind in field)
    may_vanish = "nullglob" in shell.options
    head, bracket, tail = pattern.rpartition(OPEN)
    names = []
    if not (bracket and "/" in tail.partition(CLOSE)[0]):  # no group holds a slash
        names = _names(pattern, shell, shell.options)
    if head and bracket and tail.endswith(CLOSE) and BAR not in tail and CLOSE not in tail[:-1]:
        qualifiers = tail[:-1].removeprefix("#q")
        names += _qualified(head, qualifiers, shell)
        may_vanish |= "N" in qualifiers.partition(":")[0]
    if names or may_vanish:
        return names
    return ["".join(text for text, _ in field)]


def _qualified(pattern: str, qualifiers: str, shell: Shell) -> list[str]:
    """Return the matches that pass the qualifiers. Those on time, size or owner exclude nothing here."""
    if re.match(RUNS_CODE, qualifiers):
        shell.process.note_unknown_code("code in a glob qualifier")
    letters, _, modifiers = qualifiers.partition(":")
    options = shell.options | {"dotglob"} if "D" in letters else shell.options
    names = _names(pattern, shell, options)
    if "^" not in letters and "," not in letters:
        if "/" in letters:
            names = [name for name in names if shell.process.is_folder(name)]
        elif "." in letters:
            names = [name for name in names if not shell.process.is_folder(name)]
    if modifiers:
        return [modified(name, modifiers, shell) for name in names]
    return names


def _names(pattern: str, shell: Shell, options: frozenset[str]) -> list[str]:
    found: set[str] = set()
    for choice in _without_groups(pattern, shell.process.budget):
        if "extendedglob" in options:
            choice = _without_exclusions(choice)
        choice = choice.replace("***/", "**/")
        if choice.endswith("**"):  # only `**/` reaches into folders
            choice = choice.rstrip("*") + "*"
        found.update(shell.process.glob(choice, options | {"globstar"}))
    return sorted(found)


def _without_groups(pattern: str, budget: Budget) -> list[str]:
    """One pattern for each way to choose among the alternatives of the groups."""
    pending = [pattern]
    done = []
    while pending:
        choice = pending.pop()
        budget.spend("words", 1 + len(choice) // 20)
        before, close, after = choice.partition(CLOSE)
        head, bracket, group = before.rpartition(OPEN)
        if close and bracket:
            pending += [head + alternative + after for alternative in group.split(BAR)]
        else:
            done.append(choice)
    return done


def _without_exclusions(pattern: str) -> str:
    """Drop the exclusions of `extendedglob`: `a~b` becomes `a`, and `^a` becomes `*`."""
    if "\\~" not in pattern:
        pattern = pattern.partition("~")[0]
    return "/".join("*" if segment.startswith("^") else segment for segment in pattern.split("/"))
