"""Makes a task's approval, however the person was asked."""

from guard.errors import Declined
from guard.evidence import failures, records, written
from guard.evidence.task import Task
from guard.person import environment
from guard.util import documents
from guard.util.json_objects import Json

SCOPE_FIELDS = ("files_to_edit", "do_not_edit", "added", "drafts")


def draft(task: Task, add: list[str]) -> Json:
    """Make an unsigned approval: the plan's hash and scope, and the paths that a person has added."""
    if not (plan := task.records.get("plan.json")):
        raise Declined(f"task {task.id} has no plan yet. Run `guard-steps plan {task.id}`.")
    earlier = None if "plan-approved" in task.forged() else task.records.get("plan-approved")
    kept = earlier["added"] if earlier and earlier["plan"] == documents.digest(plan) else []
    added = list(dict.fromkeys(kept + add))
    policy = task.settings.policy()
    drafts = [entry for entry in plan["files_to_edit"] + added if policy.wholly_protects(entry)]
    scope = records.scope_of(plan) | {"added": added, "drafts": drafts}
    return {"kind": "approval", "plan": documents.digest(plan), "risk": task.records.risk(), **scope}


def record(task: Task, approval: Json) -> None:
    """Write the approval, bind the branch to its scope, and reset the task's counts."""
    task.reopen()
    for name in ("task.md", "plan.json"):  # a person may have edited these, and has now seen them
        written.note(task.repo, task.records.path(name), task.repo.read(task.records.path(name)) or b"")
    task.record_decision("plan-approved", approval)
    task.bind({key: approval[key] for key in SCOPE_FIELDS})
    environment.remember(task.repo)
    failures.clear(task.repo, task.state.failed)
    task.log("approved")
