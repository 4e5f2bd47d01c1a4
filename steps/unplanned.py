"""The plan of a task that is made of a change which is there already."""

import re

from guard.evidence.change import Change
from guard.evidence.task import Task

SUMMARY = "No plan was made: these are the files that the branch changes."


def entries(change: Change) -> list[str]:
    """A scope of exactly the changed files."""
    return [re.sub(r"[*?[\\]", r"\\\g<0>", edit.path) for edit in change.edits]


def list_the_change(task: Task) -> None:
    """Until a person approves it, the plan follows the change."""
    task.record_plain_plan(SUMMARY, "medium", {"files_to_edit": entries(task.change), "unplanned": True})
    if not task.state.implemented:
        task.log("implemented", implemented=True)
