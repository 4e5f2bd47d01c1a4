"""Takes a snapshot. `git status` does the only full scan, and a file that has not changed is not read."""

import heapq
import os
import re
import stat
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from os.path import dirname, exists, isabs, isfile, lexists

from guard import git, state
from guard.errors import GuardError
from guard.repo import Repo
from guard.snapshots import scratch, store
from guard.snapshots.store import ABSENT, Snapshot
from guard.util import paths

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

STATUS = """status --porcelain=v2 -z --branch --no-ahead-behind --no-renames -unormal --ignored=matching
--ignore-submodules=none"""
# The rows of that status, each after a NUL.
HEAD_ROW = r"\0# branch.oid (\w+)"
TRACKED_ROW = r"\0(?:1(?: \S+){7}|u(?: \S+){9}) ([^\0]+)"
STAGED_ROW = r"\0(?:1 [AMT][MTD] N... \d+) (\d+) \d+ \w+ (\w+) ([^\0]+)"  # and changed again since
UNTRACKED_ROW = r"\0\? ([^\0]*[^\0/])"
IGNORED_ROW = r"\0! ([^\0]*[^\0/])"
AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")


def take(
    root: str, reason: str, named: Sequence[str] = (), whole: bool = True, again: Iterable[str] = ()
) -> Snapshot:
    """Keep the `named` paths, wherever they lie, and if `whole` all that is uncommitted under `root`.

    After a call, give the files of the snapshot from before it as `again`, to learn what became of each.
    """
    snapshot = Snapshot(root, reason)
    taker = _Taker(snapshot, named)
    try:
        if whole and exists(f"{root}/.git"):
            taker.survey()
    except (GuardError, OSError) as error:
        snapshot.left_out[".git" if snapshot.is_whole else "."] = str(error)
    taker.add_named()
    taker.keep_all()
    for name in set(again) - snapshot.files.keys():
        taker.keep(name, NAMED)
    if snapshot.is_whole:
        taker.save_cache()
    return snapshot


