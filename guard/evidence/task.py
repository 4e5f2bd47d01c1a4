"""A task in this clone: its folder, its state, its lock, and the branch that it binds."""

import dataclasses
import fcntl
import glob
import os
import re
import shlex
from contextlib import contextmanager

from guard import documents, git, layout, paths
from guard.errors import Declined, GuardError
from guard.evidence import base
from guard.evidence.binding import Binding
from guard.evidence.change import Change
from guard.evidence.records import Records
from guard.evidence.state import State
from guard.hints import Iterator, Json
from guard.repo import Repo
from guard.settings import Settings

ID = re.compile(r"\w[\w.-]{0,79}")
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

    def stamp(self) -> Json:
        """The fields that every record starts with."""
        return {"version": documents.FORMAT_VERSION, "task": self.id}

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
        return Change(self.repo, self.start().commit, git.snapshot(self.repo.root, self.repo.git_dir))

    def approvers(self) -> list[str]:
        """Those of the base, which CI will hold a decision to, or in the adoption the work tree's."""
        trusted = Settings.at(self.repo, self.start().policy, "the base")
        return (trusted if trusted.exist() else self.settings).approvers()

    def belongs_elsewhere(self) -> bool:
        """Whether another branch has this task open. One made on the base branch goes where it is taken."""
        home = self.state.branch
        if home == self.repo.branch() or self.state.closed:
            return False
        found = base.find_base(self.repo)
        return bool(git.commit(self.repo.root, f"refs/heads/{home}")) and not (
            found and found.is_branch(home)
        )

    def bind(self, scope: Json | None = None) -> None:
        """Make this the current branch's task, with a new scope or the one that it has."""
        old = Binding(self.repo, self.state.branch)
        binding = Binding(self.repo)
        if scope:
            base.release_landed(binding)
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
        """A stage as a command to paste: through Make where the project's Makefile has guard's targets."""
        here = next(iter(Repo.around(os.getcwd())), self.repo)
        makefile = next(filter(None, map(here.read, layout.MAKEFILES)), b"").decode(errors="replace")
        if here.root != os.getcwd() or ".ai/steps.mk" not in makefile or not here.read(".ai/steps.mk"):
            flags = [word for name, value in variables.items() for word in (f"--{name}", value)]
            return shlex.join(["guard-steps", stage, self.id, *flags])
        rules = re.findall(r"(?m)^(\w[^=:\n]*):(?!=)", makefile)
        taken = stage in " ".join([*rules, os.environ.get("GUARD_MAKE_TAKEN", "")]).split()
        words = [
            f"{name.upper()}={shlex.quote(value)}" for name, value in {"task": self.id, **variables}.items()
        ]
        return " ".join(["make", f"ai-{stage}" if taken else stage, *words])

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


def _home_of(repo: Repo, task_id: str) -> Repo | None:
    """Where a task is worked on: here, or in the worktree that was made for it."""
    folder = f"{layout.TASKS}/{task_id}"
    if os.path.exists(repo.path(f"{folder}/state.json")):
        return repo
    root = os.fsdecode(paths.read(f"{repo.store}/worktrees/{task_id}") or b"")
    if root and os.path.exists(f"{root}/{folder}/state.json"):
        return Repo(root)
    # A task whose folder was deleted still binds its branch, so it must still be there to abandon.
    return repo if os.path.exists(repo.path(f"{folder}/task.md")) or task_id in Binding(repo).tasks else None


def lookup(repo: Repo, task_id: str) -> Task | None:
    home = _home_of(repo, task_id) if ID.fullmatch(task_id) else None
    return Task(home, task_id) if home else None


def current(repo: Repo) -> Task | None:
    """This branch's newest open task, else one made on the base branch, else one that a clone brought."""
    found = base.find_base(repo)
    for branch in [repo.branch(), *([found.local_name] if found else [])]:
        for task_id in reversed(Binding(repo, branch).tasks):
            if task := lookup(repo, task_id):
                return task
    if not found or not (fork := git.ask(repo.root, "merge-base", found.commit, "HEAD")):
        return None
    brought = filter(None, (lookup(repo, each.task) for each in Change(repo, fork.strip(), "HEAD").tasks()))
    still_open = [task for task in brought if not task.state.closed]
    return max(still_open, key=lambda task: task.records.header()["created"], default=None)


def find(repo: Repo, task_id: str | None) -> Task:
    if task := lookup(repo, task_id) if task_id else current(repo):
        return task
    missing = f"there is no task {task_id}" if task_id else "this branch has no task"
    raise GuardError(
        f"{missing}. `guard-steps status` lists the tasks; `guard-steps plan SENTENCE` starts one."
    )


def every(repo: Repo) -> list[Task]:
    """Each task that this clone has worked on."""
    here = map(os.path.dirname, glob.glob("*/state.json", root_dir=repo.path(layout.TASKS)))
    ids = sorted({*here, *glob.glob("*", root_dir=f"{repo.store}/worktrees")})
    return [task for task_id in ids if (task := lookup(repo, task_id))]
