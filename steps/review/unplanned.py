"""The plan of a task that is made of a change which is there already."""

import re

from guard.evidence.change import Change
from guard.evidence.task import Task
from guard.util import git

SUMMARY = "No plan was made: these are the files that the branch changes."
TRAILER = re.compile(r"(?m)^\w+(-\w+)+: .*\n?")


def goal(task: Task) -> str:
    """What the branch's commits say, the oldest first, without merges and trailers."""
    paragraphs = []
    for message in git.log(task.repo.root, task.start.commit, "HEAD", "%B"):
        subject, _, body = message.partition("\n")
        paragraphs += [subject, TRAILER.sub("", body).strip()]
    return "\n\n".join(filter(None, paragraphs))


def entries(change: Change) -> list[str]:
    """A scope of exactly the changed files."""
    return [re.sub(r"[*?[\\]", r"\\\g<0>", edit.path) for edit in change.edits]


def list_the_change(task: Task) -> None:
    """Write a plan that lists the files which are changed now."""
    task.record_plain_plan(SUMMARY, "medium", {"files_to_edit": entries(task.change), "unplanned": True})
    if not task.state.implemented:
        task.log("implemented", implemented=True)
