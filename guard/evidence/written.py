"""The hash of each record that guard has written in this clone, to tell it from a forged one."""

import glob
import hashlib
import os
from collections.abc import Collection, Mapping

from guard import layout
from guard.repo import Repo
from guard.util import git, paths

PROSE = ("final-report.md", *layout.NOTES)  # these prove nothing
OTHER_HEADS = ("ORIG_HEAD", "MERGE_HEAD", "FETCH_HEAD", "CHERRY_PICK_HEAD")


def start(repo: Repo) -> None:
    """Begin the list with the records that are here already, which an older guard wrote."""
    if os.path.exists(_file(repo)):
        return
    hashes: list[str] = []
    for root in git.work_trees(repo.root):
        for pattern in (f"{layout.TASKS}/*/*", f"{layout.ALLOWANCES}/*"):
            names = filter(layout.is_record, glob.glob(pattern, root_dir=root))
            hashes += [_hash(name, paths.read(f"{root}/{name}") or b"") for name in names]
    paths.write(_file(repo), "".join(f"{each}\n" for each in hashes))


def note(repo: Repo, path: str, content: bytes) -> None:
    start(repo)
    with open(_file(repo), "a") as file:
        file.write(f"{_hash(path, content)}\n")


def forged(repo: Repo, records: Mapping[str, bytes], distrusted: Collection[str] = ()) -> list[str]:
    """List the records that guard did not write here and that no commit holds, `distrusted` ones aside."""
    if not os.path.exists(_file(repo)):
        return []
    known = set(paths.text(_file(repo)).split())
    hashes = {path: _hash(path, content) for path, content in records.items() if not path.endswith(PROSE)}
    unknown = [path for path in hashes if hashes[path] not in known]
    if unknown and not distrusted and git.commit(repo.root, "HEAD"):
        committed = git.contents(repo.root, git.versions(repo.root, "HEAD", *unknown))
        unknown = [path for path in unknown if _hash(path, committed.get(path, b"")) != hashes[path]]
    if unknown:  # as after `git reset --soft`, or in the middle of a squash
        everywhere = ("--ignore-missing", "--branches", "--remotes", "HEAD", *OTHER_HEADS)
        edits = git.edits_by_commit(repo.root, *everywhere, within=unknown, leaving_out=distrusted)
        contents = git.contents(repo.root, {edit.new: edit.new for edit in edits})
        known = {_hash(edit.path, contents.get(edit.new, b"")) for edit in edits}
    return sorted(path for path in unknown if hashes[path] not in known)


def _file(repo: Repo) -> str:
    return f"{repo.store}/written"


def _hash(path: str, content: bytes) -> str:
    """Hash a record without its whitespace, which formatters change. Of task.md only the header counts."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    if path.endswith("/task.md"):
        content = content.strip().removeprefix(b"---").partition(b"\n---")[0]
    return hashlib.sha256(os.fsencode(path) + b"".join(content.split())).hexdigest()
