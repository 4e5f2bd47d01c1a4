"""Tells a person from an agent, and asks a person."""

from __future__ import annotations

import os
import sys

from guard.errors import Declined, GuardError
from guard.util.text import line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

PREVIEW, TOKEN = "GUARD_PREVIEW", "GUARD_YES"  # see consent.py
DEAD_END = "url.guard-refuses-pushes://"  # the git setting that stops an agent's pushes
AGENT_SHELL = "GUARD_AGENT_SHELL"  # set in Claude Code's shell calls, and not in its hooks
# CLAUDECODE is no marker: editors set it in a person's own terminal too.
CLIENT_MARKERS = {
    "CLAUDE_CODE_CHILD_SESSION": "claude",
    "CODEX_THREAD_ID": "codex",
    "CURSOR_AGENT": "cursor",
    "GEMINI_CLI": "gemini",
    "COPILOT_CLI": "copilot",
}
AGENT_MARKERS = ("GUARD_ROLE", *CLIENT_MARKERS, "AI_AGENT", "COPILOT_AGENT", "OPENCODE")


def agent_marker() -> str | None:
    """The variable that shows this process to be an agent's, if there is one."""
    return next((name for name in AGENT_MARKERS if os.environ.get(name)), None)


def require(action: str, terminal: bool = True) -> None:
    """Raise unless a person runs this. A command that asks at a `terminal` may also be asked in a dialog."""
    if terminal and (is_preview() or _has_a_yes()):
        return
    if marker := agent_marker():
        cure = "Ask the person."
        if terminal and os.environ.get("CLAUDECODE") and "GUARD_ROLE" not in os.environ:
            cure = "If you typed it after `!`, have Claude run it and answer its dialog, or use a terminal."
        raise GuardError(f"[human-only] {action} is for a person, and {marker} shows an agent. {cure}")
    if terminal and not sys.stdin.isatty():
        raise GuardError(f"[human-only] {action} asks a person, so it needs a terminal. Run it in one.")


def is_preview() -> bool:
    return PREVIEW in os.environ


def _has_a_yes() -> bool:
    from guard.person import consent

    if TOKEN not in os.environ or not consent.is_open(os.environ[TOKEN]):
        return False
    take_over()
    return True


def take_over() -> None:
    """From here on this process acts for the person: without an agent's marks, and able to push."""
    for name, value in list(os.environ.items()):
        if name in AGENT_MARKERS:
            del os.environ[name]
        elif name.startswith("GIT_CONFIG_KEY_") and value.startswith(DEAD_END):
            os.environ[name] = "guard.lifted"


def confirm(question: str, granted: Sequence[str] = (), subject: object = None) -> None:
    """Raise unless the person says yes.

    A dialog shows only the question and the rows that name what is `granted`. Its yes holds while those and
    the `subject`, the exact content in question, stay the same.
    """
    from guard.person import consent

    rows = [line(row) for row in (f"guard: {question}", *granted)]
    if is_preview():
        consent.end_preview(rows, subject)
    if TOKEN in os.environ:
        consent.redeem(os.environ.pop(TOKEN), rows, subject)
        return
    print(f"{question} [y/N] ", end="", flush=True)
    answer = sys.stdin.readline()
    if not sys.stdout.isatty():  # the terminal echoes the line break only to itself
        print()
    if answer.strip().lower() not in ("y", "yes"):
        raise Declined("nothing was changed.")
