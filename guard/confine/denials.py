"""Reads a failed command's output for what the wrapper denied it, and gives the line that would allow it."""

import json
import os
import re

from guard import layout
from guard.confine.boundary import Boundary
from guard.machine import credentials
from guard.util import paths

FILE = f"{layout.POLICIES}/sandbox.yaml"
DENIED = re.compile(
    r"permission denied|operation not permitted|read-only file system|EACCES|EPERM|AccessDenied",
    re.IGNORECASE,
)
# In quotes a path may hold spaces.
PATH = re.compile(r"""['"`\u2018](/[^'"`\u2019\n]+)['"`\u2019]|(?<![\w/.])(/[^\s'"`:,()]+)""")
LINES_BEFORE = 3  # Cargo, for one, names the path some lines above the cause
FAILED = re.compile(r"fail|cannot|can't|could ?n.t|unable", re.IGNORECASE)
MAX_LINE = 2000
# By role, how a project switches the sandbox off, and in which file. The worker's commit has no switch.
SWITCHES = {
    "tester": ("`Sandbox: off` under the check's heading", ".ai/context/test-commands.md"),
    "setup": ("`worktree_setup: false`", FILE),
}


def line_to_add(output: str, boundary: Boundary) -> str | None:
    """The line for sandbox.yaml that gives the command what it lacked, if its output shows what that is."""
    lines = [line[:MAX_LINE] for line in output.splitlines()]
    for number, line in enumerate(lines):
        if not DENIED.search(line):
            continue
        before = lines[max(number - LINES_BEFORE, 0) : number]
        failures = [each for each in before if FAILED.search(PATH.sub("", each))]
        if not (named := _paths_in([line]) or _paths_in(failures)):
            continue
        path = named[-1]
        if hidden := [each for each in boundary.hidden if paths.is_within(path, [each])]:
            return _line("read", hidden[0])
        if programs := [each for each in boundary.read_only if paths.is_within(path, [each])]:
            return _line("write", programs[0])
        if not paths.is_within(path, boundary.writable) and (folder := _folder_to_open(path)):
            return _line("write", folder)
    return None


def advice(output: str, boundary: Boundary, role: str) -> str:
    """One sentence for a person, or nothing if the output shows no sign of the sandbox."""
    if line := line_to_add(output, boundary):
        return f"The sandbox denied it a path. If it should have that, add `{line}` {_in(FILE)}"
    if names := [name for name in boundary.variables if name in output]:
        line = f"variables: [{', '.join(names)}]"
        return f"The sandbox withheld a variable. If it should have that, add `{line}` {_in(FILE)}"
    if DENIED.search(output) and role in SWITCHES:
        switch, file = SWITCHES[role]
        return f"If the sandbox is the cause, run it unconfined: add {switch} {_in(file)}"
    return ""


def _in(file: str) -> str:
    return f"in {file}, and pass that change with `guard allow {file}`."


def _paths_in(lines: list[str]) -> list[str]:
    """The paths in these lines, except programs, which name themselves as in `/bin/sh: 1: ...`."""
    named = [os.path.realpath("".join(groups)) for line in lines for groups in PATH.findall(line)]
    return [path for path in named if not (os.path.isfile(path) and os.access(path, os.X_OK))]


def _folder_to_open(path: str) -> str | None:
    """The least that must be writable for a write to this path, unless that would fail anyway."""
    existing = path
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    if not os.access(existing, os.W_OK):
        return None
    parent = os.path.dirname(path)
    holds_the_home = paths.is_within(credentials.home(), [parent])
    return path if os.path.isdir(path) or holds_the_home else parent


def _line(key: str, path: str) -> str:
    at_home = paths.relative(path, credentials.home())
    shown = path if at_home is None else f"~/{at_home}"
    return f"{key}: [{json.dumps(shown, ensure_ascii=False)}]"
