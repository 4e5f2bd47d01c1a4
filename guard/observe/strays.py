"""The stray writes that an agent was told of, remembered so that it may undo them."""

import json

from guard.keep import worktree
from guard.observe.changes import FileChange
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import load_object


class Stray:
    def __init__(self, checkpoint: str, version: str, stamp: str) -> None:
        self.checkpoint = checkpoint  # the one that undoes the write
        self.version = version  # the file's version before the write
        self.stamp = stamp  # the file's stamp when it was reported


class Strays:
    """The reported writes of one work tree, by path."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._file = f"{repo.git_dir}/guard/strays.json"
        try:
            stored = load_object(paths.read(self._file)) or {}
        except OSError:
            stored = {}
        self._entries = {name: Stray(**fields) for name, fields in stored.items()}

    def is_as_reported(self, name: str) -> bool:
        return name in self._entries and self._entries[name].stamp == self._stamp(name)

    def is_undone_by(self, change: FileChange) -> bool:
        return change.path in self._entries and self._entries[change.path].version == change.new

    def note(self, change: FileChange, checkpoint: str, earlier_stamp: str | None) -> str:
        """Remember a write, and return the checkpoint that undoes it and any reported write just before."""
        stamp = self._stamp(change.path)
        known = self._entries.get(change.path)
        if known and known.stamp == earlier_stamp:
            known.stamp = stamp
            return known.checkpoint
        self._entries[change.path] = Stray(checkpoint, change.old, stamp)
        return checkpoint

    def save(self) -> None:
        """Store the writes, except those whose file has changed again since it was reported."""
        current = {name: vars(entry) for name, entry in self._entries.items() if self.is_as_reported(name)}
        try:
            paths.write(self._file, json.dumps(current), durable=False)
        except OSError:  # on a full disk the agent must still be told
            return

    def _stamp(self, name: str) -> str:
        return worktree.stamp_of(self._repo.path(name))
