"""Claude Code."""

from __future__ import annotations

import os

from guard import fastjson, paths
from guard.clients import ASK, ToolCall, read_common, reply_by_exit_code
from guard.errors import GuardError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard.clients import Json

SETTINGS = ".claude/settings.local.json"  # unlike settings.json, also loaded in subdirectories and worktrees
SHARED_SETTINGS = ".claude/settings.json"


def read(payload: Json) -> ToolCall | None:
    if payload.get("hook_event_name") == "ConfigChange":
        _check_settings(str(payload.get("file_path")))
    return read_common(payload, ("ConfigChange", "PostToolUse", "Stop"))


def _check_settings(path: str) -> None:
    """Settings apply at once, so an edit could unload the hook mid-run. Other edits go through."""
    folder, name = os.path.split(path)
    if name not in ("settings.json", "settings.local.json"):
        return
    files = [
        fastjson.load_object(paths.read(f"{folder}/settings{kind}.json") or b"") for kind in ("", ".local")
    ]
    is_users = folder == os.environ.get("CLAUDE_CONFIG_DIR", os.path.expanduser("~/.claude"))
    hooked = any("hook claude" in str(file.get("hooks")) for file in files if file)
    if any(file.get("disableAllHooks") for file in files if file) or not (hooked or is_users):
        raise GuardError(f"{path} now leaves guard's hook out. A person restarts Claude Code to apply that.")


def can_ask(payload: Json) -> bool:
    return payload.get("permission_mode") not in ("bypassPermissions", "dontAsk")


def reply(verdict: str, reason: str) -> int:
    if verdict != ASK:
        return reply_by_exit_code(verdict, reason)
    answer = {"hookEventName": "PreToolUse", "permissionDecision": ASK, "permissionDecisionReason": reason}
    print(f'{{"hookSpecificOutput": {fastjson.dump_strings(answer)}}}')
    return 0


def hooks(command: str) -> Json:
    handler = {"type": "command", "command": command, "timeout": 30, "onFailure": "block"}
    return {"PreToolUse": [{"matcher": "*", "hooks": [handler]}], "ConfigChange": [{"hooks": [handler]}]}
