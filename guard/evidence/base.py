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
    return _first(
        repo, [f"refs/remotes/origin/{target}", f"refs/heads/{target}", *USUAL] if target else USUAL
    )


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
    listing = git.run(repo, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *refs)
    found = {
        ref: (target or ref, commit)
        for ref, commit, target in (row.split(" ") for row in listing.splitlines())
    }
    for ref in filter(found.__contains__, refs):
        return Base(found[ref][0].split("/", 2)[2], found[ref][1])
    return None


def merge_bases(repo: Repo, *commits: str) -> list[str]:
    """None without a shared history. Only crossed merges leave more than one."""
    return git.ask(repo, "merge-base", "--all", *commits).split()


def start_of_work(repo: Repo, base: Base | None, pinned: str = "") -> Start:
    """Where the change starts: the merge base, or `pinned` for a task made on the base branch.

    A first commit starts from nothing, and a branch that shares no history with the base from HEAD.
    """
    head = git.commit(repo, "HEAD")
    if not head:
        nothing = git.run(repo, "mktree")
        return Start(nothing, nothing)
    if pinned:  # it may have been amended or rebased since
        pinned = "".join(merge_bases(repo, pinned, head)[:1]) if git.commit(repo, pinned) else ""
    merging = ["MERGE_HEAD"] if os.path.exists(f"{repo.git_dir}/MERGE_HEAD") else []
    forks = merge_bases(repo, base.commit, head, *merging) if base and base.name != repo.branch() else []
    if base and forks and (not pinned or git.is_ancestor(repo, pinned, forks[0])):
        return Start(forks[0], base.commit)
    return Start(pinned or head, pinned or head)
