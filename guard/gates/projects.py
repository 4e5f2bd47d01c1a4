"""Finds the repository whose policy governs a path, and loads that policy once."""

import os

from guard import rules
from guard.effects import Effect
from guard.gates.cache import is_adopted, work_tree_policy
from guard.policy import Policy
from guard.repo import Repo


class Projects:
    """The repositories that one tool call touches. `current` is the one that the agent works in, if any."""

    def __init__(self, cwd: str) -> None:
        self.current = _first_adopted(Repo.around(cwd)) or Repo.holding(cwd)
        self._owners: dict[str, Repo | None] = {}
        self._policies: dict[str, Policy] = {}

    def owner(self, path: str) -> Repo | None:
        """The innermost repository around a path that has a policy, or else `current` if it holds it."""
        folder = os.path.dirname(path)
        visited = []
        while folder not in self._owners:
            visited.append(folder)
            if folder == os.path.dirname(folder) or os.path.lexists(f"{folder}/.git"):
                self._owners[folder] = self._choose_owner(Repo.around(folder))
            else:
                folder = os.path.dirname(folder)
        self._owners.update(dict.fromkeys(visited, self._owners[folder]))
        return self._owners[folder]

    def _choose_owner(self, repos: list[Repo]) -> Repo | None:
        if adopted := _first_adopted(repos):
            return adopted
        if self.current and any(os.path.samefile(repo.root, self.current.root) for repo in repos):
            return self.current
        return None

    def policy(self, repo: Repo) -> Policy:
        if repo.root not in self._policies:
            self._policies[repo.root] = work_tree_policy(repo)
        return self._policies[repo.root]

    def is_allowed(self, effect: Effect) -> bool:
        """Whether the `allow:` list of `current` names the command behind an effect."""
        return self.current is not None and rules.is_allowed(effect, self.policy(self.current))


def name_in(repo: Repo, path: str) -> str:
    """A path relative to its owner's root, which it may spell in another case."""
    return path[len(repo.root.rstrip("/")) + 1 :]


def _first_adopted(repos: list[Repo]) -> Repo | None:
    return next(filter(is_adopted, repos), None)
