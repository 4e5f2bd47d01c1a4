"""The user's private folder, where the agent's hook keeps snapshots and notes. No agent may read it."""

import json
import os
from collections.abc import Callable
from os.path import dirname, isabs, realpath
from zlib import crc32

from guard import __version__
from guard.util import paths
from guard.util.json_objects import Json, load_object


def folder() -> str:
    named = os.environ.get("XDG_STATE_HOME", "")
    return realpath(f"{named if isabs(named) else paths.home() + '/.local/state'}/guard")


def key(text: str) -> str:
    """A file name that stands for a path or an id."""
    return f"{crc32(os.fsencode(text)):08x}"


def make(inner: str) -> bool:
    """Make the folder, and one within it. Returns whether that can be written."""
    try:
        os.makedirs(folder(), 0o700, exist_ok=True)
        os.makedirs(inner, exist_ok=True)
    except OSError:
        return False
    return os.access(inner, os.R_OK | os.W_OK)


def write(name: str, content: str | bytes) -> None:
    os.makedirs(folder(), 0o700, exist_ok=True)
    paths.write(f"{folder()}/{name}", content, mode=0o600)


def forget(name: str) -> None:
    if os.access(f"{folder()}/{dirname(name)}", os.W_OK):
        paths.remove(f"{folder()}/{name}")


def recall(name: str) -> Json:
    """A note. One that is missing, damaged or out of reach is empty."""
    try:
        return load_object(paths.read(f"{folder()}/{name}")) or {}
    except OSError:
        return {}


def note(name: str, value: Json) -> None:
    """Keep a note, if any sandbox allows that. On a full disk an empty one takes its place."""
    for content in (json.dumps(value), ""):
        try:
            write(name, content)
            return
        except OSError:
            continue


def cached(kind: str, source: str, work: Callable[[], Json]) -> Json:
    """What `work` makes of a text. The libraries that parse one take longer to load than guard to answer."""
    name = note_of(source, kind)
    known = recall(name)
    if known.get("source") != [__version__, source]:
        known = {"source": [__version__, source], "result": work()}
        note(name, known)
    return dict(known["result"])


def note_of(root: str, kind: str) -> str:
    """The name of a work tree's note."""
    return f"notes/{key(root)}.{kind}"
