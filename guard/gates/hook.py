"""`guard hook CLIENT`: from a payload to a reply."""

from __future__ import annotations

from guard import clients
from guard.clients import CALL_ENDS, DENY, Client, Event
from guard.errors import GuardError, describe
from guard.gates import deadline, wiring
from guard.json_objects import Json, load_object
from guard.repo import Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO


MAX_PAYLOAD_BYTES = 32_000_000


def answer(name: str, stdin: BinaryIO) -> int:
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
    """The call has run, so a failure here is told and stops nothing."""
    from guard.gates import after

    def excuse(error: Exception) -> int:
        client.tell(payload, f"guard could not see what the command changed: {describe(error)}")
        return 0

    deadline.start(excuse)
    try:
        text, news = after.report(event), ""
        if event.kind != CALL_ENDS or payload.get("tool_name") == "ExitPlanMode":
            from guard.gates import session  # it loads the whole gate

            news = session.news(client, payload, event)
        for repo in Repo.around(event.cwd)[:1]:
            wiring.keep_git_hooks(repo)
    except Exception as error:
        return excuse(error)
    if text:
        client.tell(payload, f"{text}\n{news}".strip())
    elif news:
        client.brief(payload, news)
    return 0
