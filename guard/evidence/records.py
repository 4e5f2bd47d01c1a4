"""A task's records. `records.schema.json` lists their fields; one that is missing is an empty dictionary."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable
from datetime import datetime, timezone

from guard import layout
from guard.errors import GuardError
from guard.policy import Scope
from guard.settings import RISKS
from guard.util import documents
from guard.util.json_objects import Json

KINDS = {
    "plan.json": "plan",
    "plan-approved": "approval",
    "review.json": "review",
    "test-result.json": "tests",
    "review-waived": "waiver",
    "tests-waived": "waiver",
}
HINT = "Restore it, or delete it and run the command that writes it."


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def parse(data: bytes, path: str, kind: str = "") -> Json:
    """Read a record. That of task.md is its front matter, and under "goal" the text after it."""
    text = documents.decode(data, path)
    if path.endswith("task.md"):
        if not (parts := re.fullmatch(r"(\s*---\s*\n.*?)\n---[ \t]*\n(.*)", text, re.DOTALL)):
            raise GuardError(f"a record is broken: {path} lacks its `---` header. Restore the file.")
        header = documents.parse_yaml(parts[1], path, "records#task")
        return {"risk": RISKS[-1], "created": ""} | header | {"goal": parts[2].strip()}
    try:
        record: Json = documents.parse_json(text, path)
    except GuardError as error:
        raise GuardError(f"a record is broken: {error} {HINT}") from None
    documents.check_version(record, path)
    kind = kind or KINDS.get(path.rpartition("/")[2], "working")
    if found := documents.fault(record, documents.schema(f"records#{kind}")):
        raise GuardError(f"a record is broken: {path}: {found[1]} {HINT}")
    return record


def dump(name: str, record: Json) -> str:
    if name != "task.md":
        return documents.dump(record)
    head = "".join(f"{key}: {documents.dump(value)}" for key, value in record.items() if key != "goal")
    return f"---\n{head}---\n\n{record['goal']}\n"


class Records:
    def __init__(self, task: str, by_name: dict[str, Json]) -> None:
        self.task = task
        self.by_name = by_name

    @staticmethod
    def of_files(task: str, read: Callable[[str], bytes | None]) -> Records:
        """A broken record is an error."""
        records = Records(task, {})
        for name in layout.RECORDS:
            if (data := read(records.path(name))) is not None:
                records.by_name[name] = parse(data, records.path(name))
        return records

    def __getitem__(self, name: str) -> Json:
        return self.by_name.get(name, {})

    def path(self, name: str) -> str:
        return f"{layout.TASKS}/{self.task}/{name}"

    def title(self) -> str:
        """The goal's first line, short enough for a commit's subject, and never cut within a word."""
        first_line = self["task.md"]["goal"].partition("\n")[0]
        title = textwrap.shorten(first_line, 72, placeholder="…", break_on_hyphens=False)
        return title if title.strip("…") else first_line.strip()[:72] or self.task

    def identity(self) -> str:
        """What distinguishes tasks that share an id: the `uid` or, in older records, a time."""
        header = self["task.md"]
        return str(header.get("uid") or self["plan-approved"].get("time") or header.get("created"))

    def is_only_for_review(self) -> bool:
        """Whether the task was made of a change that nobody has approved. It neither binds nor counts."""
        return self["plan.json"].get("unplanned") is True and not self["plan-approved"]

    def plan_hash(self) -> str:
        return documents.digest(self["plan.json"] or None)

    def risk(self) -> str:
        """The highest risk that the task, the plan or the approval names."""
        named = [self[name].get("risk", "low") for name in ("task.md", "plan.json", "plan-approved")]
        return str(max(named, key=RISKS.index))

    def scope_entries(self) -> Json:
        """The approved scope or, with no approval, the plan's."""
        source = self["plan-approved"] or self["plan.json"]
        return {key: source.get(key, []) for key in ("files_to_edit", "do_not_edit", "added", "drafts")}

    def scope(self) -> Scope:
        return Scope(self.task, self.scope_entries())