class _Taker:
    def __init__(self, snapshot: Snapshot, named: Sequence[str]) -> None:
        self.snapshot = snapshot
        self.named = set(map(snapshot.name, named))
        # What is known under a key that changes with it: a file's stamp, the index's, or a commit's id.
        self.earlier: dict[str, list[str]] = {}
        self.cache: dict[str, list[str]] = {}
        self.queue: list[tuple[int, int, str, str]] = []  # rank, depth, name, and the entry that it lies in
        self.entries: Counter[str] = Counter()  # what `git status` lists, and how many names below each
        self.crowded: list[str] = []  # the untracked folders that hold too many files
        self.files_left = list(FILES)
        self.bytes_left = list(BYTES)

    def git(self, *args: str, stdin: str = "") -> str:
        return git.run(self.snapshot.root, *args, stdin=stdin, seconds=SECONDS)

    def survey(self) -> None:
        """Ask git what differs from HEAD, and keep the commits and staged contents that no remote has."""
        snapshot = self.snapshot
        repo = Repo(snapshot.root)
        self.earlier = state.recall(state.note_of(repo.root, "files"))
        status = self.status("", *self.pass_over_crowded())
        snapshot.head = "".join(re.findall(HEAD_ROW, status))
        if repo.is_merging():
            snapshot.merged = paths.text(f"{repo.git_dir}/AUTO_MERGE").strip()
        self.add(self.hidden(repo), TRACKED)
        snapshot.is_whole = True
        self.list_refs(repo)
        for mode, oid, name in re.findall(STAGED_ROW, status):
            snapshot.staged[name] = (int(mode, 8), oid, 0)
            if not store.renew(oid):
                store.put(oid, git.output(repo, "cat-file", "blob", oid, seconds=SECONDS))
        self.keep_history()

    def save_cache(self) -> None:
        inside = [name for name in self.snapshot.ignored if paths.is_within(name, self.crowded)]
        self.cache |= {"crowded": self.crowded, self.stamp_of(self.crowded): inside}
        if self.cache != self.earlier:
            state.note(state.note_of(self.snapshot.root, "files"), self.cache)

    def stamp_of(self, folders: list[str]) -> str:
        index = f"{Repo(self.snapshot.root).git_dir}/index"
        return "within " + paths.stamp([index, *map(self.snapshot.path, folders)])

    def pass_over_crowded(self) -> list[str]:
        """A pathspec that spares git a second search for the ignored files in crowded folders."""
        crowded = self.earlier.get("crowded", [])
        ignored = self.earlier.get(self.stamp_of(crowded))
        if ignored is None:
            return []
        self.snapshot.ignored += ignored
        self.entries.update(dict.fromkeys(crowded, MAX_IN_AN_ENTRY) | dict.fromkeys(ignored, 1))
        self.add(crowded, UNTRACKED)
        self.add(ignored, IGNORED)
        return [f":(exclude,literal){name}" for name in crowded]

    def status(self, prefix: str, *pathspec: str) -> str:
        """Queue what `git status` lists in the work tree, or in a repository within it."""
        status = "\0" + self.git("-C", prefix, *STATUS.split(), "--", *pathspec)

        def listed(row: str) -> list[str]:
            return [prefix + name for name in re.findall(row, status)]

        tracked, untracked, ignored = map(listed, (TRACKED_ROW, UNTRACKED_ROW, IGNORED_ROW))
        self.snapshot.tracked += tracked
        self.snapshot.ignored += ignored
        self.entries.update(tracked + untracked + ignored)
        self.add(tracked, TRACKED)
        self.add(untracked, UNTRACKED)
        self.add(ignored, IGNORED)
        return status

    def hidden(self, repo: Repo) -> list[str]:
        """The files whose edits `assume-unchanged` or `skip-worktree` hides from `git status`."""
        stamp = paths.stamp([f"{repo.git_dir}/index"])
        names = self.earlier.get(stamp)
        if names is None:
            marked = re.findall(r"\0[a-zS] ([^\0]*)", "\0" + self.git("ls-files", "-vz"))
            names = list(filter(repo.has, marked))
        self.cache[stamp] = names
        return names

    def list_refs(self, repo: Repo) -> None:
        refs = self.snapshot.refs
        listed = self.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/stash")
        refs.update(re.findall(r"(.+) (.+)", listed))
        stashes = [paths.text(f"{repo.git_dir}/{file}") for file in AUTOSTASHES]
        if refs.pop("refs/stash", None):
            stashes.append(self.git("log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--"))
        for tip, message in re.findall(r"(\w+) ?(.*)", "".join(stashes)):
            refs[f"stash {tip} {message}"] = tip
        if self.snapshot.head not in ("", *refs.values()):
            refs["refs/heads/detached"] = self.snapshot.head

    def keep_history(self) -> None:
        """The commits that are new share one pack. One that fails or is too large is not tried again."""
        tips = set(self.snapshot.refs.values())
        for tip in tips:
            packs = self.earlier.get(tip)
            if packs is not None and all(map(store.renew, packs)):
                self.cache[tip] = packs
        new = tips - self.cache.keys()
        self.cache |= {tip: [] for tip in new}
        if new:
            self.cache |= dict.fromkeys(new, self.pack(new))
        self.snapshot.packs = {tip: pack for tip in sorted(tips) for pack in self.cache[tip]}

    def pack(self, tips: set[str]) -> list[str]:
        """Keep the history that no remote has or, with no remote, that the main branch lacks."""
        not_in = ("for-each-ref", "--format=^%(objectname)")
        known = self.git(*not_in, "refs/remotes") or self.git(*not_in, "refs/heads/main", "refs/heads/master")
        revisions = "\n".join([*tips, known])
        objects = self.git("rev-list", "--objects", "--missing=allow-any", "--stdin", stdin=revisions)
        if not 0 < len(objects.splitlines()) < FILES[NAMED]:
            return []
        command = ("pack-objects", "-q", "--stdout", "--window=0")
        pack = git.output(self.snapshot.root, *command, stdin=os.fsencode(objects + "\n"), seconds=SECONDS)
        if len(pack) > MAX_PACK_BYTES:
            return []
        checksum = pack[-20:].hex()
        store.put(checksum, pack)
        return [checksum]

    def is_named(self, name: str) -> bool:
        return not self.named.isdisjoint([self.snapshot.root, *paths.with_parents(name)])

    def add_named(self) -> None:
        """Queue what the call names, unless git lists nothing around it, since HEAD then holds it."""
        for name in self.named:
            is_listed = any(place in self.entries for place in paths.with_parents(name))
            is_beyond_git = isabs(name) or not self.snapshot.is_whole
            if is_beyond_git or (is_listed and not self.is_named(dirname(name))):
                self.add([name], IGNORED if self.snapshot.ignores(name) else NAMED)

    def add(self, names: list[str], rank: int, entry: str = "") -> None:
        """Queue some files and folders. What the call names comes first, and likely output last."""
        crowds = list(map(store.crowd_of, names))
        for crowd, size in Counter(crowds).items():
            if size > MAX_CROWD and rank >= UNTRACKED and not self.is_named(crowd):
                self.snapshot.left_out[crowd] = TOO_MANY
        for name, crowd in zip(names, crowds, strict=True):
            if crowd not in self.snapshot.left_out or name in self.named:
                depth = name.count("/") if entry else 0
                heapq.heappush(self.queue, (self.rank_of(name, rank), depth, name, entry or name))

    def rank_of(self, name: str, rank: int) -> int:
        if rank >= IGNORED and scratch.is_output(name):
            return OUTPUT
        return NAMED if self.is_named(name) else rank

    def keep_all(self) -> None:
        while self.queue:
            rank, _, name, entry = heapq.heappop(self.queue)
            path = self.snapshot.path(name)
            is_no_work = path == state.folder() or (rank != TRACKED and scratch.is_rebuilt(path))
            if is_no_work or name in self.snapshot.files:
                continue
            self.files_left[rank] -= 1
            if self.files_left[rank] < 0:
                self.snapshot.left_out[name] = TOO_MANY
                continue
            self.keep(name, rank)
            try:
                if stat.S_ISDIR(self.snapshot.files[name][0]):
                    self.enter(name, rank, entry)
            except (GuardError, OSError) as error:
                self.snapshot.left_out[name] = str(error)

    def enter(self, name: str, rank: int, entry: str) -> None:
        """Queue what a folder holds. Of a repository that is not to be deleted, only what is uncommitted."""
        path = self.snapshot.path(name)
        if isfile(f"{path}/.git") or (lexists(f"{path}/.git") and rank != NAMED):
            self.status(f"{name}/")
            return
        room = self.files_left[rank] if rank == NAMED else max(MAX_IN_AN_ENTRY - self.entries[entry], 0)
        with os.scandir(path) as listing:
            names = [f"{name}/{each.name}" for each in islice(listing, room + 1)]
        self.entries[entry] += len(names)
        if len(names) > room:
            self.snapshot.left_out[name] = TOO_MANY
            if rank == UNTRACKED:
                self.crowded.append(name)
        else:
            self.add(names, rank, entry)

    def keep(self, name: str, rank: int) -> None:
        """Keep one file, link or folder."""
        snapshot = self.snapshot
        try:
            info = os.lstat(snapshot.path(name))
        except OSError:
            snapshot.files[name] = ABSENT
            return
        if not (stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)):
            snapshot.files[name] = (info.st_mode, "", 0)
            return
        # Until the content is read, this stands for it. It changes with an edit, and not with a move.
        snapshot.files[name] = (info.st_mode, f"{info.st_ino}-{info.st_mtime_ns}", info.st_size)
        if info.st_size > self.bytes_left[rank]:
            snapshot.left_out[name] = TOO_LARGE
            return
        self.bytes_left[rank] -= info.st_size
        try:
            self.keep_content(name, info)
        except OSError as error:
            snapshot.left_out[name] = str(error.strerror)

    def keep_content(self, name: str, info: os.stat_result) -> None:
        stamp = f"{info.st_ino} {info.st_ctime_ns} {info.st_size} {name}"
        oid, stored = self.earlier.get(stamp, ["", ""])
        if not oid or stored != str(store.renew(oid)):
            data = paths.content(self.snapshot.path(name))
            oid = blob_id(data, self.snapshot.head)
            store.put(oid, data)
            stored = str(store.renew(oid))
        self.snapshot.files[name] = (info.st_mode, oid, info.st_size)
        if info.st_ctime < time.time() - SETTLED_SECONDS:
            self.cache[stamp] = [oid, stored]


def blob_id(data: bytes, like: str) -> str:
    """Git's id for a content, by the hash that the id `like` was made with."""
    import hashlib  # slow to import, and many calls change nothing

    return hashlib.new("sha256" if len(like) == 64 else "sha1", b"blob %d\0" % len(data) + data).hexdigest()
