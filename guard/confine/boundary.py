"""Turns the policy into the lists of paths and variables that every sandbox is built from."""

import contextlib
import glob
import os
import shutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from guard import layout
from guard.machine import credentials, scratch
from guard.policy import Policy, Scope
from guard.repo import Repo
from guard.settings import Settings
from guard.util import git, paths
from guard.util.patterns import reaches_into

# A client mounts each of them for every command. Beyond this, the hook and the diff guard the deepest ones.
MAX_READ_ONLY = 300
# A project that has one of these scripts uses that tool without installing it.
WRAPPER_SCRIPTS = {"gradle": "gradlew", "mvn": "mvnw"}


@dataclass(frozen=True)
class Boundary:
    """All paths are absolute and exist. What is in no list can be read and not written."""

    writable: list[str]  # the work tree comes first
    hidden: list[str]  # can be neither read nor written
    read_only: list[str]  # within what is writable; the wrapper holds only those outside the work tree
    variables: list[str]  # are taken out of the environment


def of_check(repo: Repo, settings: Settings) -> Boundary:
    """The boundary of a test command. It keeps `.env`, and all variables but those that publish."""
    named = settings.file("sandbox")
    variables = [name for name in os.environ if credentials.publishes(name)]
    writable = _writable(repo, named["write"])
    return Boundary(
        writable=[*writable, repo.common_dir],
        hidden=_without(credentials.files(), _named_paths(repo, named["read"])),
        read_only=scratch.programs_in(writable),
        variables=[name for name in variables if name not in named["variables"]],
    )


def of_agent(repo: Repo, settings: Settings, scopes: Sequence[Scope], secrets: Collection[str]) -> Boundary:
    """The boundary of an agent. What it reads goes to its vendor, so credentials and `secrets` are hidden."""
    named = settings.file("sandbox")
    policy = settings.policy(repo.folds_case())
    # Hiding a tracked secret breaks git's commands, and git could print it anyway.
    in_git = git.tracked(repo.root)
    tracked = [path for path in secrets if paths.relative(path, repo.root) in in_git]
    hidden = [path for path in secrets if path not in tracked]
    hidden += credentials.files() + _secrets_nearby(repo, policy)
    writable = _writable(repo, named["write"])
    own = [".git", repo.common_dir, ".ai", layout.PACKAGE, *layout.CLIENT_SETTINGS]
    fixed = [*own, *tracked, *_protected(repo, policy, scopes)]
    read_only = [path for path in _existing(map(repo.path, fixed)) if paths.is_within(path, writable)]
    return Boundary(
        writable=writable,
        hidden=_without(hidden, _named_paths(repo, named["read"])),
        read_only=scratch.programs_in(writable) + read_only[:MAX_READ_ONLY],
        variables=[name for name in credentials.variables(os.environ) if name not in named["variables"]],
    )


def with_signing_keys(limits: Boundary) -> Boundary:
    """The same boundary with the person's SSH and GnuPG keys in reach, for a commit that git signs."""
    gnupg = scratch.expand(["$GNUPGHOME", "~/.gnupg"])[0]
    return Boundary(
        writable=_existing([*limits.writable, gnupg]),
        hidden=_without(limits.hidden, [*scratch.expand(["~/.ssh"]), gnupg]),
        read_only=limits.read_only,
        variables=[name for name in limits.variables if name != "SSH_AUTH_SOCK"],
    )


def _writable(repo: Repo, named: list[str]) -> list[str]:
    """The folders that may be written. Missing ones are made, since a sandbox can only open what exists."""
    wanted = _named_paths(repo, named)
    for program, places in scratch.CACHES.items():
        missing = [path for path in scratch.expand(places) if not os.path.exists(path)]
        if missing and _is_used(repo, program):
            wanted += missing
    for path in wanted:
        with contextlib.suppress(OSError):  # it exists, or this home cannot be written
            os.makedirs(path)
    usual = scratch.temporary() + scratch.caches() + scratch.expand(scratch.PYTHON_ENVIRONMENTS)
    return _existing([repo.root, *usual, *wanted])


def _is_used(repo: Repo, program: str) -> bool:
    if shutil.which(program):
        return True
    script = WRAPPER_SCRIPTS.get(program)
    return script is not None and script in map(os.path.basename, git.tracked(repo.root))


def _named_paths(repo: Repo, named: list[str]) -> list[str]:
    """A path in sandbox.yaml starts at the root of the project, unless it starts with /, ~ or a variable."""
    places = [name.strip() for name in named]
    return scratch.expand([name if name.startswith(("~", "$")) else repo.path(name) for name in places])


def _secrets_nearby(repo: Repo, policy: Policy) -> list[str]:
    """The `.env` files of the home folder and of neighbouring projects."""
    main = repo.main_root()
    found = []
    for folder in (glob.escape(credentials.home()), f"{glob.escape(os.path.dirname(main))}/*"):
        found += [
            path for path in glob.glob(f"{folder}/.env*") if policy.secrets.matches(os.path.basename(path))
        ]
    return [path for path in found if os.path.isfile(path) and not paths.is_within(path, [repo.root])]


def _protected(repo: Repo, policy: Policy, scopes: Sequence[Scope]) -> list[str]:
    """The protected paths, the shallowest first. A folder is one entry, unless a draft lies in it."""
    drafts = [entry for scope in scopes for entry in scope.drafts]
    found = set()
    for name in git.matching(repo.root, policy.protected_patterns):
        if not any(scope.may_draft(name, policy) for scope in scopes):
            found.add(_outermost(name, policy, drafts))
    return sorted(found, key=lambda name: (name.count("/"), name))


def _outermost(name: str, policy: Policy, drafts: list[str]) -> str:
    """The outermost protected folder around a file that no draft reaches into, or else the file."""
    parts = name.split("/")
    for depth in range(1, len(parts)):
        folder = "/".join(parts[:depth])
        if policy.protected.matches(f"{folder}/") and not any(reaches_into(each, folder) for each in drafts):
            return folder
    return name


def _without(hidden: list[str], readable: list[str]) -> list[str]:
    return [path for path in _existing(hidden) if not paths.is_within(path, readable)]


def _existing(candidates: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(os.path.realpath(path) for path in candidates if os.path.exists(path)))
