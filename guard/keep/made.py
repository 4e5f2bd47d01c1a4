"""What an agent has made outside the project during its session, and so may delete again."""

import json
import os
import time

from guard.machine import scratch
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import load_object

MAX_ENTRIES = 200
CLOCK_SLACK = 0.05  # seconds by which a file's time may lag behind the clock

Entry = tuple[str, str, float]  # the session, the path and the time


def note(repo: Repo, session: str, places: list[str]) -> None:
    """Record the time for those of these paths that a call is about to make."""
    new = [
        _first_missing(place)
        for place in places
        if not os.path.lexists(place) and not scratch.is_temporary(place)
    ]
    if not new or not session:
        return
    entries = _entries(repo) + [(session, place, time.time() - CLOCK_SLACK) for place in dict.fromkeys(new)]
    try:
        paths.write(f"{repo.store}/made", json.dumps({"entries": entries[-MAX_ENTRIES:]}), durable=False)
    except OSError:  # then deleting them is left to a person
        return


def since(repo: Repo, session: str, path: str) -> float | None:
    """When the session made this path, or a folder above it."""
    times = [when for who, place, when in _entries(repo) if who == session and paths.is_within(path, [place])]
    return max(times, default=None)


def _entries(repo: Repo) -> list[Entry]:
    stored = load_object(paths.read(f"{repo.store}/made")) or {}
    return list(stored.get("entries", []))


def _first_missing(path: str) -> str:
    """The topmost folder that has to be made for a path."""
    path = path.rstrip("/")
    while not os.path.lexists(os.path.dirname(path)):
        path = os.path.dirname(path)
    return path
