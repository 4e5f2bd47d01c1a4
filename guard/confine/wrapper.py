"""The one wrapper: runs a command line under Landlock on Linux, or Seatbelt on macOS.

`guard confine COMMAND` takes its boundary from a variable, since Claude Code can give it nothing else.
"""

import os
import signal
import sys
from collections.abc import Iterator

from guard.errors import GuardError
from guard.machine import scratch
from guard.util import paths
from guard.util.json_objects import load_object

VARIABLE = "GUARD_CONFINE"
NAME = "Seatbelt" if sys.platform == "darwin" else "Landlock"
OLDEST_LANDLOCK = 2  # the first version refuses every rename across folders


def run(command: str) -> int:
    """Become the shell that runs the command. With `writable` null, only the variables are taken away."""
    given = load_object(os.fsencode(os.environ.pop(VARIABLE, "")))
    if given is None:
        raise GuardError(f"`guard confine` is started by the stages, which set {VARIABLE}.")
    for name in given["variables"]:
        os.environ.pop(name, None)
    argv = [given["shell"], "-c", command]
    if given["writable"] is not None and sys.platform == "darwin":
        argv = [*seatbelt(given["writable"], given["hidden"]), *argv]
    elif given["writable"] is not None:
        _enter_landlock(given["writable"], given["hidden"])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execvp(argv[0], argv)


def seatbelt(writable: list[str], hidden: list[str]) -> list[str]:
    """The words that start a command under Seatbelt. Paths are parameters, so they stay text."""
    profile = ["(version 1)", "(allow default)", "(deny file-write*)"]
    rules = [("allow file-write*", path) for path in writable]
    rules += [("deny file-write*", path) for path in scratch.programs_in(writable)]
    rules += [("deny file-read-data file-write*", path) for path in hidden]  # the last match wins
    parameters = []
    for number, (rule, path) in enumerate(rules):
        profile.append(f'({rule} (subpath (param "PATH_{number}")))')
        parameters += ["-D", f"PATH_{number}={path}"]
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(profile), *parameters]


def _enter_landlock(writable: list[str], hidden: list[str]) -> None:
    from landlock import FSAccess, Ruleset, landlock_abi_version

    if landlock_abi_version() < OLDEST_LANDLOCK:
        raise GuardError("this kernel's Landlock is too old. It needs Linux 5.19 or later.")
    _close_within(writable, hidden)
    handled = FSAccess.all() & ~(FSAccess.EXECUTE | FSAccess.READ_DIR | FSAccess.IOCTL_DEV)
    ruleset = Ruleset(handled)
    grants = [(path, FSAccess.READ_FILE) for path in _all_but("/", hidden)]
    grants += [(path, handled if os.path.isdir(path) else handled & FSAccess.all_file()) for path in writable]
    for path, rights in grants:
        try:
            ruleset.allow(path, rules=rights)
        except (FileNotFoundError, PermissionError):  # it has just gone, or is not ours to read anyway
            continue
    ruleset.apply()


def _close_within(writable: list[str], hidden: list[str]) -> None:
    """Landlock grants a folder with all that it holds, so mounts close the credentials and programs in it.

    The work tree is left as it is: Claude Code's hook runs in the wrapper too, and must see the secrets.
    """
    shared = scratch.shared(writable)
    covered = [
        path for path in hidden if paths.is_within(path, shared) and not paths.is_within(path, writable[:1])
    ]
    programs = scratch.programs_in(writable)
    if covered or programs:
        from guard.confine import mounts

        mounts.close(covered, programs)


def _all_but(path: str, hidden: list[str]) -> Iterator[str]:
    """The fewest paths that cover all of `path` except the hidden ones."""
    within = [each for each in hidden if paths.relative(each, path) is not None]
    if not within:
        yield path
    elif path not in within and os.access(path, os.R_OK):
        for entry in os.scandir(path):
            if not entry.is_symlink():  # a grant would go to where it leads, which may hold a hidden file
                yield from _all_but(entry.path, within)
    elif path not in within:  # a folder that cannot be listed, as /home on a shared machine
        for name in {(paths.relative(each, path) or "").partition("/")[0] for each in within}:
            yield from _all_but(os.path.join(path, name), within)
