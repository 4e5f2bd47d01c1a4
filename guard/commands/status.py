"""`guard status`: one task's stages at a glance, and a list of every task."""

from guard import person
from guard.repo import Repo
from guard.tasks import facts, history, registry, views
from guard.tasks.due import Step
from guard.tasks.task import Task
from guard.util import documents, screen
from guard.util.json_objects import Json
from guard.util.text import unique


def run(task: str | None, form: str) -> int:
    repo = Repo.here()
    shown = registry.find(repo, task) if task else registry.current(repo)
    whole: Json = {"task": None, "state": None}
    if shown:
        person.require_no_sandbox(repo)
        step = facts.next_step(shown)
        whole = _describe(shown, step)
    if not task:
        whole["tasks"] = []
        for each in registry.every(repo):
            whole["tasks"].append({"task": each.id, "state": _state(each, whole), "branch": each.branch})
    if form == "json":
        screen.data(whole)
        return 0
    if repo.has_policy() and not repo.is_set_up():
        screen.say("guard's gates are off in this clone. Run `guard init`.", "bad")
    if whole.get("tasks"):
        rows = [tuple(row.values()) for row in whole["tasks"]]
        screen.table([("TASK", "STATE", "BRANCH"), *rows, ("", "", "")])
    if shown:
        screen.table(list(whole["stages"].items()))
        screen.section("Phases", (f"{phase['summary']}: {phase['state']}" for phase in whole["phases"]))
        screen.section("May change", whole["scope"])
        views.announce(shown, step)
    else:
        screen.say("This branch has no task.\nNext: guard plan 'what to do'")
    return 0


def _describe(task: Task, step: Step) -> Json:
    scopes = [*(task.scopes() if task.is_open else []), task.records.scope()]
    is_finished = step.is_decision and not history.phases_left(task) and step.state != "plan_approval"
    states = history.phase_states(task, is_finished)
    phases = task.records["plan.json"].get("phases", [])
    return {
        "task": task.id,
        "state": step.state,
        "reason": step.reason,
        "next": facts.commands(task, step),
        "branch": task.branch,
        "worktree": task.root,
        "stages": _stages(task) if task.is_open else {},
        "scope": unique(entry for each in scopes for entry in (*each.files_to_edit, *each.added)),
        "phases": [phase | {"state": state} for phase, state in zip(phases, states, strict=False)],
    }


def _state(task: Task, shown: Json) -> str:
    """Of any task but the one shown, the state that its last stage left."""
    if task.id == shown["task"]:
        return str(shown["state"])
    if task.closed or task.has_landed:
        return task.closed or "completed"
    return str(documents.load(task.file("state.json")).get("state", "created"))


def _stages(task: Task) -> dict[str, str]:
    records, change = task.records, task.change
    approval = "approved" if records["plan-approved"] else "not needed"
    return {
        "plan": f"written, risk {records.risk()}" if records["plan.json"] else "missing",
        "approve": "missing" if task.approval_fault() else approval,
        "implement": f"{len(change.edits)} file(s) changed" if history.is_implemented(task) else "missing",
        "review": history.review_status(task),
        "fix": f"{history.rounds(task)} of {task.risk_settings['max_fix_rounds']} round(s) used",
        "test": history.tests_status(task),
        "report": "written" if task.has("final-report.md") else "missing",
    }
