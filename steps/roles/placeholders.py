"""Removes the empty files and folders that a client's sandbox mounts over, and then leaves behind."""

import contextlib
import glob
import os
import stat

from guard.machine import scratch
from guard.repo import Repo
from guard.util import git

FILE_MODE = stat.S_IFREG | 0o444  # as bubblewrap makes one. Git's own lock files are writable
# Codex makes these in every folder that it may write.
IN_WRITABLE_FOLDERS = (".git", ".agents", ".aws", ".codex")


def candidates(repo: Repo) -> list[str]:
    """Note what is at each path where a sandbox may leave a placeholder file."""
    root = glob.escape(repo.root)
    patterns = [f"{root}/.*", f"{root}/.claude/*", f"{root}/.claude/.*"]
    for folder in map(glob.escape, {repo.git_dir, repo.common_dir}):
        patterns += [f"{folder}/*", f"{folder}/info/.*", f"{folder}/lfs/.*", f"{folder}/lfs/tmp/.*"]
    for folder in map(glob.escape, scratch.temporary() + scratch.caches()):
        patterns += [f"{folder}/{name}" for name in IN_WRITABLE_FOLDERS]
    return [path for pattern in patterns for path in glob.glob(pattern)]


def remove(repo: Repo, before: list[str], in_subfolders: bool) -> None:
    """Delete the placeholders that a sandbox left. `before` holds the candidates from before the run."""
    found = candidates(repo)
    if in_subfolders:  # Claude Code also makes its folder wherever its shell has been
        found += [repo.path(name) for name in git.untracked(repo.root) if name.endswith("/.claude/")]
    for path in set(found).difference(before):
        with contextlib.suppress(OSError):
            if _is_empty(path):
                _delete(path)


def _is_empty(path: str) -> bool:
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return all(_is_empty(entry.path) for entry in os.scandir(path))
    is_placeholder = status.st_mode == FILE_MODE or path.endswith("/config.worktree")
    return is_placeholder and status.st_size == 0


def _delete(path: str) -> None:
    """Unlike `shutil.rmtree`, this fails on a file that another program has put there meanwhile."""
    if not os.path.isdir(path):
        os.unlink(path)
        return
    for entry in os.scandir(path):
        if _is_empty(entry.path):
            _delete(entry.path)
    os.rmdir(path)
