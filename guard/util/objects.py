"""Reads git's objects through one `git cat-file`, which stays open for the next question."""

import os
import re
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from guard.util.gitcall import command

FOUND = re.compile(rb"([0-9a-f]+) (\w+) (\d+)\n")
BROKEN_LINK = re.compile(rb"(?:symlink|dangling|loop|notdir) (\d+)\n")
MAX_IDLE = 4

_idle: dict[object, subprocess.Popen[bytes]] = {}  # by its folder and environment


class Object(NamedTuple):
    id: str
    kind: str  # blob, tree, commit or tag
    content: bytes


def read(root: str, name: str, env: Mapping[str, str]) -> Object | None:
    """Read the object that a name such as `HEAD:README.md` leads to, following links within a tree."""
    if "\n" in name or not os.path.isdir(root):
        return None
    key = (root, os.stat(root).st_ino, *env.items())  # a worktree may be made again under one name
    # Taken out while in use, so that no other thread meets half an answer.
    process = _idle.pop(key, None)
    if process is None or process.poll() is not None:
        process = _start(root, env)
    try:
        found = _ask(process, name)
    except BaseException:
        _stop(process)
        raise
    _keep(key, process)
    return found


def _keep(key: object, process: subprocess.Popen[bytes]) -> None:
    """Keep a process for the next question, and stop the one that has waited longest if there are many."""
    if _idle.setdefault(key, process) is not process:  # another thread has put one back meanwhile
        _stop(process)
    for old_key in list(_idle)[:-MAX_IDLE]:
        if old := _idle.pop(old_key, None):
            _stop(old)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


def _start(root: str, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    argv = command(["cat-file", "--batch", "--follow-symlinks"])
    pipe = subprocess.PIPE
    return subprocess.Popen(argv, cwd=root, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _ask(process: subprocess.Popen[bytes], name: str) -> Object | None:
    assert process.stdin and process.stdout
    try:
        os.write(process.stdin.fileno(), os.fsencode(f"{name}\n"))
    except BrokenPipeError:  # git has found no repository
        return None
    header = process.stdout.readline()
    if found := FOUND.fullmatch(header):
        content = process.stdout.read(int(found[3]))
        if not process.stdout.readline():  # git has ended within the content
            return None
        return Object(found[1].decode(), found[2].decode(), content)
    if link := BROKEN_LINK.fullmatch(header):
        process.stdout.read(int(link[1]) + 1)
    elif not header:  # some malformed names end git
        process.wait()
    return None
