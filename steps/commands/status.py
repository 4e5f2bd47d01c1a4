"""`status`: one task's stages at a glance, or every task."""

from guard import screen
from guard.evidence import base, landing, registry, verdict
from guard.evidence.change import Change
from guard.evidence.task import Task
from guard.hints import Json
from guard.repo import Repo
from steps import stage
from steps.position import position


def run(repo: Repo, named: Task | None, as_json: bool) -> None:
    """With no task named: every task as its last stage left it, and this branch's own as it stands now."""
    listed = {} if named else {each.id: each.state for each in registry.every(repo)}
    if listed and (target := base.find_base(repo)):
        for task_id in landing.reviewed_in(repo, target) & listed.keys():
            listed[task_id].state = "completed"
    whole: Json = {"task": None, "state": None}
    if task := named or registry.current(repo):
        is_here = task.is_open_here()
        change = task.change() if is_here else None
        found = position(task, change)
        if task.id in listed:
            listed[task.id].state = found.state
        whole = {"task": task.id, "state": found.state, "reason": found.reason, "next": found.cure}
        whole |= {"branch": task.state.branch, "worktree": task.repo.root}
        whole["stages"] = _stages(task, change) if change else {}
    rows = [{"task": each.id, "state": each.state, "branch": each.branch} for each in listed.values()]

    if as_json:
        screen.data(whole if named else whole | {"tasks": rows})
        return
    if rows:
        screen.table([("TASK", "STATE", "BRANCH"), *(tuple(row.values()) for row in rows)])
        screen.say()
    if task:
        screen.table(list(whole["stages"].items()))
        stage.announce(task, found)
    else:
        screen.say('This branch has no task.\nNext: guard-steps plan "what to do"')


def _stages(task: Task, change: Change) -> dict[str, str]:
    records, state = task.records, task.state
    approval = "approved" if records.has("plan-approved") else "not needed"
    cap = task.demands()["max_fix_rounds"]
    return {
        "plan": f"written, risk {records.risk()}" if records.has("plan.json") else "missing",
        "approve": "missing" if task.approval_fault() else approval,
        "implement": f"{len(change.edits)} file(s) changed" if state.implemented else "missing",
        "review": verdict.review_standing(records, change),
        "fix": f"{state.rounds} of {cap} round(s) used",
        "test": verdict.tests_standing(records, change, task.settings),
        "report": "written" if records.has("final-report.md") else "missing",
    }
