"""Rules files out by their names, with the policy of the repository that holds them."""

import os
from collections.abc import Callable

from guard import layout
from guard.gates.outside import Outside
from guard.policy import Policy
from guard.repo import Repo
from guard.shell.file_filter import FileFilter

# Folders that may hold the settings and records of guard, git or an agent.
SETTINGS_FOLDERS = {".ai", ".git", ".husky", ".config", ".copilot"}
SETTINGS_FOLDERS |= {name.partition("/")[0] for name in layout.CLIENT_SETTINGS}
SETTINGS_STARTS = (".", "pre-commit", "pre-push")


class PolicyFilter(FileFilter):
    def __init__(
        self,
        is_secret: Callable[[str], bool],
        owner: Callable[[str], Repo | None],
        policy: Callable[[Repo], Policy],
        outside: Outside,
    ) -> None:
        super().__init__(is_secret)
        self._owner = owner
        self._policy = policy
        self._outside = outside

    def maybe_secret(self, folder: str, names: list[str]) -> list[str]:
        if self._outside.stores().reach(folder):
            return names
        if repo := self._owner(f"{folder}/"):
            return self._policy(repo).secrets.candidates(_within(folder, repo), names)
        return self._outside.defaults().secrets.candidates("", names)

    def maybe_guarded(self, folder: str, names: list[str]) -> list[str]:
        repo = self._owner(f"{folder}/")
        name = _within(folder, repo) if repo else folder
        if not SETTINGS_FOLDERS.isdisjoint(name.lower().split("/")) or folder.startswith(layout.PACKAGE):
            return names
        found = self.maybe_secret(folder, names) + [one for one in names if one.startswith(SETTINGS_STARTS)]
        if repo:
            found += self._policy(repo).protected.candidates(name, names)
        return found


def _within(folder: str, repo: Repo) -> str:
    """The folder's name in its repository, ending in "/" unless it is the root."""
    return os.path.join(folder, "")[len(repo.root.rstrip("/")) + 1 :]
