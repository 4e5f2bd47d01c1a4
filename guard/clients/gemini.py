"""Gemini CLI, written from its documentation and source, and not run."""

from guard.clients import ToolCall, read_common, reply_by_exit_code
from guard.hints import Json

SETTINGS = ".gemini/settings.json"
reply = reply_by_exit_code


def read(payload: Json) -> ToolCall | None:
    call = read_common(payload, ("AfterTool", "AfterAgent"))
    if call and isinstance(server := payload.get("mcp_context"), dict):
        call.tool = f"mcp__{server.get('server_name')}__{server.get('tool_name')}"
    return call


def can_ask(payload: Json) -> bool:
    return False


def hooks(command: str) -> Json:
    handler = {"type": "command", "command": command, "timeout": 30_000}  # milliseconds
    return {"BeforeTool": [{"matcher": ".*", "hooks": [handler]}]}
