"""Which vendors' agents wrote a change."""

import functools
import os
import re

from guard import git
from guard.evidence import edited
from guard.evidence.change import Change
from guard.evidence.task import Task

VENDORS = {"claude": "anthropic", "codex": "openai", "gemini": "google"}  # by the client's name
MARKERS = {
    "CLAUDE_CODE_CHILD_SESSION": "claude",
    "CODEX_THREAD_ID": "codex",
    "CURSOR_AGENT": "cursor",
    "GEMINI_CLI": "gemini",
    "COPILOT_CLI": "copilot",
}
# By address, since a person may be called Claude or work for a vendor.
CO_AUTHORS = {
    "claude": r"<noreply@anthropic\.com>",
    "codex": r"<(codex|noreply)@openai\.com>",
    "cursor": r"<cursoragent@cursor\.com>",
    "copilot": r"\+copilot@users\.noreply\.github\.com>",
}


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
    clients = edited.clients(task.repo, changed) | _co_authors(task.change)
    if not clients and not any(run["wrote"] and run["role"] == "implementer" for run in task.state.runs):
        clients = {client for marker, client in MARKERS.items() if os.environ.get(marker)}
    return {VENDORS.get(client, client) for client in clients}


@functools.lru_cache(maxsize=1)
def _co_authors(change: Change) -> set[str]:
    trailers = git.co_authors(change.repo.root, change.start)
    return {client for client, address in CO_AUTHORS.items() if re.search(address, trailers, re.IGNORECASE)}
