"""The settings with which each client calls guard's hook, and the files that hold them."""

import os
import shlex
import shutil
from os.path import expanduser, isdir

from guard import layout
from guard.hook.clients import AFTER, BEFORE, CLIENTS, TURN_ENDS
from guard.repo import Repo
from guard.util.json_objects import Json

SHARED = ".claude/settings.json"
HOMES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "copilot": "COPILOT_HOME"}
USER_FILES = {
    "claude": "settings.json",
    "codex": "hooks.json",
    "cursor": "hooks.json",
    "gemini": "settings.json",
    "copilot": "hooks/guard.json",
}
TRUST_CODEX = "Codex skips a new or changed hook in silence. Start `codex`, and trust the hook with /hooks."
# Claude Code's tools that touch no file start no hook. A plan has one of its own, which waits for a review.
HARMLESS = "Glob|TodoWrite|Task(Create|Update|List|Get|Output)|ToolSearch|Web(Search|Fetch)|AskUserQuestion"
# Committed text names no path of this machine: it runs the clone's launcher, or else a guard on PATH, if any.
# Other programs are called `guard` too, so it looks for `guard-steps`.
FIND = (
    'guard="$(git -C "${CLAUDE_PROJECT_DIR:-.}" rev-parse --path-format=absolute --git-common-dir '
    '2>/dev/null)/guard/run"; '
    '[ -x "$guard" ] || guard=$(command -v guard-steps) || { cat >/dev/null; echo {}; exit 0; }; '
    "guard=${guard%-steps}; "
)
CURSOR_ALLOWS = """echo '{"permission": "allow"}'"""
# While the mod masks, Python starts after a call only if the session has a note of one.
IF_NOTED = (
    '[ "$GUARD_MASKED" = 1 ] && cd "${XDG_STATE_HOME:-$HOME/.local/state}/guard/calls" 2>/dev/null && '
    '[ -w . ] && set -- "$CLAUDE_CODE_SESSION_ID"* && [ ! -e "$1" ] && exec cat >/dev/null; '
)
MISSING = (
    "The call did not run. If guard or its Python is missing, a person reinstalls it and runs guard init."
)


def home(client: str) -> str:
    return os.environ.get(HOMES.get(client, "")) or expanduser(f"~/.{client}")


def is_installed(client: str) -> bool:
    """Whether a client is on PATH, or has a folder in the home, as an editor's extension does."""
    return bool(shutil.which(client) or shutil.which(f"{client}-agent")) or isdir(home(client))


def is_used(repo: Repo, client: str) -> bool:
    return client in ("claude", "codex") or is_installed(client) or isdir(repo.path(f".{client}"))


def user_file(client: str) -> str:
    return f"{home(client)}/{USER_FILES[client]}"


def lines(client: str, form: str = "private") -> list[str]:
    """The shell text for before a call, for after one, and for other events.

    The form is `private`, `user` or `shared`. After any failure but exit 2 with a reason, a tool runs.
    """
    find = ""
    start = shlex.join(layout.command("hook", client))
    is_there = f"[ -f {shlex.quote(layout.command()[-1])} ]"
    if form == "user":
        start = f"GUARD_SIDE=user {start}"
    elif form == "shared":
        find = FIND.replace("echo {}", CURSOR_ALLOWS) if client == "cursor" else FIND
        start = f'"$guard" hook {client}'
        is_there = '[ -x "$guard" ]'
    refuse = f"[ $? = 2 ] && {is_there} || echo '{MISSING}' >&2; exit 2"
    before = f"{find}GUARD_REPLY=json {start} || {{ {refuse}; }}"
    return [before, f"{IF_NOTED if client == 'claude' else ''}{find}{start}", f"{find}{start} || true"]


def hooks(client: str, form: str = "private") -> Json:
    """The value of "hooks" in a client's settings."""
    before, after, other = lines(client, form)
    found: Json = {}
    for event, kind in CLIENTS[client].events.items():
        command = {BEFORE: before, AFTER: after, TURN_ENDS: after}.get(kind, other)
        handler = {"type": "command", "command": command, "timeout": 30_000 if client == "gemini" else 120}
        if kind == BEFORE or (kind, client) == (AFTER, "codex"):
            handler["onFailure"] = "block"
        found[event] = [{"hooks": [handler]}]
        if client == "cursor":
            found[event] = [{"command": command, "failClosed": kind == BEFORE}]
    if client == "claude":
        gate = found["PreToolUse"][0]
        plans = {"matcher": "ExitPlanMode", "hooks": [gate["hooks"][0] | {"timeout": 3600}]}
        found["PreToolUse"] = [{"matcher": f"^(?!({HARMLESS}|ExitPlanMode)$).*"} | gate, plans]
    return found
