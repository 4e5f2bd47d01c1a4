"""`guard waive`: a person stands in for the review or the test result, for the present content only."""

from guard import person
from guard.commands.next_step import say_next
from guard.errors import Declined, GuardError
from guard.evidence import registry, verdict
from guard.evidence.change import Change
from guard.evidence.redact import Redactor
from guard.evidence.task import Task
from guard.repo import Repo
from guard.util import git, screen
from guard.util.text import line


def run(kind: str, task_id: str | None, reason: str) -> int:
    task = registry.find(Repo.here(), task_id)
    person.require("`guard waive`")
    if not reason.strip():
        raise GuardError("a waiver needs a reason. Give one with --reason TEXT.")
    with task.locked():
        if fault := task.approval_fault():
            raise Declined(f"task {task.id} {fault}. Run `guard approve {task.id}` first.")
        change = task.change
        if not change.edits:
            raise Declined(f"task {task.id} has changed nothing, so there is nothing to waive.")
        _show_set_aside(task, kind, change)
        reason = Redactor(task).redact(reason)
        screen.section("Your reason", [reason])
        content = {"plan": task.records.plan_hash(), "change": change.digest, "tree": change.tree_digest}
        size = git.size(task.repo.root, change.start, change.tree, ".", ":(exclude).ai/tasks")
        granted = [f"Task {task.id} on {task.repo.branch()}: {size}.", f"Reason: {reason}"]
        person.confirm(f"Waive the {kind} for exactly this content?", granted, content)
        task.record_decision(f"{kind}-waived", {"kind": kind, "reason": reason, **content})
        if not task.state.closed:
            task.log("waived", state="testing" if kind == "review" else "final_review")
    say_next(task)
    return 0


def _show_set_aside(task: Task, kind: str, change: Change) -> None:
    if kind == "review":
        standing = verdict.review_status(task.records, change)
        review = task.records.review()
        issues = review.get("issues", [])
        screen.section("Issues", (f"{each['severity']}: {each['problem']}" for each in issues))
        screen.section("Policy violations", review.get("policy_violations", []))
    else:
        standing = verdict.tests_status(task.records, change, task.settings)
        checks = task.records.test_result().get("checks", [])
        failed = [each for each in checks if each["exit_code"] != 0]
        screen.section("Failed", (f"{each['name']}: {each['command']}" for each in failed))
    screen.section("Changed", (line(edit.path) for edit in change.edits))
    screen.say(f"Setting aside the {kind} of task {task.id}: {standing}.")
