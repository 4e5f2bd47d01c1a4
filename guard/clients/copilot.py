"""GitHub Copilot's CLI and, from its source and not run, VS Code. Both load Claude Code's settings."""

import json
import os

from guard.clients import ALLOW, TURN_ENDS, Client, Event, ToolCall
from guard.clients.claude import Claude
from guard.repo import Repo
from guard.util.json_objects import Json

COMMAND_ENDED = "completed with exit code"


class Copilot(Client):
    settings = Claude.settings
    later_events = Claude.later_events
    switch = Claude.switch
    guest = "copilot"

    def hook_files(self, repo: Repo) -> list[str]:
        return [repo.path(self.settings), repo.path(Claude.shared_settings)]

    def switch_files(self, repo: Repo) -> list[str]:
        own = [repo.path(f".github/copilot/{name}.json") for name in ("settings.local", "settings")]
        home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
        return [*own, *self.hook_files(repo), f"{home}/settings.json", f"{home}/config.json"]

    def read(self, payload: Json) -> ToolCall | None:
        call = super().read(payload)
        if call and "-" in call.tool and not call.tool.startswith("mcp_"):  # the CLI's SERVER-TOOL
            call.tool = f"mcp__{call.tool}"
        return call

    def reply(self, verdict: str, reason: str) -> int:
        """Always answer in JSON: after exit 2 the CLI would not tell the model why."""
        return 0 if verdict == ALLOW else self.print_decision(verdict, reason)

    def event_of(self, payload: Json) -> Event:
        event = super().event_of(payload)
        event.follow_command(payload)
        result = payload.get("tool_result")
        if isinstance(result, dict) and COMMAND_ENDED not in str(result.get("text_result_for_llm")):
            event.call_id = ""  # the command outlasts its wait, so it is watched until the turn ends
        return event

    def tell(self, payload: Json, text: str) -> None:
        """The CLI reads the answer's top level, and VS Code its `hookSpecificOutput`."""
        name = payload["hook_event_name"]
        answer = {"additionalContext": text}
        if self.later_events.get(name) == TURN_ENDS:
            answer = {"decision": "block", "reason": text}
        print(json.dumps({**answer, "hookSpecificOutput": {"hookEventName": name, **answer}}))

    def brief(self, payload: Json, text: str) -> None:
        self.tell(payload, text)
