"""At the start of a session that a person opens: gives its commands the dead end for pushes."""

import os
import shlex

from guard.clients import Event, ToolCall
from guard.confine import pushes
from guard.effects import PUSH
from guard.gates.agent import AgentGate


def start(event: Event) -> int:
    """Claude Code runs the lines of this file before each command. No other client has such a file."""
    file, gate = os.environ.get("CLAUDE_ENV_FILE"), AgentGate(event.cwd)
    if file and gate.home and "GUARD_ROLE" not in os.environ and not _may_push(gate, gate.home.root):
        variables = pushes.dead_end(gate.home.root, os.environ, must_fetch=True)
        with open(file, "a", errors="surrogateescape") as lines:
            lines.writelines(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    return 0


def _may_push(gate: AgentGate, root: str) -> bool:
    """Whether the project's `allow:` lists a command that pushes."""
    for prefix in gate.policy(gate.home).allow if gate.home else []:
        effects = gate.effects(ToolCall("Bash", {"command": shlex.join(prefix)}, root))
        if prefix == ["git"] or any(effect.kind == PUSH for effect in effects):
            return True
    return False
