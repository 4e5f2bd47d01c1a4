"""What is the same for every stage: its conditions, the state before and after, and the next command."""

import importlib

from guard import person
from guard.errors import Declined, GuardError
from guard.evidence.binding import Binding
from guard.evidence.task import Task
from guard.util import git, screen
from guard.util.text import line
from steps import worktrees
from steps.next_step import NextStep, from_records, landed, next_step, with_forged_record
from steps.review import unplanned
from steps.roles import watch
from steps.running import process
from steps.stop import Stop

# Each stage, and the state that a task is in while it runs.
STAGES = {
    "plan": "planning",
    "implement": "implementing",
    "capture-diff": "reviewing",
    "review": "reviewing",
    "fix": "fixing",
    "test": "testing",
    "report": "final_review",
}
NEED_NO_APPROVAL = ("capture-diff", "review", "test")
MAX_STAGES_IN_A_RUN = 100


def perform(task: Task, name: str) -> bool:
    """Run one stage and return whether it passed. The caller holds the lock and then calls `update_state`."""
    earlier = {"state": task.state.state, "stop": task.state.stop}
    was_closed = task.state.closed
    try:
        enter(task, name)
        if name != "report":  # which describes a stop, and does not end it
            task.log("stage started", stage=name, state=STAGES[name])
        worktrees.set_up(task)
        try:
            return bool(importlib.import_module(f"steps.stages.{name.replace('-', '_')}").run(task))
        except KeyboardInterrupt:
            watch.resume(task, late=False)
            raise
    except Stop as stop:
        task.refresh()
        commands = stop.stopped["cure"] or [task.stage_command(name)]
        task.log("stopped", stop=stop.stopped | {"stage": name, "cure": commands})
        return False
    except GuardError as error:
        # "stage started" has set the state and cleared any stop. Undo that if the stage declined to run,
        # or if the error would otherwise make the task forget why it had stopped.
        has_started = task.state.state != earlier["state"] or task.state.stop != earlier["stop"]
        if has_started and (isinstance(error, Declined) or earlier["stop"]):
            task.log("start undone", **earlier)
        if isinstance(error, Declined) and was_closed and not task.state.closed:
            task.log("closed", state=earlier["state"])
            Binding(task.repo).drop(task.id)
        raise


def enter(task: Task, name: str) -> None:
    """Clear up after a kill, refuse a stage that cannot run now, and see that the task binds this branch."""
    if task.belongs_elsewhere():
        hint = f"Switch to it, or move the task here with `guard approve {task.id}`."
        raise Declined(f"task {task.id} belongs to the branch {task.state.branch}. {hint}")
    process.end_leftovers(task)
    watch.resume(task, late=True)
    if found := with_forged_record(task, replaced_by=name):
        raise Declined(f"{found.reason}\nNext: {found.commands[0]}")
    if name == "report":
        return
    if merged := landed(task):
        raise Declined(f"{task.id} has landed: {merged.reason}\nNext: {merged.commands[0]}")
    task.reopen()
    require_permission_to_resume(task)
    if git.has_conflicts(task.repo.root):
        raise Declined("a merge or a rebase has conflicts. Resolve them, and `git add` those files.")
    if name in NEED_NO_APPROVAL and task.records.is_only_for_review():
        unplanned.list_the_change(task)
        task.bind()
    elif name == "plan":
        task.bind()
    else:
        _require_a_plan_in_force(task, name)
        task.bind()
        _bind_scope(task)


def _is_bound(task: Task) -> bool:
    return Binding(task.repo).tasks.get(task.id) is not None


def _bind_scope(task: Task) -> None:
    """Hold the branch to the approved scope, or to the plan's if no approval is required."""
    is_settled = task.records.has("plan-approved") or task.state.implemented
    if is_settled and _is_bound(task):
        return  # the branch keeps its copy, so that editing the records cannot widen the scope
    task.bind(task.records.scope_entries())


def _require_a_plan_in_force(task: Task, name: str) -> None:
    """Decline if the plan lacks an approval that it needs, or the implementer has stopped halfway."""
    stop = task.state.stop or {}
    unfinished = stop.get("stage") == "implement" and stop["state"] != "waiting_human"
    if task.approval_fault() or task.state.feedback:
        commands = from_records(task).commands
        if task.records.is_only_for_review():
            commands = [f"guard approve {task.id}"]
        reason = f"no plan of {task.id} is in force"
    elif unfinished and name != "implement":
        reason = "the implementer has not finished (`guard approve` takes its work over)"
        commands = stop["cure"]
    else:
        return
    raise Declined(f"{name} is out of order: {reason}.\nNext: {commands[0]}")


def require_permission_to_resume(task: Task) -> None:
    if (task.state.stop or {}).get("for_a_person"):
        person.require("going on after this stop", terminal=False)


def advance(task: Task, until: tuple[str, ...] = ()) -> NextStep:
    """Run stages until a person is needed or the next one is in `until`. An earlier stop is tried again."""
    require_permission_to_resume(task)
    if task.state.stop:
        task.log("retried", stop=None)
    if task.is_open_here():  # it binds even with no stage left to run
        task.bind()
        if task.state.implemented and not (_is_bound(task) or task.approval_fault() or task.has_landed):
            _bind_scope(task)
    for _ in range(MAX_STAGES_IN_A_RUN):
        found = update_state(task)
        if not found.stage or found.stage in until:
            return found
        perform(task, found.stage)
        task.refresh()
    stop = Stop("blocked_policy", "the files keep changing.", task.stage_command("run"))
    task.log("stopped", stop=stop.stopped)
    return update_state(task)


def update_state(task: Task) -> NextStep:
    """Work out where the task stands, and store that."""
    found = next_step(task)
    if found.state != task.state.state or not task.records.has("state.json"):
        task.log("settled", state=found.state)
    return found


def announce(task: Task, found: NextStep) -> None:
    is_stop = not (found.stage or found.is_decision)
    headline = ": ".join(filter(None, (task.id, found.state, found.reason)))
    screen.say(headline, "bad" if is_stop else "good")
    first, *others = ["guard-steps work"] if task.state.queued and found.stage else found.commands
    label = "Later" if found.is_decision and task.state.implemented else "Or"
    for command in others:
        screen.say(f"{label}: {line(command)}")
    screen.say(f"Next: {line(first)}")
