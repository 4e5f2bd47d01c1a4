"""The files in `.ai/policies/`, from the work tree or a commit, with the defaults filling the gaps."""

from __future__ import annotations

import functools
import shlex
from collections.abc import Callable

from guard import git, layout, state
from guard.errors import GuardError
from guard.repo import Repo
from guard.util import documents
from guard.util.json_objects import Json

NAMES = ("protected-files", "tool-allowlist", "routing", "stop-conditions", "context-budget", "sandbox")
FILES = [f"{layout.POLICIES}/{name}.{ending}" for name in NAMES for ending in ("yaml", "yml")]
RISKS = ("low", "medium", "high")


class Settings:
    def __init__(self, read: Callable[[str], bytes | None], origin: str = "") -> None:
        self._read = read
        self._origin = origin and f"{origin}:"

    @staticmethod
    @functools.lru_cache
    def at(repo: Repo, tree: str, label: str) -> Settings:
        """The settings of a commit, read once for each `Repo`. Error messages call it `label`."""
        return Settings(git.files_at(repo, tree, FILES).get, label)

    @staticmethod
    def of_base(repo: Repo, commit: str) -> Settings:
        """The base's settings, which CI will go by. If it has none yet, the work tree's."""
        trusted = Settings.at(repo, commit, "the base")
        return trusted if trusted.exist() else Settings(repo.read)

    def exist(self) -> bool:
        return any(self._read(path) is not None for path in FILES)

    def __getitem__(self, name: str) -> Json:
        path = f"{layout.POLICIES}/{name}.yaml"
        if self._read(misnamed := path.replace(".yaml", ".yml")) is not None:
            raise GuardError(f"{self._origin}{misnamed} would never be read. Rename it to {name}.yaml.")
        try:
            return _parse(self._read(path) or b"", name, path)
        except GuardError as error:
            is_committed = self._origin not in ("", "the change:")
            cure = " Guard goes by that version, so commit its repair with `git commit --no-verify`."
            raise GuardError(f"{self._origin}{error}{cure if is_committed else ''}") from None

    def rules(self) -> Json:
        """All that `Policy` needs, as lists and dictionaries that can be cached."""
        commands = self["tool-allowlist"]
        try:
            prefixes = {key: [shlex.split(prefix) for prefix in commands[key]] for key in ("deny", "allow")}
        except ValueError:
            path = f"{self._origin}{layout.POLICIES}/tool-allowlist.yaml"
            raise GuardError(f"{path}: close the quote in a command.") from None
        return prefixes | self["protected-files"]

    def check(self) -> None:
        """Raise if a file cannot be used."""
        self.rules()
        for name in NAMES:
            self[name]

    def limits(self) -> Json:
        return dict(starter("context-budget")["limits"] | self["context-budget"]["limits"])

    def risk(self, level: str) -> Json:
        """`require_plan_approval`, `require_human_approval` and `max_fix_rounds` for one risk."""
        own = self["routing"]["risk_overrides"].get(level, {})
        return dict(starter("routing")["risk_overrides"][level] | own)


@functools.cache
def _parse(data: bytes, name: str, path: str) -> Json:
    policy = starter(name) | _load(data, name, path)
    if name == "protected-files":
        policy["secrets"] = policy["secrets"] + policy.get("extend_secrets", [])
        policy["generated"] = policy["generated"] | policy.get("extend_generated", {})
    return policy


@functools.cache
def starter(name: str) -> Json:
    return _load(layout.starter(f"policies/{name}.yaml") or b"", name, name)


def _load(data: bytes, name: str, path: str) -> Json:
    text = documents.decode(data, path)
    return state.cached(name, text, lambda: documents.parse_yaml(text, path, name))
