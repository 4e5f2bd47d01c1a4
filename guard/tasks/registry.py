"""Finds tasks, by id and by branch, and makes new ones."""

import glob
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from os.path import exists, realpath

from guard import git, layout, person, state
from guard.errors import GuardError
from guard.evidence import base, records
from guard.evidence.change import Change
from guard.repo import Repo
from guard.tasks import approval, branches
from guard.tasks.task import Task

MAX_ID = 40
MAX_GOAL = 100_000


def is_id(text: str) -> bool:
    """Whether `text` can name a folder and a branch as it is."""
    is_plain = re.fullmatch(r"\w[\w.-]{0,79}", text, re.ASCII)
    return bool(is_plain) and not re.search(r"\.\.|\.(lock)?$", text)


def slug(text: str) -> str:
    """An id for any text. What plain letters cannot tell apart, such as Korean, gets a hash."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    words = "-".join(re.findall("[a-z0-9]+", letters.lower()))
    words = words if len(words) <= MAX_ID else words[:MAX_ID].rsplit("-", 1)[0]
    return words if words and letters.isascii() else f"{words or 'task'}-{state.key(text)[:6]}"


def ids_for(text: str) -> Iterator[str]:
    return itertools.chain([slug(text)], (f"{slug(text)}-{n}" for n in itertools.count(2)))


def worktree_for(repo: Repo, name: str) -> str:
    return realpath(f"{repo.main_root()}.tasks/{name.replace('@', '-')}")


def has_own_worktree(task: Task) -> bool:
    return worktree_for(task.repo, task.name) == task.root


def lookup(repo: Repo, name: str) -> Task | None:
    """The task with this name, here or in the worktree that was made for it."""
    if not is_id(name.partition("@")[0]):
        return None
    root = worktree_for(repo, name)
    has_moved = exists(f"{root}/.git") and name in branches.tasks_of(Repo(root))
    if name not in branches.tasks_of(repo) and has_moved:
        repo = Repo(root)
    elif "@" in name and not has_moved:  # an attempt exists only in its worktree
        return None
    task = Task(repo, name)
    return task if task.journal.last_of("made", "bound") else None


def known(repo: Repo, text: str) -> Task | None:
    """The task with this id, or the open one that was made from this sentence."""
    if task := lookup(repo, text):
        return task
    for name in ids_for(text):
        task = lookup(repo, name)
        if not task or (task.records["task.md"].get("goal") == text.strip() and not task.closed):
            break
    return task


def free_id(repo: Repo, text: str, commit: str) -> str:
    return next(name for name in ids_for(text) if _is_free(repo, name, commit))


def _is_free(repo: Repo, name: str, commit: str) -> bool:
    return not (lookup(repo, name) or git.files_at(repo, commit, [f"{layout.TASKS}/{name}/task.md"]))


def find(repo: Repo, name: str | None) -> Task:
    """The task with this id or, with none, this branch's."""
    if task := known(repo, name) if name else current(repo):
        return task
    missing = f"there is no task {name}" if name else "this branch has no task"
    raise GuardError(f"{missing}. `guard status` lists the tasks; `guard plan SENTENCE` starts one.")


def current(repo: Repo) -> Task | None:
    """The newest open task of this branch, else of the base branch, else in this branch's commits."""
    if names := branches.tasks_of(repo):
        return Task(repo, names[-1])
    target = base.find(repo)
    if not target:
        return None
    found = [Task(repo, name) for name in branches.tasks_of(repo, target.branch)]
    found = [task for task in found if task.has("task.md") and not task.has_landed]
    if not found and git.commit(repo, "HEAD"):
        change = Change(repo, base.start_of_work(repo, target).commit, "HEAD")
        found = [Task(repo, each.task) for each in change.tasks()]
    still_open = [task for task in found if task.records["task.md"] and not task.closed]
    return max(still_open, key=lambda task: task.records["task.md"]["created"], default=None)


def every(repo: Repo) -> list[Task]:
    """Each task that this clone has worked on."""
    names = [name.removesuffix(".jsonl") for name in glob.glob("*.jsonl", root_dir=f"{repo.store}/journal")]
    return [task for name in sorted(names) if "@" not in name and (task := lookup(repo, name))]


def create(repo: Repo, name: str, goal: str, risk: str, is_fixed: bool = True) -> Task:
    """Make a task on the current branch. With `is_fixed`, a `name` that is a valid id must be its id."""
    if not goal.strip() or len(goal) > MAX_GOAL:
        raise GuardError(f'a task needs a goal of at most {MAX_GOAL:,} characters: guard plan "what to do".')
    if not (head := git.commit(repo, "HEAD")):
        raise GuardError("this repository has no commit yet. Make one first.")
    target = base.find(repo)
    commit = target.commit if target else head
    if not (is_fixed and is_id(name)):
        name = free_id(repo, name, commit)
    elif not _is_free(repo, name, commit):
        raise GuardError(f"the base already has a task {name}. Choose another id.")
    task = Task(repo, name)
    if risk == "low" or not task.settings.risk(risk)["require_plan_approval"]:
        person.require(f"making a {risk}-risk task", terminal=False)
    with task.locked():
        is_on_base = not target or target.branch == repo.branch()
        task.journal.add("made", branch=repo.branch(), start=head if is_on_base else "")
        header = {"version": 1, "task": name, "risk": risk, "created": records.now()}
        task.record("task.md", header | {"uid": os.urandom(16).hex(), "goal": goal.strip()})
        task.journal.add("present", edits=task.change.edits)
        if not person.agent_marker():
            task.journal.add("theirs", files=approval.untracked(task))
        task.bind()
    return task
