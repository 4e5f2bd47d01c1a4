"""What a call changed, and what it lost, from the snapshots before and after it."""

import os
import re
import stat
from collections import Counter
from collections.abc import Collection
from os.path import dirname, exists, isabs, isfile, islink, lexists

from guard import git
from guard.snapshots import scratch, store
from guard.snapshots.store import ABSENT, LARGE, Snapshot, Version
from guard.util import paths
from guard.util.text import line, some, unique

TOKEN = rb"""[\w\x80-\xff]+|[^\s"'`,;()\\]"""  # leaves out what formatters change
PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")  # compiled, so no work
MAX_MOVED = 20  # the most files that are taken to have been moved and edited in one call
MAX_COMPARED = 50  # of the files of a branch or stash


def changed(before: Snapshot, after: Snapshot) -> list[str]:
    """The uncommitted files whose content or mode is new, and those that have gone."""
    found = []
    for name, version in after.files.items():
        is_known = name in before.files or not before.why_not_kept(name)
        if is_known and before.files.get(name) != version and not stat.S_ISDIR(version[0]):
            found.append(name)
    return found


def is_output(snapshot: Snapshot, name: str) -> bool:
    """Whether a tool is likely to have made a file, so that its loss is neither refused nor announced."""
    is_built = scratch.is_output(name) and snapshot.ignores(name)
    return is_built or scratch.is_editors(name) or name.startswith(".ai/tasks/")


def announce(before: Snapshot, after: Snapshot, edited: Collection[str] = ()) -> list[str]:
    """The lines that say what was lost, and how to get exactly that back. `edited` files lose nothing."""
    lines = []
    unkept = [f"{name} ({why})" for name, why in before.left_out.items() if _is_gone(before, after, name)]
    if unkept:
        lines.append(f"guard: this is gone, and no snapshot held it: {some(unkept)}")
    loss = lost(before, after, edited)
    names = unique([*loss.files, *loss.staged, *map(in_words, loss.refs)])
    if names:
        # A folder comes back whole: with its mode, its empty files, and those that have a copy elsewhere.
        parents = {parent for name in loss.files for parent in paths.with_parents(name)}
        gone = {name for name in parents if after.files.get(name) == ABSENT}
        for name, version in before.files.items():
            if not gone.isdisjoint(paths.with_parents(name)) and name not in before.left_out:
                loss.files[name] = version
        kept = before if store.keep(loss, pinned=True) else loss
        cure = f"To get it back: guard restore {kept.id}"
        lines.append(f"guard: uncommitted work is gone ({some(names)}). {cure}")
    return list(map(line, lines))


def in_words(ref: str) -> str:
    return re.sub(r"^stash \w+", "the stash", ref).replace("refs/heads/", "the branch ")


def _is_gone(before: Snapshot, after: Snapshot, name: str) -> bool:
    """Whether what was left out has been deleted, and not moved."""
    _, oid, size = before.files.get(name, ABSENT)
    if is_output(before, name):
        return False
    if oid:
        return _has_shrunk(after, name, size) and oid not in after.contents()
    place = dirname(name) if "*." in name else name
    return len(after.left_out) < len(before.left_out) and not lexists(before.path(place))


def _has_shrunk(after: Snapshot, name: str, size: int) -> bool:
    return 2 * after.files.get(name, ABSENT)[2] < size


def lost(before: Snapshot, after: Snapshot, edited: Collection[str] = ()) -> Snapshot:
    """The versions, stashes and branches of `before` whose work is nowhere in `after`."""
    loss = Snapshot(before.root, "a loss")
    heirs = _Heirs(before, after)
    loss.files = heirs.unmatched({name: before.files[name] for name in before.files if name not in edited})
    loss.staged = heirs.unmatched(before.staged)
    loss.packs = before.packs
    for ref, tip in before.refs.items():
        if tip not in after.refs.values() and heirs.has_dropped(ref, tip):
            loss.refs[ref] = tip
    return loss


