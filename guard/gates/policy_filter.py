"""Tells which files are secret or protected, by the policy of the repository that holds them."""

import os
from functools import cached_property

from guard import layout
from guard.gates.projects import Projects, name_in
from guard.machine import credentials, scratch
from guard.predict.shell.file_filter import FileFilter
from guard.util import paths
from guard.util.patterns import Patterns

# Folders that may hold the settings and records of guard, git or an agent.
SETTINGS_FOLDERS = {".ai", ".git", ".husky", ".config", ".copilot"}
SETTINGS_FOLDERS |= {name.partition("/")[0] for name in layout.CLIENT_SETTINGS}
SETTINGS_PREFIXES = (".", "pre-commit", "pre-push")


class PolicyFilter(FileFilter):
    """Outside every project, the secrets are the well-known credential files and the starter policy's."""

    def __init__(self, projects: Projects) -> None:
        super().__init__(self.is_secret)
        self._projects = projects

    @cached_property
    def _credentials(self) -> credentials.Stores:
        return credentials.Stores()

    @cached_property
    def _default_secrets(self) -> Patterns:
        return Patterns(starter_secrets())

    def is_secret(self, path: str) -> bool:
        if self._credentials.include(path):
            return True
        return self._is_listed_as_secret(path) and not credentials.is_public_key(path)

    def _is_listed_as_secret(self, path: str) -> bool:
        if repo := self._projects.owner(path):
            return self._projects.policy(repo).secrets.matches(name_in(repo, path))
        if not self._default_secrets.matches(os.path.basename(path)):
            return False
        return paths.INSTALLED.isdisjoint(path.split("/")) and not scratch.is_temporary(path)

    def maybe_secret(self, folder: str, names: list[str]) -> list[str]:
        if self._credentials.reach(folder):
            return names
        if repo := self._projects.owner(f"{folder}/"):
            prefix = name_in(repo, os.path.join(folder, ""))
            return self._projects.policy(repo).secrets.candidates(prefix, names)
        return self._default_secrets.candidates("", names)

    def maybe_guarded(self, folder: str, names: list[str]) -> list[str]:
        repo = self._projects.owner(f"{folder}/")
        prefix = name_in(repo, os.path.join(folder, "")) if repo else folder
        if not SETTINGS_FOLDERS.isdisjoint(prefix.lower().split("/")) or folder.startswith(layout.PACKAGE):
            return names
        found = [name for name in names if name.startswith(SETTINGS_PREFIXES)]
        if repo:
            found += self._projects.policy(repo).protected.candidates(prefix, names)
        return self.maybe_secret(folder, names) + found


def starter_secrets() -> list[str]:
    """The starter policy's `secrets:`, read without YAML, which is slow to import."""
    text = (layout.starter("policies/protected-files.yaml") or b"").decode().replace("\r\n", "\n")
    lines = text.partition("\nsecrets:\n")[2].partition("\n\n")[0].splitlines()
    return [line.removeprefix("  - ").strip('"') for line in lines if line.startswith("  - ")]
