"""Cursor, written from its documentation and not run."""

import os

from guard import fastjson
from guard.clients import ALLOW, Client, ToolCall
from guard.hints import Json

EVENTS = ("preToolUse", "beforeShellExecution", "beforeMCPExecution", "beforeReadFile")


class Cursor(Client):
    settings = ".cursor/hooks.json"
    event = EVENTS[0]
    shell_tool = "Shell"
    signs = (".cursor/**", ".cursorrules")

    def read(self, payload: Json) -> ToolCall | None:
        event, tool, arguments = (payload.get(key) for key in ("hook_event_name", "tool_name", "tool_input"))
        cwd = payload.get("cwd") or (payload.get("workspace_roots") or [os.getcwd()])[0]
        if isinstance(arguments, str):
            arguments = fastjson.load_object(arguments.encode() or b"{}")
        match event:
            case "beforeShellExecution":
                return ToolCall("Shell", payload, cwd)
            case "beforeReadFile" | "beforeTabFileRead":
                return ToolCall("Read", payload, cwd)
            case "beforeMCPExecution":
                server = payload.get("mcp_server_name") or payload.get("url") or payload.get("command")
                return ToolCall(tool and f"mcp__{server}__{tool}", arguments, cwd)
            case "afterFileEdit" | "postToolUse" | "beforeSubmitPrompt" | "stop":
                return None
        return ToolCall(tool, arguments, cwd)

    def can_ask(self, payload: Json) -> bool:
        return payload.get("hook_event_name") in ("beforeShellExecution", "beforeMCPExecution")

    def reply(self, verdict: str, reason: str) -> int:
        messages = {} if verdict == ALLOW else {"user_message": reason, "agent_message": reason}
        print(fastjson.dump_strings({"permission": verdict, **messages}))
        return 0

    def wiring(self, command: str) -> Json:
        return {
            "version": 1,
            "hooks": {event: [{"command": command, "failClosed": True}] for event in EVENTS},
        }
