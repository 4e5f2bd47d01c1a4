"""The changes that count as no stray write: what git brought from elsewhere, and what a person allowed."""

import json
import os

from guard import layout
from guard.evidence import base
from guard.keep.worktree import Uncommitted
from guard.observe.changes import FileChange
from guard.repo import Repo
from guard.util import git, paths

# While one of these exists, git is part of the way through bringing other commits here.
MERGE_FILES = ("MERGE_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply/onto")
# How the reflog's entries start for a switch, a pull, a merge and a rebase.
MERGE_ACTIONS = ("checkout:", "pull", "merge", "rebase", "commit (merge)")


def exempt(
    repo: Repo, before: Uncommitted, now: Uncommitted, changes: list[FileChange], since: int
) -> set[str]:
    """The changed paths whose content comes from an allowance, a stash, a trusted commit or a merge."""
    names = [change.path for change in changes if not change.is_ignored]
    present = git.versions_on_disk(repo.root, names)
    found = _allowed(repo, present) | _stashed(repo, before, now, present)
    for commit in _trusted_commits(repo, before, now, since):
        theirs = git.versions(repo.root, commit, *names)
        found |= {name for name in names if theirs.get(name, git.ABSENT) == present[name]}
    if any(os.path.exists(f"{repo.git_dir}/{name}") for name in MERGE_FILES):
        found |= git.brought_by_merge(repo.root)
    # A file that is back to its committed content is exempt too.
    return found | {name for name in names if name not in now.files and before.head == now.head}


def _trusted_commits(repo: Repo, before: Uncommitted, now: Uncommitted, since: int) -> set[str]:
    """The base, the point where this branch left it, and each commit that git has gone to meanwhile."""
    if not now.head:
        return set()
    found = set()
    if (target := base.find_base(repo)) and target.name != repo.branch():
        found |= {target.commit, *git.merge_bases(repo.root, target.commit, before.head or now.head)}
    if before.head != now.head:
        remote = git.remote_tips(repo.root)
        for commit, action in git.head_moves(repo.root, since // 10**9):
            if commit == before.head:
                break
            if action.startswith(MERGE_ACTIONS) or (action.startswith("reset") and commit in remote):
                found.add(commit)
    return found


def _stashed(repo: Repo, before: Uncommitted, now: Uncommitted, present: dict[str, str]) -> set[str]:
    """The files that a stash has taken away or given back."""
    found = set()
    for commit in list(before.stashes | now.stashes):
        stashed = git.stashed(repo.root, commit)
        is_new_or_gone = (commit in before.stashes) != (commit in now.stashes)
        found |= {name for name, version in stashed.items() if is_new_or_gone or present.get(name) == version}
    return found


def _allowed(repo: Repo, present: dict[str, str]) -> set[str]:
    """The files whose present version an allowance names."""
    found = set()
    for path in paths.files_under(repo.path(layout.ALLOWANCES)):
        try:
            edits = json.loads(paths.text(path))["changes"]
            found |= {edit["path"] for edit in edits if present.get(edit["path"]) == edit["new"]}
        except (ValueError, LookupError, TypeError):  # the commit hook says what is wrong with it
            continue
    return found
