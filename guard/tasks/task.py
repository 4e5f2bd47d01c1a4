"""A task: its journal, the records that are views of it, and the change that it answers for."""

import fcntl
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from guard import git, layout, migrations
from guard.errors import Declined, GuardError
from guard.evidence import base, landing, records, signing, trees, verdict
from guard.evidence.base import Base, Start
from guard.evidence.change import Change
from guard.evidence.records import Records
from guard.policy import Policy, Scope
from guard.repo import Repo
from guard.secrets.masker import Masker
from guard.settings import Settings
from guard.tasks import branches
from guard.tasks.journal import Journal
from guard.util import documents, paths
from guard.util.json_objects import Json

IGNORED = [f"/{name}\n" for name in layout.UNCOMMITTED] + [f"!/{name}\n" for name in layout.COMMITTED]
GITIGNORE = "".join(IGNORED)
EDITABLE = ("task.md", "plan.json")  # a person may edit these, and `guard approve` then takes them over
PATH_FIELDS = ("files_to_edit", "do_not_edit", "changed_files", "needs_files", "file", "path")


class Busy(Declined):
    """Another process holds the task."""


class Task:
    """Its base is looked up once, and its change is cached until `refresh`."""

    def __init__(self, repo: Repo, name: str) -> None:
        self.repo = repo
        self.root = repo.root
        self.name = name
        self.id, _, self.attempt = name.partition("@")
        self.folder = repo.path(f"{layout.TASKS}/{self.id}")
        self.settings = Settings(repo.read_policy)
        self.reload()

    def reload(self) -> None:
        self.journal = Journal(self.repo, self.name)
        self.edited: list[str] = []
        for name in ("records", "start", "change"):
            vars(self).pop(name, None)
        if not self.journal.last("made") and self.has("task.md"):
            self.journal.entries += migrations.journal(self.repo, self.id)

    @cached_property
    def records(self) -> Records:
        """The journal's records. One that differs on disk counts only if it came from a remote."""
        since = self.journal.last("made")
        found = Records(self.id, {each["name"]: each["record"] for each in self.journal.all("record", since)})
        for name in layout.RECORDS if self.is_here else ():
            on_disk = self._on_disk(name, found[name])
            if on_disk in ({}, found[name]) or self.journal.last("record", name=name, record=on_disk):
                continue
            blob = git.run(self.root, "hash-object", self.file(name))
            if on_disk and is_on_a_remote(self.repo, found.path(name), blob):
                found.by_name[name] = on_disk
                self.journal.entries.append({"kind": "record", "name": name, "record": found[name]})
            elif name in EDITABLE:
                self.edited.append(name)
        return found

    def record(self, name: str, fields: Json) -> None:
        """Make a record or, with no fields, withdraw it."""
        uid = {key: value for key, value in self.records["task.md"].items() if key == "uid"}
        record = fields and fields | {"version": documents.FORMAT_VERSION, "task": self.id, **uid}
        if record and name in layout.DECISIONS:
            approvers = Settings.of_base(self.repo, self.start.policy)["protected-files"]["approvers"]
            record = signing.sign(self.repo, record | {"time": records.now()}, approvers)
        if record or self.records[name]:
            self.journal.add("record", name=name, record=record)
        self.records.by_name[name] = record
        self.edited = [each for each in self.edited if each != name]
        self._write_record(name)

    def write_records(self) -> None:
        """Whatever else has written a record, the journal's version replaces it."""
        for name in {*layout.RECORDS, *self.records.by_name} - set(self.edited):
            if self._on_disk(name, self.records[name]) != self.records[name]:
                self._write_record(name)

    def _write_record(self, name: str) -> None:
        if self.records[name]:
            self.write(name, records.dump(name, self.records[name]))
        else:
            paths.remove(self.file(name))

    def _on_disk(self, name: str, expected: Json) -> Json | None:
        """What a record's file says, whatever a formatter has done to it. None if it is broken."""
        data = paths.read(self.file(name))
        if expected and data == records.dump(name, expected).encode(errors="replace"):
            return expected
        try:
            return {} if data is None else records.parse(data, name)
        except GuardError:
            return None

    def file(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def has(self, name: str) -> bool:
        return os.path.exists(self.file(name))

    def write(self, name: str, content: str) -> None:
        if paths.text(self.file(".gitignore")) != GITIGNORE:
            paths.write(self.file(".gitignore"), GITIGNORE)
        paths.write(self.file(name), content.encode(errors="replace"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        with lock(self.repo, self.name):
            self.reload()
            self.remove_reproduction()
            yield

    def remove_reproduction(self) -> None:
        """Take away the test that a review added, unless someone has changed it."""
        if added := self.reproduction():
            if self.repo.text(added["path"]) == added["content"]:
                paths.remove(self.repo.path(added["path"]))
            self.journal.add("reproduced")
            self.refresh()

    def reproduction(self) -> Json:
        """The test that a review has added to the work tree, and not yet removed."""
        return self.journal.last("reproducing", self.journal.last("reproduced"))

    @cached_property
    def base(self) -> Base | None:
        return base.find(self.repo)

    @cached_property
    def start(self) -> Start:
        """A task that was made on the base branch keeps its start only there: elsewhere CI would not."""
        has_left = self.base and self.base.branch != self.repo.branch()
        pinned = (self.journal.last("moved") if has_left else self.journal.last_of("made", "moved")).get(
            "start"
        )
        return base.start_of_work(self.repo, self.base, pinned or "")

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.settings.rules(), self.repo)

    @cached_property
    def change(self) -> Change:
        """All that the work tree holds beyond the task's start, without the person's own files."""
        return Change(self.repo, self.start.commit, trees.of_work_tree(self.repo, self.theirs()))

    def theirs(self) -> dict[str, str]:
        """The untracked files outside the plans that the person has seen, with the versions they had then."""
        files: dict[str, str] = self.journal.last("theirs").get("files", {})
        for scope in [self.records.scope(), *branches.scopes(self.repo, merged_too=True)]:
            files = {path: files[path] for path in files if not scope.covers(path, self.policy)}
        return files

    @property
    def risk_settings(self) -> Json:
        return self.settings.risk(self.records.risk())

    def present(self) -> list[str]:
        """The person's files that are in the work tree, and no part of the change."""
        return [path for path in self.theirs() if path not in self.change.paths and self.repo.has(path)]

    def has_tree(self, tree: str) -> bool:
        """`git gc` may have taken a tree that the journal names."""
        return bool(tree and git.ask(self.root, "rev-parse", "--quiet", "--verify", f"{tree}^{{tree}}"))

    @cached_property
    def masker(self) -> Masker:
        return Masker(self.repo, afresh=True, base_commit=self.start.policy)

    def refresh(self) -> None:
        """Forget what was read from the work tree, since files may have changed."""
        for name in ("change", "masker"):
            vars(self).pop(name, None)

    def redact(self, value: Json) -> Json:
        """Fields for a record: without secret values, and without this machine's paths."""

        def clean(part: object, key: str) -> object:
            if isinstance(part, dict):
                return {name: clean(inner, name) for name, inner in part.items()}
            if isinstance(part, list):
                return [clean(inner, key) for inner in part]
            if not isinstance(part, str):
                return part
            text = (part if key in PATH_FIELDS else self.masker.mask(part)).replace(f"{self.root}/", "")
            return re.sub(rf"(?<![\w.-]){re.escape(paths.home())}/", "~/", text)

        return {key: clean(part, key) for key, part in value.items()}

    @property
    def closed(self) -> str:
        """How the task was ended, if it was: as `completed` or `abandoned`."""
        since = self.journal.last_of("made", "reopened")
        return str(self.journal.last("closed", since).get("outcome", ""))

    @property
    def is_queued(self) -> bool:
        return bool(self.journal.last("queued", self.journal.last("closed")))

    @property
    def push_to(self) -> str:
        """The pull request's branch, where the task's own has another name."""
        return str(self.journal.last("moved").get("push_to") or "")

    @property
    def branch(self) -> str:
        """The branch that lists it, this one first; or else the one that it was made on."""
        here = self.repo.branch()
        holders = branches.holding(self.repo, self.name) or [self.journal.last("made").get("branch", here)]
        return here if here in holders else holders[-1]

    @property
    def is_here(self) -> bool:
        """Whether no other branch has it open. One made on the base branch goes where it is taken."""
        holders = branches.holding(self.repo, self.name)
        if not holders:
            return self.has("task.md")
        return self.repo.branch() in holders or bool(self.base and holders == [self.base.branch])

    @property
    def is_open(self) -> bool:
        return self.is_here and not (self.closed or self.has_landed)

    @cached_property
    def has_landed(self) -> bool:
        since = self.journal.last("bound").get("base")
        if not self.base or not self.records["plan.json"] or since == self.base.commit:
            return False
        history = [self.base.commit, *([f"^{since}"] if since else [])]
        tasks = {self.id: self.records.identity()}
        return bool(landing.landed(self.repo, tasks, *history, with_tests=self.base.name == self.branch))

    def approval_fault(self) -> str:
        fault = verdict.approval_fault(self.records, self.settings)
        return f"has a {self.edited[0]} that was edited by hand" if self.edited else fault

    def others(self) -> list[Records]:
        """The change's other tasks, except those that a switch of branch has left behind, uncommitted."""
        found = self.change.tasks(leaving_out=self.id)
        committed = git.files_at(self.root, "HEAD", [each.path("task.md") for each in found])
        return [
            each for each in found if each.path("task.md") in committed or Task(self.repo, each.task).is_here
        ]

    def bind(self) -> None:
        """Make this the current branch's task and, if its plan is in force, hold the branch to it."""
        branches.add(self.repo, self.repo.branch(), self.name)
        branches.drop(self.repo, self.name, keeping=self.repo.branch())
        if self.approval_fault():
            return
        unlisted = [each for each in self.others() if each.task not in branches.tasks_of(self.repo)]
        in_force = [each for each in unlisted if not verdict.approval_fault(each, self.settings)]
        in_force.append(self.records)
        scopes = {each.task: each.scope_entries() | {"identity": each.identity()} for each in in_force}
        earlier = self.journal.last("bound")
        if scopes != earlier.get("scopes"):
            first_base = earlier.get("base") or (self.base and self.base.commit)
            self.journal.add("bound", scopes=scopes, base=first_base)

    def scopes(self) -> list[Scope]:
        """The sum of the branch's plans, as far as they are in force."""
        own = [] if self.approval_fault() else [self.records.scope()]
        return [each for each in branches.scopes(self.repo) if not (own and each.task == self.id)] + own

    def reopen(self) -> None:
        """Open a closed task again, as when a rebase has made its review stale."""
        if self.closed == "abandoned":
            raise Declined(f"task {self.id} was abandoned. Start another with `guard plan SENTENCE`.")
        if self.closed:
            self.journal.add("reopened")

    def command(self, *words: str) -> str:
        """A command of guard's to paste. It names the task only where that is needed."""
        here = Repo.holding(os.getcwd())
        is_implied = here and here.root == self.root and branches.tasks_of(here)[-1:] == [self.name]
        at = 2 if words[0] == "waive" else 1
        return shlex.join(["guard", *words[:at], *([] if is_implied else [self.id]), *words[at:]])

    def in_folder(self, command: str) -> str:
        """Any other command to paste, with a `cd` to the task's work tree if we are elsewhere."""
        return command if os.getcwd() == self.root else f"cd {shlex.quote(self.root)} && {command}"


def is_on_a_remote(repo: Repo, path: str, blob: str) -> bool:
    """Whether a version of a record has come from another clone."""
    return bool(git.run(repo, "log", "--remotes", "--format=%h", "-1", f"--find-object={blob}", "--", path))


@contextmanager
def lock(repo: Repo, name: str) -> Iterator[None]:
    """The operating system keeps the lock, and frees it however the holder ends."""
    os.makedirs(f"{repo.store}/journal", exist_ok=True)
    with open(f"{repo.store}/journal/{name}.jsonl", "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy(f"{name} is busy: another stage is already running. Wait for it to end.") from None
        yield
