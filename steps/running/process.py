"""Runs an agent or a check: with a time limit, unable to push, and leaving no process behind."""

import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from typing import IO

from guard.confine import pushes
from guard.evidence.task import Task
from guard.machine import scratch
from guard.util import documents, gitcall
from steps.running import reaper
from steps.running.progress import Progress

MAX_OUTPUT_BYTES = 20_000_000  # of more than this, the end is kept
# Our own Make's variables would reach the project's `make test` as overrides.
NOT_INHERITED = ("GUARD_MAKE_", "MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES")

interrupted = threading.Event()  # Ctrl-C reaches the main thread only, which sets this for the others


@dataclass
class Finished:
    code: int | None  # None: it ran out of time
    stdout: str
    stderr: str
    seconds: float


def environment(task: Task, role: str) -> dict[str, str]:
    """An agent's environment, in which git sends a push to this repository's remotes to a URL that fails."""
    env = {name: value for name, value in gitcall.environment().items() if not name.startswith(NOT_INHERITED)}
    env |= pushes.dead_end(task.repo.root, env)
    env |= scratch.pnpm_variables(task.repo.root)
    env.setdefault("PYTHONDONTWRITEBYTECODE", "1")  # where git does not ignore it, it would join the change
    place = {"GUARD_WORK_TREE": task.repo.root, "GUARD_BRANCH": task.state.branch}
    return env | place | {"GUARD_ROLE": role, "GUARD_TASK": task.id}


def end_leftovers(task: Task) -> None:
    """End whatever an earlier run of this task left alive. Only the holder of its lock may call this."""
    reaper.end(_token(task))


def _token(task: Task) -> str:
    return documents.digest(task.folder)[:16]


def run(
    task: Task, progress: Progress, argv: list[str], timeout: float, env: dict[str, str], stdin: str = ""
) -> Finished:
    token = _token(task) + os.urandom(4).hex()
    started = time.monotonic()
    guardian = [sys.executable, "-I", "-S", reaper.__file__, token]
    # Files, unlike pipes, cannot be held open by a process that the command leaves behind.
    with (
        tempfile.TemporaryFile() as prompt,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
        subprocess.Popen(guardian, stdin=subprocess.PIPE, bufsize=0, start_new_session=True) as watcher,
    ):
        prompt.write(stdin.encode(errors="replace"))
        prompt.seek(0)
        marked = env | {reaper.MARKER: token}
        root = task.repo.root
        child = subprocess.Popen(
            argv, stdin=prompt, stdout=out, stderr=err, cwd=root, env=marked, start_new_session=True
        )
        try:
            assert watcher.stdin
            watcher.stdin.write(b"%d" % child.pid)
            progress.start(err, out)
            code = _wait(child, progress, timeout)
        finally:
            reaper.end(token, child.pid)
            watcher.kill()
            child.wait()
            progress.end()
        return Finished(code, _tail(out), _tail(err), round(time.monotonic() - started, 1))


def _wait(child: subprocess.Popen[bytes], progress: Progress, timeout: float) -> int | None:
    waiter = threading.Thread(target=child.wait)  # wakes at once, where `wait(timeout)` polls
    waiter.start()
    started = time.monotonic()
    for second in range(1, math.ceil(timeout) + 1):
        waiter.join(started + second - time.monotonic())
        if not waiter.is_alive() or interrupted.is_set():
            break
        progress.tick(second)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return child.returncode


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
    return file.read().decode(errors="replace")
