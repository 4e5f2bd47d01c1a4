"""Ends every process that a run started.

As a program, it waits beside a run for its stage to die, by however hard a kill, and then does so.
"""

import contextlib
import glob
import os
import signal
import sys

MARKER = "GUARD_RUN"


def end(token: str, group: int = 0) -> None:
    """Kill a process group, and each process that left it but whose MARKER starts with `token`."""
    if group:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    ended = {os.getpid()}
    while marked := set(_marked(f"{MARKER}={token}".encode())) - ended:  # one may have forked meanwhile
        for pid in marked:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        ended |= marked


def _marked(entry: bytes) -> list[int]:
    if sys.platform == "darwin":
        import subprocess

        rows = subprocess.run(["ps", "-axEww", "-o", "pid=,command="], capture_output=True).stdout
        return [int(row.split()[0]) for row in rows.splitlines() if b" " + entry in row]
    found = []
    for path in glob.glob("/proc/[0-9]*/environ"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if b"\0" + entry in b"\0" + file.read():
                found.append(int(path.split("/")[2]))
    return found


if __name__ == "__main__":
    end(sys.argv[1], int(sys.stdin.read() or 0))
