"""Where checkpoints are kept: plain files under the git directory, which no push or `git gc` touches."""

from __future__ import annotations

import fcntl
import json
import os
import time

from guard.errors import GuardError
from guard.keep.worktree import File, Uncommitted, blob_of
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import load_object

VERSION = 1
DAY = 24 * 3600
MAX_AGE = 14 * DAY
MAX_BYTES = 500_000_000  # of a clone's checkpoints together
PRUNED_BYTES = 300_000_000  # what pruning leaves at most, so that it is seldom needed
LARGE_BYTES = 1_000_000
BLOCK_BYTES = 4096  # even the smallest file takes this much of a disk
EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


class Checkpoint:
    """The uncommitted work of the work tree `root`. `reason` says what was about to run."""

    def __init__(self, id: str, root: str, reason: str, work: Uncommitted) -> None:
        self.id = id
        self.root = root
        self.reason = reason
        self.work = work

    def blobs(self) -> set[str]:
        versions = [version for file in self.work.files.values() for version in (file.version, file.staged)]
        return set(map(blob_of, filter(None, versions)))

    def text(self) -> str:
        stored = {"version": VERSION, "root": self.root, "reason": self.reason, **vars(self.work)}
        return json.dumps(stored, default=vars)

    @staticmethod
    def parse(id: str, text: str) -> Checkpoint:
        if not (stored := load_object(text.encode())):
            raise ValueError(f"the checkpoint {id} is damaged")
        if stored["version"] > VERSION:
            raise GuardError(f"the checkpoint {id} is from a newer guard. Upgrade guard.")
        files = {name: File(**fields) for name, fields in stored["files"].items()}
        work = Uncommitted(stored["head"], files, stored["branches"], stored["stashes"])
        return Checkpoint(id, stored["root"], stored["reason"], work)


class Store:
    """Each content is kept once, under its blob id, however many checkpoints hold it."""

    def __init__(self, repo: Repo) -> None:
        self.folder = f"{repo.store}/checkpoints"
        self._latest = f"{repo.git_dir}/guard/latest-checkpoint"

    def __enter__(self) -> Store:
        """Lock the store, so that no pruning takes a content before its checkpoint is written."""
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        self._lock = os.open(self.folder, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def path_of(self, version: str) -> str:
        return f"{self.folder}/contents/{blob_of(version)}"

    def has(self, version: str) -> bool:
        """Whether the store holds a version's content. A file emptied by a power cut does not count."""
        if not (blob_of(version) and os.path.exists(self.path_of(version))):
            return False
        return os.path.getsize(self.path_of(version)) > 0 or blob_of(version) == EMPTY_BLOB

    def add(self, version: str, content: bytes) -> None:
        if not self.has(version):
            paths.write(self.path_of(version), content, durable=False)

    def save(self, checkpoint: Checkpoint) -> None:
        paths.write(self._file(checkpoint.id), checkpoint.text(), durable=False)
        paths.write(self._latest, checkpoint.id, durable=False)

    def renew(self, checkpoint: Checkpoint) -> None:
        try:
            os.utime(self._file(checkpoint.id))
        except OSError:  # `guard restore` also runs in sandboxes, where the git directory is read-only
            return

    def load(self, id: str) -> Checkpoint | None:
        """The checkpoint with this id, or None if it is missing or a crash has left it unreadable."""
        try:
            return Checkpoint.parse(id, paths.text(self._file(id))) if id.isalnum() else None
        except ValueError:
            return None

    def latest(self) -> Checkpoint | None:
        """This work tree's newest checkpoint."""
        return self.load(paths.text(self._latest))

    def times(self) -> dict[str, float]:
        """When each checkpoint was last taken, the newest first."""
        entries = os.scandir(self.folder) if os.path.isdir(self.folder) else ()
        found = {e.name.removesuffix(".json"): e.stat().st_mtime for e in entries if e.name.endswith(".json")}
        return dict(sorted(found.items(), key=lambda item: item[1], reverse=True))

    def pin(self, id: str) -> None:
        """Mark a checkpoint that a message has named. Where room is short, it goes last."""
        try:
            paths.write(f"{self.folder}/{id}.pinned", "", durable=False)
        except OSError:  # on a full or read-only disk, the message matters more than the mark
            return

    def is_pinned(self, id: str) -> bool:
        return os.path.exists(f"{self.folder}/{id}.pinned")

    def _file(self, id: str) -> str:
        return f"{self.folder}/{id}.json"

    def make_room(self, sizes: list[int], needed: set[str]) -> None:
        """Reserve space for files of these sizes. Prune daily or if they do not fit, but no `needed` blob."""
        account = f"{self.folder}/account"
        used, pruned_at = map(int, paths.text(account).split() or (0, 0))
        adding = sum(size + BLOCK_BYTES for size in sizes)
        if used + adding > MAX_BYTES or time.time() > pruned_at + DAY:
            used = self._prune(needed)
            pruned_at = int(time.time())
        paths.write(account, f"{used + adding} {pruned_at}", durable=False)

    def _prune(self, needed: set[str]) -> int:
        """Delete what is too old, then what is worth least until the rest fits. Returns the bytes left."""
        worth: dict[str, tuple[bool, float]] = {}  # of each file in use: is it pinned, and how new is it
        for id, taken in reversed(self.times().items()):
            checkpoint = self.load(id) if taken > time.time() - MAX_AGE else None
            if checkpoint is None:
                paths.remove(self._file(id))
                paths.remove(f"{self.folder}/{id}.pinned")
                continue
            rank = (self.is_pinned(id), taken)
            for path in [self._file(id), *(f"{self.folder}/contents/{blob}" for blob in checkpoint.blobs())]:
                worth[path] = max(worth.get(path, rank), rank)
        sizes = {}
        for path in [*map(self._file, self.times()), *paths.files_under(f"{self.folder}/contents")]:
            if path in worth or os.path.basename(path) in needed:
                sizes[path] = os.path.getsize(path) + BLOCK_BYTES
            else:
                os.unlink(path)
        used = sum(sizes.values())
        spare = [path for path in sizes if os.path.basename(path) not in needed]
        # Large files go first, so that one that keeps changing cannot push a person's edits out.
        spare.sort(key=lambda path: (sizes[path] < LARGE_BYTES, worth[path]))
        for path in spare:
            if used > PRUNED_BYTES:
                os.unlink(path)
                used -= sizes[path]
        return used
