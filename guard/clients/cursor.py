"""Cursor, written from its documentation and not run."""

import json
import os
from collections.abc import Mapping

from guard.clients import ALLOW, CALL_ENDS, Client, Commands, Event, ToolCall
from guard.util.json_objects import Json, load_object

EVENTS = ("preToolUse", "beforeShellExecution", "beforeMCPExecution", "beforeReadFile")


class Cursor(Client):
    settings = ".cursor/hooks.json"
    event = EVENTS[0]
    later_events: Mapping[str, str] = {"postToolUse": CALL_ENDS}
    shell_tool = "Shell"
    signs = (".cursor/**", ".cursorrules")

    def read(self, payload: Json) -> ToolCall | None:
        tool = payload.get("tool_name")
        arguments = payload.get("tool_input")
        cwd = _cwd(payload)
        if isinstance(arguments, str):
            arguments = load_object(arguments.encode() or b"{}")
        match payload.get("hook_event_name"):
            case "beforeShellExecution":
                return ToolCall("Shell", payload, cwd)
            case "beforeReadFile" | "beforeTabFileRead":
                return ToolCall("Read", payload, cwd)
            case "beforeMCPExecution":
                server = payload.get("mcp_server_name") or payload.get("url") or payload.get("command")
                return ToolCall(tool and f"mcp__{server}__{tool}", arguments, cwd)
            case "afterFileEdit" | "sessionStart" | "subagentStart" | "beforeSubmitPrompt" | "stop":
                return None
        return ToolCall(tool, arguments, cwd)

    def can_ask(self, payload: Json) -> bool:
        return payload.get("hook_event_name") in ("beforeShellExecution", "beforeMCPExecution")

    def reply(self, verdict: str, reason: str) -> int:
        messages = {} if verdict == ALLOW else {"user_message": reason, "agent_message": reason}
        print(json.dumps({"permission": verdict, **messages}))
        return 0

    def event_of(self, payload: Json) -> Event:
        """Only some of its events name the call, so a call is known by its conversation."""
        kind = self.later_events.get(str(payload.get("hook_event_name")), "")
        return Event(kind, _cwd(payload), payload.get("conversation_id"), "")

    def tell(self, payload: Json, text: str) -> None:
        print(json.dumps({"additional_context": text}))

    def wiring(self, commands: Commands) -> Json:
        gates = {event: [{"command": commands.before, "failClosed": True}] for event in EVENTS}
        later = {event: [{"command": commands.after}] for event in self.later_events}
        return {"version": 1, "hooks": gates | later}


def _cwd(payload: Json) -> str:
    return str(payload.get("cwd") or (payload.get("workspace_roots") or [os.getcwd()])[0])
