"""The one append-only file that holds what has happened to a task. All else is worked out from it.

| Kind of entry | Written when |
|---|---|
| `made` | the task is made; `start` is its commit, if that is on the base branch |
| `record` | a stage or a decision makes the record `name` |
| `bound` | its scope comes into force, beside those of the branch's committed tasks |
| `present` | the task is made or planned, with the `edits` that were there already |
| `theirs` | a person has seen which untracked `files` are their own |
| `approved`, `allowed` | a person decides; an approval starts every count again |
| `asked` | someone gives `feedback` for a `stage`, or review comments bring `issues` |
| `started`, `ran`, `prompted` | a role is called, and has ended; a person is given its prompt |
| `failed` | a stage could not finish |
| `captured`, `reported` | those stages have finished, for the content that they name |
| `lost`, `reproducing`, `reproduced` | a run destroys work; a finding's test is added, and removed |
| `handed back` | a failure goes to the agent of a session, in place of a fixer |
| `phase`, `lane` | the next phase begins; a person picks a lane |
| `attempt`, `chosen` | a provider finishes its attempt; a person takes one over |
| `moved`, `set up`, `queued`, `notified` | it gets a worktree; the worker takes it, or calls a person |
| `closed`, `reopened` | a person ends it, or a stage runs again |
"""

import json
import os
import time

from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import Json, load_object


class Journal:
    """`name` is the task's id or, for an attempt, ID@PROVIDER. A damaged line is skipped."""

    def __init__(self, repo: Repo, name: str) -> None:
        self.file = f"{repo.store}/journal/{name}.jsonl"
        rows = map(load_object, (paths.read(self.file) or b"").split(b"\n"))
        self.entries = [entry for entry in rows if entry and "kind" in entry]
        self._saved = len(self.entries)

    def add(self, kind: str, **fields: object) -> None:
        self.entries.append({"kind": kind, "time": time.time(), **fields})
        self.save()

    def save(self) -> None:
        os.makedirs(os.path.dirname(self.file), exist_ok=True)
        with open(self.file, "a") as journal:
            journal.writelines(f"\n{json.dumps(entry)}" for entry in self.entries[self._saved :])
        self._saved = len(self.entries)

    def all(self, kind: str, since: Json | None = None, **fields: object) -> list[Json]:
        """The entries of a kind that have these fields, and that come after the entry `since`."""
        start = self.place(since) + 1 if since else 0
        of_kind = [each for each in self.entries[start:] if each["kind"] == kind]
        return [each for each in of_kind if fields.items() <= each.items()]

    def last(self, kind: str, since: Json | None = None, **fields: object) -> Json:
        return [{}, *self.all(kind, since, **fields)][-1]

    def last_of(self, *kinds: str) -> Json:
        return self.latest(*map(self.last, kinds))

    def latest(self, *entries: Json) -> Json:
        return max(entries, key=self.place)

    def place(self, entry: Json) -> int:
        return next((index for index, each in enumerate(self.entries) if each is entry), -1)
