"""What a call changed, and what it lost, from the snapshots before and after it."""

import os
import re
import stat
from collections import Counter
from collections.abc import Collection
from os.path import dirname, exists, isabs, isfile, islink, lexists

from guard import git
from guard.snapshots import scratch, store
from guard.snapshots.store import ABSENT, LARGE, Snapshot
from guard.util import paths
from guard.util.text import line, some

TOKEN = rb"""[\w\x80-\xff]+|[^\s"'`,;()\\]"""  # leaves out what formatters change
PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")  # Linux, macOS, WebAssembly
MAX_HEIRS = 20  # of the new files, those that a file which has gone may have become
MAX_COMPARED = 50  # of the files of a branch or stash


def changed(before: Snapshot, after: Snapshot) -> list[str]:
    """The uncommitted files whose content or mode is new, and those that have gone."""
    found = []
    for name, version in after.files.items():
        is_known = name in before.files or not before.why_not_kept(name)
        if is_known and before.files.get(name) != version and not stat.S_ISDIR(version[0]):
            found.append(name)
    return found


def is_ignored(snapshot: Snapshot, name: str) -> bool:
    return any(
        each in snapshot.ignored or f"{each}/" in snapshot.ignored for each in paths.with_parents(name)
    )


def is_output(snapshot: Snapshot, name: str) -> bool:
    """Whether a tool is likely to have made a file, so that its loss is neither refused nor announced."""
    is_built = scratch.is_output(name) and is_ignored(snapshot, name)
    return is_built or scratch.is_editors(name) or name.startswith(".ai/tasks/")


def announce(before: Snapshot, after: Snapshot, edited: Collection[str] = ()) -> list[str]:
    """The lines that say what was lost, and how to get exactly that back. `edited` files lose nothing."""
    loss = _lost(before, after, edited)
    unkept = {
        name: why for name, why in before.left_out.items() if name in loss.files or _is_gone(before, name)
    }
    lines = []
    if unkept:
        lines.append(
            f"guard: this is gone, and no snapshot held it: {some([f'{n} ({w})' for n, w in unkept.items()])}"
        )
    loss.files = {name: version for name, version in loss.files.items() if name not in unkept}
    refs = [
        re.sub(r"^refs/heads/", "the branch ", re.sub(r"^stash \w+", "the stash", ref)) for ref in loss.refs
    ]
    names = [*dict.fromkeys([*loss.files, *loss.staged]), *refs]
    if names:
        folders = {parent for name in loss.files for parent in paths.with_parents(dirname(name))}
        gone = {name for name in folders & before.files.keys() if after.files[name] == ABSENT}
        loss.files |= {name: before.files[name] for name in gone}
        lines.append(
            f"guard: uncommitted work is gone ({some(names)}). To get it back: guard restore {store.save(loss, pinned=True)}"
        )
    return list(map(line, lines))


def _is_gone(before: Snapshot, name: str) -> bool:
    place = dirname(name) if "*." in name else name
    return not lexists(before.path(place)) and not is_output(before, name) and name != ".git"


def _lost(before: Snapshot, after: Snapshot, edited: Collection[str]) -> Snapshot:
    """The versions, stashes and branches of `before` whose work is nowhere in `after`."""
    loss = Snapshot(before.root, "a loss")
    held = {oid for _, oid, _ in [*after.files.values(), *after.staged.values()]}
    tips = set(after.refs.values()) - set(before.refs.values())
    heirs = _Heirs(
        before, after, [tip + part for tip in tips for part in ("", "^3")]
    )  # ^3: a stash's new files
    for own, lost in ((before.files, loss.files), (before.staged, loss.staged)):
        suspects = {}
        for name, (mode, oid, size) in own.items():
            if not oid or oid in held or is_output(before, name) or (name in edited and own is before.files):
                continue
            if size > LARGE or name in before.left_out:
                if 2 * after.files.get(name, ABSENT)[2] < size:
                    lost[name] = (mode, oid, size)
            elif (data := store.get(oid)) and not data.startswith(PROGRAM_STARTS):
                suspects[name] = data
        lost |= {name: own[name] for name in heirs.destroyed(suspects, before.head or "HEAD")}
    for ref, tip in before.refs.items():
        if tip not in after.refs.values() and heirs.has_dropped(ref, tip):
            loss.refs[ref] = tip
            loss.packs[tip] = before.packs.get(tip, "")
    return loss


class _Heirs:
    """Where a file's work may have gone: into its next version, a new file, a new commit or a stash."""

    def __init__(self, before: Snapshot, after: Snapshot, trees: list[str]) -> None:
        self.after = after
        self.trees = trees
        self.new = [name for name, version in after.files.items() if version[1] and name not in before.files]

    def committed(self, tree: str, names: Collection[str]) -> dict[str, bytes]:
        has_git = exists(f"{self.after.root}/.git")
        return git.files_at(self.after.root, tree, [name for name in names if has_git and not isabs(name)])

    def on_disk(self, name: str) -> bytes:
        path = self.after.path(name)
        is_readable = islink(path) or (isfile(path) and os.access(path, os.R_OK))
        return paths.content(path) if is_readable and os.lstat(path).st_size < 10 * LARGE else b""

    def destroyed(self, work: dict[str, bytes], base: str) -> list[str]:
        bases, *elsewhere = [self.committed(tree, work) for tree in (base, *self.trees)]
        moved = list(map(self.on_disk, self.new[:MAX_HEIRS])) if work else []
        found = []
        for name, mine in work.items():
            heirs = [tree[name] for tree in elsewhere if name in tree]
            heirs += [self.on_disk(name)] if lexists(self.after.path(name)) else moved
            first = bases.get(name, b"")
            if mine != first and not any(survives(first, mine, later) for later in heirs):
                found.append(name)
        return found

    def has_dropped(self, ref: str, tip: str) -> bool:
        """Whether commits have become unreachable, and no amend, rebase, merge or pop has kept their work."""
        root = self.after.root
        if not self.after.is_whole or not git.commit(root, tip):
            return True
        others = ["--not", *self.after.refs.values(), "--remotes", "--tags"]
        gone = git.run(root, "rev-list", "--first-parent", "--boundary", tip, *others, "--").split()
        if not gone or gone[-1][0] != "-":
            return bool(gone)
        base = gone[-1][1:]
        work = self.committed(
            tip, git.names(root, "diff-tree", "-r", "--name-only", base, tip)[:MAX_COMPARED]
        )
        if ref.startswith("stash") and git.commit(root, f"{tip}^3"):
            new = git.names(root, "ls-tree", "-r", "--name-only", f"{tip}^3")
            work |= self.committed(f"{tip}^3", new[:MAX_COMPARED])
        return bool(self.destroyed(work, base))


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
