"""With a person attending: turns a plan, or a person's command that the agent proposes, into a question."""

from guard.ask import proposals
from guard.clients import DENY, Client, Event, ToolCall
from guard.clients.claude import Claude
from guard.errors import Declined
from guard.gates.agent import AgentGate
from guard.gates.cache import is_adopted


def propose(client: Client, gate: AgentGate, event: Event, call: ToolCall) -> int | None:
    """Replies, and returns the exit code. None if this call is nothing that a dialog can decide."""
    repo = gate.home
    if not (repo and is_adopted(repo) and isinstance(client, Claude)):
        return None
    try:
        if call.tool == "ExitPlanMode":
            from guard.ask import plans

            text = str(call.input.get("plan", ""))
            return client.ask(plans.question(repo, gate.policy(repo), text, event.call_id), call.input)
        if call.tool == "Bash" and (words := proposals.words_of(call.input["command"])):
            dialog = proposals.dialog(repo, words, call.cwd)
            return client.ask(dialog.reason, call.input | {"command": dialog.command})
    except Declined as declined:
        return client.reply(DENY, f"guard: {declined}")
    return None
