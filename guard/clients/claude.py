"""Claude Code."""

import json
import os
from collections.abc import Mapping

from guard import paths
from guard.clients import ASK, CALL_ENDS, DENY, Client, Commands, Event, ToolCall
from guard.errors import GuardError
from guard.json_objects import Json, load_object
from guard.person import AGENT_SHELL
from guard.repo import Repo

ATTENDED = "CLAUDE_CODE_SESSION_ATTENDED"


class Claude(Client):
    settings = ".claude/settings.local.json"  # unlike the shared file, loaded in subfolders and worktrees
    shared_settings = ".claude/settings.json"
    worktrees = "**/.claude/worktrees/"  # it leaves these behind, and they are no change to the project
    later_events: Mapping[str, str] = {**Client.later_events, "PostToolUseFailure": CALL_ENDS}
    passive_events = ("ConfigChange", *Client.passive_events)
    switch = r'"disableAllHooks"\s*:\s*(?:(true)|false)'
    _is_before_a_call = False

    def read(self, payload: Json) -> ToolCall | None:
        self._is_before_a_call = payload.get("hook_event_name") == self.event
        if payload.get("hook_event_name") == "ConfigChange":
            self._check_settings(str(payload.get("file_path")), str(payload.get("cwd", os.getcwd())))
        return super().read(payload)

    def is_attended(self) -> bool:
        """Never where an agent has started the hook or the client, since it could then answer."""
        return os.environ.get(ATTENDED) == "1" and not (
            "GUARD_ROLE" in os.environ or AGENT_SHELL in os.environ
        )

    def can_ask(self, payload: Json) -> bool:
        """A version that does not say whether it is attended refuses a question by itself when headless."""
        if ATTENDED in os.environ:
            return self.is_attended()
        return payload.get("permission_mode") not in ("bypassPermissions", "dontAsk")

    def reply(self, verdict: str, reason: str) -> int:
        in_json = self._is_before_a_call and os.environ.get("GUARD_REPLY") == "json"
        if verdict == DENY and in_json and self.is_attended():
            shown, _, for_the_agent = reason.partition("\n")
            return self._decide(DENY, shown, {"additionalContext": for_the_agent})
        if verdict == ASK or (verdict == DENY and in_json):
            self.print_decision(verdict, reason)
            return 0
        return super().reply(verdict, reason)

    def ask(self, reason: str, tool_input: Json) -> int:
        """Open the dialog. After a yes, the call runs with this input."""
        return self._decide(ASK, reason, {"updatedInput": tool_input})

    def _decide(self, verdict: str, reason: str, more: Json) -> int:
        answer = {"permissionDecision": verdict, "permissionDecisionReason": reason}
        print(json.dumps({"hookSpecificOutput": {"hookEventName": self.event, **answer, **more}}))
        return 0

    def event_of(self, payload: Json) -> Event:
        event, arguments = super().event_of(payload), payload.get("tool_input")
        is_sent_off = isinstance(arguments, dict) and arguments.get("run_in_background")
        is_monitor = payload.get("tool_name") == "Monitor"
        event.in_background = bool(is_sent_off or is_monitor or payload.get("background_tasks"))
        return event

    def wiring(self, commands: Commands) -> Json:
        hooks = super().wiring(commands)["hooks"]
        hooks["ConfigChange"] = [{"hooks": hooks[self.event][0]["hooks"]}]
        return {"hooks": hooks}

    def hook_files(self, repo: Repo) -> list[str]:
        return [
            repo.path(self.settings),
            f"{repo.main_root()}/{self.settings}",
            repo.path(self.shared_settings),
        ]

    def switch_files(self, repo: Repo) -> list[str]:
        return [*self.hook_files(repo), os.path.expanduser(f"~/{self.shared_settings}")]

    def _check_settings(self, path: str, cwd: str) -> None:
        """Settings apply at once, so an edit could unload the hook mid-run. Other edits go through."""
        if _load(path).get("disableAllHooks") or any(map(self._lost_its_hook, Repo.around(cwd)[:1])):
            raise GuardError(
                f"{path} now leaves guard's hook out. A person restarts Claude Code to apply that."
            )

    def _lost_its_hook(self, repo: Repo) -> bool:
        """Where `guard init` has not run, the hook comes from elsewhere, such as `--settings`."""
        events = [_load(file).get("hooks") for file in self.hook_files(repo)]
        gates = [hooks.get(self.event) for hooks in events if isinstance(hooks, dict)]
        return os.path.exists(f"{repo.store}/run") and "hook claude" not in str(gates)


def _load(path: str) -> Json:
    return (load_object(paths.read(path)) or {}) if path.endswith(".json") else {}
