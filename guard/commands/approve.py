"""`guard approve`: shows a task's plan, and records a person's approval of it."""

from guard import person
from guard.commands.next_step import say_next
from guard.errors import Declined
from guard.evidence import approval, registry, verdict
from guard.evidence.shapes import Approval, Plan
from guard.evidence.task import Task
from guard.policy import Scope
from guard.repo import Repo
from guard.util import screen
from guard.util.text import line


def run(task_id: str | None, add: list[str] | None) -> int:
    repo = Repo.here()
    task = registry.find(repo, task_id)
    approve(task, [repo.name_of(path) for path in add or ()])
    say_next(task)
    return 0


def approve(task: Task, add: list[str]) -> None:
    person.require("`guard approve`")
    with task.locked():
        if task.has_landed:
            raise Declined(f"task {task.id} has landed.\nNext: {task.stage_command('done')}")
        task.require_usable()
        drafted = approval.draft(task, add)
        _show_plan(task, task.records.plan(), drafted)
        try:
            person.confirm("Approve this plan?", _granted(task, drafted), [drafted, task.state.stop])
        except Declined as declined:
            replan = task.stage_command("plan", feedback="what to do differently")
            raise Declined(f"{declined}\nOr: {task.stage_command('abandon')}\nNext: {replan}") from None
        approval.record(task, drafted)


def _granted(task: Task, drafted: Approval) -> list[str]:
    """What this approval adds to the one in force, if there is one."""
    in_force = None if task.approval_fault() or task.forged() else task.records.approval()
    known = in_force["files_to_edit"] + in_force["added"] if in_force else []
    new = [entry for entry in drafted["files_to_edit"] + drafted["added"] if entry not in known]
    verb = "may also change" if known else "may change"
    rows = [f"Task {task.id} on {task.repo.branch()} {verb}: {', '.join(new) or 'nothing new'}"]
    if drafts := [each for each in new if each in drafted["drafts"]]:
        rows.append(f"PROTECTED: {', '.join(drafts)}")
    if known and (task.state.rounds or task.state.failed or task.state.stop):
        rows.append("Its counts of rounds, size and cost start again.")
    return rows


def _show_plan(task: Task, plan: Plan, drafted: Approval) -> None:
    """Show the plan with its scope last, so that no length of prose pushes that away from the question."""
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
    screen.section("Must not change", map(line, drafted["do_not_edit"]))
    entries = drafted["files_to_edit"] + drafted["added"]
    screen.section("May change", map(line, entries or ["(nothing)"]))
    screen.section("PROTECTED: may be drafted; committing takes `guard allow`", map(line, drafted["drafts"]))
    # A long list can push an entry off the screen, so its size and its reach are told again.
    if Scope(task.id, drafted).covers_any_file(task.settings.policy()):
        screen.say("This plan may change files anywhere in the project.", "note")
    size = f"{len(entries)} path(s) or pattern(s)"
    screen.say(f"Task {task.id}, risk {drafted['risk']}, {size}, binding the branch {task.repo.branch()}.")