class _Heirs:
    """Where a file's work may have gone: into its next version, a new file, a new commit or a stash."""

    def __init__(self, before: Snapshot, after: Snapshot) -> None:
        self.before = before
        self.after = after
        tips = set(after.refs.values()) - set(before.refs.values())
        self.trees = [*tips, *(f"{tip}^3" for tip in tips)]  # a stash's third parent holds its new files

    def committed(self, tree: str, names: Collection[str]) -> dict[str, bytes]:
        has_git = exists(f"{self.after.root}/.git")
        wanted = [f"{tree}:{name}" for name in names if has_git and not isabs(name) and "\n" not in name]
        return {key.partition(":")[2]: data for key, data in git.contents(self.after.root, wanted).items()}

    def on_disk(self, name: str) -> bytes:
        path = self.after.path(name)
        is_readable = islink(path) or (isfile(path) and os.access(path, os.R_OK))
        return paths.content(path) if is_readable and os.lstat(path).st_size < 100 * LARGE else b""

    def unmatched(self, versions: dict[str, Version]) -> dict[str, Version]:
        """The versions that no heir carries on. A large untracked file, such as a database, must shrink."""
        before = self.before
        held = self.after.contents()
        work = {}
        for name, (_, oid, size) in versions.items():
            if not oid or oid in held or name in before.left_out or is_output(before, name):
                continue
            if size > LARGE and name not in before.tracked and not _has_shrunk(self.after, name, size):
                continue
            data = store.get(oid)
            if data and not data.startswith(PROGRAM_STARTS):
                work[name] = data
        return {name: versions[name] for name in self.destroyed(work, before.merged or before.head or "HEAD")}

    def destroyed(self, work: dict[str, bytes], base: str) -> list[str]:
        bases = self.committed(base, work)
        elsewhere = [self.committed(tree, work) for tree in self.trees]
        new = [name for name in self.after.files if name not in self.before.files]
        moved = list(map(self.on_disk, new[:MAX_MOVED])) if 0 < len(work) <= MAX_MOVED else []
        found = []
        for name, mine in work.items():
            heirs = [tree[name] for tree in elsewhere if name in tree]
            heirs += [self.on_disk(name)] if lexists(self.after.path(name)) else moved
            first = bases.get(name, b"")
            if mine != first and not any(survives(first, mine, later) for later in heirs):
                found.append(name)
        return found

    def has_dropped(self, ref: str, tip: str) -> bool:
        """Whether commits have become unreachable, and no amend, rebase or merge has kept their work."""
        root = self.after.root
        if not self.after.is_whole or not git.commit(root, tip):
            return True
        others = ["--not", *self.after.refs.values(), "--remotes", "--tags"]
        gone = git.run(root, "rev-list", "--first-parent", "--boundary", tip, *others, "--").split()
        if not gone or gone[-1][0] != "-":
            return bool(gone)
        base = gone[-1][1:]
        names = git.names(root, "diff-tree", "-r", "--name-only", base, tip)
        work = self.committed(tip, names[:MAX_COMPARED])
        if ref.startswith("stash") and git.commit(root, f"{tip}^3"):
            new = git.names(root, "ls-tree", "-r", "--name-only", f"{tip}^3")
            work |= self.committed(f"{tip}^3", new[:MAX_COMPARED])
        bearable = len(work) // 2 if ref in self.after.refs else 0  # a rebase resolves conflicts
        return len(self.destroyed(work, base)) > bearable


def survives(base: bytes, mine: bytes, later: bytes) -> bool:
    """Whether `later` carries on the work that `mine` added to `base`, as after an edit or a formatter."""
    if later in (base, mine):
        return later == mine
    if b"\0" in mine or max(len(base), len(mine), len(later)) > LARGE:
        return 2 * len(later) >= len(mine)
    old, then, now = map(_phrases, (base, mine, later))
    own, kept = (then - old, now - old) if then - old else (old - then, old - now)  # else it only deleted
    return 2 * (own & kept).total() >= own.total()


def _phrases(text: bytes) -> Counter[tuple[bytes, bytes]]:
    tokens = re.findall(TOKEN, text)
    return Counter(zip([b"", *tokens], tokens, strict=False))
