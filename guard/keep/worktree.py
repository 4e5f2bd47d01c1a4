"""What is uncommitted in a work tree now: changed and untracked files, stashes and branch tips."""

from __future__ import annotations

import os
import stat

from guard.machine import scratch
from guard.policy import Policy
from guard.repo import Repo
from guard.util import gitcall, paths
from guard.util.patterns import Patterns

TRACKED, UNTRACKED, IGNORED = "tracked", "untracked", "ignored"
FILE, PROGRAM, LINK = "100644", "100755", "120000"  # git's modes
EDITOR_FILES = Patterns(paths.EDITOR_FILES)
STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
STATUS += ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"]
BRANCHES = ["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"]
STASHES = ["log", "--walk-reflogs", "--ignore-missing", "--format=%H %gs", "refs/stash", "--"]


class File:
    """One path that differs from its commit. A version is "MODE BLOB", as git would name it, or ""."""

    def __init__(
        self,
        kind: str,
        stamp: str = "",
        committed: str = "",
        staged: str = "",
        version: str = "",
        is_kept: bool = False,
    ) -> None:
        self.kind = kind
        self.stamp = stamp  # changes whenever the file does; empty if there is no file
        self.committed = committed  # HEAD's version
        self.staged = staged  # the index's version, where that is neither HEAD's nor the file's
        self.version = version  # the file's own, once it has been read
        self.is_kept = is_kept  # whether a checkpoint holds its content

    @property
    def size(self) -> int:
        return size_in(self.stamp)

    @property
    def permissions(self) -> int:
        return int(self.stamp.rpartition(" ")[2], 8)


class Uncommitted:
    """`branches` maps names to commits, and `stashes` commits to their messages, the newest first."""

    def __init__(
        self, head: str, files: dict[str, File], branches: dict[str, str], stashes: dict[str, str]
    ) -> None:
        self.head = head  # empty before the first commit
        self.files = files
        self.branches = branches
        self.stashes = stashes

    def tips(self) -> set[str]:
        return {self.head, *self.branches.values(), *self.stashes} - {""}


def read(root: str, policy: Policy) -> Uncommitted:
    """The uncommitted work. An ignored file counts if it is secret or protected, and in no ignored folder."""
    questions = [STATUS, BRANCHES, STASHES] if _may_have_stashes(root) else [STATUS, BRANCHES]
    status, branches, *stashes = gitcall.outputs(root, *questions)
    head, files = _parse_status(root, status)
    for name in [name for name, file in files.items() if file.kind == IGNORED]:
        if not (policy.secrets.matches(name) or policy.protected.matches(name)):
            del files[name]
    for name, file in files.items():
        file.stamp = stamp_of(f"{root}/{name}")
    tips = {name: commit for commit, name in _rows(branches)}
    return Uncommitted(head, files, tips, dict(_rows("".join(stashes))))


def _may_have_stashes(root: str) -> bool:
    """False where the files show that there is no stash, which saves a process around every call."""
    folder = Repo(root).common_dir
    return os.path.exists(f"{folder}/logs/refs/stash") or os.path.exists(f"{folder}/reftable")


def _rows(listing: str) -> list[tuple[str, str]]:
    return [row.partition(" ")[::2] for row in listing.split("\n") if row]


def _parse_status(root: str, status: str) -> tuple[str, dict[str, File]]:
    head = ""
    files: dict[str, File] = {}
    for row in status.split("\0"):
        if row.startswith("# branch.oid ") and "initial" not in row:
            head = row.split()[2]
        elif row.startswith(("? ", "! ")) and not _is_clutter(row[2:]):
            files.setdefault(row[2:], File(UNTRACKED if row[0] == "?" else IGNORED))
        elif row.startswith("u "):
            files[row.split(" ", 10)[10]] = File(TRACKED)
        elif row.startswith("1 "):
            files |= _changed(root, row)
    return head, files


def _changed(root: str, row: str) -> dict[str, File]:
    """A changed file, or the changed files of a submodule."""
    _, letters, submodule, head_mode, index_mode, _, head_blob, index_blob, name = row.split(" ", 8)
    if submodule.startswith("S") and submodule.endswith(".."):  # only its commit differs
        return {}
    if submodule.startswith("S"):
        inner = _parse_status(f"{root}/{name}", gitcall.outputs(f"{root}/{name}", STATUS)[0])[1]
        return {f"{name}/{path}": File(file.kind, committed=file.committed) for path, file in inner.items()}
    file = File(TRACKED)
    if head_mode != "000000":
        file.committed = f"{head_mode} {head_blob}"
    if "." not in letters and index_mode != "000000":
        file.staged = f"{index_mode} {index_blob}"
    return {name: file}


def _is_clutter(name: str) -> bool:
    """Whether git lists a whole folder, an editor's temporary file, or an installed or cached file."""
    is_editors = bool(EDITOR_FILES.verdict(name, is_folder=False))
    return name.endswith("/") or is_editors or scratch.is_installed(name)


def stamp_of(path: str) -> str:
    """A file's or link's size, time of last change, inode and permissions. Anything else has no stamp."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
        return ""
    return f"{status.st_size} {status.st_ctime_ns} {status.st_ino} {status.st_mode & 0o777:o}"


def size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0] or 0)


def size_and_inode(stamp: str) -> str:
    return " ".join(stamp.split()[::2])


def time_in(stamp: str) -> int:
    return int(stamp.split()[1])


def content_of(path: str) -> tuple[str, bytes]:
    """A file's or link's version, and its content."""
    import hashlib  # only a call that meets a changed file needs it

    if os.path.islink(path):
        mode, content = LINK, os.fsencode(os.readlink(path))
    else:
        with open(path, "rb") as file:
            content = file.read()
            mode = PROGRAM if os.fstat(file.fileno()).st_mode & stat.S_IXUSR else FILE
    blob = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    blob.update(content)
    return f"{mode} {blob.hexdigest()}", content


def blob_of(version: str) -> str:
    return version.partition(" ")[2]
