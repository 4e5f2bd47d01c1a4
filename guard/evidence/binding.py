"""The pointer from a branch to its task, with the copy of the scope that binds it.

This lives under the git directory: no checkout, stash or edit of a record moves it, and the hook finds it
without looking through task folders.
"""

import json
import os

from guard.errors import GuardError
from guard.policy import Scope
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import Json, load_object

# Entries of a branch's reflog.
CREATED = "\tbranch: Created from "
RENAMED = "\tBranch: renamed refs/heads/"


class Binding:
    """A branch's `tasks`, the oldest first, each with its scope, or with None until it is approved.

    The newest task that has a scope is in force. When it is closed, the one before it is again.
    """

    def __init__(self, repo: Repo, branch: str = "") -> None:
        self.repo = repo
        self.branch = branch or _branch_of_stage(repo) or repo.branch()
        self.file = self._file_of(self.branch)
        self.tasks: dict[str, Json | None] = {}
        self._found_in = ""
        for file in self._possible_files():
            if (stored := _load(file)) and self._is_ours(file, stored.get("created")):
                self.tasks = stored["tasks"]
                self._found_in = file
                break

    def _file_of(self, branch: str) -> str:
        return f"{self.repo.store}/branches/{file_name(branch)}.json"

    def _possible_files(self) -> list[str]:
        """Where the binding may be: under the branch's name, or under one that it had before a renaming."""
        files = [self.file]
        for name in earlier_names(self.repo, self.branch):
            files += [self._file_of(name), f"{self._file_of(name)}.old"]  # see `_save`
        return files

    def _creation(self) -> str | None:
        """The reflog's line for the making of this branch, which tells it from others of the same name."""
        first = _reflog(self.repo, self.branch).partition("\n")[0]
        return first if CREATED in first else None

    def _is_ours(self, file: str, creation: str | None) -> bool:
        """Whether a stored binding is this branch's, and not that of an earlier branch of the same name."""
        if creation == self._creation():
            return True
        cannot_tell = creation is None or self._creation() is None  # as when the reflog has expired
        return cannot_tell and file == self.file

    def bound(self) -> str | None:
        """The task whose scope is in force."""
        return next((task for task in reversed(self.tasks) if self.tasks[task] is not None), None)

    def scopes(self) -> list[Scope]:
        """List the scopes in force. A task for a pull request's comments keeps its tasks' scopes `beside`."""
        if not (task := self.bound()):
            return []
        entries = self.tasks[task] or {}
        return [*(Scope(*each) for each in entries.get("beside", {}).items()), Scope(task, entries)]

    def set(self, task: str, entries: Json | None) -> None:
        if list(self.tasks.items())[-1:] != [(task, entries)] or self._found_in != self.file:
            self.tasks.pop(task, None)
            self.tasks[task] = entries
            self._save()

    def copy_to(self, branch: str) -> None:
        """Give a branch that is about to be made the same tasks. The next stage takes them off this one."""
        paths.write(self._file_of(branch), json.dumps({"version": 1, "created": None, "tasks": self.tasks}))

    def drop(self, task: str) -> None:
        if task in self.tasks:
            del self.tasks[task]
            self._save()

    def _save(self) -> None:
        if self._found_in != self.file and os.path.exists(self.file):  # a renamed branch may still need it
            os.replace(self.file, f"{self.file}.old")
        paths.write(self.file, json.dumps({"version": 1, "created": self._creation(), "tasks": self.tasks}))
        if self._found_in not in ("", self.file):
            paths.remove(self._found_in)
        self._found_in = self.file


def file_name(branch: str) -> str:
    return branch.replace("%", "%25").replace("/", "%2F")


def earlier_names(repo: Repo, branch: str) -> list[str]:
    """The names that a branch had before it was renamed, the latest first."""
    renamings = _reflog(repo, branch).split(RENAMED)[1:]
    return [entry.partition(" ")[0] for entry in reversed(renamings)]


def _reflog(repo: Repo, branch: str) -> str:
    file = f"{repo.common_dir}/logs/refs/heads/{branch}"
    return paths.text(file) if os.path.isfile(file) else ""


def _branch_of_stage(repo: Repo) -> str:
    """Return the branch that a stage's agent was started on, even if the person has switched since."""
    return os.environ.get("GUARD_BRANCH", "") if os.environ.get("GUARD_WORK_TREE") == repo.root else ""


def _load(file: str) -> Json | None:
    if (data := paths.read(file)) is None:
        return None
    stored = load_object(data) or {}
    if stored.get("version") != 1 or not isinstance(stored.get("tasks"), dict):
        hint = "Upgrade guard, or delete it and run `guard approve TASK` again."
        raise GuardError(f"{file} is broken or from a newer guard. {hint}")
    return stored
