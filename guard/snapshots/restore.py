"""`guard restore`: lists the snapshots, or brings back what one holds."""

import os
import stat
import tempfile
import time
from os.path import dirname, isabs, isdir, lexists, realpath

from guard import git, migrations, state
from guard.errors import GuardError
from guard.repo import Repo
from guard.snapshots import compare, store
from guard.snapshots.store import ABSENT, Snapshot
from guard.snapshots.take import take
from guard.util import paths, screen
from guard.util.json_objects import Json
from guard.util.text import some

MAX_LISTED = 15  # besides the losses


def run(which: str | None, only: list[str]) -> int:
    repo = Repo.holding(os.getcwd())
    root = repo.root if repo else os.getcwd()
    if isdir(state.folder()) and not os.access(f"{state.folder()}/.", os.R_OK | os.W_OK):
        raise GuardError(f"{state.folder()} is out of reach here, as in a sandbox. Run this in a terminal.")
    if which is None:
        return _list(root)
    snapshot = _find(root, which.lower())
    if not isdir(snapshot.root):  # the project has moved
        snapshot.root = root
    names = [snapshot.name(paths.resolve(path, os.getcwd(), follow=False)[0]) for path in only]
    return _restore(snapshot, [] if snapshot.root in names else names)


def _find(root: str, which: str) -> Snapshot:
    if which.isdecimal():
        listed = [name for place, name in enumerate(store.times(root), 1) if place == int(which)]
    else:
        listed = [name for name in store.times() if name.startswith(f"{which}.")]
    found = store.load(listed[0]) if listed else migrations.checkpoint(root, which)
    if not found:
        raise GuardError(f"there is no snapshot {which}. `guard restore` lists them; each is kept 14 days.")
    return found


def _list(root: str) -> int:
    rows = [["", "ID", "TAKEN", "BEFORE", "WOULD BRING BACK", "LEFT OUT"]]
    now = take(root, "")
    for place, (listed, taken) in enumerate(store.times(root).items(), 1):
        is_shown = place <= MAX_LISTED or state.recall(f"pins/{listed}")
        if is_shown and (snapshot := store.load(listed)):
            files = [name for name, kept in snapshot.files.items() if kept[1] and kept != now.files.get(name)]
            refs = map(compare.in_words, _missing_refs(snapshot, now))
            brings = some([*files, *refs]) or "nothing"
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(taken))
            left_out = some(list(snapshot.left_out), 2)
            rows.append([str(place), listed.partition(".")[0], when, snapshot.reason, brings, left_out])
    if rows[1:]:
        screen.table(rows)
        screen.say("To bring one back, whole or in part: guard restore ID [PATH...]")
    else:
        screen.say("There is no snapshot yet. One is taken before each call of an agent's that may write.")
    return 0


def _missing_refs(snapshot: Snapshot, now: Snapshot) -> list[str]:
    """The stashes and branches that have gone, and the branches that no longer lead to their commit."""
    gone = [ref for ref, tip in snapshot.refs.items() if now.refs.get(ref) != tip]
    return [ref for ref in gone if ref not in now.refs or not _is_held(now.root, snapshot.refs[ref])]


def _is_held(root: str, tip: str) -> bool:
    return bool(git.commit(root, tip)) and not git.run(root, "rev-list", "-1", tip, "--not", "--all", "--")


def _restore(snapshot: Snapshot, names: list[str]) -> int:
    """With no names, bring back all that the snapshot holds, and delete nothing."""

    def is_chosen(name: str) -> bool:
        return not names or paths.is_within(name, names)

    held = [name for name, version in snapshot.files.items() if version != ABSENT and is_chosen(name)]
    # A folder comes after what it holds, since its mode may forbid writing to it.
    files = sorted(set(names) - set(held)) + sorted(held, reverse=True)
    now = take(snapshot.root, "a restore", again=files)
    acts = [(_restore_file, name) for name in files if names or snapshot.files[name] != now.files[name]]
    acts += [(_restore_staged, name) for name in snapshot.staged if is_chosen(name)]
    acts += [(_restore_ref, ref) for ref in reversed(_missing_refs(snapshot, now)) if not names]
    if not acts:
        screen.say("There is nothing to bring back.")
        return 0
    failure = store.keep(now, pinned=True)
    done, failures = [], []
    for act, name in acts:
        try:
            done.append(act(snapshot, name, now))
        except (GuardError, OSError) as error:
            failures.append(f"{name}: {error}")
    screen.section("Restored", done)
    screen.section("Left as it is", failures)
    screen.say(failure or f"What was here before is in the snapshot {now.id}.")
    return 1 if failures else 0


