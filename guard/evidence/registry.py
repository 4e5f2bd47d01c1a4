"""Finds tasks: by id, by branch, and in the worktrees that were made for them."""

import glob
import os
import re

from guard import layout
from guard.errors import GuardError
from guard.evidence import base
from guard.evidence.binding import Binding
from guard.evidence.change import Change
from guard.evidence.task import Task
from guard.repo import Repo
from guard.util import git, paths

ID = re.compile(r"\w[\w.-]{0,79}")


def find(repo: Repo, task_id: str | None) -> Task:
    """The task with this id or, with none, this branch's."""
    task = lookup(repo, task_id) if task_id else current(repo)
    if task:
        return task
    missing = f"there is no task {task_id}" if task_id else "this branch has no task"
    hint = "`guard-steps status` lists the tasks; `guard-steps plan SENTENCE` starts one."
    raise GuardError(f"{missing}. {hint}")


def lookup(repo: Repo, task_id: str) -> Task | None:
    """Find a task by its id, here or in the worktree that was made for it."""
    if not ID.fullmatch(task_id):
        return None
    folder = f"{layout.TASKS}/{task_id}"
    if os.path.exists(repo.path(f"{folder}/state.json")):
        return Task(repo, task_id)
    if (root := worktree_of(repo, task_id)) and os.path.exists(f"{root}/{folder}/state.json"):
        return Task(Repo(root), task_id)
    # A task whose folder was deleted still binds its branch, so it must still be there to abandon.
    is_known = os.path.exists(repo.path(f"{folder}/task.md")) or task_id in Binding(repo).tasks
    return Task(repo, task_id) if is_known else None


def current(repo: Repo) -> Task | None:
    """Find the newest open task of this branch, else of the base branch, else in this branch's commits."""
    if task := _newest_on(repo, repo.branch()):
        return task
    if not (target := base.find_base(repo)):
        return None
    if task := _newest_on(repo, target.local_name):
        return task
    if not (fork := git.merge_base(repo.root, target.commit, "HEAD")):
        return None
    brought = [lookup(repo, records.task) for records in Change(repo, fork, "HEAD").tasks()]
    still_open = [task for task in brought if task and task.records.has("task.md") and not task.state.closed]
    return max(still_open, key=lambda task: task.records.header()["created"], default=None)


def _newest_on(repo: Repo, branch: str) -> Task | None:
    found = (lookup(repo, task_id) for task_id in reversed(Binding(repo, branch).tasks))
    return next(filter(None, found), None)


def every(repo: Repo) -> list[Task]:
    """Each task that this clone has worked on."""
    here = map(os.path.dirname, glob.glob("*/state.json", root_dir=repo.path(layout.TASKS)))
    return [task for task_id in sorted({*here, *worktrees(repo)}) if (task := lookup(repo, task_id))]


def worktrees(repo: Repo) -> dict[str, str]:
    """The worktree of each task that was given one."""
    ids = sorted(glob.glob("*", root_dir=f"{repo.store}/worktrees"))
    return {task_id: root for task_id in ids if (root := worktree_of(repo, task_id))}


def worktree_of(repo: Repo, task_id: str) -> str:
    """Return the path of a task's worktree, allowing for the project having been moved."""
    root = paths.text(f"{repo.store}/worktrees/{task_id}")
    return place_for(repo, task_id) if root and not os.path.isdir(root) else root


def place_for(repo: Repo, name: str) -> str:
    return os.path.realpath(f"{repo.main_root()}.tasks/{name}")


def has_own_worktree(task: Task) -> bool:
    return worktree_of(task.repo, task.id) == task.repo.root


def register(task: Task) -> None:
    """Note the task's worktree, so that every work tree of this clone finds the task by its id."""
    paths.write(f"{task.repo.store}/worktrees/{task.id}", os.fsencode(task.repo.root))


def unregister(repo: Repo, task_id: str) -> None:
    paths.remove(f"{repo.store}/worktrees/{task_id}")
