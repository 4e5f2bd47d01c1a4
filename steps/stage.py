"""What is the same for every stage: its conditions, a failure's entry, the views, and the next command."""

import importlib

from guard import git, person
from guard.errors import Declined
from guard.sandbox import process
from guard.tasks import approval, facts, history, views
from guard.tasks.due import APPROVE, Step
from guard.tasks.history import Stop
from guard.tasks.task import Task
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
    if not (task.is_here and task.records["task.md"]) or (task.has_landed and name != "report"):
        raise facts.declined(task, name)
    process.end_leftovers(task)
    task.write_records()
    if name == "report":
        return
    if history.failure(task).get("for_a_person"):
        person.require("going on after this stop", terminal=False)
    if task.repo.is_merging() and git.run(task.repo, "ls-files", "--unmerged"):
        raise Declined("a merge or a rebase has conflicts. Resolve them, and `git add` those files.")
    if task.records.is_only_for_review():
        approval.plan_the_change(task)
        if name in ("implement", "fix"):
            raise Declined(f"no agent writes until the files are approved.\nNext: {task.command(*APPROVE)}")
    elif name not in ("plan", "run") and (task.approval_fault() or history.plan_request(task)):
        raise facts.declined(task, name)
    task.reopen()
    task.bind()


def perform(task: Task, name: str) -> bool:
    """Run one stage that was entered, and return whether it passed. The caller holds the lock."""
    try:
        views.write_state(task, Step(STATES[name]))
        worktrees.set_up(task)
        return bool(importlib.import_module(f"steps.stages.{name.replace('-', '_')}").run(task))
    except Stop as stop:
        task.refresh()
        task.journal.add("failed", stage=name, change=task.change.digest, **task.redact(stop.entry))
        return False


def advance(task: Task, until: tuple[str, ...] = ()) -> Step:
    """Run stages until a person is needed or the next one is in `until`. One that failed is tried again."""
    if not task.is_open:
        return facts.next_step(task)
    enter(task, "run")
    if history.review_status(task) == "failed":
        views.show_review(task)
    for count in range(MAX_STAGES_IN_A_RUN):
        step = next_step(task, retrying=count == 0)
        if count == 0 and step.state == "failed_test":  # what it lacked may have been installed since
            step.stage = "test"
        if not step.stage or step.stage in until:
            return step
        task.bind()
        perform(task, step.stage)
    return Step("blocked_policy", "", "the files keep changing.", [("run",)])


def next_step(task: Task, retrying: bool = False) -> Step:
    """An agent in a session gets a failure itself, and no fixer starts. Nor does one without an approval."""
    step = facts.next_step(task, retrying)
    is_for_a_fixer = step.stage == "fix" and not history.requests(task)
    if person.agent_marker():
        return _for_an_agent(task, step, is_for_a_fixer)
    if is_for_a_fixer and task.records.is_only_for_review():
        reason = f"{step.reason} Fix that yourself, or approve the files so that the fixer may."
        return Step("plan_approval", "", reason, [APPROVE, ("run",)])
    return step


def _for_an_agent(task: Task, step: Step, is_for_a_fixer: bool) -> Step:
    if is_for_a_fixer or step.state == "max_retry_exceeded":
        task.journal.add("handed back", change=task.change.digest)
    if is_for_a_fixer:
        return Step(step.state, "", f"{step.reason} Fix that yourself.", [("run",)])
    cap = task.risk_settings["max_fix_rounds"]
    if step.stage in ("capture-diff", "test", "review") and history.rounds(task) > cap:
        return Step("max_retry_exceeded", "", "the fix rounds are spent. Ask the person.", [APPROVE])
    return step
