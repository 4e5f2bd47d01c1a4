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
BLOCK = 10_000  # what any file counts for, which also bounds their number

Version = tuple[int, str, int]  # the mode, git's id for the content, and the size
ABSENT = (0, "", 0)


class Snapshot:
    """HEAD's id, and all that differs from it. A path outside `root` is absolute."""

    def __init__(self, root: str, reason: str) -> None:
        self.root = root
        self.reason = reason  # what was about to run
        self.head = ""
        self.is_whole = False  # otherwise it knows only the files that it lists
        self.files: dict[str, Version] = {}
        self.staged: dict[str, Version] = {}
        self.refs: dict[str, str] = {}  # each branch and stash, with its commit
        self.packs: dict[str, str] = {}  # for a commit, the content that holds its unpushed history
        self.tracked: list[str] = []  # those of its files that git tracks
        self.ignored: list[str] = []  # a folder ends in "/"
        self.left_out: dict[str, str] = {}  # a file, a folder or FOLDER/*.EXTENSION, with the reason

    def text(self) -> bytes:
        return json.dumps(vars(self)).encode()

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
    with open(f"{state.folder()}/added", "a") as added:
        print(len(packed) + BLOCK, file=added)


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


def save(snapshot: Snapshot, pinned: bool = False) -> str:
    """Keep a snapshot, and return its id. What a message names is `pinned`, and is pruned last."""
    text = snapshot.text()
    name = f"s{zlib.crc32(text):08x}"
    listed = f"{name}.{state.key(snapshot.root)}"
    put(listed, text)
    if pinned:
        contents = [oid for _, oid, _ in [*snapshot.files.values(), *snapshot.staged.values()]]
        state.note(f"pins/{name}", {"names": [listed, *contents, *snapshot.packs.values()]})
    return name


def keep(snapshot: Snapshot) -> str:
    """Prune, and save a snapshot. Returns why that failed, if it did."""
    try:
        prune()
        save(snapshot)
    except OSError as error:
        return error.strerror or str(error)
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


def prune() -> None:
    """If it is due, delete what is too old, and then the oldest until the rest is within the bounds."""
    added = sum(int(row) for row in paths.text(f"{state.folder()}/added").split() if row.isdecimal())
    if added < PRUNE_AFTER_BYTES and state.recall("pruned").get("day") == time.strftime("%F"):
        return
    state.note("pruned", {"day": time.strftime("%F")})
    paths.remove(f"{state.folder()}/added")
    pinned = {name for pin in _entries("pins") for name in state.recall(f"pins/{pin.name}").get("names", [])}
    every = [each for folder in ("kept", "pins", "notes", "calls") for each in _entries(folder)]
    every.sort(
        key=lambda each: (each.name in pinned, each.stat(follow_symlinks=False).st_mtime), reverse=True
    )
    room = {False: SMALL_BYTES, True: LARGE_BYTES}
    for entry in every:
        info = entry.stat(follow_symlinks=False)
        room[info.st_size > LARGE] -= info.st_size + BLOCK
        if room[info.st_size > LARGE] < 0 or info.st_mtime < time.time() - DAYS * 24 * 3600:
            paths.remove(entry.path)
