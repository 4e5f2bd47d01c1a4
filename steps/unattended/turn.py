"""One task's turn with the worker: as far as it goes, then a commit, a wait or a call to a person."""

import os
import time

from guard.errors import describe
from guard.evidence.task import Task
from guard.util import screen
from steps import stage, worktrees
from steps.next_step import NextStep, evidence_digest, next_step
from steps.running import process
from steps.stop import Stop
from steps.unattended import notify
from steps.unattended.preferences import Preferences

MAX_WAIT_SECONDS = 3600


def take(task: Task, preferences: Preferences) -> None:
    """Advance a task as far as it goes, then retry later or notify the person. The caller holds its lock."""
    state = task.state
    runs_before = len(task.state.runs)
    try:
        found = _go_on(task)
    except Exception as error:
        if process.interrupted.is_set():  # Ctrl-C reaches git too, and that is no fault of the task
            return
        if not isinstance(error, Stop):
            error = Stop("failed_agent", describe(error), task.stage_command("queue"))
        task.log("stopped", stop=error.stopped)
        found = stage.update_state(task)

    has_moved = any(run["outcome"] == "answered" for run in state.runs[runs_before:])
    retries = 0 if has_moved else state.retries
    if (state.stop or {}).get("outage") and retries < preferences.retries:
        wait = min(preferences.retry_seconds * 4**retries, MAX_WAIT_SECONDS)
        task.log("put off", retries=retries + 1, retry_at=time.time() + wait)
        screen.say(f"{task.id}: {found.reason}\nTrying again in {wait:g} s.", "note")
    else:
        if found.is_decision and state.implemented:
            _deliver_report(task, preferences)
        notify.call(preferences, task.id, found)  # before parking: a kill may repeat a call, but loses none
        task.log("parked", parked=True)


def _deliver_report(task: Task, preferences: Preferences) -> None:
    if preferences.reports and task.records.has("final-report.md"):
        project = os.path.basename(os.path.dirname(task.repo.root)).removesuffix(".tasks")
        notify.copy_report(preferences, task.file("final-report.md"), f"{project}-{task.id}")


def _go_on(task: Task) -> NextStep:
    if task.state.stop and not task.state.stop.get("outage"):
        return next_step(task)
    found = stage.advance(task)
    if is_finished(task, found):
        worktrees.commit(task)
        if (found := next_step(task)).stage:
            reason = "a commit hook changed files after their review."
            raise Stop("blocked_policy", reason, task.stage_command("queue"))
    return found


def is_finished(task: Task, found: NextStep) -> bool:
    """Whether the task stands at the final decision, with a clean report of its present content."""
    if task.state.stop or found.state not in ("waiting_human", "completed"):
        return False
    return task.state.reported == evidence_digest(task, task.change)
