"""Gitignore patterns for policies, and anchored ones for a plan's scope."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def composed(text: str) -> str:
    """Text in Unicode's form NFC. macOS opens one file whether an accent is part of its letter or follows."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def name_matches(pattern: str, name: str) -> bool:
    """As `fnmatch`, but a pattern also matches itself. Few names need the pattern to be compiled."""
    if pattern in (name, "*"):
        return True
    if "[" not in pattern and not all(piece in name for piece in pattern.replace("?", "*").split("*")):
        return False
    return any(mark in pattern for mark in "*?[") and fnmatchcase(name, pattern.replace("[^", "[!"))


def _segments(pattern: str) -> list[str]:
    return [segment for segment in composed(pattern).strip().split("/") if segment not in ("", ".")]


def _depths(segments: list[str], names: list[str]) -> set[int]:
    """Each n for which `segments` match the first n of `names`."""
    depths = {0}
    for place, segment in enumerate(segments, 1):
        if segment == "**" and depths:
            at_least = min(depths) + (1 if place == len(segments) else 0)  # `a/**` is not `a` itself
            depths = set(range(at_least, len(names) + 1))
        else:
            depths = {n + 1 for n in depths if n < len(names) and name_matches(segment, names[n])}
    return depths


class Patterns:
    """A list of gitignore patterns. As in git, `!` cannot take a file back out of a matched folder."""

    def __init__(self, patterns: Iterable[str], fold_case: bool = False) -> None:
        self.patterns = [each.strip().replace("!./", "!").removeprefix("./") or "**" for each in patterns]
        self._fold_case = fold_case
        self._folders = {"": False}
        self._rules = []
        for pattern in reversed(self.patterns):
            body = composed(pattern.lower() if fold_case else pattern).removeprefix("!")
            segments = _segments(body.replace("\\[", "[[]").replace("\\", "")) or ["**"]
            if "/" not in body.rstrip("/"):
                segments.insert(0, "**")
            sign = "" if "[" in segments[-1] else max(segments[-1].replace("?", "*").split("*"), key=len)
            self._rules.append((sign, segments, body.endswith("/"), not pattern.startswith("!")))

    def matches(self, path: str) -> bool:
        """Whether a file, or with a trailing "/" a folder, is covered."""
        path = composed(path.lower() if self._fold_case else path)
        return self._covers_folder(path.rpartition("/")[0]) or self._covers(path, is_folder=False)

    def _covers_folder(self, folder: str) -> bool:
        if folder not in self._folders:
            parent = folder.rpartition("/")[0]
            self._folders[folder] = self._covers_folder(parent) or self._covers(folder, is_folder=True)
        return self._folders[folder]

    def _covers(self, path: str, is_folder: bool) -> bool:
        """The last rule that matches decides. A rule's `sign` is text that the name must hold."""
        names = path.split("/")
        for sign, segments, folders_only, covers in self._rules:
            may_match = sign in names[-1] and (is_folder or not folders_only)
            if may_match and len(names) in _depths(segments, names):
                return covers and bool(names[-1])
        return False


def entry_covers(entry: str, path: str, broadly: bool = False) -> bool:
    """Whether a plan's entry, which is anchored at the root, covers a file.

    A folder covers what it holds. A glob such as `src/*` reaches into folders only `broadly`.
    """
    segments = _segments(entry)
    if not segments:
        return entry.strip() in (".", "./")
    names = composed(path).split("/")
    # A whole segment in brackets is a route parameter (`app/[id]/page.tsx`), not a choice of one letter.
    for index, segment in enumerate(segments):
        if segment[0] + segment[-1] == "[]" and segment[2:3] != "-":
            segments[index] = segment.replace("[", "[[]")
    depths = _depths(segments, names)
    is_folder = broadly or entry.endswith("/") or not ("*" in segments[-1] or "?" in segments[-1])
    return bool(depths) if is_folder else len(names) in depths
