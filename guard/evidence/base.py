"""The base that a change is measured against."""

from __future__ import annotations

import os
from typing import NamedTuple

from guard import git, layout
from guard.errors import GuardError
from guard.evidence.binding import Binding
from guard.repo import Repo

USUAL = (
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
)
CI_TARGETS = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
FETCH_ALL = "`git fetch --unshallow` (GitHub Actions: `fetch-depth: 0`; GitLab: `GIT_DEPTH: 0`)"


class Base(NamedTuple):
    name: str  # such as origin/main
    commit: str

    def is_branch(self, branch: str) -> bool:
        return branch in (self.name, self.name.removeprefix("origin/"))


class Start(NamedTuple):
    """Where a change starts, and the commit whose policy judges it."""

    commit: str
    policy: str


def find_base(repo: Repo, named: str | None = None) -> Base | None:
    """A base that is named, by a person or by CI, must exist: judging against another would be a guess."""
    if target := next(filter(None, map(os.environ.get, CI_TARGETS)), None):
        named = named or (f"origin/{target}" if git.commit(repo.root, f"origin/{target}") else target)
    if named:
        if not (commit := git.commit(repo.root, named)):
            raise GuardError(f"the base {named} does not exist here. Fetch it, or name another with --base.")
        return Base(named, commit)
    rows = git.run(repo.root, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *USUAL)
    found = {row.split()[0]: row.split() for row in rows.splitlines()}
    for ref in filter(found.__contains__, USUAL):
        _, commit, *target_ref = found[ref]
        return Base([ref, *target_ref][-1].split("/", 2)[2], commit)
    return None


def merge_base(repo: Repo, base: Base, *heads: str) -> str:
    """With several heads, the merge base that their merge would have."""
    if found := git.ask(repo.root, "merge-base", base.commit, *heads):
        return found.strip()
    raise GuardError(f"this branch shares no history with {base.name}. In a shallow clone, run {FETCH_ALL}.")


def start_of_work(repo: Repo, pinned: str | None, named: str | None = None) -> Start:
    """The merge base, or for a task that was made on the base branch itself, the commit `pinned` then."""
    base = find_base(repo, named)
    if not (head := git.commit(repo.root, "HEAD")):
        raise GuardError("this repository has no commit yet. Make one first.")
    if pinned and not git.is_ancestor(repo.root, pinned, head):  # it was amended or rebased since
        pinned = (git.ask(repo.root, "merge-base", pinned, head) or "").strip()
    if base is None or base.name == repo.branch():
        return Start(pinned or head, pinned or head)
    fork = merge_base(repo, base, head)
    if pinned and not git.is_ancestor(repo.root, pinned, fork):
        return Start(pinned, pinned)
    return Start(fork, base.commit)


def release_landed(binding: Binding) -> None:
    """A task that has reached the base, by whatever kind of merge, binds nothing any more."""
    bound = [scope.task for scope in binding.scopes()]
    if not bound or not (base := find_base(binding.repo)):
        return
    # On the base branch itself every commit is in the base, so there the task must have been finished.
    proof = ("test-result.json", "tests-waived") if base.name == binding.branch else ("task.md",)
    landed = git.versions(binding.repo.root, base.commit, *(f"{layout.TASKS}/{task}" for task in bound))
    for task, name in map(layout.task_file, landed):
        if name in proof:
            binding.set(task, None)
