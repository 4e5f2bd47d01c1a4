"""What a project forbids, and what an approved plan permits, as plain values."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence

from guard import layout
from guard.util.patterns import Patterns, composed, entry_covers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# No pattern spells this character, so only a wildcard matches it. In a path it stands for "any name".
ANY = "\0"


class Policy:
    """Built from `Settings.rules()`. Paths are relative to the root. `files` lists the project's files."""

    def __init__(
        self, rules: Mapping[str, Any], fold_case: bool = False, files: Callable[[], list[str]] = list
    ) -> None:
        self._list_files = files
        self._files: list[str] | None = None
        self.fold_case = fold_case
        self.protected_patterns: list[str] = rules.get("protected", [])
        self.protected = Patterns(rules.get("protected", ()), fold_case)
        self.secrets = Patterns(rules.get("secrets", ()), fold_case)
        self.deny: list[list[str]] = rules.get("deny", [])
        self.allow: list[list[str]] = rules.get("allow", [])
        self._generated: dict[str, str] = rules.get("generated", {})
        self._outputs = {pattern: Patterns([pattern]) for pattern in self._generated}

    def fold(self, path: str) -> str:
        return path.lower() if self.fold_case else path

    def sources(self, path: str) -> list[str]:
        """What a file is generated from. Two bare names, as in `uv.lock: pyproject.toml`, share a folder."""
        return [
            source.removeprefix("./").lstrip("/")
            if "/" in pattern.removeprefix("./") + source.removeprefix("./")
            else os.path.join(os.path.dirname(path), os.path.basename(source))
            for pattern, source in self._generated.items()
            if self._outputs[pattern].matches(path)
        ]

    def package_manifests(self, lock: str) -> list[str]:
        """The manifests of a lock file's workspace: those below it that have no nearer lock file."""
        folder, name = os.path.split(lock)
        source = self._generated.get(name)
        if not source or "/" in source:
            return []
        if self._files is None:
            self._files = self._list_files()
        manifest = "go.mod" if source == "go.work" else source
        locks = {made for made, its_source in self._generated.items() if its_source == source}
        locked = {os.path.dirname(path) for path in self._files if os.path.basename(path) in locks}
        locked.add(folder)
        manifests = [path for path in self._files if os.path.basename(path) == manifest]
        return [path for path in manifests if _nearest(path, locked) == folder]

    def wholly_protects(self, entry: str) -> bool:
        """Whether every file that a plan's entry could match is protected."""
        example = entry.strip().removeprefix("./").lstrip("/")
        example = example.replace("**", "*/*").replace("*", ANY * 2).replace("?", ANY)
        if layout.is_own(example):
            return False
        may_be_folder = "*" not in entry
        if may_be_folder and self.protected.matches(f"{example.rstrip('/')}/"):
            return True
        return self.protected.matches(example)


class Scope:
    """What one task may change. A person has `added` some entries, and seen `drafts` marked as protected."""

    def __init__(self, task: str, entries: Mapping[str, Any]) -> None:
        self.task = task
        self.files_to_edit: Sequence[str] = entries["files_to_edit"]
        self.do_not_edit: Sequence[str] = entries["do_not_edit"]
        self.added: Sequence[str] = entries.get("added", ())
        self.drafts: Sequence[str] = entries.get("drafts", ())
        self._listed = frozenset(self.files_to_edit)  # so that a long list of files costs no search

    def covers(self, path: str, policy: Policy) -> bool:
        if composed(path) in map(composed, self.added):
            return True
        if _any_covers(self.do_not_edit, path, policy, broadly=True):
            return False
        if path in self._listed:
            return True
        entries = [*self.files_to_edit, *self.added]
        if any(_any_covers(entries, name, policy) for name in [path, *policy.sources(path)]):
            return True
        return any(_any_covers(entries, name, policy) for name in policy.package_manifests(path))

    def covers_any_file(self, policy: Policy) -> bool:
        """Whether the scope reaches files of any name in any folder, as `**` does."""
        return self.covers(f"{ANY}/{ANY}", policy)

    def may_draft(self, path: str, policy: Policy) -> bool:
        """Whether an agent may write this protected file. Committing it still takes an allowance."""
        own = layout.is_own(policy.fold(path))
        return not own and _any_covers(self.drafts, path, policy) and self.covers(path, policy)


def _nearest(path: str, folders: set[str]) -> str | None:
    """The innermost of these folders that holds a path. The root is the empty string."""
    while path:
        path = os.path.dirname(path)
        if path in folders:
            return path
    return None


def _any_covers(entries: Sequence[str], path: str, policy: Policy, broadly: bool = False) -> bool:
    return any(entry_covers(policy.fold(entry), policy.fold(path), broadly) for entry in entries)
