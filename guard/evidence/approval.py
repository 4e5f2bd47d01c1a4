"""Makes a task's approval, however the person was asked."""

from guard.errors import Declined
from guard.evidence import failures, records, written
from guard.evidence.shapes import Approval
from guard.evidence.task import Task
from guard.person import environment


def draft(task: Task, add: list[str]) -> Approval:
    """Make an unsigned approval: the plan's hash and scope, and the paths that a person has added."""
    if not (plan := task.records.plan()):
        raise Declined(f"task {task.id} has no plan yet. Run `guard-steps plan {task.id}`.")
    plan_hash = task.records.plan_hash()
    earlier = None if "plan-approved" in task.forged() else task.records.approval()
    if earlier and earlier["plan"] == plan_hash:
        add = earlier["added"] + add
    added = list(dict.fromkeys(add))
    policy = task.settings.policy()
    return Approval(
        kind="approval",
        plan=plan_hash,
        risk=task.records.risk(),
        files_to_edit=plan["files_to_edit"],
        do_not_edit=plan["do_not_edit"],
        added=added,
        drafts=list(filter(policy.wholly_protects, plan["files_to_edit"] + added)),
    )


def record(task: Task, approval: Approval) -> None:
    """Write the approval, bind the branch to its scope, and reset the task's counts."""
    task.reopen()
    for name in ("task.md", "plan.json"):  # a person may have edited these, and has now seen them
        written.note(task.repo, task.records.path(name), task.repo.read(task.records.path(name)) or b"")
    task.record_decision("plan-approved", approval)
    task.bind(records.approved_scope(approval))
    environment.remember(task.repo)
    failures.clear(task.repo, task.state.failed)
    task.log("approved")
