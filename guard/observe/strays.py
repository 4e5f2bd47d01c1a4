"""The stray writes that an agent was told of, remembered so that it may undo them."""

import json

from guard import paths
from guard.json_objects import load_object
from guard.keep import worktree
from guard.observe.changes import Change
from guard.repo import Repo


class Strays:
    """Each path has the `checkpoint` and `version` from before it strayed, and its reported `stamp`."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._file = f"{repo.git_dir}/guard/strays.json"
        try:
            self._entries: dict[str, dict[str, str]] = load_object(paths.read(self._file)) or {}
        except OSError:
            self._entries = {}

    def is_as_reported(self, name: str) -> bool:
        return name in self._entries and self._entries[name]["stamp"] == self._stamp(name)

    def is_undone_by(self, change: Change) -> bool:
        return change.path in self._entries and self._entries[change.path]["version"] == change.new

    def note(self, change: Change, checkpoint: str, earlier_stamp: str | None) -> str:
        """Returns the checkpoint that undoes it: an older one, if the file has only strayed further."""
        known = self._entries.get(change.path)
        if not known or known["stamp"] != earlier_stamp:
            known = {"checkpoint": checkpoint, "version": change.old}
        self._entries[change.path] = known | {"stamp": self._stamp(change.path)}
        return known["checkpoint"]

    def save(self) -> None:
        """Those that have changed since they were reported are forgotten."""
        current = {name: entry for name, entry in self._entries.items() if self.is_as_reported(name)}
        try:
            paths.write(self._file, json.dumps(current), durable=False)
        except OSError:  # on a full disk the agent must still be told
            return

    def _stamp(self, name: str) -> str:
        return worktree.stamp_of(self._repo.path(name))
