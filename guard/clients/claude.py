"""Claude Code."""

import os
from collections.abc import Mapping

from guard.clients import ASK, CALL_ENDS, DENY, Client, Commands, Event, ToolCall
from guard.errors import GuardError
from guard.person import AGENT_SHELL
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import Json, load_object

ATTENDED = "CLAUDE_CODE_SESSION_ATTENDED"


class Claude(Client):
    settings = ".claude/settings.local.json"  # unlike the shared file, loaded in subfolders and worktrees
    shared_settings = ".claude/settings.json"
    worktrees = "**/.claude/worktrees/"  # it leaves these behind, and they are no change to the project
    later_events: Mapping[str, str] = {**Client.later_events, "PostToolUseFailure": CALL_ENDS}
    passive_events = ("ConfigChange",)
    switch = r'"disableAllHooks"\s*:\s*(?:(true)|false)'
    _is_before_a_call = False

    def read(self, payload: Json) -> ToolCall | None:
        self._is_before_a_call = payload.get("hook_event_name") == self.event
        if payload.get("hook_event_name") == "ConfigChange":
            self._check_settings(str(payload.get("file_path")), str(payload.get("cwd", os.getcwd())))
        return super().read(payload)

    def is_attended(self) -> bool:
        """False if an agent has started the hook or the client, since it could then answer the dialog."""
        is_started_by_agent = "GUARD_ROLE" in os.environ or AGENT_SHELL in os.environ
        return os.environ.get(ATTENDED) == "1" and not is_started_by_agent

    def can_ask(self, payload: Json) -> bool:
        """Older versions do not say whether they are attended, but refuse a question when they are not."""
        if ATTENDED in os.environ:
            return self.is_attended()
        return payload.get("permission_mode") not in ("bypassPermissions", "dontAsk")

    def reply(self, verdict: str, reason: str) -> int:
        in_json = self._is_before_a_call and os.environ.get("GUARD_REPLY") == "json"
        if verdict == DENY and in_json and self.is_attended():
            shown, _, for_the_agent = reason.partition("\n")
            return self.print_decision(DENY, shown, additionalContext=for_the_agent)
        if verdict == ASK or (verdict == DENY and in_json):
            return self.print_decision(verdict, reason)
        return super().reply(verdict, reason)

    def ask(self, reason: str, tool_input: Json) -> int:
        """Open the dialog. After a yes, the call runs with this input."""
        return self.print_decision(ASK, reason, updatedInput=tool_input)

    def event_of(self, payload: Json) -> Event:
        event = super().event_of(payload)
        arguments = payload.get("tool_input")
        is_background = isinstance(arguments, dict) and arguments.get("run_in_background")
        is_monitor = payload.get("tool_name") == "Monitor"
        event.in_background = bool(is_background or is_monitor or payload.get("background_tasks"))
        return event

    def wiring(self, commands: Commands) -> Json:
        hooks = super().wiring(commands)["hooks"]
        hooks["ConfigChange"] = [{"hooks": hooks[self.event][0]["hooks"]}]
        hooks["SubagentStart"] = hooks["SessionStart"]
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
        """Refuse an edit of the settings that would unload the hook, since it would apply at once."""
        repo = Repo.holding(cwd)
        if _load(path).get("disableAllHooks") or (repo and self._lost_its_hook(repo)):
            raise GuardError(
                f"{path} now leaves guard's hook out. A person restarts Claude Code to apply that."
            )

    def _lost_its_hook(self, repo: Repo) -> bool:
        """Whether the hook that `guard init` wired is gone. Elsewhere, `--settings` may supply the hook."""
        events = [_load(file).get("hooks") for file in self.hook_files(repo)]
        gates = [hooks.get(self.event) for hooks in events if isinstance(hooks, dict)]
        return os.path.exists(f"{repo.store}/run") and "hook claude" not in str(gates)


def _load(path: str) -> Json:
    return (load_object(paths.read(path)) or {}) if path.endswith(".json") else {}
