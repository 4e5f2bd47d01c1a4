"""Codex."""

from guard.clients import ToolCall, read_common, reply_by_exit_code
from guard.hints import Json

SETTINGS = ".codex/hooks.json"
reply = reply_by_exit_code


def read(payload: Json) -> ToolCall | None:
    return read_common(payload, ("PostToolUse", "Stop"))


def can_ask(payload: Json) -> bool:
    return False  # Codex runs the call when a hook answers "ask"


def hooks(command: str) -> Json:
    handler = {"type": "command", "command": command, "timeout": 30, "onFailure": "block"}
    return {"PreToolUse": [{"matcher": "*", "hooks": [handler]}]}
