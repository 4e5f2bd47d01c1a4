"""A task in this clone: its folder, its state, its lock, and the branch that it binds."""

import dataclasses
import fcntl
import os
import shlex
from contextlib import contextmanager

from guard import documents, git, invocation, layout, paths
from guard.errors import Declined
from guard.evidence import base, landing, signing, verdict
from guard.evidence.binding import Binding
from guard.evidence.change import Change
from guard.evidence.records import Records, now
from guard.evidence.state import State
from guard.hints import Iterator, Json
from guard.repo import Repo
from guard.settings import Settings

GITIGNORE = "".join(
    [*(f"/{name}\n" for name in layout.UNCOMMITTED), *(f"!/{name}\n" for name in layout.COMMITTED)]
)


class Busy(Declined):
    """Another process holds the task."""


class Task:
    def __init__(self, repo: Repo, task_id: str) -> None:
        self.repo = repo
        self.id = task_id
        self.folder = repo.path(f"{layout.TASKS}/{task_id}")
        self.records = Records(task_id, repo.read)
        self.settings = Settings(repo.read)
        self.state = self._load_state()

    def _load_state(self) -> State:
        """Records that came from another clone have no state; the stages work from the records."""
        if (stored := self.records.get("state.json")) is None:
            return State(self.id, self.repo.branch(), implemented=self.records.has("review.json"))
        known = {field.name for field in dataclasses.fields(State)}
        stored["id"] = self.id
        return State(**{key: value for key, value in stored.items() if key in known})

    def save(self) -> None:
        self.write("state.json", dataclasses.asdict(self.state))

    def file(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def write(self, name: str, content: str | Json) -> None:
        if not os.path.exists(self.file(".gitignore")):
            paths.write(self.file(".gitignore"), GITIGNORE)
        paths.write(self.file(name), content if isinstance(content, str) else documents.dump(content))

    def withdraw(self, name: str) -> None:
        """Remove a record that is about to be made again, and the report that rests on it."""
        for each in (name, "final-report.md"):
            paths.remove(self.file(each))

    def record(self, name: str, fields: Json) -> None:
        self.write(name, self.stamped(fields))

    def record_decision(self, name: str, fields: Json) -> None:
        """Signed, where the base lists approvers."""
        approvers = Settings.of_base(self.repo, self.start().policy).approvers()
        decision = self.stamped(fields | {"time": now()})
        self.write(name, signing.sign(self.repo, decision, approvers))
        self.state.decided_at = decision["time"]

    def record_plain_plan(self, summary: str, risk: str, scope: Json) -> None:
        """A plan that no planner wrote, and that is only a scope."""
        empty: Json = {"do_not_edit": [], "steps": [], "tests": [], "uncertain": []}
        self.record("plan.json", {"summary": summary, "risk": risk} | empty | scope)

    def stamped(self, fields: Json) -> Json:
        """A record, with the fields that every record has and that no answer can give."""
        return fields | {"version": documents.FORMAT_VERSION, "task": self.id}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the task. The operating system keeps the lock, and frees it however the holder ends."""
        with lock(self.repo, self.id):
            self.state = self._load_state()
            yield

    def start(self) -> base.Start:
        return base.start_of_work(self.repo, self.state.start)

    def change(self) -> Change:
        """All that the work tree holds beyond the task's start."""
        return Change.of_work_tree(self.repo, self.start().commit)

    def demands(self) -> Json:
        """The routing's row for this task's risk."""
        return self.settings.risk(self.records.risk())

    def approval_fault(self) -> str | None:
        return verdict.approval_fault(self.records, self.settings)

    def is_open_here(self) -> bool:
        return self.records.has("task.md") and not self.state.closed and not self.belongs_elsewhere()

    def belongs_elsewhere(self) -> bool:
        """Whether another branch has this task open. One made on the base branch goes where it is taken."""
        home = self.state.branch
        if home == self.repo.branch() or self.state.closed:
            return False
        target = base.find_base(self.repo)
        if target and target.is_branch(home):
            return False
        return bool(git.commit(self.repo.root, f"refs/heads/{home}"))

    def merged_into(self) -> base.Base | None:
        """The base, if it holds this task's review and is not the task's own branch."""
        target = base.find_base(self.repo)
        if not target or target.name == self.state.branch:
            return None
        return target if landing.reviewed_in(self.repo, target, self.records.path("")) else None

    def bind(self, scope: Json | None = None) -> None:
        """Make this the current branch's task, with a new scope or the one that it has."""
        old = Binding(self.repo, self.state.branch)
        binding = Binding(self.repo)
        if scope:
            landing.release(binding)
            target = base.find_base(self.repo)
            scope = scope | {"base": target and target.commit}
        binding.set(self.id, scope or binding.tasks.get(self.id) or old.tasks.get(self.id))
        if old.branch != binding.branch:
            Binding(self.repo, old.branch).drop(self.id)
            self.state.branch = binding.branch

    def reopen(self) -> None:
        """Work on a task that is done opens it again, since a rebase can make its evidence stale."""
        if self.state.state == "abandoned":
            raise Declined(f"task {self.id} was abandoned. Start another with `guard-steps plan SENTENCE`.")
        if not self.records.has("task.md"):
            cure = f"Go to the branch that has them, or run `guard-steps abandon {self.id}`."
            raise Declined(f"the records of {self.id} are not here. {cure}")
        self.state.closed = False

    def stage_command(self, stage: str, **variables: str) -> str:
        return invocation.of_stage(self.repo, stage, self.id, variables)

    def command(self, *words: str) -> str:
        """A command to paste that must run at the root of the task's own work tree."""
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
