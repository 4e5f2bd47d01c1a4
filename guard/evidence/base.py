"""The base that a change is measured against."""

import os
from typing import NamedTuple

from guard import git
from guard.errors import GuardError
from guard.layout import BASE_BRANCHES
from guard.repo import Repo
from guard.util.text import shell_word

USUAL = [f"refs/remotes/origin/{name}" for name in ("HEAD", *BASE_BRANCHES)]
USUAL += [f"refs/heads/{name}" for name in BASE_BRANCHES]
FETCH_ALL = "`git fetch --unshallow` (GitHub Actions: `fetch-depth: 0`; GitLab: `GIT_DEPTH: 0`)"


class Base(NamedTuple):
    name: str  # such as origin/main
    commit: str

    @property
    def branch(self) -> str:
        return self.name.removeprefix("origin/")


class Start(NamedTuple):
    """Where a change starts, and the commit whose policy judges it."""

    commit: str
    policy: str


def find(repo: Repo, named: str | None = None) -> Base | None:
    """The base that a person names, which must exist, or else the first of CI's target and the usual ones.

    Branches come first: git would prefer a tag called `origin/main`, which anyone can push.
    """
    if named:
        found = _first(repo, [f"refs/remotes/{named}", f"refs/heads/{named}"])
        if commit := found.commit if found else git.commit(repo, named):
            return Base(named, commit)
        raise GuardError(f"the base {named} does not exist here. Fetch it, or name another with --base.")
    target = _ci_target()
    of_ci = [f"refs/remotes/origin/{target}", f"refs/heads/{target}"] if target else []
    return _first(repo, of_ci + USUAL)


def require(repo: Repo, named: str | None = None) -> Base:
    """If CI names a target branch that is missing, no other will do."""
    found = find(repo, named)
    target = _ci_target()
    if target and not named and not (found and found.branch == target):
        fetch = shell_word(f"{target}:refs/remotes/origin/{target}")
        raise GuardError(f"the target branch {target} does not exist here. Run `git fetch origin {fetch}`.")
    if not found:
        raise GuardError("no base branch was found. Fetch it, or name it with --base REF.")
    return found


def _ci_target() -> str:
    return os.environ.get("GITHUB_BASE_REF") or os.environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "")


def _first(repo: Repo, refs: list[str]) -> Base | None:
    """The first of these refs that exists. A symbolic one is named after its target."""
    listing = git.run(repo, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *refs)
    found = {}
    for row in listing.splitlines():
        ref, commit, target = row.split(" ")
        found[ref] = Base((target or ref).split("/", 2)[2], commit)
    return next((found[ref] for ref in refs if ref in found), None)


def merge_base(repo: Repo, *commits: str) -> str:
    """An empty string if they share no history."""
    return git.ask(repo, "merge-base", *commits)


def start_of_work(repo: Repo, base: Base | None, pinned: str = "") -> Start:
    """Where the change starts: the merge base, or `pinned` for a task made on the base branch.

    A first commit starts from nothing, and a branch that shares no history with the base from HEAD.
    """
    head = git.commit(repo, "HEAD")
    if not head:
        nothing = git.run(repo, "mktree")
        return Start(nothing, nothing)
    if pinned:  # it may have been amended or rebased since
        pinned = git.commit(repo, pinned) and merge_base(repo, pinned, head)
    if base and base.name != repo.branch():
        merging = ["MERGE_HEAD"] if os.path.exists(f"{repo.git_dir}/MERGE_HEAD") else []
        fork = merge_base(repo, base.commit, head, *merging)
        if fork and (not pinned or git.is_ancestor(repo, pinned, fork)):
            return Start(fork, base.commit)
    return Start(pinned or head, pinned or head)
