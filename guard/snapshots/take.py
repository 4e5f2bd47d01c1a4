"""Takes a snapshot. `git status` does the only full scan, and a file that has not changed is not read."""

import heapq
import itertools
import os
import re
import stat
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from os.path import exists, isabs, isfile, lexists

from guard import git, state
from guard.errors import GuardError
from guard.repo import Repo
from guard.snapshots import scratch, store
from guard.snapshots.store import ABSENT, Snapshot
from guard.util import paths
from guard.util.json_objects import Json

# The ranks, in the order in which they are kept, and for each the most files and bytes.
NAMED, TRACKED, UNTRACKED, IGNORED, OUTPUT = range(5)
FILES = (20_000, 10_000, 2000, 1000, 100)
BYTES = (300_000_000, 100_000_000, 100_000_000, 100_000_000, 2_000_000)
MAX_IN_AN_ENTRY = 1000  # the names that are listed below one untracked or ignored folder
MAX_CROWD = 300  # more such files of one kind in one folder are data, and would crowd out a person's own
MAX_PACK_BYTES = 50_000_000
SECONDS = 8  # for each call of git
SETTLED_SECONDS = 2  # a younger file could change again without a new time stamp
TOO_MANY, TOO_LARGE = "too many files", "too large"
STATUS = "--porcelain=v2 -z --branch --no-ahead-behind --no-renames -unormal --ignored=matching"


def take(
    root: str, reason: str, named: Sequence[str] = (), whole: bool = True, again: Iterable[str] = ()
) -> Snapshot:
    """Keep the `named` paths, wherever they lie, and if `whole` all that is uncommitted under `root`.

    After a call, give the files of the snapshot from before it as `again`, to learn what became of each.
    """
    taker = _Taker(Snapshot(root, reason), named, whole and exists(f"{root}/.git"))
    taker.keep_all()
    for name in set(again) - taker.snapshot.files.keys():
        taker.keep(name, NAMED)
    if taker.snapshot.is_whole and taker.notes != taker.earlier:
        state.note(state.note_of(root, "files"), taker.notes)
    return taker.snapshot


