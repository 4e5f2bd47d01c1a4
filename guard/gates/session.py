"""What a session that a person opens gets from guard: the rules, its scope, and the dead end for pushes."""

import os
import shlex

from guard.clients import SESSION_STARTS, TURN_STARTS, Client, Event, ToolCall
from guard.effects import PUSH
from guard.gates.agent import AgentGate
from guard.gates.cache import is_adopted
from guard.json_objects import Json
from guard.person import AGENT_SHELL
from guard.repo import Repo


def news(client: Client, payload: Json, event: Event) -> str:
    """Act on an event that follows no shell call. Returns what the agent should hear."""
    has_plan = payload.get("tool_name") == "ExitPlanMode"
    if "GUARD_ROLE" in os.environ or not (has_plan or event.kind in (SESSION_STARTS, TURN_STARTS)):
        return ""
    gate = AgentGate(event.cwd)
    if not (gate.home and is_adopted(gate.home)):
        return ""
    from guard.ask import briefing

    if event.kind == SESSION_STARTS:
        _mark_shell(gate, gate.home)
    outcome = _accept_plan(gate.home, payload, event) if has_plan and client.is_attended() else ""
    text = briefing.text(gate.home, gate.policy(gate.home), client.is_attended())
    is_news = briefing.is_news(gate.home, event.session, text) or event.kind == SESSION_STARTS
    return f"{outcome}\n{text if is_news else ''}".strip()


def _accept_plan(repo: Repo, payload: Json, event: Event) -> str:
    """When another hook has answered the dialog, the call still has its input."""
    from guard.ask import plans

    response = payload.get("tool_response")
    text = str(response.get("plan")) if isinstance(response, dict) else ""
    return plans.accept(repo, text, event.call_id, by_a_person=not payload.get("tool_input"))


def _mark_shell(gate: AgentGate, repo: Repo) -> None:
    """Claude Code runs the lines of this file before each command. No other client has such a file."""
    from guard.confine import pushes

    if file := os.environ.get("CLAUDE_ENV_FILE"):
        variables = {AGENT_SHELL: "1"}
        if not _may_push(gate, repo.root):
            variables |= pushes.dead_end(repo.root, os.environ, must_fetch=True)
        with open(file, "a", errors="surrogateescape") as lines:
            lines.writelines(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())


def _may_push(gate: AgentGate, root: str) -> bool:
    """Whether the project's `allow:` lists a command that pushes."""
    for prefix in gate.policy(gate.home).allow if gate.home else []:
        effects = gate.effects(ToolCall("Bash", {"command": shlex.join(prefix)}, root))
        if prefix == ["git"] or any(effect.kind == PUSH for effect in effects):
            return True
    return False
