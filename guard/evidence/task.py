"""A task in this clone: its folder, its state, its lock, and the branch that it binds."""

import dataclasses
import fcntl
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from guard import layout
from guard.errors import Declined
from guard.evidence import base, history, landing, signing, stage_commands, verdict, written
from guard.evidence.base import Base, Start
from guard.evidence.binding import Binding
from guard.evidence.change import Change
from guard.evidence.history import State
from guard.evidence.records import Records, now
from guard.evidence.secret_values import SecretValues
from guard.repo import Repo
from guard.settings import Settings
from guard.util import documents, git, paths
from guard.util.json_objects import Json, load_object

GITIGNORE = "".join(
    [*(f"/{name}\n" for name in layout.UNCOMMITTED), *(f"!/{name}\n" for name in layout.COMMITTED)]
)


class Busy(Declined):
    """Another process holds the task."""


class Task:
    """A task in this work tree. Its base is looked up once, and its change is cached until `refresh`."""

    def __init__(self, repo: Repo, task_id: str) -> None:
        self.repo = repo
        self.id = task_id
        self.folder = repo.path(f"{layout.TASKS}/{task_id}")
        self.log_file = f"{repo.git_dir}/guard/tasks/{task_id}.jsonl"
        self.records = Records(task_id, repo.read)
        self.settings = Settings.of_work_tree(repo)
        self._replay()

    def _replay(self) -> None:
        events = history.read(self.log_file)
        self._has_log = bool(events)
        self.state = State(self.repo.branch())
        for event in events or [self._without_a_log()]:
            self.state.apply(event)

    def _without_a_log(self) -> Json:
        """Make the first event from a stored state.json or, with none, from the records."""
        stored = load_object(self.repo.read(self.records.path("state.json"))) or {}
        documents.check_version(stored, self.records.path("state.json"))
        if documents.fault(stored, documents.schema("records#state")):
            stored = {"implemented": self.records.has("review.json")}
        return stored | {"event": "taken over"}

    def log(self, kind: str, **fields: object) -> None:
        """Note what has happened. This is the one writer of the log, and of state.json, its view."""
        if not self._has_log:
            history.append(self.log_file, dataclasses.asdict(self.state) | {"event": "taken over"})
            self._has_log = True
        event = {"event": kind, "time": now(), **fields}
        history.append(self.log_file, event)
        self.state.apply(event)
        view = {"version": documents.FORMAT_VERSION, "id": self.id}
        self.write("state.json", view | dataclasses.asdict(self.state))

    def take_over(self, state: State, **fields: object) -> None:
        """Replace the task's state with a new one, or with that of its copy in another work tree."""
        self._has_log = True
        self.log("taken over", **dataclasses.asdict(state) | fields)

    def file(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def write(self, name: str, content: str | Mapping[str, object]) -> None:
        if not os.path.exists(self.file(".gitignore")):
            paths.write(self.file(".gitignore"), GITIGNORE)
        data = (content if isinstance(content, str) else documents.dump(content)).encode(errors="replace")
        if name in layout.COMMITTED:
            written.note(self.repo, self.records.path(name), data)
        paths.write(self.file(name), data, durable=name in layout.COMMITTED)

    def forged(self) -> list[str]:
        """The names of the records that no stage wrote."""
        found = {path: self.repo.read(path) for path in map(self.records.path, layout.COMMITTED)}
        present = {path: content for path, content in found.items() if content is not None}
        return [os.path.basename(path) for path in written.forged(self.repo, present)]

    def delete_outdated(self, name: str) -> None:
        """Remove a record that is about to be made again, and the report that rests on it."""
        for each in (name, "final-report.md"):
            paths.remove(self.file(each))

    def record(self, name: str, fields: Mapping[str, object]) -> None:
        self.write(name, self.stamped(fields))

    def record_decision(self, name: str, fields: Mapping[str, object]) -> None:
        """Write a person's approval or waiver, signed if the base lists approvers."""
        approvers = Settings.of_base(self.repo, self.start.policy).approvers()
        decision = self.stamped({**fields, "time": now()})
        self.write(name, signing.sign(self.repo, decision, approvers))

    def record_plain_plan(self, summary: str, risk: str, scope: Json) -> None:
        """Write a plan that is only a scope, without asking a planner."""
        empty: Json = {"do_not_edit": [], "steps": [], "tests": [], "uncertain": []}
        self.record("plan.json", {"summary": summary, "risk": risk} | empty | scope)

    def stamped(self, fields: Mapping[str, object]) -> Json:
        """Add the version, the task's id and its uid to a record's fields."""
        uid = {key: value for key, value in self.records.header().items() if key == "uid"}
        return {**fields, "version": documents.FORMAT_VERSION, "task": self.id, **uid}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the task. The operating system keeps the lock, and frees it however the holder ends."""
        with lock(self.repo, self.id):
            self._replay()
            yield

    @cached_property
    def base(self) -> Base | None:
        return base.find_base(self.repo)

    @cached_property
    def start(self) -> Start:
        return base.start_of_work(self.repo, self.base, self.state.start)

    @cached_property
    def change(self) -> Change:
        """All that the work tree holds beyond the task's start."""
        return Change.of_work_tree(self.repo, self.start.commit)

    @cached_property
    def secret_values(self) -> SecretValues:
        return SecretValues(self.repo, self.settings, lambda: self.start)

    @cached_property
    def has_landed(self) -> bool:
        if not self.base or (identity := self.identity()) is None:
            return False
        return landing.has_landed(Binding(self.repo, self.state.branch), self.id, identity, self.base)

    def identity(self) -> str | None:
        """As `Records.identity`, or from the branch's binding if the records are not here."""
        if self.records.has("task.md"):
            return self.records.identity()
        return (Binding(self.repo, self.state.branch).tasks.get(self.id) or {}).get("identity")

    def refresh(self) -> None:
        """Forget the change and the secret values, since files may have changed."""
        vars(self).pop("change", None)
        vars(self).pop("secret_values", None)

    def risk_settings(self) -> Json:
        """The routing's row for this task's risk."""
        return self.settings.risk(self.records.risk())

    def approval_fault(self) -> str | None:
        return verdict.approval_fault(self.records, self.settings)

    def is_implemented(self) -> bool:
        """Whether the implementer has finished or, if none has run, someone has edited a planned file."""
        state = self.state
        scope = self.records.scope()
        if state.implemented:
            return True
        if any(run["wrote"] for run in state.runs):  # the implementer has begun, and not finished
            return False
        if not scope or state.earlier_work is None:  # new edits cannot be told from older ones
            return False
        new = [edit for edit in self.change.edits if [edit.path, edit.new] not in state.earlier_work]
        policy = self.settings.policy()
        return any(scope.covers(edit.path, policy) for edit in new)

    def is_open_here(self) -> bool:
        return self.records.has("task.md") and not self.state.closed and not self.belongs_elsewhere()

    def belongs_elsewhere(self) -> bool:
        """Whether another branch has this task open. One made on the base branch goes where it is taken."""
        branch = self.state.branch
        if branch == self.repo.branch() or self.state.closed:
            return False
        if self.base and self.base.is_branch(branch):
            return False
        return self.id not in Binding(self.repo).tasks and bool(
            git.commit(self.repo.root, f"refs/heads/{branch}")
        )

    def bind(self, scope: Json | None = None) -> None:
        """Make this the current branch's task, with a new scope or the one that it has."""
        here = Binding(self.repo)
        before = Binding(self.repo, self.state.branch)
        entry = here.tasks.get(self.id) or before.tasks.get(self.id)
        if scope:
            entry = self._binding_entry(scope, entry or {})
        here.set(self.id, entry)
        if before.branch != here.branch:
            Binding(self.repo, before.branch).drop(self.id)
            self.log("moved", branch=here.branch)

    def _binding_entry(self, scope: Json, earlier: Json) -> Json:
        """What the branch stores of this task: its scope, and what `landing` needs to know of it."""
        entry = scope | {"base": self.base and self.base.commit, "identity": self.records.identity()}
        if "beside" in earlier:
            entry.setdefault("beside", earlier["beside"])
        return entry

    def require_usable(self) -> None:
        if self.state.state == "abandoned":
            raise Declined(f"task {self.id} was abandoned. Start another with `guard-steps plan SENTENCE`.")
        if not self.records.has("task.md"):
            hint = f"Go to the branch that has them, or run `guard-steps abandon {self.id}`."
            raise Declined(f"the records of {self.id} are not here. {hint}")

    def reopen(self) -> None:
        """Open a closed task again, as when a rebase has made its review stale."""
        self.require_usable()
        if self.state.closed:
            self.log("reopened", closed=False)

    def stage_command(self, stage: str, **variables: str) -> str:
        return stage_commands.of_stage(self.repo, stage, self.id, variables)

    def command(self, *words: str) -> str:
        """Format a command to paste, with a `cd` to the task's work tree if we are elsewhere."""
        command = shlex.join(words)
        return command if os.getcwd() == self.repo.root else f"cd {shlex.quote(self.repo.root)} && {command}"


@contextmanager
def lock(repo: Repo, name: str) -> Iterator[None]:
    os.makedirs(f"{repo.git_dir}/guard/locks", exist_ok=True)
    with open(f"{repo.git_dir}/guard/locks/{name}", "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy(f"{name} is busy: another stage is already running. Wait for it to end.") from None
        yield