class _Taker:
    def __init__(self, snapshot: Snapshot, named: Sequence[str], whole: bool) -> None:
        self.snapshot = snapshot
        self.named = set(map(snapshot.name, named))
        self.entries: set[str] = set()  # what `git status` has listed
        self.earlier = state.recall(state.note_of(snapshot.root, "files")) if whole else {}
        self.notes: Json = {
            "files": {},
            "hidden": self.earlier.get("hidden"),
            "packs": {},
        }  # these only save time
        self.queue: list[tuple[int, int, str, str]] = []  # rank, depth, name, and the entry that it lies in
        self.files_left = list(FILES)
        self.bytes_left = list(BYTES)
        self.listed: Counter[str] = Counter()
        if whole:
            try:
                self.survey()
            except (GuardError, OSError) as error:
                snapshot.left_out[".git" if snapshot.is_whole else "."] = str(error)
        self.add([name for name in self.named if not snapshot.is_whole or self.is_beyond_git(name)], NAMED)

    def is_beyond_git(self, name: str) -> bool:
        """Whether `git status` says nothing of a path itself: it lies outside, or in a folder that is listed whole."""
        is_listed = not self.entries.isdisjoint(paths.with_parents(name))
        return isabs(name) or (is_listed and not scratch.is_output(name))

    def git(self, *args: str, stdin: str = "") -> str:
        return git.run(self.snapshot.root, *args, stdin=stdin, seconds=SECONDS)

    def survey(self) -> None:
        """Ask git what differs from HEAD, and keep the commits and staged contents that no remote has."""
        snapshot = self.snapshot
        self.status("")
        index = paths.stamp([f"{Repo(snapshot.root).git_dir}/index"])
        if (self.notes["hidden"] or [""])[0] != index:  # `assume-unchanged` and `skip-worktree` hide edits
            self.notes["hidden"] = [
                index,
                *re.findall(r"\0[a-zS] ([^\0]*)", "\0" + self.git("ls-files", "-vz")),
            ]
        self.add([name for name in self.notes["hidden"][1:] if lexists(snapshot.path(name))], TRACKED)
        snapshot.is_whole = True
        for row in self.git(
            "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/stash"
        ).splitlines():
            ref, _, tip = row.partition(" ")
            snapshot.refs[ref] = tip
        if snapshot.refs.pop("refs/stash", None):
            for row in self.git("log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--").split("\n"):
                snapshot.refs[f"stash {row}"] = row.partition(" ")[0]
        if snapshot.head and snapshot.head not in snapshot.refs.values():
            snapshot.refs["refs/heads/detached"] = snapshot.head
        self.keep_history()

    def status(self, folder: str) -> None:
        """Queue what `git status` lists in the work tree, or in a repository within it."""
        listed = self.git("-C", folder or ".", "status", *STATUS.split(), "--ignore-submodules=none")
        prefix = folder and f"{folder}/"
        by_mark: dict[str, list[str]] = {"?": [], "!": [], "1": [], "u": []}
        for row in listed.split("\0")[:-1]:
            mark, *fields, name = row.split(" ", {"1": 8, "u": 10, "#": 2}.get(row[0], 1))
            if mark in by_mark:
                by_mark[mark].append(prefix + name)
            if folder:
                continue
            if fields == ["branch.oid"] and name != "(initial)":
                self.snapshot.head = name
            elif mark == "1" and fields[0][0] in "AMT" and fields[0][1] != "." and fields[3] != "160000":
                self.snapshot.staged[name] = (int(fields[3], 8), fields[6], 0)
        self.snapshot.ignored += by_mark["!"]
        self.snapshot.tracked += by_mark["1"] + by_mark["u"]
        self.add(by_mark["1"] + by_mark["u"], TRACKED)
        self.add(by_mark["?"], UNTRACKED)
        self.add(by_mark["!"], IGNORED)

    def keep_history(self) -> None:
        snapshot = self.snapshot
        for _, oid, _ in snapshot.staged.values():
            if not store.renew(oid):
                store.put(oid, git.output(snapshot.root, "cat-file", "blob", oid, seconds=SECONDS))
        packs = self.earlier.get("packs", {})
        tips = set(snapshot.refs.values())
        snapshot.packs = {
            tip: packs[tip] for tip in tips & packs.keys() if not packs[tip] or store.renew(packs[tip])
        }
        new = tips - snapshot.packs.keys()
        self.notes["packs"] = snapshot.packs
        if not new:
            return
        snapshot.packs |= dict.fromkeys(new, "")  # a pack that fails or is too large is not tried again
        known = self.git("for-each-ref", "--format=^%(objectname)", "refs/remotes")
        known = known or self.git(
            "for-each-ref", "--format=^%(objectname)", "refs/heads/main", "refs/heads/master"
        )
        listed = ["rev-list", "--objects", "--missing=allow-any", "--stdin"]
        objects = self.git(*listed, stdin="\n".join([*new, known]).strip() + "\n")
        if objects and objects.count("\n") < FILES[NAMED]:
            options = ["-q", "--stdout", "--window=0"]
            pack = git.output(
                snapshot.root, "pack-objects", *options, stdin=os.fsencode(objects + "\n"), seconds=SECONDS
            )
            if len(pack) < MAX_PACK_BYTES:
                store.put(pack[-20:].hex(), pack)  # a pack ends in its own checksum
                snapshot.packs |= dict.fromkeys(new, pack[-20:].hex())

    def add(self, names: list[str], rank: int, entry: str = "") -> None:
        """Queue some files and folders. What the call names comes first, and likely output last."""
        names = [name.removesuffix("/") for name in names]
        self.entries.update(() if entry else names)
        crowds = list(map(store.crowd_of, names))
        sizes = Counter(crowds if rank >= UNTRACKED else ())
        self.snapshot.left_out |= {crowd: TOO_MANY for crowd, size in sizes.items() if size > MAX_CROWD}
        for name, crowd in zip(names, crowds, strict=True):
            if sizes[crowd] <= MAX_CROWD:
                own = NAMED if rank != NAMED and self.is_named(name) else rank
                own = OUTPUT if rank == IGNORED and scratch.is_output(name) else own
                heapq.heappush(self.queue, (own, name.count("/"), name, entry or name))

    def is_named(self, name: str) -> bool:
        return not self.named.isdisjoint([self.snapshot.root, *paths.with_parents(name)])

    def keep_all(self) -> None:
        while self.queue:
            rank, _, name, entry = heapq.heappop(self.queue)
            path = self.snapshot.path(name)
            if name in self.snapshot.files or path == state.folder():
                continue
            if rank != TRACKED and scratch.is_rebuilt(path):
                continue
            if self.files_left[rank] <= 0:
                self.snapshot.left_out[name] = TOO_MANY
                continue
            self.files_left[rank] -= 1
            try:
                if stat.S_ISDIR(self.keep(name, rank)):
                    self.enter(name, rank, entry)
            except (GuardError, OSError) as error:
                self.snapshot.left_out[name] = str(error)

    def enter(self, name: str, rank: int, entry: str) -> None:
        """Queue what a folder holds. Of a repository that is not to be deleted, only what is uncommitted."""
        path = self.snapshot.path(name)
        if exists(f"{path}/.git") and (rank != NAMED or isfile(f"{path}/.git")):
            self.status(name)
            return
        room = self.files_left[rank] if rank == NAMED else MAX_IN_AN_ENTRY - self.listed[entry]
        with os.scandir(path) as listing:
            names = [f"{name}/{each.name}" for each in itertools.islice(listing, max(room, 0) + 1)]
        self.listed[entry] += len(names)
        if len(names) > room:
            self.snapshot.left_out[name] = TOO_MANY
        else:
            self.add(names, rank, entry)

    def keep(self, name: str, rank: int) -> int:
        """Keep one file, link or folder, and return its mode."""
        snapshot = self.snapshot
        try:
            info = os.lstat(snapshot.path(name))
        except OSError:
            snapshot.files[name] = ABSENT
            return 0
        if not (stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)):
            snapshot.files[name] = (info.st_mode, "", 0)
            return info.st_mode
        stamp = f"{info.st_ctime_ns}-{info.st_ino}-{info.st_size}"
        snapshot.files[name] = (info.st_mode, stamp, info.st_size)  # so that a change shows, kept or not
        if info.st_size > self.bytes_left[rank]:
            snapshot.left_out[name] = TOO_LARGE
            return info.st_mode
        self.bytes_left[rank] -= info.st_size
        known, oid, stored = self.earlier.get("files", {}).get(name, ("", "", 0))
        try:
            if known != stamp or store.renew(oid) != stored:
                data = paths.content(snapshot.path(name))
                oid = blob_id(data, snapshot.head)
                store.put(oid, data)
                stored = store.renew(oid)
        except OSError as error:
            snapshot.left_out[name] = error.strerror or str(error)
            return info.st_mode
        snapshot.files[name] = (info.st_mode, oid, info.st_size)
        if info.st_ctime < time.time() - SETTLED_SECONDS:
            self.notes["files"][name] = [stamp, oid, stored]
        return info.st_mode


def blob_id(data: bytes, like: str) -> str:
    """Git's id for a content, by the hash that the id `like` was made with."""
    import hashlib  # slow to import, and many calls change nothing

    return hashlib.new("sha256" if len(like) == 64 else "sha1", b"blob %d\0" % len(data) + data).hexdigest()
