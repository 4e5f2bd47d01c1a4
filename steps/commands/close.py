"""`done` and `abandon`: a person closes a task in this clone. Neither deletes any work."""

import os

from guard import layout, person
from guard.evidence import edited, registry
from guard.evidence.binding import Binding
from guard.evidence.task import Task
from guard.repo import Repo
from guard.util import git, screen
from guard.util.text import line
from steps import worktrees
from steps.running import process


def done(task: Task) -> None:
    person.require("`done`")
    screen.say(f"Task {task.id} is at {task.state.state}. Its records stay, and CI still judges them.")
    rows = [_named(task)]
    if registry.has_own_worktree(task):
        rows.append("Its worktree is removed unless it holds uncommitted work.")
        ignored = [name for name in git.all_ignored(task.repo.root) if not layout.is_working_file(name)]
        if ignored:
            rows.append(f"These go with it, since git ignores them: {', '.join(ignored)}")
        screen.section(task.repo.root, map(line, rows[1:]))
    person.confirm("Close it, and lift its scope?", rows, task.state.state)
    _close(task, "completed")


def abandon(task: Task) -> None:
    person.require("`abandon`")
    screen.say(f"Task {task.id} is at {task.state.state}. Its changes to your files stay as they are.")
    person.confirm("Abandon it, and lift its scope?", [_named(task)], task.state.state)
    task.write("abandoned/.gitignore", "*\n")
    for name in filter(task.records.has, layout.COMMITTED):
        os.replace(task.file(name), task.file(f"abandoned/{name}"))
    git.untrack(task.repo.root, map(task.records.path, layout.COMMITTED))
    screen.say(f"Its records are in {task.records.path('abandoned/')}, which git ignores.")
    _close(task, "abandoned")


def _named(task: Task) -> str:
    worktree = f", in its worktree {task.repo.root}" if registry.has_own_worktree(task) else ""
    return f"Task {task.id} on {task.state.branch}, at {task.state.state}{worktree}."


def _close(task: Task, outcome: str) -> None:
    process.end_leftovers(task)
    task.log("closed", state=outcome)
    if outcome == "completed":  # an abandoned task's files stay, for the next task to answer for
        edited.forget(task.repo)
    for branch in (task.state.branch, task.repo.branch()):
        Binding(task.repo, branch).drop(task.id)
    for root in task.state.attempts.values():
        worktrees.remove(task.repo, root)
    here = Repo.here()
    if outcome == "completed" and registry.has_own_worktree(task) and worktrees.remove(here, task.repo.root):
        registry.unregister(here, task.id)
        Task(here, task.id).take_over(task.state)
