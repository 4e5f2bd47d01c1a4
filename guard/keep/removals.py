"""Finds the work that a command would delete or discard, including files that `git status` leaves out."""

import os
from collections.abc import Container, Iterator

from guard.keep import worktree
from guard.keep.checkpoints import MAX_FILES
from guard.keep.worktree import IGNORED, TRACKED, File, Uncommitted
from guard.machine import scratch
from guard.repo import Repo
from guard.util import gitcall, paths

MAX_PATHSPECS = 200  # beyond this, listing all tracked files is quicker, and fits any command line


def may_hold_work(path: str, made_at: float | None = None) -> bool:
    """Whether a path outside the project is more than temporary, a cache, build output, a link or empty.

    Where the agent made the path at `made_at`, only older files count: they were moved there.
    """
    if os.path.islink(path) or scratch.is_temporary(path) or paths.is_within(path, scratch.caches()):
        return False
    repo = Repo.holding(path)
    in_project = repo and paths.relative(path, repo.root)
    if scratch.is_installed(path) or scratch.is_marked(path) or scratch.is_build_output(in_project or ""):
        return False
    files = _files(path, os.path.dirname(path))
    if made_at is not None:
        files = (file for file in files if _was_moved_in(file, made_at))
    return any(worktree.size_in(worktree.stamp_of(file)) for file in files)


def _was_moved_in(file: str, made_at: float) -> bool:
    """Whether a file is older than its folder. A hard link does not count: it lives on under another name."""
    if not os.path.lexists(file):
        return False
    status = os.lstat(file)
    return status.st_mtime < made_at and status.st_nlink == 1


def add_ignored(repo: Repo, work: Uncommitted, removed: list[str]) -> None:
    """Add the files at and below these paths that git does not know. Build output is left out."""
    names = [paths.relative(path, repo.root) or "." for path in removed if os.path.lexists(path)]
    names = [name for name in names if name not in work.files and not scratch.is_build_output(name)]
    if not names:
        return
    [listing] = gitcall.outputs(
        repo.root, ["ls-files", "-z", "--recurse-submodules", "--", *_pathspecs(names)]
    )
    start = os.path.join(repo.root, "")
    known = {start + name for name in [*listing.split("\0"), *work.files]}
    limit = len(work.files) + MAX_FILES  # one more than fits is enough to know that they do not
    for top in names:
        for path in _files(os.path.normpath(repo.path(top)), repo.root, known):
            if len(work.files) > limit:
                return
            work.files[path.removeprefix(start)] = File(IGNORED, worktree.stamp_of(path))


def add_hidden(repo: Repo, work: Uncommitted, removed: list[str], discarded: list[str]) -> None:
    """Add the edits at and below these paths that `git status` was told to overlook.

    Git discards those of a file that is marked assume-unchanged, and spares those of a skip-worktree one.
    """
    names = [paths.relative(path, repo.root) or "." for path in removed + discarded if os.path.lexists(path)]
    if not names:
        return
    [listing] = gitcall.outputs(repo.root, ["ls-files", "-z", "-v", "--stage", "--", *_pathspecs(names)])
    hidden = {}
    for row in listing.split("\0"):
        if not row.startswith(("h", "s", "S")):
            continue
        header, _, name = row.partition("\t")
        tag, mode, blob, _ = header.split()
        is_reached = paths.is_within(repo.path(name), removed + discarded if tag == "h" else removed)
        if is_reached and name not in work.files and (stamp := worktree.stamp_of(repo.path(name))):
            hidden[name] = File(TRACKED, stamp, committed=f"{mode} {blob}")
    if hidden:
        from guard.util import git

        present = git.versions_on_disk(repo.root, hidden)
        work.files |= {name: file for name, file in hidden.items() if present[name] != file.committed}


def _pathspecs(names: list[str]) -> list[str]:
    return [f":(literal){name}" for name in names] if len(names) <= MAX_PATHSPECS else []


def _files(top: str, root: str, known: Container[str] = ()) -> Iterator[str]:
    """The files at or below `top`, except `known` ones and build output, by its path from `root`."""
    pending = [top]
    while pending:
        path = pending.pop()
        if path == f"{root}/.git" or (path != top and scratch.is_build_output(path[len(root) + 1 :])):
            continue
        if os.path.islink(path) or not os.path.isdir(path):
            if path not in known:
                yield path
        elif os.access(path, os.R_OK):
            unknown = [each for each in os.scandir(path) if each.path not in known or each.is_dir()]
            if unknown and not scratch.is_marked(path):
                pending += [entry.path for entry in unknown]


def endangered(repo: Repo, work: Uncommitted, removed: list[str], discarded: list[str]) -> list[str]:
    """The uncommitted files that would go. Git discards only what it tracks."""
    removing = set(removed)
    discarding = set(discarded)
    found = []
    for name, file in work.files.items():
        places = set(paths.with_parents(repo.path(name)))
        is_removed = places & removing and (file.kind == TRACKED or not _is_built(repo, name, file))
        if file.size and (is_removed or (file.kind == TRACKED and places & discarding)):
            found.append(name)
    return found


def _is_built(repo: Repo, name: str, file: File) -> bool:
    return scratch.is_build_output(name) or (file.kind == IGNORED and scratch.is_compiled(repo.path(name)))
