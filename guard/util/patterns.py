"""Gitignore patterns for policies, and anchored ones for a plan's scope.

Matching needs no regular expression: the hook cannot afford to import or compile one, and no pattern
that a model writes can make it backtrack without end.
"""

from collections.abc import Iterable, Iterator

CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z"}


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern or "\\" in pattern


def composed(text: str) -> str:
    """Text in Unicode's form NFC. macOS opens one file whether an accent is part of its letter or follows."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def wildmatch(pattern: str, name: str) -> bool:
    """Whether one path segment matches a pattern of `*`, `?`, `[...]` and backslash escapes.

    The two may encode an accent in different ways.
    """
    if _matches(pattern, name):
        return True
    return not name.isascii() and _matches(composed(pattern), composed(name))


def _matches(pattern: str, name: str) -> bool:
    if not is_glob(pattern):
        return pattern == name
    if pattern[0] == "*" and not is_glob(pattern[1:]):
        return name.endswith(pattern[1:])
    at = taken = resume = 0
    after_star = -1
    while taken < len(name):
        if pattern.startswith("*", at):
            after_star = at = at + 1
            resume = taken
        elif at < len(pattern) and (end := _consume(pattern, at, name[taken])):
            at, taken = end, taken + 1
        elif after_star >= 0:
            resume += 1
            at, taken = after_star, resume
        else:
            return False
    return not pattern[at:].strip("*")


def _consume(pattern: str, at: int, char: str) -> int:
    """Where the pattern goes on if its element at `at` matches `char`, else 0."""
    if pattern[at] == "\\" and at + 1 < len(pattern):
        return at + 2 if pattern[at + 1] == char else 0
    if pattern[at] == "[":
        negated = pattern.startswith(("!", "^"), at + 1)
        first = at + (2 if negated else 1)
        end = pattern.find("]", first + 1)
        while end > 0 and pattern[end - 1] == ":" and "[:" in pattern[first:end]:
            end = pattern.find("]", end + 1)
        if end > 0:
            return end + 1 if _in_class(pattern[first:end], char) != negated else 0
    return at + 1 if pattern[at] in ("?", char) else 0


def _in_class(members: str, char: str) -> bool:
    return any(first <= char <= last for first, last in spans(members))


def spans(members: str) -> Iterator[tuple[str, str]]:
    """The first and last character of each range in a set such as `a-z_[:digit:]`."""
    members = spelt_out(members)
    while members:
        length = 3 if len(members) > 2 and members[1] == "-" else 1
        yield members[0], members[length - 1]
        members = members[length:]


def spelt_out(pattern: str) -> str:
    """With ranges in place of the named classes."""
    for name, ranges in CLASSES.items():
        pattern = pattern.replace(f"[:{name}:]", ranges)
    return pattern


def _depths(segments: list[str], names: list[str]) -> set[int]:
    """Each n for which `segments` match the first n of `names`. A segment also matches itself."""
    depths = {0}
    for index, segment in enumerate(segments):
        if segment == "**":
            at_least = min(depths) + (1 if index == len(segments) - 1 else 0)  # `a/**` is not `a` itself
            depths = set(range(at_least, len(names) + 1))
        else:
            left = depths - {len(names)}
            depths = {n + 1 for n in left if segment == names[n] or wildmatch(segment, names[n])}
        if not depths:
            break
    return depths


def _may_hold(segments: list[str], folders: list[str]) -> bool:
    """Whether all but the last of a rule's segments match the folders of a path."""
    return len(folders) + 1 in _depths([*segments[:-1], "*"], [*folders, "any name"])


def clean(pattern: str) -> str:
    """A gitignore pattern without the blanks and the `./` that people put around it."""
    pattern = pattern.strip()
    return "!" + pattern[3:] if pattern.startswith("!./") else pattern.removeprefix("./") or "**"


