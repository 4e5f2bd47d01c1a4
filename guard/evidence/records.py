"""A task's committed records, read from the work tree or from a commit and checked against their schemas."""

import functools
import re
import textwrap
import uuid
from collections.abc import Callable
from datetime import datetime, timezone
from typing import cast

from guard import layout
from guard.errors import GuardError
from guard.evidence.shapes import Approval, Plan, Review, TestResult
from guard.policy import Scope
from guard.settings import RISKS
from guard.util import documents
from guard.util.json_objects import Json, load_object

# Each record's schema, and the command that writes it.
KINDS = {
    "plan.json": ("plan", "guard-steps plan"),
    "plan-approved": ("approval", "guard approve"),
    "review.json": ("review", "guard-steps review"),
    "test-result.json": ("tests", "guard-steps test"),
    "review-waived": ("waiver", "guard waive review --reason TEXT"),
    "tests-waived": ("waiver", "guard waive tests --reason TEXT"),
}


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


@functools.lru_cache(maxsize=32)
def parse(data: bytes, path: str, kind: str, hint: str) -> Json:
    """Read a record. A stage asks for the same few many times, so the result is shared: do not change it."""
    try:
        record: Json = documents.parse_json(documents.decode(data, path), path)
    except GuardError as error:
        raise GuardError(f"a record is broken: {error} {hint}") from None
    documents.check_version(record, path)
    if found := documents.fault(record, documents.schema(f"records#{kind}")):
        raise GuardError(f"a record is broken: {path}: {found[1]} {hint}")
    return record


@functools.lru_cache(maxsize=32)
def _parse_header(text: str, path: str) -> Json:
    if not (parts := re.fullmatch(r"(\s*---\s*\n.*?)\n---[ \t]*\n(.*)", text, re.DOTALL)):
        raise GuardError(f"a record is broken: {path} lacks its `---` header. Restore the file.")
    header = documents.parse_yaml(parts[1], path, documents.schema("records#task"))
    return {"risk": RISKS[-1], "created": ""} | header | {"goal": parts[2].strip()}


def task_text(task: str, risk: str, goal: str) -> str:
    head = f'version: {documents.FORMAT_VERSION}\ntask: "{task}"\nrisk: {risk}\ncreated: "{now()}"'
    head += f'\nuid: "{uuid.uuid4().hex}"'
    return f"---\n{head}\n---\n\n{goal.strip()}\n"


class Records:
    """A task's records, read through `read(path)`. A broken record is an error."""

    def __init__(self, task: str, read: Callable[[str], bytes | None]) -> None:
        self.task = task
        self._read = read

    def path(self, name: str) -> str:
        return f"{layout.TASKS}/{self.task}/{name}"

    def has(self, name: str) -> bool:
        return self._read(self.path(name)) is not None

    def get(self, name: str) -> Json | None:
        if (data := self._read(self.path(name))) is None:
            return None
        kind, writer = KINDS[name]
        return parse(data, self.path(name), kind, f"Restore it, or delete it and run `{writer}`.")

    def plan(self) -> Plan:
        return cast(Plan, self.get("plan.json") or {})

    def approval(self) -> Approval:
        return cast(Approval, self.get("plan-approved") or {})

    def review(self) -> Review:
        return cast(Review, self.get("review.json") or {})

    def test_result(self) -> TestResult:
        return cast(TestResult, self.get("test-result.json") or {})

    def check(self) -> None:
        """Raise if any record is broken or from a newer guard."""
        for name in KINDS:
            self.get(name)
        if self.has("task.md"):
            self.header()

    def working(self, name: str) -> Json:
        """Read an answer that git ignores, such as implementation.json. A missing one has no fields."""
        hint = "Delete it; it is no evidence."
        return parse(self._read(self.path(name)) or b'{"version": 1}', self.path(name), "working", hint)

    def text(self, name: str) -> str:
        return documents.decode(self._read(self.path(name)) or b"", self.path(name))

    def header(self) -> Json:
        """The front matter of task.md, and under "goal" the text after it."""
        return _parse_header(self.text("task.md"), self.path("task.md"))

    def title(self) -> str:
        """The goal's first line, short enough for a commit's subject, and never cut within a word."""
        first_line = self.header()["goal"].partition("\n")[0]
        title = textwrap.shorten(first_line, 72, placeholder="…", break_on_hyphens=False)
        return title if title.strip("…") else first_line.strip()[:72] or self.task

    def identity(self) -> str:
        """Return what distinguishes tasks that share an id: the `uid` or, in older records, a time."""
        header = self.header()
        return str(header.get("uid") or self.approval().get("time") or header["created"])

    def is_only_for_review(self) -> bool:
        """Whether `review` made the task and nobody has approved it, so that it neither binds nor counts."""
        plan = load_object(self._read(self.path("plan.json"))) or {}
        return plan.get("unplanned") is True and not self.has("plan-approved")

    def plan_hash(self) -> str:
        return documents.digest(self.get("plan.json"))

    def risk(self) -> str:
        """Return the highest risk that the task, the plan or the approval names."""
        records = (self.header(), self.plan(), self.approval())
        return str(max((record["risk"] for record in records if record), key=RISKS.index))

    def scope(self) -> Scope | None:
        entries = self.scope_entries()
        return Scope(self.task, entries) if entries else None

    def scope_entries(self) -> Json | None:
        """Return the approved scope or, with no approval, the plan's."""
        if approval := self.approval():
            return approved_scope(approval)
        plan = self.plan()
        return scope_of(plan) if plan else None


def scope_of(plan: Plan | Approval) -> Json:
    return {"files_to_edit": plan["files_to_edit"], "do_not_edit": plan["do_not_edit"]}


def approved_scope(approval: Approval) -> Json:
    return scope_of(approval) | {"added": approval["added"], "drafts": approval["drafts"]}
