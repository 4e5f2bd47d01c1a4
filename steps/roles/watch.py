"""Notices what a role did that no diff would show."""

from __future__ import annotations

import glob
import hashlib
import os

from guard import git, layout, paths
from guard.evidence.task import Task
from guard.git import Edit
from steps.stop import Stop


class Watch:
    """Made before a role runs. The fingerprints stay in memory: a secret's hash is not for a record."""

    def __init__(self, task: Task, secrets: list[str], tree: str = "") -> None:
        self._task = task
        self._branch = task.repo.branch()
        self._tree = tree or self._snapshot()
        self._records = self._read_records()
        self._hidden = self._fingerprints(secrets)

    def edits(self, role: str, may_write: bool) -> list[Edit]:
        """What the role changed. Stops the task if it changed what it may not."""
        repo = self._task.repo
        forged = self._restore_records()
        secrets = git.matching(repo.root, self._task.settings.file("protected-files")["secrets"])
        touched = sorted({path for path, _ in self._hidden.items() ^ self._fingerprints(secrets).items()})
        after = self._snapshot()
        edits = git.edits(repo.root, self._tree, after) if after != self._tree else []
        if forged:
            fault = f"wrote {', '.join(forged)}, which is now put back"
        elif touched := touched + [edit.path for edit in edits if layout.is_allowance(edit.path)]:
            fault = f"changed {', '.join(touched)}. Check that, and put it back"
        elif repo.branch() != self._branch:
            fault = f"left the branch. Run `git switch {self._branch}`"
        elif edits and not may_write:
            fault = (
                f"may only read, but changed {', '.join(e.path for e in edits)}. Check that, and put it back"
            )
        else:
            return edits
        raise Stop("blocked_policy", f"the {role} {fault}.", for_a_person=True)

    def _restore_records(self) -> list[str]:
        forged = [path for path, content in self._read_records().items() if content != self._records[path]]
        for path in forged:
            paths.remove(self._task.repo.path(path))
            if (original := self._records[path]) is not None:
                paths.write(self._task.repo.path(path), original)
        return forged

    def _snapshot(self) -> str:
        return git.snapshot(self._task.repo.root, self._task.repo.git_dir)

    def _read_records(self) -> dict[str, bytes | None]:
        names = (self._task.records.path(name) for name in layout.COMMITTED if name not in layout.NOTES)
        return {path: self._task.repo.read(path) for path in names}

    def _fingerprints(self, secrets: list[str]) -> dict[str, str]:
        """Of the secrets and protected files that git ignores, and of git's hooks."""
        repo = self._task.repo
        own = [f"/{name}" for name in layout.CLIENT_SETTINGS]
        protected = git.matching(repo.root, [*self._task.settings.file("protected-files")["protected"], *own])
        names = [
            *git.ignored(repo.root, secrets + protected),
            *glob.glob(f"{glob.escape(repo.common_dir)}/hooks/*"),
        ]
        files = {name: repo.path(name) for name in sorted(names) if os.path.isfile(repo.path(name))}
        return {name: hashlib.sha256(paths.read(path) or b"").hexdigest() for name, path in files.items()}
