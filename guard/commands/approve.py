"""`guard approve`: shows a task's plan, and records a person's approval of it."""

from guard import documents, environment, person, screen
from guard.commands.next_step import say_next
from guard.errors import Declined
from guard.evidence import failures, records, registry, verdict, written
from guard.evidence.task import Task
from guard.json_objects import Json
from guard.policy import Scope
from guard.repo import Repo
from guard.text import line


def run(task_id: str | None, add: list[str] | None) -> int:
    repo = Repo.here()
    task = registry.find(repo, task_id)
    approve(task, [repo.name_of(path) for path in add or ()])
    say_next(task)
    return 0


def approve(task: Task, add: list[str]) -> None:
    """Record the plan's hash and a copy of its scope, bind the branch to it, and start a new count."""
    person.require("`guard approve`")
    with task.locked():
        if task.has_landed:
            raise Declined(f"task {task.id} has landed.\nNext: {task.stage_command('done')}")
        task.reopen()
        if not (plan := task.records.get("plan.json")):
            raise Declined(f"task {task.id} has no plan yet. Run `guard-steps plan {task.id}`.")
        earlier = None if "plan-approved" in task.forged() else task.records.get("plan-approved")
        kept = earlier["added"] if earlier and earlier["plan"] == documents.digest(plan) else []
        added = list(dict.fromkeys(kept + add))
        policy = task.settings.policy()
        drafts = [entry for entry in plan["files_to_edit"] + added if policy.wholly_protects(entry)]
        scope = records.scope_of(plan) | {"added": added, "drafts": drafts}
        approval = {"kind": "approval", "plan": documents.digest(plan), "risk": task.records.risk(), **scope}
        _show_plan(task, plan, approval)
        try:
            person.confirm("Approve this plan?")
        except Declined as declined:
            replan = task.stage_command("plan", feedback="what to do differently")
            raise Declined(f"{declined}\nOr: {task.stage_command('abandon')}\nNext: {replan}") from None
        for name in ("task.md", "plan.json"):  # a person may have edited these, and has now seen them
            written.note(task.repo, task.records.path(name), task.repo.read(task.records.path(name)) or b"")
        task.record_decision("plan-approved", approval)
        task.bind(scope)
        environment.remember(task.repo)
        failures.clear(task.repo, task.state.failed)
        task.log("approved")


def _show_plan(task: Task, plan: Json, approval: Json) -> None:
    """A model's prose comes first, so that however long it is, the scope stands next to the question."""
    screen.section("Task", [task.records.header()["goal"]])
    screen.section("Summary", [plan["summary"]])
    screen.section("Steps", plan["steps"])
    screen.section("Tests", plan["tests"])
    screen.section("The planner is uncertain of", plan["uncertain"])
    screen.section("The plan's reviewer still objects", verdict.plan_objections(task.records))
    implementation = task.records.working("implementation.json")
    screen.section("The implementer is uncertain of", implementation.get("uncertain", []))
    if task.state.stop:
        screen.section("Stopped because", [task.state.stop["reason"]])
    screen.section("Must not change", map(line, approval["do_not_edit"]))
    entries = approval["files_to_edit"] + approval["added"]
    screen.section("May change", map(line, entries or ["(nothing)"]))
    screen.section("PROTECTED: may be drafted; committing takes `guard allow`", map(line, approval["drafts"]))
    # A long list can push an entry off the screen, so its size and its reach are told again.
    if Scope(task.id, approval).covers("\0/\0", task.settings.policy()):
        screen.say("This plan may change files anywhere in the project.", "note")
    size = f"{len(entries)} path(s) or pattern(s)"
    screen.say(f"Task {task.id}, risk {approval['risk']}, {size}, binding the branch {task.repo.branch()}.")
