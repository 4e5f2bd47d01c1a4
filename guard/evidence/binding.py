"""Which tasks a branch has, and the copy of each one's scope that binds it.

This lives under the git directory: no checkout, stash or edit of a record moves it, and the hook finds it
without looking through task folders.
"""

import os

from guard import fastjson, paths
from guard.errors import GuardError
from guard.hints import Json
from guard.policy import Scope
from guard.repo import Repo

# Entries of a branch's reflog.
CREATED = "\tbranch: Created from "
RENAMED = "\tBranch: renamed refs/heads/"


class Binding:
    """`tasks` maps each open task, oldest first, to its scope, or to None while it binds nothing."""

    def __init__(self, repo: Repo, branch: str = "") -> None:
        self.repo = repo
        self.branch = branch or repo.branch()
        self.tasks: dict[str, Json | None] = {}
        self.file = self._file_of(self.branch)
        if not os.path.exists(self.file):
            self._follow_rename()
        if (data := paths.read(self.file)) is not None:
            stored = fastjson.load_object(data) or {}
            if stored.get("version") != 1 or not isinstance(stored.get("tasks"), dict):
                cure = "Upgrade guard, or delete it and run `guard approve TASK` again."
                raise GuardError(f"{self.file} is broken or from a newer guard. {cure}")
            if not self._was_made_anew(stored.get("created")):
                self.tasks = stored["tasks"]

    def _file_of(self, branch: str) -> str:
        return f"{self.repo.store}/branches/{branch.replace('%', '%25').replace('/', '%2F')}.json"

    def _reflog(self) -> str:
        file = f"{self.repo.common_dir}/logs/refs/heads/{self.branch}"
        return paths.text(file) if os.path.isfile(file) else ""

    def _creation(self) -> str | None:
        first = self._reflog().partition("\n")[0]
        return first if CREATED in first else None

    def _was_made_anew(self, creation: str | None) -> bool:
        """A new branch does not inherit the tasks of a deleted one that had its name."""
        return creation is not None and self._creation() not in (None, creation)

    def _follow_rename(self) -> None:
        """A renamed branch keeps its tasks. Git notes the old name in the branch's reflog."""
        for entry in self._reflog().split(RENAMED)[1:]:
            old_name = entry.partition(" ")[0]
            if (data := paths.read(self._file_of(old_name))) is None:
                continue
            reused = os.path.isfile(f"{self.repo.common_dir}/logs/refs/heads/{old_name}")
            if not reused or (fastjson.load_object(data) or {}).get("created", "") == self._creation():
                os.replace(self._file_of(old_name), self.file)

    def scopes(self) -> list[Scope]:
        return [Scope(task, entries) for task, entries in self.tasks.items() if entries is not None]

    def set(self, task: str, entries: Json | None) -> None:
        if task not in self.tasks or self.tasks[task] != entries:
            self.tasks[task] = entries
            self._save()

    def drop(self, task: str) -> None:
        if task in self.tasks:
            del self.tasks[task]
            self._save()

    def _save(self) -> None:
        import json

        paths.write(self.file, json.dumps({"version": 1, "created": self._creation(), "tasks": self.tasks}))
