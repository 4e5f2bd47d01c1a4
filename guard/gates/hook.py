"""`guard hook CLIENT`: from a payload to a reply."""

from __future__ import annotations

from guard import clients
from guard.clients import CALL_ENDS, DENY, SUBAGENT_STARTS, Client, Event
from guard.errors import GuardError, describe
from guard.gates import deadline, wiring
from guard.util.json_objects import Json, load_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO


MAX_PAYLOAD_BYTES = 32_000_000


def answer(name: str, stdin: BinaryIO) -> int:
    """Read one payload, act on it, and return the exit code. Any failure before a call refuses it."""
    client = clients.load(name)

    def refuse(error: Exception) -> int:
        return client.reply(DENY, f"guard refused this call because it cannot judge it: {describe(error)}")

    try:
        deadline.start(refuse)
        data = stdin.read(MAX_PAYLOAD_BYTES + 1)
        if len(data) > MAX_PAYLOAD_BYTES:
            raise GuardError(f"the payload is over {MAX_PAYLOAD_BYTES:,} bytes. Work in smaller pieces.")
        if (payload := load_object(data)) is None:
            raise GuardError("the payload on standard input is not one JSON object.")
        client = clients.sender(name, payload)
        event = client.event_of(payload)
        if event.kind:
            return _observe(client, payload, event)
        from guard.gates import decision

        return decision.reply(client, name, payload, event)
    except Exception as error:
        return refuse(error)
    finally:
        deadline.cancel()


def _observe(client: Client, payload: Json, event: Event) -> int:
    """Report what earlier calls changed, and brief the agent. A failure here stops nothing."""
    from guard.gates import after

    report: list[str] = []
    briefing = ""

    def report_failure(error: Exception) -> int:
        failure = f"guard could not see what the command changed: {describe(error)}"
        client.tell(payload, "\n".join([*report, failure]))
        return 0

    deadline.start(report_failure)
    try:
        if event.kind != SUBAGENT_STARTS:  # the report is for the agent that ran the command
            report += after.report(event)
        if event.kind != CALL_ENDS or payload.get("tool_name") == "ExitPlanMode":
            from guard.gates import session  # it loads the whole gate

            briefing = session.news(client, payload, event)
        wiring.keep_git_hooks(event.cwd)
    except Exception as error:
        return report_failure(error)
    if report:
        client.tell(payload, "\n".join([*report, briefing]).strip())
    elif briefing:
        client.brief(payload, briefing)
    return 0
