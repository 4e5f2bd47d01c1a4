"""The base that a change is measured against."""

import os
import re
from typing import NamedTuple

from guard.errors import GuardError
from guard.layout import BASE_BRANCHES
from guard.repo import Repo
from guard.util import git
from guard.util.text import shell_word

USUAL = (
    "refs/remotes/origin/HEAD",
    *(f"refs/remotes/origin/{name}" for name in BASE_BRANCHES),
    *(f"refs/heads/{name}" for name in BASE_BRANCHES),
)
CI_TARGETS = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
FETCH_ALL = "`git fetch --unshallow` (GitHub Actions: `fetch-depth: 0`; GitLab: `GIT_DEPTH: 0`)"


class Base(NamedTuple):
    name: str  # such as origin/main
    commit: str

    @property
    def local_name(self) -> str:
        return self.name.removeprefix("origin/")

    def is_branch(self, branch: str) -> bool:
        return branch in (self.name, self.local_name)


class Start(NamedTuple):
    """Where a change starts, and the commit whose policy judges it."""

    commit: str
    policy: str


def find_base(repo: Repo, named: str | None = None) -> Base | None:
    """The base that a person names, which must exist, or else the first of CI's target and the usual ones."""
    if not named:
        return _ci_base(repo) or _usual_base(repo)
    if found := _resolve(repo, named):
        return found
    raise GuardError(f"the base {named} does not exist here. Fetch it, or name another with --base.")


def require_base(repo: Repo, named: str | None) -> Base:
    """Find the base or raise. If CI names a target branch that is missing, no other is tried."""
    if not named and (target := _ci_target()) and not _ci_base(repo):
        fetch = shell_word(f"{target}:refs/remotes/origin/{target}")
        raise GuardError(f"the target branch {target} does not exist here. Run `git fetch origin {fetch}`.")
    if found := find_base(repo, named):
        return found
    raise GuardError("no base branch was found. Fetch it, or name it with --base REF.")


def _resolve(repo: Repo, name: str) -> Base | None:
    """Resolve a name, branches first: git would prefer a tag called `origin/main`, which anyone can push."""
    prefixes = [""] if re.fullmatch("[0-9a-f]{40,64}", name) else ["refs/remotes/", "refs/heads/", ""]
    for prefix in prefixes:
        if commit := git.commit(repo.root, prefix + name):
            return Base(name, commit)
    return None


def _ci_target() -> str | None:
    return next(filter(None, map(os.environ.get, CI_TARGETS)), None)


def _ci_base(repo: Repo) -> Base | None:
    if target := _ci_target():
        for name, prefix in ((f"origin/{target}", "refs/remotes/"), (target, "refs/heads/")):
            if commit := git.commit(repo.root, prefix + name):
                return Base(name, commit)
    return None


def _usual_base(repo: Repo) -> Base | None:
    found = git.refs(repo.root, *USUAL)
    for ref in USUAL:
        if ref in found:
            commit, target = found[ref]
            return Base(target.split("/", 2)[2], commit)
    return None


def files(repo: Repo, base: Base) -> list[str]:
    """Where git stores the refs that decide the base. While these stay as they are, so does the base."""
    refs = [*USUAL, f"refs/remotes/origin/{base.local_name}", f"refs/remotes/{base.name}"]
    refs += [f"refs/heads/{base.local_name}", "packed-refs", "reftable/tables.list"]
    return [f"{repo.common_dir}/{ref}" for ref in refs]


def merge_bases(repo: Repo, base: Base, *heads: str) -> list[str]:
    """Find the merge bases of the base and the heads, or raise if they share no history."""
    if found := git.merge_bases(repo.root, base.commit, *heads):
        return found
    raise GuardError(f"this branch shares no history with {base.name}. In a shallow clone, run {FETCH_ALL}.")


def fork_of(repo: Repo, other: str) -> str:
    """Find the merge base of HEAD and another branch or commit."""
    return merge_bases(repo, Base(other, other), "HEAD")[0]


def require_head(repo: Repo) -> str:
    if head := git.commit(repo.root, "HEAD"):
        return head
    raise GuardError("this repository has no commit yet. Make one first.")


def merge_head(repo: Repo) -> str | None:
    """The commit that an unfinished merge is bringing in."""
    return git.commit(repo.root, "MERGE_HEAD") if os.path.exists(f"{repo.git_dir}/MERGE_HEAD") else None


def start_of_work(repo: Repo, base: Base | None, pinned: str | None) -> Start:
    """Find where the change starts: the merge base, or `pinned` for a task made on the base branch."""
    is_usual = base and base.name != repo.branch() and not pinned and not merge_head(repo)
    if base and is_usual and (fork := git.merge_base(repo.root, base.commit, "HEAD")):
        return Start(fork, base.commit)
    head = require_head(repo)
    if pinned:  # it may have been amended or rebased since
        pinned = git.merge_base(repo.root, pinned, head)
    if base is None or base.name == repo.branch():
        return Start(pinned or head, pinned or head)
    fork = merge_bases(repo, base, head, merge_head(repo) or head)[0]
    if pinned and not git.is_ancestor(repo.root, pinned, fork):
        return Start(pinned, pinned)
    return Start(fork, base.commit)


def start_of_commit(repo: Repo, pinned: str | None) -> Start:
    """As `start_of_work`, but a first commit, an orphan branch and a shallow clone are no errors."""
    if not (head := git.commit(repo.root, "HEAD")):
        nothing = git.empty_tree(repo.root)
        return Start(nothing, nothing)
    base = find_base(repo)
    if base and not git.merge_base(repo.root, base.commit, head):
        return Start(head, head)
    return start_of_work(repo, base, pinned)
