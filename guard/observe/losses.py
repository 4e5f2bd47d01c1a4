"""Finds the uncommitted work that has gone since a checkpoint, and that git holds nowhere."""

from guard.keep.store import Store
from guard.keep.worktree import TRACKED, UNTRACKED, Uncommitted, blob_of, size_and_inode, stamp_of
from guard.machine import scratch
from guard.observe.changes import FileChange
from guard.repo import Repo
from guard.util import git, paths

MAX_LOOKUPS = 20_000  # beyond this, work counts as gone although a branch may hold it
INDEX = ""  # in place of a commit, as in `:path`


def files(repo: Repo, before: Uncommitted, now: Uncommitted, changes: list[FileChange]) -> list[str]:
    """The changed or untracked files that vanished, or went back to what git has."""
    gone = [change for change in changes if _has_gone(change, before, now)]
    output = _build_output(repo, before, [change.path for change in gone])
    gone = [change for change in gone if change.path not in output]
    elsewhere = {blob_of(change.new) for change in changes}  # as after a move
    elsewhere |= {size_and_inode(stamp_of(repo.path(change.path))) for change in changes if change.new}
    gone = [change for change in gone if _identity(change, before) not in elsewhere]
    if gone and (new_tips := now.tips() - before.tips()):  # as after a commit or a stash
        blobs, saved = git.new_objects(repo.root, new_tips, before.tips())
        gone = [change for change in gone if blob_of(change.old) not in blobs and change.path not in saved]
    names = {change.path for change in gone}
    if len(names) * len(now.tips()) < MAX_LOOKUPS:
        committed = git.blobs_at(repo.root, now.tips(), names)
        gone = [change for change in gone if blob_of(change.old) not in committed]
    return [change.path for change in gone if not _is_conflict(repo, change)]


def _identity(change: FileChange, before: Uncommitted) -> str:
    """What a moved file is known by: its content or, if that was not read, its size and inode."""
    return blob_of(change.old) or size_and_inode(before.files[change.path].stamp)


def staged(repo: Repo, before: Uncommitted, now: Uncommitted, names: list[str]) -> list[str]:
    """Those of these files whose staged version was thrown away.

    That is so if the index entry vanished or went back to HEAD, the file was not moved, committed or
    stashed, and the content survives nowhere. Staging a newer version throws nothing away.
    """
    index_blobs = git.blobs_at(repo.root, [INDEX], names)
    disk_blobs = set(map(blob_of, git.versions_on_disk(repo.root, names).values()))
    new_blobs, saved_paths = git.new_objects(repo.root, now.tips() - before.tips(), before.tips())
    blobs_under_any_name = new_blobs | git.blobs_at(repo.root, [INDEX], now.files)
    surviving_blobs = index_blobs | disk_blobs | new_blobs
    tracked = git.tracked(repo.root)
    lost = []
    for name in names:
        earlier = before.files[name]
        is_reset = name not in tracked or blob_of(earlier.committed) in index_blobs
        is_moved = name not in tracked and blob_of(earlier.version) in blobs_under_any_name
        is_superseded = is_moved or name in saved_paths
        if is_reset and not is_superseded and blob_of(earlier.staged) not in surviving_blobs:
            lost.append(name)
    return lost


def _build_output(repo: Repo, before: Uncommitted, names: list[str]) -> set[str]:
    """The files that a build can make again. Where `bin` or its like holds sources, only ignored ones."""
    built = [name for name in names if before.files[name].kind != TRACKED and scratch.is_build_output(name)]
    folders = {name: _output_folder(name) for name in built if before.files[name].kind == UNTRACKED}
    named = sorted(set(folders.values()) - {""})
    committed = git.versions(repo.root, before.head, *named) if named and before.head else {}
    sources = set(map(_output_folder, committed))
    sources |= {folder for folder in named if "src" in folder.split("/")}
    return {name for name in built if not folders.get(name) or folders[name] not in sources}


def _output_folder(name: str) -> str:
    """The outermost folder of a file that is named like build output, or nothing."""
    parts = name.split("/")
    folders = ("/".join(parts[:end]) for end in range(1, len(parts)))
    return next(filter(scratch.is_build_output, folders), "")


def _is_conflict(repo: Repo, change: FileChange) -> bool:
    """Whether git wrote the old content, in a merge that was then given up."""
    store = Store(repo)
    return store.has(change.old) and b"\n>>>>>>> " in (paths.read(store.path_of(change.old)) or b"")


def _has_gone(change: FileChange, before: Uncommitted, now: Uncommitted) -> bool:
    earlier = before.files.get(change.path)
    if not earlier or not earlier.size:
        return False
    is_as_committed = earlier.kind == TRACKED and change.path not in now.files
    return not change.new or is_as_committed or change.new == earlier.staged


def stashes(repo: Repo, before: Uncommitted, now: Uncommitted, changes: list[FileChange]) -> list[str]:
    """The messages of the stashes that were dropped, and whose files are not in the work tree."""
    written = {change.path for change in changes if change.new}
    lost = []
    for commit in before.stashes.keys() - now.stashes.keys():
        stashed = git.stashed(repo.root, commit)
        present = git.versions_on_disk(repo.root, stashed)
        if any(present[name] != version and name not in written for name, version in stashed.items()):
            lost.append(before.stashes[commit])
    return lost


def branches(repo: Repo, before: Uncommitted, now: Uncommitted, changes: list[FileChange]) -> list[str]:
    """The branches that were deleted or reset, with commits that no other ref holds."""
    lost = []
    for name, commit in before.branches.items():
        if now.branches.get(name) == commit or git.is_held(repo.root, commit):
            continue
        is_soft = name == repo.branch() and not changes  # the files still hold the work
        if name not in now.branches or (git.was_reset(repo.root, name, commit) and not is_soft):
            lost.append(name)
    return lost
