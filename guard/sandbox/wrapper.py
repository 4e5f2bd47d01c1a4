"""The one wrapper: runs a command line under Landlock on Linux, or Seatbelt on macOS.

`guard confine COMMAND` takes its boundary from a variable, since Claude Code can give it nothing else.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator
from os.path import isdir, islink

from guard.errors import GuardError
from guard.util import paths
from guard.util.json_objects import Json

VARIABLE = "GUARD_CONFINE"
NAME = "Seatbelt" if sys.platform == "darwin" else "Landlock"
OLDEST_LANDLOCK = 2  # the first version refuses every rename across folders
# Seatbelt refuses a setuid program, and many tools start `ps`.
PROFILE = """(version 1) (allow default) (deny file-write*)
(allow process-exec (with no-sandbox) (literal "/bin/ps"))"""


def variable(boundary: Json, **more: object) -> dict[str, str]:
    """Without `is_confined`, only the variables are taken away. An `exempt` command line keeps all."""
    return {VARIABLE: json.dumps({"shell": "sh", "is_confined": True, "exempt": []} | boundary | more)}


def run(command: str) -> int:
    """Become the shell that runs the command."""
    given = json.loads(os.environ.pop(VARIABLE))
    argv = ["sh", "-c", command]
    if command not in given["exempt"]:
        argv[0] = given["shell"]
        for name in given["variables"]:
            os.environ.pop(name, None)
        if given["is_confined"] and sys.platform == "darwin":
            argv = [*seatbelt(given), *argv]
        elif given["is_confined"]:
            _enter_landlock(given["writable"], given["hidden"], given["read_only"])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execvp(argv[0], argv)


def seatbelt(boundary: Json) -> list[str]:
    """The words that start a command under Seatbelt. Paths are parameters, so they stay text."""
    rules = [("allow file-write*", path) for path in boundary["writable"]]
    rules += [("deny file-write*", path) for path in boundary["read_only"]]
    rules += [("deny file-read-data file-write*", path) for path in boundary["hidden"]]  # the last match wins
    profile = PROFILE
    parameters = []
    for number, (rule, path) in enumerate(rules):
        profile += f'\n({rule} (subpath (param "PATH_{number}")))'
        parameters += ["-D", f"PATH_{number}={path}"]
    return ["/usr/bin/sandbox-exec", "-p", profile, *parameters]


def _enter_landlock(writable: list[str], hidden: list[str], read_only: list[str]) -> None:
    """Landlock grants a folder with all that it holds, so only a mount can close a path within one."""
    from landlock import FSAccess, Ruleset, landlock_abi_version

    from guard.sandbox import mounts

    if landlock_abi_version() < OLDEST_LANDLOCK:
        raise GuardError("this kernel's Landlock is too old. It needs Linux 5.19 or later.")
    mounts.close([path for path in hidden if paths.is_within(path, writable)], read_only)
    handled = FSAccess.all() & ~(FSAccess.EXECUTE | FSAccess.READ_DIR | FSAccess.IOCTL_DEV)
    ruleset = Ruleset(handled)
    grants = [(path, FSAccess.READ_FILE) for path in _all_but("/", hidden)]
    grants += [(path, handled if isdir(path) else handled & FSAccess.all_file()) for path in writable]
    for path, rights in grants:
        try:
            ruleset.allow(path, rules=rights)
        except (FileNotFoundError, PermissionError):  # it has just gone, or is not ours to read anyway
            continue
    ruleset.apply()


def _all_but(path: str, hidden: list[str]) -> Iterator[str]:
    """The fewest paths that cover all of `path` except the hidden ones."""
    within = [each for each in hidden if paths.is_within(each, [path])]
    if not within:
        yield path
    elif path not in within:
        names = {(paths.relative(each, path) or "").partition("/")[0] for each in within}
        names.update(os.listdir(path) if os.access(path, os.R_OK) else ())  # /home may not be listed
        for inner in (os.path.join(path, name) for name in names):
            if not islink(inner):  # a grant would go to where it leads, which may hold a hidden file
                yield from _all_but(inner, within)
