"""Each agent's payload becomes a tool call, and guard's verdict becomes that agent's reply."""

import os
import sys

from guard.errors import GuardError
from guard.hints import Json
from guard.repo import Repo

CLIENTS = ("claude", "codex", "cursor", "gemini")
ALLOW, ASK, DENY = "allow", "ask", "deny"


class ToolCall:
    def __init__(self, tool: object, tool_input: object, cwd: object) -> None:
        if not (tool and isinstance(tool, str) and isinstance(tool_input, dict)):
            raise GuardError("the payload needs `tool_name` as text and `tool_input` as an object.")
        if not (isinstance(cwd, str) and os.path.isabs(cwd)):
            raise GuardError("the payload needs `cwd` as an absolute path.")
        self.tool = tool
        self.input: Json = tool_input
        self.cwd = os.path.realpath(cwd)


class Client:
    """What most agents do. Each module here holds a subclass, named after it, for what its agent does not."""

    settings: str  # the file that `guard init` wires
    event = "PreToolUse"
    passive_events: tuple[str, ...] = ("PostToolUse", "Stop")
    shell_tool = "Bash"
    signs: tuple[str, ...] = ()  # files that show a project to use it; with none, every project may
    switch = ""  # a pattern for the setting that turns hooks on or, where its group matches, off

    def read(self, payload: Json) -> ToolCall | None:
        """An event that gates nothing has no call."""
        if payload.get("hook_event_name") in self.passive_events:
            return None
        return ToolCall(payload.get("tool_name"), payload.get("tool_input"), payload.get("cwd", os.getcwd()))

    def can_ask(self, payload: Json) -> bool:
        """Whether a person is there to answer. Codex, for one, runs the call when a hook answers "ask"."""
        return False

    def reply(self, verdict: str, reason: str) -> int:
        """No objection is silence: an explicit "allow" would skip the person's own permission prompt."""
        if verdict == ALLOW:
            return 0
        print(reason, file=sys.stderr)
        return 2

    def wiring(self, command: str) -> Json:
        """The settings that run a command before every tool."""
        handler = {"type": "command", "command": command, "timeout": 30, "onFailure": "block"}
        return {"hooks": {self.event: [{"matcher": "*", "hooks": [handler]}]}}

    def hook_files(self, repo: Repo) -> list[str]:
        """The project's files from which it loads hooks."""
        return [repo.path(self.settings)]

    def switch_files(self, repo: Repo) -> list[str]:
        """The files that may hold the `switch`. The first that does decides."""
        return []


def load(name: str) -> Client:
    module = __import__(f"{__name__}.{name}", fromlist=["*"])
    client: Client = getattr(module, name.title())()
    return client
