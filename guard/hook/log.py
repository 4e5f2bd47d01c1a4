"""Recent refusals, and `guard log`. Only rules and paths are kept: a command's text could hold a secret."""

import json
import os
import time

from guard.repo import Repo
from guard.rules import Finding
from guard.util import paths, screen
from guard.util.json_objects import Json, load_object

MAX_BYTES = 100_000  # for the file and for its one predecessor
COLUMNS = ("time", "source", "rule", "path", "message")


def record(repo: Repo, source: str, verdict: str, findings: list[Finding]) -> None:
    file = f"{repo.store}/refusals.jsonl"
    head = {
        "time": time.strftime("%FT%TZ", time.gmtime()),
        "source": source,
        "verdict": verdict,
        "branch": repo.branch(),
    }
    rows = [{key: text[:500] for key, text in (head | vars(found)).items()} for found in findings]
    try:
        os.makedirs(repo.store, exist_ok=True)
        with open(file, "a") as log:
            log.writelines(json.dumps(row) + "\n" for row in rows)
        if os.path.getsize(file) > MAX_BYTES:
            os.replace(file, f"{file}.old")
    except OSError:  # the refusal stands without its entry
        return


def rows(repo: Repo) -> list[Json]:
    data = b"".join(paths.read(f"{repo.store}/refusals.jsonl{suffix}") or b"" for suffix in (".old", ""))
    return [row for row in map(load_object, data.splitlines()) if row]


def run(count: int, form: str) -> int:
    recent = rows(Repo.here())[-count:] if count > 0 else []
    if form == "json":
        screen.data({"refusals": recent})
    elif recent:
        screen.table([[row.get(column, "") for column in COLUMNS] for row in recent])
    else:
        screen.say("No refusals yet.")
    return 0
