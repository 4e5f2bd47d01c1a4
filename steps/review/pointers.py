"""The changes that git stores only a pointer to: a submodule's commits, and the text of a file in LFS."""

import os
import re

from guard.repo import Repo
from guard.util import git, paths
from guard.util.git import ABSENT, SUBMODULE, Edit
from guard.util.text import line

LFS_POINTER = re.compile(rb"version https://git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize \d+\n")
MAX_LFS_BYTES = 10_000_000


def lfs_patch(repo: Repo, edit: Edit) -> str | None:
    """The change of an LFS file's text, or None if the new version is not text that this clone holds."""
    stored = git.contents(repo.root, {"old": edit.old, "new": edit.new})
    new = _lfs_text(repo, stored["new"])
    if new is None:
        return None
    old = _lfs_text(repo, stored.get("old", b"")) or b""
    name = line(edit.path)
    return f"diff --git a/{name} b/{name}\nThe text that Git LFS holds:\n{git.hunks(old, new)}"


def _lfs_text(repo: Repo, stored: bytes) -> bytes | None:
    content: bytes | None = stored
    if pointer := LFS_POINTER.fullmatch(stored):
        oid = pointer[1].decode()
        storage = os.path.join(repo.common_dir, git.config(repo.root, "lfs.storage") or "lfs")
        file = f"{storage}/objects/{oid[:2]}/{oid[2:4]}/{oid}"
        if not os.path.isfile(file) or os.path.getsize(file) > MAX_LFS_BYTES:
            return None
        content = paths.read(file)
    return None if content is None or b"\0" in content else content


def submodule_range(repo: Repo, edit: Edit) -> tuple[str, str] | None:
    """A submodule's old and new commit, or None if it is new or its checkout lacks either."""
    if edit.old == ABSENT or not edit.old.startswith(SUBMODULE):
        return None
    old = edit.old.split()[1]
    new = edit.new.split()[1]
    folder = repo.path(edit.path)
    if os.path.exists(f"{folder}/.git") and git.commit(folder, old) and git.commit(folder, new):
        return old, new
    return None


def submodule_log(folder: str, old: str, new: str) -> str:
    added = [f"  adds the commit: {line(subject)}\n" for subject in git.log(folder, old, new)]
    dropped = [f"  drops the commit: {line(subject)}\n" for subject in git.log(folder, new, old)]
    return "".join(added + dropped)
