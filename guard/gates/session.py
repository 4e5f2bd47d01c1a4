"""At the start of a session, a turn or a subagent: briefs the agent, and blocks its programs' pushes."""

import os
import shlex

from guard.clients import SESSION_STARTS, SUBAGENT_STARTS, TURN_STARTS, Client, Event, ToolCall
from guard.effects import PUSH
from guard.gates.agent import AgentGate
from guard.gates.cache import is_adopted
from guard.person import AGENT_SHELL
from guard.repo import Repo
from guard.util.json_objects import Json


def news(client: Client, payload: Json, event: Event) -> str:
    """Act on an event that follows no shell call. Returns what the agent should hear."""
    has_plan = payload.get("tool_name") == "ExitPlanMode"
    is_start = event.kind in (SESSION_STARTS, TURN_STARTS, SUBAGENT_STARTS)
    if "GUARD_ROLE" in os.environ or not (has_plan or is_start):
        return ""
    gate = AgentGate(event.cwd)
    repo = gate.current
    if not (repo and is_adopted(repo)):
        return ""
    from guard.ask import briefing

    if event.kind == SUBAGENT_STARTS:
        return briefing.for_subagent(repo, gate.projects.policy(repo))
    if event.kind == SESSION_STARTS:
        _mark_shell(gate, repo)
    told = []
    if has_plan and client.is_attended():
        told.append(_accept_plan(repo, payload, event))
    text = briefing.text(repo, gate.projects.policy(repo), client.is_attended())
    if briefing.is_news(repo, event.session, text) or event.kind == SESSION_STARTS:
        told.append(text)
    return "\n".join(told).strip()


def _accept_plan(repo: Repo, payload: Json, event: Event) -> str:
    """Record an accepted plan. The payload keeps its `tool_input` only if a hook, not a person, said yes."""
    from guard.ask import plans

    response = payload.get("tool_response")
    text = str(response.get("plan")) if isinstance(response, dict) else ""
    return plans.accept(repo, text, event.call_id, by_a_person=not payload.get("tool_input"))


def _mark_shell(gate: AgentGate, repo: Repo) -> None:
    """Set variables for every shell call of the session, through a file that only Claude Code offers."""
    from guard.confine import pushes

    if file := os.environ.get("CLAUDE_ENV_FILE"):
        variables = {AGENT_SHELL: "1"}
        if not _may_push(gate, repo):
            variables |= pushes.dead_end(repo.root, os.environ, must_fetch=True)
        with open(file, "a", errors="surrogateescape") as lines:
            lines.writelines(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())


def _may_push(gate: AgentGate, repo: Repo) -> bool:
    """Whether the project's `allow:` lists a command that pushes."""
    for prefix in gate.projects.policy(repo).allow:
        effects = gate.effects(ToolCall("Bash", {"command": shlex.join(prefix)}, repo.root))
        if prefix == ["git"] or any(effect.kind == PUSH for effect in effects):
            return True
    return False
