"""What a project forbids, and what an approved plan permits, as plain values."""

from __future__ import annotations

import os
from collections.abc import Sequence

from guard import git, layout, state
from guard.errors import GuardError
from guard.repo import Repo
from guard.util.json_objects import Json
from guard.util.patterns import Patterns, composed, entry_covers, name_matches

# No pattern spells this character, so only a wildcard matches it. In a path it stands for "any name".
ANY = "\0"
NAMES = ("protected-files", "tool-allowlist")


class Policy:
    """Built from `Settings.rules()`. Paths are relative to the root of `repo`."""

    def __init__(self, rules: Json, repo: Repo | None = None) -> None:
        self.fold_case = bool(repo and repo.folds_case())
        self.protected = Patterns(rules["protected"], self.fold_case)
        self.secrets = Patterns(rules["secrets"], self.fold_case)
        self.deny: list[list[str]] = rules["deny"]
        self.allow: list[list[str]] = rules["allow"]
        self._generated: dict[str, str] = rules["generated"]
        self._repo = repo

    def fold(self, path: str) -> str:
        return path.lower() if self.fold_case else path

    def is_generated(self, path: str) -> bool:
        return Patterns(self._generated).matches(path)

    def sources(self, path: str) -> list[str]:
        """What a file is generated from. A lock file also follows its workspace's manifests."""
        name = os.path.basename(path)
        folder = path.removesuffix(name)
        found = []
        for made, source in self._generated.items():
            if "/" in made + source:
                found += [source.removeprefix("./").lstrip("/")] if Patterns([made]).matches(path) else []
            elif name_matches(made, name):
                found += [folder + source, *self._manifests(folder, source)]
        return found

    def _manifests(self, folder: str, source: str) -> list[str]:
        files = git.project_files(self._repo) if self._repo else []
        name = source.replace("go.work", "go.mod")
        return [path for path in files if path.startswith(folder) and os.path.basename(path) == name]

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

    def __init__(self, task: str, entries: Json) -> None:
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
        if _any_covers(entries, path, policy):
            return True
        return any(_any_covers(entries, source, policy) for source in policy.sources(path))

    def covers_any_file(self, policy: Policy) -> bool:
        """Whether the scope reaches files of any name in any folder, as `**` does."""
        return self.covers(f"{ANY}/{ANY}", policy)

    def may_draft(self, path: str, policy: Policy) -> bool:
        """Whether an agent may write this protected file. Committing it still takes an allowance."""
        own = layout.is_own(policy.fold(path))
        return not own and _any_covers(self.drafts, path, policy) and self.covers(path, policy)


def _any_covers(entries: Sequence[str], path: str, policy: Policy, broadly: bool = False) -> bool:
    return any(entry_covers(policy.fold(entry), policy.fold(path), broadly) for entry in entries)


def of_work_tree(repo: Repo | None) -> Policy:
    """The policy that the agent's hook goes by. YAML is loaded once for each edit of it.

    Where there is no policy, only the default secrets count.
    """
    is_adopted = bool(repo and repo.has_policy())

    def read(name: str) -> bytes | None:
        return repo.read_policy(name) if repo and is_adopted else None

    def parse() -> Json:
        from guard.settings import Settings

        return Settings(read).rules()

    files = [f"{layout.POLICIES}/{name}.{ending}" for name in NAMES for ending in ("yaml", "yml")]
    rules = state.cached("policy", str([read(file) for file in files]), parse)
    return Policy(rules | ({} if is_adopted else {"protected": []}), repo)


def usable(repo: Repo) -> Policy:
    """The work tree's policy or, if that is broken, the default, so that harm is still masked and told."""
    try:
        return of_work_tree(repo)
    except GuardError:
        return of_work_tree(None)
