"""Ends every process that a run started.

As a program, it waits beside a run for its stage to die, by however hard a kill, and then does so.
"""

import contextlib
import glob
import os
import signal
import sys
import time

MARKER = "GUARD_RUN"
GRACE_SECONDS = 3


def end(token: str, group: int = 0) -> None:
    """End a process group, and each process that left it but whose MARKER starts with `token`.

    They are asked first, since a client that is killed leaves its sandbox's placeholder files behind.
    """
    entry = f"{MARKER}={token}".encode()
    deadline = time.monotonic() + GRACE_SECONDS
    marked = _marked(entry)
    _send(signal.SIGTERM, group, marked)
    while marked and time.monotonic() < deadline:
        time.sleep(0.05)
        marked = _marked(entry)
    _send(signal.SIGKILL, group, marked)


def _send(number: int, group: int, pids: set[int]) -> None:
    for target in {*pids, -group} - {0}:
        with contextlib.suppress(OSError):
            os.kill(target, number)


def _marked(entry: bytes) -> set[int]:
    if sys.platform == "darwin":
        import subprocess

        rows = subprocess.run(["ps", "-axEww", "-o", "pid=,command="], capture_output=True).stdout
        return {int(row.split()[0]) for row in rows.splitlines() if b" " + entry in row} - {os.getpid()}
    found = set()
    for path in glob.glob("/proc/[0-9]*/environ"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if b"\0" + entry in b"\0" + file.read():
                found.add(int(path.split("/")[2]))
    return found - {os.getpid()}


if __name__ == "__main__":
    end(sys.argv[1], int(sys.stdin.read() or 0))
