"""Runs an agent or a check: with a time limit, unable to push, and leaving no process behind."""

import math
import os
import sys
import tempfile
import threading
import time
from subprocess import PIPE, Popen
from typing import IO, NamedTuple

from guard import git, state
from guard.sandbox import pushes, reaper
from guard.tasks.task import Task
from guard.util import screen
from guard.util.text import line, without_colours

MAX_OUTPUT_BYTES = 20_000_000  # of more than this, the end is kept
PROGRESS_SECONDS = 20
# Our own Make's variables would reach the project's `make test` as overrides. The last is one session's.
NOT_INHERITED = ("GUARD_MAKE_", "MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "GUARD_MASKED")

interrupted = threading.Event()  # Ctrl-C reaches the main thread only, which sets this for the others


class Finished(NamedTuple):
    code: int | None  # None: it ran out of time
    stdout: str
    stderr: str
    seconds: float


def environment(task: Task, role: str) -> dict[str, str]:
    env = {name: value for name, value in git.environment().items() if not name.startswith(NOT_INHERITED)}
    env |= pushes.dead_end(task.root, env)
    env.setdefault("PYTHONDONTWRITEBYTECODE", "1")  # where git does not ignore it, it would join the change
    return env | {"GUARD_ROLE": role, "GUARD_TASK": task.id}


def end_leftovers(task: Task) -> None:
    """End whatever an earlier run of this task left alive. Only the holder of its lock may call this."""
    reaper.end(state.key(task.folder))


def run(
    task: Task, label: str, argv: list[str], timeout: float, env: dict[str, str], stdin: str = ""
) -> Finished:
    token = state.key(task.folder) + os.urandom(4).hex()
    started = time.monotonic()
    guardian = [sys.executable, "-I", "-S", reaper.__file__, token]
    screen.say(line(f"{task.name}: {label} ..."))
    # Files, unlike pipes, cannot be held open by a process that the command leaves behind.
    with (
        tempfile.TemporaryFile() as prompt,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
        Popen(guardian, stdin=PIPE, bufsize=0, start_new_session=True) as watcher,
    ):
        prompt.write(stdin.encode(errors="replace"))
        prompt.seek(0)
        env = env | {reaper.MARKER: token}
        child = Popen(
            argv, stdin=prompt, stdout=out, stderr=err, cwd=task.root, env=env, start_new_session=True
        )
        try:
            assert watcher.stdin
            watcher.stdin.write(b"%d" % child.pid)
            code = _wait(task, label, child, out, timeout)
        finally:
            reaper.end(token, child.pid)
            watcher.kill()
            child.wait()
        return Finished(code, _tail(out), _tail(err), round(time.monotonic() - started, 1))


def _wait(task: Task, label: str, child: Popen[bytes], out: IO[bytes], timeout: float) -> int | None:
    """Now and then, show the time so far and the last whole line of the output."""
    waiter = threading.Thread(target=child.wait, daemon=True)  # with a time limit, `wait` only polls
    waiter.start()
    for second in range(1, math.ceil(timeout) + 1):
        if interrupted.is_set():
            raise KeyboardInterrupt
        waiter.join(1)
        if child.returncode is not None:
            return child.returncode
        if second % PROGRESS_SECONDS == 0:
            task.refresh()  # the run may have made a secret
            whole_lines = task.masker.mask(_tail(out, 20_000)).rpartition("\n")[0]
            last = whole_lines.strip().rpartition("\n")[2]
            screen.say(line(f"{task.name}: {label}, {second} s: {last[:70]}"))
    return None


def _tail(file: IO[bytes], most: int = MAX_OUTPUT_BYTES) -> str:
    """The command shares the file's position, so that is left alone."""
    size = os.fstat(file.fileno()).st_size
    return without_colours(os.pread(file.fileno(), most, max(size - most, 0)).decode(errors="replace"))
