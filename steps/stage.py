"""What is the same for every stage: its conditions, a failure's entry, the views, and the next command."""

import importlib
import os

from guard import git, person
from guard.errors import Declined
from guard.sandbox import process
from guard.tasks import approval, facts, history, views
from guard.tasks.due import APPROVE, Step
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import paths, screen
from guard.util.text import shorten
from steps import worktrees

# Each stage, and the state that a task is in while it runs.
STATES = {
    "plan": "planning",
    "implement": "implementing",
    "capture-diff": "reviewing",
    "review": "reviewing",
    "fix": "fixing",
    "test": "testing",
    "report": "final_review",
}
MAX_STAGES_IN_A_RUN = 200


def enter(task: Task, name: str) -> None:
    """Clear up after a kill, decline a stage that cannot run now, and see that the task binds this branch."""
    if not (task.is_here and task.records["task.md"]):
        raise Declined(
            f"task {task.id} belongs to the branch {task.branch}. Switch to it, or move the task here with `guard approve {task.id}`."
        )
    process.end_leftovers(task)
    remove_reproduction(task)
    task.write_records()
    if name == "report":
        return
    if task.has_landed:
        raise Declined(f"task {task.id} has landed.\nNext: {task.command('done')}")
    if history.failure(task).get("for_a_person"):
        person.require("going on after this stop", terminal=False)
    if task.repo.is_merging() and git.run(task.repo, "ls-files", "--unmerged"):
        raise Declined("a merge or a rebase has conflicts. Resolve them, and `git add` those files.")
    if task.records.is_only_for_review():
        approval.plan_the_change(task)
    is_needed = name in ("implement", "fix") or not (
        name in ("plan", "run") or task.records.is_only_for_review()
    )
    if is_needed and (task.approval_fault() or history.plan_request(task)):
        way = (
            task.command(*APPROVE)
            if task.records.is_only_for_review()
            else facts.commands(task, facts.next_step(task))[0]
        )
        raise Declined(f"{name} is out of order: no plan is in force.\nNext: {way}")
    task.reopen()
    task.bind()


def remove_reproduction(task: Task) -> None:
    """Take away the test that a review added, unless someone has changed it."""
    added = task.journal.last("reproducing", task.journal.last("reproduced"))
    if added:
        path = task.repo.path(added["path"])
        if paths.text(path) == added["content"]:
            os.unlink(path)
        task.journal.add("reproduced")
        task.refresh()


def perform(task: Task, name: str) -> bool:
    """Run one stage that was entered, and return whether it passed. The caller holds the lock."""
    try:
        views.write_state(task, Step(STATES[name]))
        worktrees.set_up(task)
        return bool(importlib.import_module(f"steps.stages.{name.replace('-', '_')}").run(task))
    except Stop as stop:
        fail(task, name, stop)
        return False


def fail(task: Task, name: str, stop: Stop) -> None:
    task.refresh()
    task.journal.add("failed", stage=name, change=task.change.digest, **task.redact(stop.entry))


def advance(task: Task, until: tuple[str, ...] = ()) -> Step:
    """Run stages until a person is needed or the next one is in `until`. One that failed is tried again."""
    step = facts.next_step(task, retrying=True)
    if task.closed or task.has_landed or not task.is_here:
        return step
    enter(task, "run")
    step = facts.next_step(task, retrying=True)
    for _ in range(MAX_STAGES_IN_A_RUN):
        step = _for_whoever_is_there(task, step)
        if not step.stage or step.stage in until:
            return step
        task.bind()
        perform(task, step.stage)
        step = facts.next_step(task)
    return Step("blocked_policy", "", "the files keep changing.", [("run",)])


def _for_whoever_is_there(task: Task, step: Step) -> Step:
    """An agent in a session gets a failure itself, and no fixer starts. Nor does one without an approval."""
    cap = task.risk_settings["max_fix_rounds"]
    is_failure = step.state == "max_retry_exceeded" or (step.stage == "fix" and not history.requests(task))
    if not person.agent_marker():
        if is_failure and task.records.is_only_for_review():
            return Step(
                "plan_approval",
                "",
                f"{step.reason} Fix that, or approve the files for the fixer.",
                [("run",), APPROVE],
            )
        return step
    if not is_failure:
        is_spent = step.stage in ("capture-diff", "test", "review") and history.rounds(task) > cap
        return (
            Step("max_retry_exceeded", "", f"{cap} fix round(s) are spent.", [APPROVE]) if is_spent else step
        )
    if not task.journal.last("handed back", history.count_start(task), change=task.change.digest):
        task.journal.add("handed back", change=task.change.digest)
    if history.tests_status(task) == "failed":
        screen.say(shorten(paths.text(task.file("test.log")), 6000))
    else:
        views.show_review(task)
    return Step(step.state, "", f"{step.reason} Fix that yourself.", [("run",)]) if step.stage else step
