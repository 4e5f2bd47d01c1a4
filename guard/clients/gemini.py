"""Gemini CLI."""

import os
from collections.abc import Mapping

from guard.clients import CALL_ENDS, TURN_ENDS, Client, Commands, Event, ToolCall
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import Json


class Gemini(Client):
    settings = ".gemini/settings.json"
    event = "BeforeTool"
    passive_events = ("SessionStart",)
    later_events: Mapping[str, str] = {"AfterTool": CALL_ENDS, "AfterAgent": TURN_ENDS}
    shell_tool = "run_shell_command"
    runs_git_hooks = False  # it empties core.hooksPath for each command
    signs = (".gemini/**", "GEMINI.md")
    switch = r'"hooksConfig"\s*:\s*\{[^{}]*"enabled"\s*:\s*(?:(false)|true)'

    def read(self, payload: Json) -> ToolCall | None:
        call = super().read(payload)
        if call and isinstance(server := payload.get("mcp_context"), dict):
            call.tool = f"mcp__{server.get('server_name')}__{server.get('tool_name')}"
        elif call:
            call.paths = _rewritten(call)
        return call

    def event_of(self, payload: Json) -> Event:
        event = super().event_of(payload)
        event.follow_command(payload)
        return event

    def switch_files(self, repo: Repo) -> list[str]:
        return [repo.path(self.settings), os.path.expanduser(f"~/{self.settings}")]

    def wiring(self, commands: Commands) -> Json:
        def groups(command: str) -> list[Json]:
            handler = {"type": "command", "command": command, "timeout": 30_000}  # milliseconds
            return [{"matcher": ".*", "hooks": [handler]}]

        hooks = {event: groups(commands.after) for event in self.later_events}
        return {"hooks": {self.event: groups(commands.before), **hooks}}


def _rewritten(call: ToolCall) -> list[str]:
    """Each path that Gemini CLI may put in place of the one that it has shown to the hook."""
    name = call.input.get("file_path", call.input.get("dir_path"))
    if not isinstance(name, str):
        return []
    is_file = "file_path" in call.input
    if is_file and name.startswith("@") and not os.path.exists(os.path.join(call.cwd, name.split("/")[0])):
        name = name[1:].lstrip("/\\")
    found = _decoded(os.path.join(call.cwd, name))
    is_missing = not os.path.isabs(name) and not any(map(os.path.exists, found))
    if call.tool == "replace" and is_missing and call.input.get("old_string") != "":
        found = [path for file in _ending_in(name, call.cwd) for path in _decoded(file)] or found
    return found


def _decoded(path: str) -> list[str]:
    """A path as it is, and with its %XX decoded once and twice. `..` is taken out before links are."""
    forms = [os.path.normpath(path)]
    if "%" in path:
        from urllib.parse import unquote

        forms += [unquote(forms[0]), unquote(unquote(forms[0]))]
    return list(dict.fromkeys(map(os.path.normpath, forms)))


def _ending_in(name: str, folder: str) -> list[str]:
    """The files whose path ends in `name`. The tool `replace` edits such a one if `name` does not exist."""
    ending = name.replace("\\", "/")
    basename = os.path.basename(name)
    files = (file for file in paths.files_under(folder) if file.endswith(ending))
    return [file for file in files if os.path.basename(file) == basename]
