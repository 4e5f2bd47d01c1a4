"""Recent refusals, and `guard log`. Only rules and paths are kept: a command's text could hold a secret."""

import json
import os
import time

from guard import state
from guard.repo import Repo
from guard.rules import Finding
from guard.util import paths, screen
from guard.util.json_objects import Json, load_object

MAX_BYTES = 100_000  # for the file and for its one predecessor
COLUMNS = ("time", "source", "rule", "path", "message")


def _file(repo: Repo) -> str:
    """A clone in which guard was never used is left as it is."""
    if os.path.isdir(repo.store):
        return f"{repo.store}/refusals.jsonl"
    return f"{state.folder()}/{state.note_of(repo.root, 'refusals')}"


def record(repo: Repo, source: str, verdict: str, findings: list[Finding]) -> None:
    file = _file(repo)
    now = time.strftime("%FT%TZ", time.gmtime())
    head = {"time": now, "source": source, "verdict": verdict, "branch": repo.branch()}
    state.make(os.path.dirname(file))
    try:
        with open(file, "a") as log:
            log.writelines(json.dumps(head | vars(found)) + "\n" for found in findings)
        if os.path.getsize(file) > MAX_BYTES:
            os.replace(file, f"{file}.old")
    except OSError:  # the refusal stands without its entry
        return


def rows(repo: Repo) -> list[Json]:
    text = paths.text(f"{_file(repo)}.old") + paths.text(_file(repo))
    return [row for row in map(load_object, os.fsencode(text).splitlines()) if row]


def run(count: int, form: str) -> int:
    recent = rows(Repo.here())[-count:] if count > 0 else []
    if form == "json":
        screen.data({"refusals": recent})
    elif recent:
        screen.table([[row.get(column, "") for column in COLUMNS] for row in recent])
    else:
        screen.say("No refusals yet.")
    return 0
