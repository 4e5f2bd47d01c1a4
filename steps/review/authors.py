"""Which vendors' agents wrote a change."""

import functools
import os

from guard import person
from guard.evidence import base, edited
from guard.evidence.task import Task
from guard.gates import authorship
from guard.util import git

VENDORS = {"claude": "anthropic", "codex": "openai", "gemini": "google"}  # by the client's name


def of_change(task: Task) -> set[str]:
    return in_stages(task) | interactive(task)


def in_stages(task: Task) -> set[str]:
    """The vendors whose runs really changed files."""
    return {run["vendor"] for run in task.state.runs if run["wrote"]}


def interactive(task: Task) -> set[str]:
    """The vendors whose agents wrote outside a stage, as the hook saw it or a commit's trailer says.

    With no other sign of an implementer, the agent that started this stage is taken for the author.
    """
    changed = {edit.path for edit in task.change.edits}
    clients = edited.clients(task.repo, changed)
    clients |= _credited(task.repo.root, base.require_head(task.repo), task.start.commit)
    if not clients and not any(run["wrote"] and run["role"] == "implementer" for run in task.state.runs):
        clients = {client for marker, client in person.CLIENT_MARKERS.items() if os.environ.get(marker)}
    return {VENDORS.get(client, client) for client in clients}


@functools.lru_cache(maxsize=1)
def _credited(root: str, head: str, start: str) -> set[str]:
    """The clients and vendors that the commits name by address, since a person may be called Claude."""
    addresses = ""
    for _, people, message in git.messages(root, head, start):
        for match in authorship.ADDRESS.finditer("\n".join([*people, message])):
            addresses += match[0].lower()
    return {name for name in (*person.CLIENT_MARKERS.values(), *VENDORS.values()) if name in addresses}
