"""Gemini CLI, written from its documentation and source, and not run."""

from guard.clients import CALL_ENDS, TURN_ENDS, Client, Commands, ToolCall
from guard.hints import Json, Mapping


class Gemini(Client):
    settings = ".gemini/settings.json"
    event = "BeforeTool"
    later_events: Mapping[str, str] = {"AfterTool": CALL_ENDS, "AfterAgent": TURN_ENDS}
    shell_tool = "run_shell_command"
    runs_git_hooks = False  # it empties core.hooksPath for each command
    signs = (".gemini/**", "GEMINI.md")

    def read(self, payload: Json) -> ToolCall | None:
        call = super().read(payload)
        if call and isinstance(server := payload.get("mcp_context"), dict):
            call.tool = f"mcp__{server.get('server_name')}__{server.get('tool_name')}"
        return call

    def wiring(self, commands: Commands) -> Json:
        def groups(command: str) -> list[Json]:
            handler = {"type": "command", "command": command, "timeout": 30_000}  # milliseconds
            return [{"matcher": ".*", "hooks": [handler]}]

        hooks = {event: groups(commands.after) for event in self.later_events}
        return {"hooks": {self.event: groups(commands.before), **hooks}}
