"""Turns a call of an agent's tool into effects. Tools of the same name behave alike in every client."""

import os
import re

from guard.effects import EDIT, GITHUB, LEAVE_BRANCH, OPAQUE, PUSH, READ, REMOVE, WRITE, Effect
from guard.errors import GuardError
from guard.util import patches, paths
from guard.util.json_objects import Json

SHELLS = "Bash Monitor Shell run_shell_command run_in_terminal send_to_terminal".split()
# What a file tool does with the paths that it names.
READERS = "Read NotebookRead view_image read_file read_many_files Grep rg grep_search search_file_content"
WRITERS = "Write write_file create_file"
EDITORS = """Edit MultiEdit NotebookEdit StrReplace replace insert_edit_into_file replace_string_in_file
edit_notebook_file multi_replace_string_in_file"""
FILE_TOOLS = {"read": READERS, "write": WRITERS, "edit": EDITORS, "delete": "Delete"}
KINDS = {"read": [READ], "write": [WRITE], "edit": [WRITE, EDIT], "delete": [WRITE, REMOVE]}
PATH_KEYS = """file_path notebook_path path paths absolute_path relative_path target_file filePath include
file filename source destination""".split()
FOLDER_KEYS = ("dir_path", "directory", "working_directory", "cwd")
# An MCP tool is judged by the words of its name.
READ_WORDS = "get list search read view fetch download check compare find".split()
WRITE_WORDS = "create update delete add remove merge push write edit move set mark replace append".split()
GITHUB_SIGNS = ("github", "__gh__", "pull_request", "push_files", "create_or_update_file", "fork_repository")


def effects_of(tool: str, fields: Json, cwd: str) -> list[Effect]:
    """The effects of one tool call. A tool that guard does not know has none."""
    if not (tool and isinstance(fields, dict)):
        raise GuardError("the payload needs `tool_name` as text and `tool_input` as an object.")
    if tool in SHELLS and (tool != "Monitor" or "command" in fields):  # a monitor can watch a socket instead
        from guard.predict import shell

        folder = os.path.join(cwd, *_texts(fields, *FOLDER_KEYS)[:1])
        return shell.effects_of(" ".join(_required(fields, "command")), folder, os.environ)
    for role, tools in FILE_TOOLS.items():
        if tool in tools.split():
            find = _texts if role == "read" else _required  # a search may name no path
            parts = fields.get("replacements") or [fields]
            return _touch(role, [path for part in parts for path in find(part, *PATH_KEYS)], cwd)
    if tool == "apply_patch":
        files = patches.files(_required(fields, "command", "input", "patch")[0])
        return [effect for path, role in files for effect in _touch(role, [path], cwd)]
    if tool.startswith(("mcp_", "MCP:")):
        return _mcp(tool, fields, cwd)
    if tool == "EnterWorktree" or fields.get("isolation") == "worktree":
        return [Effect(LEAVE_BRANCH, cwd)]
    return [Effect(OPAQUE, "PowerShell")] if tool == "PowerShell" else []


def _texts(fields: Json, *keys: str) -> list[str]:
    """All the strings in these inputs, whether they stand alone or in lists."""
    values = [fields.get(key) for key in keys]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if isinstance(item, str)]


def _required(fields: Json, *keys: str) -> list[str]:
    if found := _texts(fields, *keys):
        return found
    raise GuardError(f"the tool's input needs `{keys[0]}` as text.")


def _touch(role: str, named: list[str], cwd: str) -> list[Effect]:
    effects = []
    for path in named:
        for entry in paths.resolve(os.path.expanduser(path), cwd, follow=role != "delete"):
            effects += [Effect(kind, entry) for kind in KINDS[role]]
    return effects


def _mcp(tool: str, fields: Json, cwd: str) -> list[Effect]:
    """Guess an MCP tool's effects from the words in its name and its inputs."""
    name = tool.rpartition("__")[2]
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    writes = words.intersection(WRITE_WORDS)
    if os.environ.get("GUARD_READ_ONLY"):  # Codex's read-only sandbox does not confine these
        return [Effect(OPAQUE, f"the tool {name}, in a read-only role")]
    if any(sign in tool.lower() for sign in GITHUB_SIGNS) or {"owner", "repo"} <= fields.keys():
        return [] if words.intersection(READ_WORDS) and not writes else [Effect(GITHUB, f"the tool {name}")]
    if "push" in words and "git" in tool.lower():
        return [Effect(PUSH, f"the tool {name}")]
    if words & {"shell", "bash", "terminal", "command", "process"} and _texts(fields, "command"):
        return effects_of("Shell", fields, cwd)
    if words & {"file", "files"} and not words & {"info", "search", "list"}:
        return _touch("write" if writes else "read", _texts(fields, *PATH_KEYS), cwd)
    return []