def _restore_file(snapshot: Snapshot, name: str, now: Snapshot) -> str:
    path = snapshot.path(name)
    mode, oid, _ = snapshot.files.get(name, ABSENT)
    folder = path if stat.S_ISDIR(mode) else dirname(path)
    if realpath(folder) != folder:
        raise GuardError("a link has replaced its folder. Move that aside, and run this again.")
    if stat.S_ISDIR(mode):
        os.makedirs(path, exist_ok=True)
        os.chmod(path, mode)
    elif why := snapshot.why_not_kept(name):
        raise GuardError(f"the snapshot left it out ({why}).")
    elif name in now.left_out:
        raise GuardError("what it holds now cannot be kept. Move it aside, and run this again.")
    elif oid:
        paths.write(path, _content(oid), mode=mode)
    elif name not in snapshot.files:
        _restore_committed(snapshot, name)
    elif not mode:
        paths.remove(path)
    if not lexists(path) and now.files[name] == ABSENT:
        raise GuardError("there is no such file, nor was there then. Check its spelling.")
    return name if lexists(path) else f"{name} is deleted, since it did not exist then"


def _restore_committed(snapshot: Snapshot, name: str) -> None:
    """A path that a whole snapshot does not list was as in its commit, or was not there."""
    if not snapshot.is_whole or isabs(name):
        raise GuardError("the snapshot does not hold it.")
    literal = f":(literal){name}"
    is_writable = os.access(Repo(snapshot.root).git_dir, os.W_OK)  # in Codex's sandbox it is not
    index: Json = {} if is_writable else {"GIT_INDEX_FILE": f"{tempfile.mkdtemp()}/index"}
    if snapshot.head and git.names(snapshot.root, "ls-tree", snapshot.head, "--", name):
        git.run(
            snapshot.root, "restore", "--overlay", f"--source={snapshot.head}", "-SW", "--", literal, **index
        )
    elif not isdir(snapshot.path(name)):
        git.run(
            snapshot.root, "rm", "--cached", "--force", "--quiet", "--ignore-unmatch", "--", literal, **index
        )
        paths.remove(snapshot.path(name))


def _restore_staged(snapshot: Snapshot, name: str, now: Snapshot) -> str:
    mode, oid, _ = snapshot.staged[name]
    git.output(snapshot.root, "hash-object", "-w", "--stdin", stdin=_content(oid))
    git.run(snapshot.root, "update-index", "--add", "--replace", "--cacheinfo", f"{mode:o},{oid},{name}")
    return f"{name}, as it was staged"


def _restore_ref(snapshot: Snapshot, name: str, now: Snapshot) -> str:
    """A stash goes back on the stack. A branch whose name is taken comes back under a longer one."""
    tip = snapshot.refs[name]
    if not git.commit(snapshot.root, tip):
        git.output(snapshot.root, "unpack-objects", "-q", stdin=_content(snapshot.packs.get(tip, "")))
    if name.startswith("stash "):
        if git.commit(snapshot.root, "refs/stash") == tip:  # `git reflog expire` leaves it unlisted
            git.run(snapshot.root, "update-ref", "-d", "refs/stash")
        git.run(snapshot.root, "stash", "store", "-m", name.removeprefix(f"stash {tip} "), tip)
    else:
        name = f"{name}-{tip[:7]}" if name in now.refs else name
        git.run(snapshot.root, "update-ref", "-m", "guard restore", name, tip)
    return compare.in_words(name)


def _content(oid: str) -> bytes:
    data = store.get(oid)
    if data is None:
        raise GuardError("its content is no longer in the store.")
    return data
