"""Each agent's payload becomes a tool call, and guard's verdict becomes that agent's reply.

A client's module has `read(payload)`, `can_ask(payload)`, `reply(verdict, reason)`, and for `guard init`
`SETTINGS` (its file) and `hooks(command)` (what goes under that file's "hooks" key).
"""

from __future__ import annotations

import os
import sys

from guard.errors import GuardError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    Json = dict[str, Any]

    class Client(Protocol):
        SETTINGS: str

        def read(self, payload: Json) -> ToolCall | None: ...
        def can_ask(self, payload: Json) -> bool: ...
        def reply(self, verdict: str, reason: str) -> int: ...
        def hooks(self, command: str) -> Json: ...


CLIENTS = ("claude", "codex", "cursor", "gemini")
ALLOW, ASK, DENY = "allow", "ask", "deny"


class ToolCall:
    __slots__ = ("cwd", "input", "tool")

    def __init__(self, tool: object, tool_input: object, cwd: object) -> None:
        if not (tool and isinstance(tool, str) and isinstance(tool_input, dict)):
            raise GuardError("the payload needs `tool_name` as text and `tool_input` as an object.")
        if not (isinstance(cwd, str) and os.path.isabs(cwd)):
            raise GuardError("the payload needs `cwd` as an absolute path.")
        self.tool = tool
        self.input: Json = tool_input
        self.cwd = os.path.realpath(cwd)


def load(name: str) -> Client:
    client: Client = __import__(f"{__name__}.{name}", fromlist=["read"])
    return client


def read_common(payload: Json, passive_events: tuple[str, ...]) -> ToolCall | None:
    """The payload that Claude Code, Codex and Gemini CLI share. An event that gates nothing has no call."""
    if payload.get("hook_event_name") in passive_events:
        return None
    return ToolCall(payload.get("tool_name"), payload.get("tool_input"), payload.get("cwd", os.getcwd()))


def reply_by_exit_code(verdict: str, reason: str) -> int:
    """No objection is silence: an explicit "allow" would skip the person's own permission prompt."""
    if verdict == ALLOW:
        return 0
    print(reason, file=sys.stderr)
    return 2
