"""Claude Code."""

import os

from guard import fastjson, paths
from guard.clients import ASK, ToolCall, read_common, reply_by_exit_code
from guard.errors import GuardError
from guard.hints import Json
from guard.repo import Repo

SETTINGS = ".claude/settings.local.json"  # unlike settings.json, also loaded in subdirectories and worktrees
SHARED_SETTINGS = ".claude/settings.json"


def read(payload: Json) -> ToolCall | None:
    if payload.get("hook_event_name") == "ConfigChange":
        _check_settings(str(payload.get("file_path")), str(payload.get("cwd", os.getcwd())))
    return read_common(payload, ("ConfigChange", "PostToolUse", "Stop"))


def _check_settings(path: str, cwd: str) -> None:
    """Settings apply at once, so an edit could unload the hook mid-run. Other edits go through."""
    if _settings(path).get("disableAllHooks") or any(map(_lost_its_hook, Repo.around(cwd)[:1])):
        raise GuardError(f"{path} now leaves guard's hook out. A person restarts Claude Code to apply that.")


def _lost_its_hook(repo: Repo) -> bool:
    """Where `guard init` has not run, the hook comes from elsewhere, such as `--settings`."""
    main_checkout = os.path.dirname(repo.common_dir)
    files = [repo.path(SETTINGS), repo.path(SHARED_SETTINGS), f"{main_checkout}/{SETTINGS}"]
    events = [_settings(file).get("hooks") for file in files]
    gates = [hooks.get("PreToolUse") for hooks in events if isinstance(hooks, dict)]
    return os.path.exists(f"{repo.store}/run") and "hook claude" not in str(gates)


def _settings(path: str) -> Json:
    return (fastjson.load_object(paths.read(path) or b"") or {}) if path.endswith(".json") else {}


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