class Patterns:
    """A list of gitignore patterns. As in git, `!` cannot take a file back out of a matched folder."""

    def __init__(self, patterns: Iterable[str], fold_case: bool = False) -> None:
        self._fold_case = fold_case
        self._folders: dict[str, bool] = {"": False}
        self._rules = []
        for pattern in patterns:
            pattern = clean(pattern.lower() if fold_case else pattern)
            body = pattern.removeprefix("!")
            segments = [segment for segment in body.split("/") if segment not in ("", ".")]
            anchored, folders_only, covers = "/" in body.rstrip("/"), body.endswith("/"), body == pattern
            self._rules.append((segments or ["**"], anchored, folders_only, covers))
        # What a name must start or end with for any rule to match it. Few do, and the test is quick.
        edges = [_edges(rule[0][-1]) for rule in self._rules]
        self._starts = tuple(start for start, end in edges if start and not end)
        self._ends = tuple(end for _, end in edges if end)
        self._open_rules = [rule for rule, edge in zip(self._rules, edges, strict=True) if edge == ("", "")]

    def matches(self, path: str) -> bool:
        """Whether a file, or with a trailing "/" a folder, is covered."""
        path = path.lower() if self._fold_case else path
        return self._covers_folder(path.rpartition("/")[0]) or bool(self.verdict(path, is_folder=False))

    def _covers_folder(self, folder: str) -> bool:
        unknown = []
        while folder not in self._folders:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        is_covered = self._folders[folder]
        for folder in reversed(unknown):
            is_covered = self._folders[folder] = is_covered or bool(self.verdict(folder, is_folder=True))
        return is_covered

    def candidates(self, folder: str, names: list[str]) -> list[str]:
        """At least those of a folder's files that are covered. The folder is "" or ends in "/"."""
        folder = folder.lower() if self._fold_case else folder
        folders = folder.split("/")[:-1]
        for segments, anchored, folders_only, covers in self._open_rules:
            if covers and not folders_only and (not anchored or _may_hold(segments, folders)):
                return names
        if self._covers_folder(folder[:-1]):
            return names
        starts, ends = self._starts, self._ends
        folded = map(str.lower, names) if self._fold_case else names
        pairs = zip(names, folded, strict=True)
        return [name for name, key in pairs if key.endswith(ends) or key.startswith(starts)]

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last rule that matches the path itself covers it. None if no rule does."""
        names = path.split("/")
        is_likely = names[-1].endswith(self._ends) or names[-1].startswith(self._starts)
        for segments, anchored, folders_only, covers in reversed(
            self._rules if is_likely else self._open_rules
        ):
            if folders_only and not is_folder:
                continue
            compared = names if anchored else names[-1:]
            if len(compared) in _depths(segments, compared):
                return covers
        return None


def _edges(segment: str) -> tuple[str, str]:
    """The plain text that a segment starts with, and that it ends with. An accent has no one spelling."""
    if not segment.isascii():
        segment = "".join(char if char.isascii() else "*" for char in composed(segment))
    for special in "?[]\\":
        segment = segment.replace(special, "*")
    return segment.partition("*")[0], segment.rpartition("*")[2]


def entry_covers(entry: str, path: str, broadly: bool = False) -> bool:
    """Whether a plan's entry, which is anchored at the root, covers a file.

    A folder covers what it holds. A glob such as `src/*` reaches into folders only `broadly`.
    """
    segments = [segment for segment in entry.strip().split("/") if segment not in ("", ".")]
    if not segments:
        return entry.strip() in (".", "./")
    names = path.split("/")
    # A whole segment in brackets is a route parameter (`app/[id]/page.tsx`), not a choice of one letter.
    for index, segment in enumerate(segments):
        if segment[0] + segment[-1] == "[]" and segment[2:3] != "-":
            segments[index] = segment.replace("[", "\\[")
    depths = _depths(segments, names)
    is_folder = broadly or entry.endswith("/") or not ("*" in segments[-1] or "?" in segments[-1])
    return bool(depths) if is_folder else len(names) in depths


def reaches_into(entry: str, folder: str) -> bool:
    """Whether a plan's entry could cover a file in this folder."""
    segments = [segment for segment in entry.strip().split("/") if segment not in ("", ".")]
    for segment, name in zip(segments, folder.split("/"), strict=False):
        if segment == "**":
            return True
        if segment != name and not wildmatch(segment, name):
            return False
    return True
