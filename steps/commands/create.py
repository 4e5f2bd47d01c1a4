"""`task`: from an id or a sentence to a task, new or known."""

import hashlib
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator

from guard import layout, person
from guard.errors import Declined, GuardError
from guard.evidence import base, records, registry
from guard.evidence.history import State
from guard.evidence.task import Task
from guard.repo import Repo
from guard.util import git, screen
from steps.review import unplanned

MAX_ID = 40
MAX_GOAL = 100_000
PLAIN_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,79}")


def is_id(text: str) -> bool:
    """Whether `text` can name a folder and a branch as it is."""
    return bool(PLAIN_ID.fullmatch(text)) and ".." not in text and not text.endswith((".", ".lock"))


def slug(text: str) -> str:
    """An id for any text. What plain letters cannot tell apart, such as Korean, gets a hash."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    words = "-".join(re.findall("[a-z0-9]+", letters.lower()))
    words = words if len(words) <= MAX_ID else words[:MAX_ID].rsplit("-", 1)[0]
    if words and letters.isascii():
        return words
    return f"{words or 'task'}-{hashlib.sha256(os.fsencode(text)).hexdigest()[:6]}"


def known(repo: Repo, text: str) -> Task | None:
    """Find the task with this id, or the open one that was made from this sentence."""
    if task := registry.lookup(repo, text):
        return task
    for task_id in _ids(text):
        if not (task := registry.lookup(repo, task_id)):
            break
        ours = task.records.has("state.json") and not task.state.closed
        if ours and task.records.header()["goal"] == text.strip():
            return task
    return None


def require_same(task: Task, goal: str | None, risk: str | None, files: list[str] | None) -> None:
    """Raise if the goal, risk or files differ from those that the task was made with."""
    if not (goal or risk or files):
        return
    task.reopen()
    header = task.records.header()
    plan = task.records.plan()
    made = (header["goal"], header["risk"], plan.get("files_to_edit"))
    if any(
        given and given != was for given, was in zip((goal and goal.strip(), risk, files), made, strict=True)
    ):
        hint = f"Choose another id, or change its plan with `guard-steps plan {task.id} --feedback TEXT`."
        raise GuardError(f"task {task.id} exists, with another goal, risk or list of files. {hint}")


def _ids(text: str) -> Iterator[str]:
    return itertools.chain([slug(text)], (f"{slug(text)}-{n}" for n in itertools.count(2)))


def create(repo: Repo, name: str, goal: str, risk: str, files: list[str] | None) -> Task:
    """Make a task, with `name` as its id if that is valid. With `files`, that list is the plan."""
    if not goal.strip() or len(goal) > MAX_GOAL:
        raise GuardError(f'a task needs a goal of at most {MAX_GOAL:,} characters: TASK="what to do".')
    task = _named(repo, name)
    if risk == "low" or not task.settings.risk(risk)["require_plan_approval"]:
        person.require(f"making a {risk}-risk task", terminal=False)
    with task.locked():
        _begin(task, goal, risk)
        if files is not None:
            task.record_plain_plan(goal, risk, {"files_to_edit": files})
    screen.say(f"Made task {task.id} on the branch {repo.branch()}.")
    if task.base:
        _advise_on_the_base(repo, task.base)
    return task


def for_review(repo: Repo) -> Task:
    """Make a task of the change that this branch already holds."""
    task = _named(repo, slug(repo.branch()), is_fixed=False)
    task.state.start = _start(task)
    if not task.change.edits:
        raise Declined("this branch has no task and no change, so there is nothing to review.")
    goal = task.secret_values.mask(unplanned.goal(task))[:MAX_GOAL].strip()
    with task.locked():
        _begin(task, goal or f"The change on the branch {repo.branch()}", "medium")
        unplanned.list_the_change(task)
    screen.say(f"Made task {task.id} of this branch's change. It binds nothing until you approve it.")
    return task


def _start(task: Task) -> str | None:
    is_on_base = task.base is None or task.base.is_branch(task.repo.branch())
    return base.require_head(task.repo) if is_on_base else None


def _begin(task: Task, goal: str, risk: str) -> None:
    task.write("task.md", records.task_text(task.id, risk, goal))
    task.take_over(State(task.repo.branch(), start=_start(task)))
    task.log("made", earlier_work=[[edit.path, edit.new] for edit in task.change.edits])
    task.bind()


def _named(repo: Repo, name: str, is_fixed: bool = True) -> Task:
    """Choose a free id, and return a task with no records yet. With `is_fixed`, a valid `name` is kept."""
    base.require_head(repo)
    target = base.find_base(repo)

    def is_free(task_id: str) -> bool:
        in_base = target and git.read(repo.root, f"{target.commit}:{layout.TASKS}/{task_id}/task.md")
        return not (in_base or registry.lookup(repo, task_id))

    if not (is_fixed and is_id(name)):
        name = next(filter(is_free, _ids(name)))
    elif not is_free(name):
        raise GuardError(f"the base already has a task {name}. Choose another id.")
    task = Task(repo, name)
    task.base = target  # so that it is looked up once
    return task


def _advise_on_the_base(repo: Repo, target: base.Base) -> None:
    local = target.local_name
    if local == repo.branch():
        screen.say("That is the base branch. For a pull request, run `git switch -c NAME` first.", "note")
    if git.commit(repo.root, f"refs/heads/{local}") == target.commit:
        return
    shared = git.merge_base(repo.root, "HEAD", f"refs/heads/{local}")
    if shared and not git.is_ancestor(repo.root, shared, target.commit):
        screen.say(f"Push {local} first: CI counts its unpushed commits as part of this change.", "note")
