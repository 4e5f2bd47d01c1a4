"""`status`: one task's stages at a glance, or every task."""

from guard.evidence import base, landing, registry, verdict
from guard.evidence.change import Change
from guard.evidence.task import Task
from guard.repo import Repo
from guard.setup import health
from guard.util import screen
from guard.util.json_objects import Json
from guard.util.text import line
from steps import stage
from steps.next_step import next_step


def run(repo: Repo, named: Task | None, as_json: bool) -> None:
    """Show the named task or, with none, a list of all tasks and the stages of this branch's."""
    every = [] if named else registry.every(repo)
    rows = {
        each.id: {"task": each.id, "state": each.state.state, "branch": each.state.branch} for each in every
    }
    still_open = [each for each in every if not each.state.closed]
    for task_id in _landed(repo, still_open):
        rows[task_id]["state"] = "completed"
    whole: Json = {"task": None, "state": None}
    if task := named or registry.current(repo):
        found = next_step(task)
        if task.id in rows:
            rows[task.id]["state"] = found.state
        whole = {"task": task.id, "state": found.state, "reason": found.reason, "next": found.commands}
        whole |= {"branch": task.state.branch, "worktree": task.repo.root}
        whole["scope"] = _scope(task)
        whole["stages"] = _stages(task, task.change) if task.is_open_here() else {}

    if as_json:
        screen.data(whole if named else whole | {"tasks": list(rows.values())})
        return
    for fault in health.dead(repo):
        screen.say(line(fault), "bad")
    if rows:
        screen.table([("TASK", "STATE", "BRANCH"), *(tuple(row.values()) for row in rows.values())])
        screen.say()
    if task:
        screen.table(list(whole["stages"].items()))
        screen.section("May change", map(line, whole["scope"]))
        stage.announce(task, found)
    else:
        screen.say('This branch has no task.\nNext: guard-steps plan "what to do"')


def _scope(task: Task) -> list[str]:
    scope = task.records.scope()
    return [*scope.files_to_edit, *scope.added] if scope else []


def _landed(repo: Repo, tasks: list[Task]) -> set[str]:
    if not (target := tasks and base.find_base(repo)):
        return set()
    identities = {each.id: identity for each in tasks if (identity := each.identity()) is not None}
    return landing.landed(repo, identities, target.commit, with_tests=target.name == repo.branch())


def _stages(task: Task, change: Change) -> dict[str, str]:
    records = task.records
    state = task.state
    approval = "approved" if records.has("plan-approved") else "not needed"
    cap = task.risk_settings()["max_fix_rounds"]
    return {
        "plan": f"written, risk {records.risk()}" if records.has("plan.json") else "missing",
        "approve": "missing" if task.approval_fault() else approval,
        "implement": f"{len(change.edits)} file(s) changed" if state.implemented else "missing",
        "review": verdict.review_status(records, change),
        "fix": f"{state.rounds} of {cap} round(s) used",
        "test": verdict.tests_status(records, change, task.settings),
        "report": "written" if records.has("final-report.md") else "missing",
    }
