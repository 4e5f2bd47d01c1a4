"""Tells a person from an agent, and asks a person."""

import os
import sys

from guard.errors import Declined, GuardError

# CLAUDECODE is no marker: editors set it in a person's own terminal too.
AGENT_MARKERS = (
    "GUARD_ROLE",
    "CLAUDE_CODE_CHILD_SESSION",
    "AI_AGENT",
    "CODEX_THREAD_ID",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "COPILOT_CLI",
    "COPILOT_AGENT",
    "OPENCODE",
)


def agent_marker() -> str | None:
    """The variable that shows this process to be an agent's, if there is one."""
    return next((name for name in AGENT_MARKERS if os.environ.get(name)), None)


def require(action: str, terminal: bool = True) -> None:
    if marker := agent_marker():
        raise GuardError(
            f"[human-only] {action} is for a person, and {marker} shows an agent. Ask the person."
        )
    if terminal and not sys.stdin.isatty():
        raise GuardError(f"[human-only] {action} asks a person, so it needs a terminal. Run it in one.")


def confirm(question: str) -> None:
    print(f"{question} [y/N] ", end="", flush=True)
    answer = sys.stdin.readline()
    if not sys.stdout.isatty():  # the terminal echoes the line break only to itself
        print()
    if answer.strip().lower() not in ("y", "yes"):
        raise Declined("nothing was changed.")
