"""Recent refusals. Only rules and paths are kept: a command's own text could hold a secret."""

import json
import os
import time

from guard.findings import Finding
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import load_object

MAX_BYTES = 100_000  # for the file and for its one predecessor
MAX_FIELD = 500


def record(repo: Repo, source: str, verdict: str, findings: list[Finding]) -> None:
    file = f"{repo.store}/refusals.jsonl"
    head = {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), "source": source, "verdict": verdict}
    head["branch"] = repo.branch()
    rows = [{key: text[:MAX_FIELD] for key, text in (head | found.fields()).items()} for found in findings]
    try:
        os.makedirs(repo.store, exist_ok=True)
        with open(file, "a", encoding="ascii") as log:
            log.write("".join(json.dumps(row) + "\n" for row in rows))
        if os.path.getsize(file) > MAX_BYTES:
            os.replace(file, f"{file}.old")
    except OSError:  # the refusal stands without its entry
        pass


def recent(repo: Repo, count: int) -> list[dict[str, str]]:
    rows = _rows(repo)
    return rows[max(len(rows) - count, 0) :]


def on_branch(repo: Repo, since: str) -> list[dict[str, str]]:
    """The current branch's refusals from a moment on. Other work trees write to the same log."""
    branch = repo.branch()
    second = since[: len("2000-01-01T00:00:00")]
    return [row for row in _rows(repo) if row.get("branch") == branch and row.get("time", "") >= second]


def _rows(repo: Repo) -> list[dict[str, str]]:
    data = b"".join(paths.read(f"{repo.store}/refusals.jsonl{suffix}") or b"" for suffix in (".old", ""))
    return [row for row in map(load_object, data.splitlines()) if row]
