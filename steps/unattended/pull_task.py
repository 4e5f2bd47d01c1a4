"""Turns a pull request's comments into a fix round, in a worktree and never in the person's checkout."""

import itertools
import re

from guard import layout
from guard.errors import GuardError
from guard.evidence import base, records, registry, verdict
from guard.evidence.change import Change
from guard.evidence.history import State
from guard.evidence.redact import Redactor
from guard.evidence.shapes import FixJob, Issue
from guard.evidence.task import Task
from guard.repo import Repo
from guard.util import git, screen
from guard.util.json_objects import Json
from steps import worktrees
from steps.next_step import next_step
from steps.review import unplanned
from steps.unattended import turn


def given(repo: Repo, pull: Json) -> list[str]:
    """List the ids of the comments that the pull request's task already has."""
    task = _task_of(repo, pull)
    return task.state.comments if task else []


def hand_over(repo: Repo, pull: Json, issues: list[Issue]) -> list[str]:
    """Give comments to the pull request's task, and return their ids, or none while the task is busy."""
    task = _task_of(repo, pull)
    if not task:
        head = _fetch(repo, pull)
        name = _free_name(repo, pull, head)
        with worktrees.new(repo, name, head) as home:
            task = Task(home, name)
            task.take_over(State(home.branch(), push_to=pull["headRefName"], needs_setup=True))
            goal = f"Address review comments on pull request #{pull['number']}"
            task.write("task.md", records.task_text(name, "low", goal))
            _start_round(task, pull, issues)
            registry.register(task)
        return task.state.comments
    with task.locked():
        if not turn.is_finished(task, next_step(task)):
            return []
        if not git.fast_forward(task.repo.root, _fetch(repo, pull)):
            hint = f"Close its task with `{task.stage_command('done')}`, and the worker starts afresh."
            raise GuardError(f"{task.state.branch} and the pull request have gone different ways. {hint}")
        _start_round(task, pull, issues)
    return [str(issue["id"]) for issue in issues]


def _task_of(repo: Repo, pull: Json) -> Task | None:
    """The open task, in a worktree of its own, that pushes to the pull request's branch."""
    branch = pull["headRefName"]
    homes = registry.worktrees(repo)
    for name in (name for name in homes if branch == f"guard/{name}" or _is_made_for(pull, name)):
        task = registry.lookup(repo, name)
        if task and not task.state.closed and branch == (task.state.push_to or task.state.branch):
            return task if registry.has_own_worktree(task) else None
    return None


def _is_made_for(pull: Json, name: str) -> bool:
    return bool(re.fullmatch(rf"pr-{pull['number']}(-\d+)?", name))


def _free_name(repo: Repo, pull: Json, head: str) -> str:
    name = f"pr-{pull['number']}"
    numbers = itertools.count(2)
    while registry.lookup(repo, name) or git.read(repo.root, f"{head}:{layout.TASKS}/{name}"):
        name = f"pr-{pull['number']}-{next(numbers)}"
    return name


def _fetch(repo: Repo, pull: Json) -> str:
    """Fetch the pull request's head into a ref of guard's, and return that ref."""
    branch = pull["headRefName"]
    ref = f"refs/guard/pull/{pull['number']}"
    remote = git.remote_for(repo.root, branch)
    git.fetch(repo.root, remote, f"+refs/heads/{branch}:{ref}", pull["baseRefOid"])
    if not git.is_ancestor(repo.root, pull["headRefOid"], ref):
        raise GuardError(f"{remote} has another {branch}. Set `remote.pushDefault` to the right remote.")
    return ref


def _start_round(task: Task, pull: Json, issues: list[Issue]) -> None:
    """Start a fix round. One log event both starts it and marks the comments as taken."""
    state = task.state
    if state.push_to:
        fork = base.fork_of(task.repo, pull["baseRefOid"])
        task.log("fetched", start=fork)
        _write_plan(task, pull, Change(task.repo, fork, "HEAD"))
    change = Task(task.repo, task.id).change  # measured afresh, since its start has moved
    issues = Redactor(task).redact(issues)
    job = FixJob(change=change.digest, round=0, issues=issues, failure=False)
    task.log(
        "commented",
        state="fixing",
        fixing=job,
        comments=state.comments + [str(each["id"]) for each in issues],
    )
    screen.say(f"{task.id}: {len(issues)} new comment(s) on pull request #{pull['number']}.")


def _write_plan(task: Task, pull: Json, change: Change) -> None:
    """Write a plan with the scope of the pull request's tasks or, with none, of its changed files."""
    theirs = [each for each in change.tasks() if not _is_made_for(pull, each.task)]
    for each in theirs:
        if fault := verdict.approval_fault(each, task.settings):
            hint = f"Run `guard approve {each.task}`, commit and push."
            raise GuardError(f"its task {each.task} {fault}. {hint}")
    scopes = [scope for each in theirs if (scope := each.scope())]
    planned = [entry for scope in scopes for entry in (*scope.files_to_edit, *scope.added)]
    entries = {
        "files_to_edit": planned if scopes else unplanned.entries(change),
        "do_not_edit": [entry for scope in scopes for entry in scope.do_not_edit],
    }
    task.record_plain_plan(task.records.header()["goal"], "low", entries)
    if not task.records.has("plan-approved"):  # else the copy that the person saw binds
        # No one plan says all that several permit.
        task.bind(entries | {"beside": {each.task: each.scope_entries() for each in theirs}})
