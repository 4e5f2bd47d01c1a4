"""Reads a failed command's output for what the wrapper denied it, and gives the line that allows it."""

import json
import os
import re
from os.path import dirname, exists, isdir, isfile, realpath

from guard.sandbox.boundary import Boundary
from guard.util import paths

DENIED = re.compile(
    r"(?i)permission denied|operation not permitted|read-only file system|EACCES|EPERM|AccessDenied"
)
# In quotes a path may be relative, and may hold spaces.
PATH = r"""['"`\u2018]([^'"`\u2019\n]+)['"`\u2019]|(?<!\S)([\w.~-]*/[^\s'"`:,()]+)"""


def line_to_add(output: str, boundary: Boundary) -> str:
    """The line for sandbox.yaml that gives the command what it lacked, if its output shows what that is."""
    output = re.sub(r"\s+Caused by:\s+", " ", output)  # Cargo puts the cause on a row below the path
    for line in filter(DENIED.search, output.splitlines()):
        for quoted, bare in reversed(re.findall(PATH, line[:2000])):
            path = realpath(os.path.join(boundary.writable[0], quoted or bare))
            if found := _line_for(path, boundary):
                return found
    withheld = [name for name in boundary.variables if name in output]
    return f"variables: [{', '.join(withheld)}]" if withheld else ""


def _line_for(path: str, boundary: Boundary) -> str:
    for place in paths.with_parents(path):
        if place in boundary.hidden:
            return _line("read", place, boundary)
        if place in boundary.read_only:
            return _line("write", place, boundary)
    existing = next(filter(exists, paths.with_parents(path)), "/")
    is_program = isfile(path) and os.access(path, os.X_OK)  # it names itself, as in `/bin/sh: 1: ...`
    if is_program or paths.is_within(path, boundary.writable) or not os.access(existing, os.W_OK):
        return ""
    if not isdir(path) and not paths.is_within(paths.home(), [dirname(path)]):
        path = dirname(path)  # a tool that writes one file of a folder will write others
    return _line("write", path, boundary)


def _line(key: str, path: str, boundary: Boundary) -> str:
    shown = paths.relative(path, boundary.writable[0]) or paths.from_home(path)
    return f"{key}: [{json.dumps(shown, ensure_ascii=False)}]"
