"""Each agent's payload becomes a tool call, and guard's verdict becomes that agent's reply."""

import json
import os
import sys
from collections.abc import Mapping

from guard.errors import GuardError
from guard.repo import Repo
from guard.util.json_objects import Json

CLIENTS = ("claude", "codex", "cursor", "gemini")
GUESTS = ("copilot",)  # clients that have no hook of their own, and call Claude Code's
ALLOW, ASK, DENY = "allow", "ask", "deny"
# The kinds of event besides the one before a call.
CALL_ENDS = "call ends"
TURN_STARTS = "turn starts"
TURN_ENDS = "turn ends"
SESSION_STARTS = "session starts"
SUBAGENT_STARTS = "subagent starts"


class Event:
    """What any payload says of its session. `kind` is empty before a call."""

    def __init__(self, kind: str, cwd: str, session: object, call_id: object) -> None:
        self.kind = kind
        self.cwd = os.path.realpath(cwd)
        self.session = str(session or "")
        self.call_id = str(call_id or "")
        self.in_background = False  # the call will go on after its event, or at a turn's end some still do
        self.may_not_end = False  # the client does not always say when a call has ended

    def follow_command(self, payload: Json) -> None:
        """Identify the call by its command if it has no id, for a client whose calls overlap."""
        arguments = payload.get("tool_input")
        if isinstance(arguments, dict):
            from binascii import crc32

            self.call_id = self.call_id or str(crc32(ascii(arguments.get("command")).encode()))
            self.in_background = bool(arguments.get("is_background") or arguments.get("isBackground"))
        self.may_not_end = True


class Commands:
    """The shell text for a client to run before a tool call, after one, and when a session or turn starts."""

    def __init__(self, before: str, after: str, start: str) -> None:
        self.before = before
        self.after = after
        self.start = start


class ToolCall:
    def __init__(self, tool: object, tool_input: object, cwd: object) -> None:
        if not (tool and isinstance(tool, str) and isinstance(tool_input, dict)):
            raise GuardError("the payload needs `tool_name` as text and `tool_input` as an object.")
        if not (isinstance(cwd, str) and os.path.isabs(cwd)):
            raise GuardError("the payload needs `cwd` as an absolute path.")
        self.tool = tool
        self.input: Json = tool_input
        self.cwd = os.path.realpath(cwd)
        self.paths: list[str] = []  # what the client will make of the path in `input`, if it rewrites that


class Client:
    """The hook protocol that most agents share. Each agent has a subclass, in a module of its name."""

    settings: str  # the file that `guard init` wires
    event = "PreToolUse"
    later_events: Mapping[str, str] = {
        "PostToolUse": CALL_ENDS,
        "UserPromptSubmit": TURN_STARTS,
        "Stop": TURN_ENDS,
        "SessionStart": SESSION_STARTS,
    }
    passive_events: tuple[str, ...] = ()  # these hold no tool call, and are let through
    shell_tool = "Bash"
    signs: tuple[str, ...] = ()  # files that show a project to use it; with none, every project may
    switch = ""  # a pattern for the setting that turns hooks on or, where its group matches, off
    runs_git_hooks = True
    guest = ""  # its name, if it is one of the GUESTS

    def read(self, payload: Json) -> ToolCall | None:
        """The tool call in a payload, or None if the event holds none."""
        if payload.get("hook_event_name") in self.passive_events:
            return None
        tool = payload.get("tool_name")
        arguments = payload.get("tool_input")
        if tool in ("Edit", "apply_patch") and isinstance(arguments, str) and "*** Begin Patch" in arguments:
            tool = "apply_patch"
            arguments = {"patch": arguments}
        return ToolCall(tool, arguments, payload.get("cwd", os.getcwd()))

    def event_of(self, payload: Json) -> Event:
        name = str(payload.get("hook_event_name"))
        kind = SUBAGENT_STARTS if name == "SubagentStart" else self.later_events.get(name, "")
        cwd = str(payload.get("cwd") or os.getcwd())
        return Event(kind, cwd, payload.get("session_id"), payload.get("tool_use_id"))

    def tell(self, payload: Json, text: str) -> None:
        """Pass on what was observed, to the agent and to the person."""
        name = payload["hook_event_name"]
        if self.later_events.get(name) == TURN_ENDS:  # only an objection to stopping reaches the agent here
            print(json.dumps({"decision": "block", "reason": text}))
        else:
            context = {"hookEventName": name, "additionalContext": text}
            print(json.dumps({"systemMessage": text, "hookSpecificOutput": context}))

    def brief(self, payload: Json, text: str) -> None:
        """Tell the agent alone."""
        context = {"hookEventName": payload["hook_event_name"], "additionalContext": text}
        print(json.dumps({"hookSpecificOutput": context}))

    def is_attended(self) -> bool:
        """Whether the client says that a person is at it, who can take decisions in its dialog."""
        return False

    def can_ask(self, payload: Json) -> bool:
        """Whether a person is there to answer. Codex, for one, runs the call when a hook answers "ask"."""
        return False

    def reply(self, verdict: str, reason: str) -> int:
        """Answer, and return the exit code. An explicit "allow" would skip the person's permission prompt."""
        if verdict == ALLOW:
            return 0
        print(reason, file=sys.stderr)
        return 2

    def print_decision(self, verdict: str, reason: str, **more: object) -> int:
        """Answer in JSON, and return the exit code that goes with that."""
        answer = {"permissionDecision": verdict, "permissionDecisionReason": reason}
        print(json.dumps({"hookSpecificOutput": {"hookEventName": self.event, **answer, **more}}))
        return 0

    def wiring(self, commands: Commands) -> Json:
        """The settings that run guard before and after every tool."""
        gate = {"type": "command", "command": commands.before, "timeout": 30, "onFailure": "block"}
        hooks: Json = {self.event: [{"matcher": "*", "hooks": [gate]}]}
        for event, kind in self.later_events.items():
            command = commands.start if kind in (SESSION_STARTS, TURN_STARTS) else commands.after
            hooks[event] = [{"hooks": [{"type": "command", "command": command, "timeout": 30}]}]
        return {"hooks": hooks}

    def hook_files(self, repo: Repo) -> list[str]:
        """The project's files from which it loads hooks."""
        return [repo.path(self.settings)]

    def switch_files(self, repo: Repo) -> list[str]:
        """The files that may hold the `switch`. The first that does decides."""
        return []


def sender(name: str, payload: Json) -> Client:
    """The client that sent a payload to the hook of `name`. Others also load Claude Code's settings."""
    if "workspace_roots" in payload:
        return load("cursor")
    if name == "claude" and "timestamp" in payload and "permission_mode" not in payload:
        return load("copilot")
    return load(name)


def load(name: str) -> Client:
    module = __import__(f"{__name__}.{name}", fromlist=["*"])
    client: Client = getattr(module, name.title())()
    return client
