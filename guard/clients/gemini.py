"""Gemini CLI, written from its documentation and source, and not run."""

from guard.clients import Client, ToolCall
from guard.hints import Json


class Gemini(Client):
    settings = ".gemini/settings.json"
    event = "BeforeTool"
    passive_events = ("AfterTool", "AfterAgent")
    shell_tool = "run_shell_command"
    signs = (".gemini/**", "GEMINI.md")

    def read(self, payload: Json) -> ToolCall | None:
        call = super().read(payload)
        if call and isinstance(server := payload.get("mcp_context"), dict):
            call.tool = f"mcp__{server.get('server_name')}__{server.get('tool_name')}"
        return call

    def wiring(self, command: str) -> Json:
        handler = {"type": "command", "command": command, "timeout": 30_000}  # milliseconds
        return {"hooks": {self.event: [{"matcher": ".*", "hooks": [handler]}]}}
