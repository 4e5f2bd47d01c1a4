"""The files in `.ai/policies/`, from the work tree or a commit, with the defaults filling the gaps."""

from __future__ import annotations

import functools
import shlex
from collections.abc import Callable

import yaml

from guard import layout
from guard.errors import GuardError
from guard.policy import Policy
from guard.repo import Repo
from guard.util import documents, git
from guard.util.json_objects import Json

NAMES = ("protected-files", "tool-allowlist", "routing", "stop-conditions", "context-budget", "sandbox")
RISKS = ("low", "medium", "high")


class Settings:
    def __init__(self, read: Callable[[str], bytes | None], origin: str = "", cure: str = "") -> None:
        self._read = read
        self._origin = origin
        self._cure = cure
        self._loaded: dict[str, Json] = {}

    @staticmethod
    def of_work_tree(repo: Repo) -> Settings:
        """The work tree's settings, with HEAD's for the files that a sparse checkout leaves out."""
        at_head = files_at_head(repo) if repo.is_sparse() else {}

        def read(name: str) -> bytes | None:
            content = repo.read(name)
            return at_head.get(name) if content is None else content

        return Settings(read)

    @staticmethod
    def at(repo: Repo, tree: str, label: str) -> Settings:
        """The settings of a commit that guard goes by, which error messages call `label`."""
        cure = " Guard goes by that version, so commit its repair with `git commit --no-verify`."
        return Settings(git.read_folder(repo.root, tree, layout.POLICIES).get, f"{label}:", cure)

    @staticmethod
    def of_base(repo: Repo, commit: str) -> Settings:
        """The base's settings, which CI will go by. If it has none yet, the work tree's."""
        trusted = Settings.at(repo, commit, "the base")
        return trusted if trusted.exist() else Settings(repo.read)

    @staticmethod
    def proposed(repo: Repo, tree: str) -> Settings:
        """The settings that a change would bring in."""
        return Settings(git.read_folder(repo.root, tree, layout.POLICIES).get, "the change:")

    def exist(self) -> bool:
        return any(self._read(f"{layout.POLICIES}/{name}.yaml") is not None for name in NAMES)

    def file(self, name: str) -> Json:
        if name not in self._loaded:
            try:
                self._loaded[name] = _extended(starter(name) | self._parse(name))
            except GuardError as error:
                raise GuardError(f"{error}{self._cure}") from None
        return self._loaded[name]

    def _parse(self, name: str) -> Json:
        path = f"{layout.POLICIES}/{name}.yaml"
        if self._read(misnamed := path.replace(".yaml", ".yml")) is not None:
            raise GuardError(f"{self._origin}{misnamed} would never be read. Rename it to {name}.yaml.")
        if (data := self._read(path)) in (None, layout.starter(path)):
            return {}
        text = documents.decode(data or b"", self._origin + path)
        return documents.parse_yaml(text, self._origin + path, documents.schema(name))

    def check(self, name: str) -> None:
        """Raise if a file cannot be used."""
        self.file(name)
        if name == "tool-allowlist":
            self._prefixes()

    def rules(self) -> Json:
        """All that `Policy` needs, as lists and dictionaries that can be cached."""
        return self._prefixes() | self.file("protected-files")

    def _prefixes(self) -> Json:
        commands = self.file("tool-allowlist")
        path = f"{layout.POLICIES}/tool-allowlist.yaml"
        try:
            return {key: [shlex.split(prefix) for prefix in commands[key]] for key in ("deny", "allow")}
        except ValueError:
            raise GuardError(f"{self._origin}{path}: close the quote in a command.") from None

    def policy(self, fold_case: bool = False) -> Policy:
        """The rules for paths, which are all that the git gates need."""
        return Policy(self.file("protected-files"), fold_case)

    def approvers(self) -> list[str]:
        return list(self.file("protected-files")["approvers"])

    def risk(self, level: str) -> Json:
        """`require_plan_approval`, `require_human_approval` and `max_fix_rounds` for one risk."""
        own = self.file("routing")["risk_overrides"].get(level, {})
        return dict(starter("routing")["risk_overrides"][level] | own)

    def ci_runs_tests(self) -> bool:
        return bool(self.file("stop-conditions")["ci_runs_tests"])


def _extended(policy: Json) -> Json:
    """The policy with its `extend_secrets` and `extend_generated` added to the keys that they extend."""
    if secrets := policy.pop("extend_secrets", None):
        policy["secrets"] = policy["secrets"] + secrets
    if generated := policy.pop("extend_generated", None):
        policy["generated"] = policy["generated"] | generated
    return policy


def files_at_head(repo: Repo) -> dict[str, bytes]:
    head = git.commit(repo.root, "HEAD")
    return git.read_folder(repo.root, head, layout.POLICIES) if head else {}


@functools.cache
def starter(name: str) -> Json:
    return dict(yaml.safe_load(layout.starter(f"policies/{name}.yaml") or b""))


def kit_text(repo: Repo, name: str) -> str:
    """The project's own instructions, context or schema under `.ai/`, or else the default."""
    own = repo.read(f".ai/{name}")
    return documents.decode(own if own is not None else layout.starter(name) or b"", f".ai/{name}")
