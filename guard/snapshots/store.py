"""Where snapshots are kept: in the user's private folder, which nothing done to a project reaches.

Each content is one compressed file under git's id for it, and each snapshot one list of such ids.
"""

from __future__ import annotations

import json
import os
import time
import zlib

from guard import state
from guard.util import paths
from guard.util.json_objects import Json, load_object

DAYS = 14
# Large files have a bound of their own, so that one that keeps changing cannot push a person's edits out.
LARGE = 1_000_000
SMALL_BYTES, LARGE_BYTES = 400_000_000, 500_000_000
PRUNE_AFTER_BYTES = 50_000_000
MAX_PRUNED = 6000  # files in one call, which must not be held up; the next goes on
BLOCK = 10_000  # what any file counts for, which also bounds their number

Version = tuple[int, str, int]  # the mode, git's id for the content, and the size
ABSENT = (0, "", 0)


class Snapshot:
    """HEAD's id, and all that differs from it. A path outside `root` is absolute."""

    def __init__(self, root: str, reason: str) -> None:
        self.root = root
        self.reason = reason  # what was about to run
        self.head = ""
        self.merged = ""  # during a merge or a rebase, the tree as git itself left it
        self.is_whole = False  # otherwise it knows only the files that it lists
        self.files: dict[str, Version] = {}
        self.staged: dict[str, Version] = {}
        self.refs: dict[str, str] = {}  # each branch and stash, with its commit
        self.packs: dict[str, str] = {}  # for a commit, the content that holds its unpushed history
        self.tracked: list[str] = []  # those of its files that git tracks
        self.ignored: list[str] = []  # files and folders
        self.left_out: dict[str, str] = {}  # a file, a folder or FOLDER/*.EXTENSION, with the reason

    def text(self) -> bytes:
        return json.dumps(vars(self)).encode()

    @property
    def id(self) -> str:
        return f"s{zlib.crc32(self.text()):08x}"

    def contents(self) -> set[str]:
        versions = [*self.files.values(), *self.staged.values()]
        return {*(oid for _, oid, _ in versions), *self.packs.values()}

    @staticmethod
    def of(stored: Json) -> Snapshot:
        snapshot = Snapshot("", "")
        vars(snapshot).update(stored)
        snapshot.files = {path: tuple(version) for path, version in stored["files"].items()}
        snapshot.staged = {path: tuple(version) for path, version in stored["staged"].items()}
        return snapshot

    def name(self, path: str) -> str:
        return paths.relative(path, self.root) or path

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def ignores(self, name: str) -> bool:
        return not set(paths.with_parents(name)).isdisjoint(self.ignored)

    def why_not_kept(self, name: str) -> str:
        if name in self.files:
            return self.left_out.get(name, "")
        places = [crowd_of(name), *paths.with_parents(name), "."]
        return next((self.left_out[place] for place in places if place in self.left_out), "")


def crowd_of(name: str) -> str:
    """The pattern for a file and its neighbours of the same kind."""
    folder, slash, file = name.rpartition("/")
    return f"{folder}{slash}*.{file.rpartition('.')[2] if '.' in file else ''}"


def _file(name: str) -> str:
    return f"{state.folder()}/kept/{name}"


def put(name: str, data: bytes) -> None:
    if get(name) == data:
        os.utime(_file(name))
        return
    packed = zlib.compress(data, 1 if len(data) < LARGE else 0)
    state.write(f"kept/{name}", packed)
    with open(f"{state.folder()}/added", "a") as tally:  # a mark for each block since the last pruning
        tally.write("." * (len(packed) // BLOCK + 1))


def get(name: str) -> bytes | None:
    """A content, or None if it is missing or damaged."""
    try:
        return zlib.decompress(paths.read(_file(name)) or b"")
    except (OSError, zlib.error):
        return None


def renew(name: str) -> int:
    """Note that a content is still in use. Returns its size in the store, or 0 if it is not there."""
    try:
        info = os.stat(_file(name))
        if info.st_mtime < time.time() - 60:
            os.utime(_file(name))
    except OSError:
        return 0
    return info.st_size


def keep(snapshot: Snapshot, pinned: bool = False) -> str:
    """Save a snapshot. One that a message names is `pinned`, and is pruned last.

    Returns why that failed, if it did. All that it holds then counts as left out.
    """
    listed = f"{snapshot.id}.{state.key(snapshot.root)}"
    names = {listed, *snapshot.contents()}
    try:
        _prune(names)
    except OSError:  # another call is pruning, or the next one will
        pass
    try:
        put(listed, snapshot.text())
    except OSError as error:
        failure = f"{state.folder()} cannot be written ({error.strerror})"
        unsaved = [name for name, (_, oid, _) in snapshot.files.items() if oid]
        snapshot.left_out = dict.fromkeys([".git", *snapshot.left_out, *unsaved], failure)
        return failure
    if pinned:
        state.note(f"pins/{listed}", dict.fromkeys(names))
    return ""


def load(listed: str) -> Snapshot | None:
    stored = load_object(get(listed))
    return Snapshot.of(stored) if stored else None


def times(root: str = "") -> dict[str, float]:
    """When each snapshot, or each of one folder, was last taken. The newest comes first."""
    ending = f".{state.key(root)}" if root else ""
    lists = [each for each in _entries("kept") if each.name[0] == "s" and each.name.endswith(ending)]
    found = {each.name: each.stat().st_mtime for each in lists}
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    path = f"{state.folder()}/{folder}"
    return list(os.scandir(path)) if os.path.isdir(path) else []


def _prune(in_use: set[str]) -> None:
    """If it is due, delete what is too old, and then the oldest until the rest is within the bounds."""
    tally = f"{state.folder()}/added"
    today = {"day": time.strftime("%F")}
    if len(paths.text(tally)) * BLOCK < PRUNE_AFTER_BYTES and state.recall("pruned") == today:
        return
    pinned = {name for pin in _entries("pins") for name in state.recall(f"pins/{pin.name}")}
    files = []
    for entry in _entries("kept") + _entries("pins") + _entries("notes") + _entries("calls"):
        info = entry.stat(follow_symlinks=False)
        files.append((entry.name in in_use, entry.name in pinned, info.st_mtime, info.st_size, entry.path))
    room = [SMALL_BYTES, LARGE_BYTES]
    oldest = time.time() - DAYS * 24 * 3600
    excess = []
    for is_in_use, _, used, size, path in sorted(files, reverse=True):
        is_large = size > LARGE
        room[is_large] -= size + BLOCK
        if not is_in_use and (room[is_large] < 0 or used < oldest):
            excess.append(path)
    for path in excess[-MAX_PRUNED:]:
        os.unlink(path)
    if len(excess) <= MAX_PRUNED:
        paths.remove(tally)
        state.note("pruned", today)
