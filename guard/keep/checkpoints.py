"""Takes a checkpoint."""

import os
import time

from guard.keep import worktree
from guard.keep.store import DAY, Checkpoint, Store
from guard.keep.worktree import TRACKED, File, Uncommitted
from guard.policy import Policy
from guard.repo import Repo
from guard.util import paths

# What one checkpoint holds at most.
MAX_BYTES = 150_000_000
MAX_FILES = 10_000
MAX_SECRET_BYTES = 1_000_000  # of a larger secret, not even the hash is noted
ENTRY_BYTES = 300  # about what a checkpoint needs to list one file


def take(repo: Repo, policy: Policy, work: Uncommitted, reason: str) -> Checkpoint:
    """Keep the files of `work`, and mark them as kept. Of a secret, only its hash is noted.

    If nothing has changed since the latest checkpoint, that one serves again.
    """
    with Store(repo) as store:
        latest = store.latest()
        if latest:
            _reuse_versions(work, latest.work)
        _hash_secrets(repo, policy, work)
        wanted = _within_limits({name: file for name, file in work.files.items() if file.stamp}, policy)
        for name in wanted:
            work.files[name].is_kept = store.has(work.files[name].version)
        new = [name for name in wanted if not work.files[name].is_kept]
        room = MAX_BYTES - sum(work.files[name].size for name in wanted)
        staged = _staged_to_keep(repo, policy, store, work, room)
        _anchor(repo, store, work.tips())

        checkpoint = Checkpoint(f"k{os.urandom(3).hex()}", repo.root, reason, work)
        if latest and not (new or staged) and _is_same(latest, checkpoint):
            store.renew(latest)
            return latest
        sizes = [ENTRY_BYTES * (len(work.files) + len(work.branches))]
        sizes += [work.files[name].size for name in new] + list(staged.values())
        store.make_room(sizes, needed=checkpoint.blobs())
        for name in new:
            _keep_file(store, repo.path(name), work.files[name])
        if staged:
            _keep_staged(repo, store, {name: work.files[name].staged for name in staged})
        store.save(checkpoint)
        return checkpoint


def _reuse_versions(work: Uncommitted, earlier: Uncommitted) -> None:
    """Copy the version of each file that has not changed, so that it need not be read again."""
    for name, file in work.files.items():
        if name in earlier.files and earlier.files[name].stamp == file.stamp:
            file.version = earlier.files[name].version


def _hash_secrets(repo: Repo, policy: Policy, work: Uncommitted) -> None:
    for name, file in work.files.items():
        if policy.secrets.matches(name) and 0 < file.size <= MAX_SECRET_BYTES and not file.version:
            _read(repo.path(name), file)


def _is_same(one: Checkpoint, other: Checkpoint) -> bool:
    return one.text() == Checkpoint(one.id, other.root, one.reason, other.work).text()


def _within_limits(files: dict[str, File], policy: Policy) -> list[str]:
    """The files that fit into one checkpoint: tracked ones first, and the small before the large."""
    names = [name for name in files if not policy.secrets.matches(name)]
    names.sort(key=lambda name: (files[name].kind != TRACKED, files[name].size))
    return list(_fitting({name: files[name].size for name in names}, MAX_BYTES))


def _staged_to_keep(repo: Repo, policy: Policy, store: Store, work: Uncommitted, room: int) -> dict[str, int]:
    """The size of each staged version that the store lacks and that fits into `room`, by path."""
    versions = {}
    for name, file in work.files.items():
        if file.staged and not policy.secrets.matches(name) and not store.has(file.staged):
            versions[name] = file.staged
    if not versions:
        return {}
    from guard.util import git

    sizes = git.sizes_of(repo.root, versions)
    return _fitting(dict(sorted(sizes.items(), key=lambda item: item[1])), room)


def _fitting(sizes: dict[str, int], room: int) -> dict[str, int]:
    fitting = {}
    for name, size in list(sizes.items())[:MAX_FILES]:
        if size <= room:
            fitting[name] = size
            room -= size
    return fitting


def _read(path: str, file: File) -> bytes | None:
    """Note a file's version, and return its content."""
    try:
        file.version, content = worktree.content_of(path)
    except (FileNotFoundError, PermissionError):  # it has just gone, or belongs to someone else
        return None
    return content


def _keep_file(store: Store, path: str, file: File) -> None:
    if (content := _read(path, file)) is not None:
        store.add(file.version, content)
        file.is_kept = True


def _keep_staged(repo: Repo, store: Store, versions: dict[str, str]) -> None:
    from guard.util import git

    for name, content in git.contents(repo.root, versions).items():
        store.add(versions[name], content)


def _anchor(repo: Repo, store: Store, tips: set[str]) -> None:
    """See that `git gc` spares these commits even if their branch or stash is dropped."""
    note = f"{store.folder}/anchored"
    is_recent = os.path.exists(note) and os.path.getmtime(note) > time.time() - DAY
    anchored = set(paths.text(note).split()) if is_recent else set()
    if tips <= anchored:
        return
    from guard.util import git

    git.anchor(repo.common_dir, sorted(tips - anchored))
    since = os.path.getmtime(note) if is_recent else time.time()
    paths.write(note, "\n".join(anchored | tips), durable=False)
    os.utime(note, (since, since))
