"""One approved plan, implemented by several providers side by side, for a person to choose from."""

import shutil

from guard import layout, person
from guard.errors import Declined, GuardError
from guard.evidence import base, verdict
from guard.evidence.task import Task
from guard.repo import Repo
from guard.util import git, screen
from steps import stage, worktrees
from steps.review.issues import describe
from steps.roles import routing
from steps.running import process
from steps.stop import Stop


def run(task: Task, names: list[str]) -> bool:
    """Take each attempt to its first review and tests. One that exists already resumes."""
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and no stage needs it

    stage.enter(task, "implement")
    if task.state.implemented:
        raise Declined(f"task {task.id} is implemented already. Attempts start from a new plan.")
    task.log("stage started", stage="implement")
    for name in names:
        routing.stand_in(task, "implementer", name)
    for name in (name for name in names if name not in task.state.attempts):
        made = worktrees.copy(task, f"{task.id}-{name}", "HEAD")
        made.log("made an attempt", attempt=name, attempts={}, queued=False)
        task.log("attempted", attempts=task.state.attempts | {name: made.repo.root})
    with ThreadPoolExecutor(len(names)) as pool:
        try:
            tried = list(pool.map(_try, (_open(task, name) for name in names)))
        except KeyboardInterrupt:
            process.interrupted.set()
            raise
    labels = ["", "State", "Review", "Issues", "Tests", "Diffstat"]
    screen.table(list(zip(labels, *map(_column, tried), strict=True)))
    for each in tried:
        issues = each.records.review().get("issues", [])
        screen.section(each.state.attempt, [f"in {each.repo.root}", *map(describe, issues)])
    if not any(each.state.implemented for each in tried):
        again = task.stage_command("implement", attempts=",".join(names))
        task.log("stopped", stop=Stop("failed_agent", "no attempt was finished.", again).stopped)
    return not task.state.stop


def _open(task: Task, name: str) -> Task:
    if name not in task.state.attempts:
        known = ", ".join(task.state.attempts) or "none"
        raise GuardError(f"{task.id} has no attempt `{name}`. It has: {known}.")
    return Task(Repo(task.state.attempts[name]), task.id)


def _try(attempt: Task) -> Task:
    with attempt.locked():
        stage.advance(attempt, until=("fix", "report"))
    return attempt


def _column(attempt: Task) -> list[str]:
    records = attempt.records
    change = attempt.change
    severities = [issue["severity"] for issue in records.review().get("issues", [])]
    return [
        attempt.state.attempt,
        attempt.state.state,
        verdict.review_status(records, change),
        ", ".join(f"{severities.count(level)} {level}" for level in ("high", "medium", "low")),
        verdict.tests_status(records, change, attempt.settings),
        "".join(row for row in records.text("diff-stat.txt").split("\n") if " changed, " in row).strip(),
    ]


def choose(task: Task, name: str) -> None:
    """Bring an attempt's change here. Its review and tests come along, since they are bound to content."""
    person.require("choosing an attempt", terminal=False)
    attempt = _open(task, name)
    with attempt.locked():
        if not attempt.state.implemented:
            raise Declined(f"the attempt {name} was not finished. Choose another.")
        fork = base.fork_of(task.repo, attempt.state.branch)
        try:
            git.apply(task.repo.root, fork, attempt.change.tree, leaving_out=layout.TASKS)
        except GuardError as error:
            raise Declined(f"{error}\nThose files have changed here. Stash or undo that first.") from None
        for file in ("implementation.json", "review.json", "test-result.json", "test.log"):
            if attempt.records.has(file):
                shutil.copy(attempt.file(file), task.file(file))
    task.refresh()
    theirs = attempt.state
    runs = [run | {"session": ""} for run in theirs.runs]  # a session belongs to its folder
    taken = {"last_review": theirs.last_review, "incidents": theirs.incidents, "failed": theirs.failed}
    task.log("chosen", attempt=name, implemented=True, runs=runs, **taken)
