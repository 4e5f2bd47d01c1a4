"""Compares a work tree with what it held at a checkpoint."""

import os

from guard.keep import worktree
from guard.keep.checkpoints import MAX_BYTES
from guard.keep.worktree import IGNORED, File, Uncommitted
from guard.repo import Repo
from guard.util import paths

UNKNOWN = "unknown"  # the version of a file that was not read


class FileChange:
    """One path with its version before and after, each "" where there was no file."""

    def __init__(self, path: str, old: str, new: str, is_ignored: bool) -> None:
        self.path = path
        self.old = old
        self.new = new
        self.is_ignored = is_ignored


def clock(repo: Repo) -> int:
    """The present time in nanoseconds by the file system's clock, which may differ from this machine's."""
    file = f"{repo.git_dir}/guard/clock"
    paths.write(file, "", durable=False)
    return os.stat(file).st_ctime_ns


def between(repo: Repo, before: Uncommitted, now: Uncommitted, since: int) -> list[FileChange]:
    """The files whose content or mode is not what it was, committed since or not."""
    committed = {name: file.committed for name, file in now.files.items()}
    if before.head != now.head:
        committed |= _before_new_commits(repo, before.head, now.head)
    found = []
    for name in sorted({*before.files, *committed}):
        earlier = before.files.get(name)
        stamp = worktree.stamp_of(repo.path(name))
        if earlier and earlier.stamp == stamp:
            continue
        if not earlier and stamp and worktree.time_in(stamp) < since:  # only git's view of it has changed
            continue
        old_version = _version_then(earlier) if earlier else committed[name]
        new_version = _version_now(repo.path(name), stamp)
        if old_version != new_version or old_version == UNKNOWN:
            file = now.files.get(name) or earlier
            found.append(
                FileChange(name, old_version, new_version, file is not None and file.kind == IGNORED)
            )
    return found


def _before_new_commits(repo: Repo, old_head: str, new_head: str) -> dict[str, str]:
    """The old version of each file that differs between two commits. Submodules are left out."""
    from guard.util import git  # a call that makes no commit is spared this import

    trees = [head or git.empty_tree(repo.root) for head in (old_head, new_head)]
    edits = [edit for edit in git.edits(repo.root, *trees) if not edit.old.startswith(git.SUBMODULE)]
    return {edit.path: "" if edit.old == git.ABSENT else edit.old for edit in edits}


def _version_then(file: File) -> str:
    if file.stamp and not file.version:
        return UNKNOWN
    return file.version


def _version_now(path: str, stamp: str) -> str:
    if not stamp:
        return ""
    try:
        return worktree.content_of(path)[0] if worktree.size_in(stamp) <= MAX_BYTES else UNKNOWN
    except OSError:
        return UNKNOWN
