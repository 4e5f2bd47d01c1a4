"""Proves a sandbox: a command starts in it, and fails to write a file that it could write outside."""

import errno
import functools
import json
import os
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence

from guard.clients import command_lines
from guard.confine import wrapper
from guard.machine import credentials

SECONDS = 30
# The namespaces that Claude Code asks bubblewrap for.
BUBBLEWRAP = "bwrap --ro-bind / / --dev /dev --unshare-net --unshare-pid --unshare-user --proc /proc sh -c"
CODEX = ["codex", "sandbox", "--permission-profile", ":read-only", "--", "sh", "-c"]


@functools.cache
def wrapper_holds() -> bool:
    nothing = {"shell": "sh", "writable": [], "hidden": [], "variables": []}
    return _holds(command_lines.arguments("confine"), {wrapper.VARIABLE: json.dumps(nothing)})


@functools.cache
def claude_holds() -> bool:
    """Whether the programs behind Claude Code's sandbox work. It exits 0 even if every command fails."""
    if sys.platform == "darwin":
        return wrapper_holds()  # both are Seatbelt
    return bool(shutil.which("socat")) and _holds(BUBBLEWRAP.split(), {})


@functools.cache
def codex_holds() -> bool:
    return _holds(CODEX, {})


def is_inside_a_sandbox() -> bool:
    """Whether something around this process keeps it from writing to a home folder that is its to write."""
    try:
        home = os.stat(credentials.home())
        if home.st_uid != os.getuid() or not home.st_mode & stat.S_IWUSR:
            return False
        with tempfile.NamedTemporaryFile(dir=credentials.home(), prefix=".guard-canary-"):
            return False
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)


def _holds(start: Sequence[str], variables: Mapping[str, str]) -> bool:
    """Whether a sandbox runs a command and stops its write. `start` takes the command as one more word."""
    with tempfile.TemporaryDirectory() as folder:
        canary = f"{folder}/canary"
        command = f"echo started; echo >{shlex.quote(canary)}"
        try:
            done = subprocess.run(
                [*start, command],
                env=os.environ | dict(variables),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired):
            return False
        return b"started" in done.stdout.split() and not os.path.exists(canary)
