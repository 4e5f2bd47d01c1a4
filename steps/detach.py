"""Lets a stage outlast the agent's shell call that started it, since such calls time out."""

import fcntl
import os
import sys
import time
from collections.abc import Callable
from typing import IO

from guard import state
from guard.errors import leave
from guard.repo import Repo
from guard.util import paths

POLL_SECONDS = 0.05


def run(repo: Repo, command: str, work: Callable[[], int]) -> int:
    """Do the work in a background process and relay its output. Repeating the command joins that process."""
    folder = f"{repo.git_dir}/guard/detached/{state.key(command)}"
    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/lock", "a") as lock:
        if _can_lock(lock):
            for name in ("stdout", "stderr", "code"):
                paths.write(f"{folder}/{name}", "")
            _start(folder, work)
    return _follow(folder)


def _can_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _start(folder: str, work: Callable[[], int]) -> None:
    """Forks twice, so that ending the call's tree of processes misses the worker. It inherits the lock."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    os.setsid()
    if os.fork():
        os._exit(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(f"{folder}/stdout", os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(os.open(f"{folder}/stderr", os.O_WRONLY | os.O_APPEND), 2)
    code = work()
    paths.write(f"{folder}/code", str(code))
    leave(code)


def _follow(folder: str) -> int:
    print("If this call times out, the stage goes on. Run it again to follow it.", flush=True)
    with (
        open(f"{folder}/lock") as lock,
        open(f"{folder}/stdout", "rb") as out,
        open(f"{folder}/stderr", "rb") as err,
    ):
        has_ended = False
        while not has_ended:
            time.sleep(POLL_SECONDS)
            has_ended = _can_lock(lock)
            for source, target in ((err, sys.stderr), (out, sys.stdout)):
                target.buffer.write(source.read())
                target.flush()
    return int(paths.text(f"{folder}/code") or 130)
