"""Turns a call of an agent's tool into effects. Tools of the same name behave alike in every client."""

import os
from collections.abc import Callable

from guard.clients import ToolCall
from guard.effects import GITHUB, LEAVE_BRANCH, OPAQUE, PUSH, READ, WRITE, Effect
from guard.errors import GuardError
from guard.util import paths

SHELLS = {"Bash", "Monitor", "Shell", "run_shell_command", "run_in_terminal", "send_to_terminal"}
READERS = {"Read", "NotebookRead", "view_image", "read_file"}
WRITERS = {"Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete", "write_file", "replace"}
WRITERS |= {"create_file", "insert_edit_into_file", "replace_string_in_file", "edit_notebook_file"}
SEARCHERS = {"Grep", "rg", "grep_search", "search_file_content"}
PATH_KEYS = ("file_path", "notebook_path", "path", "absolute_path", "target_file", "filePath")
PATH_WORDS = {"path", "paths", "file", "files", "filepath", "filename", "name", "relative", "absolute"}
PATH_WORDS |= {"source", "src", "destination", "dest", "target"}
FOLDER_KEYS = ("dir_path", "directory", "working_directory", "cwd")

# An MCP tool is judged by the words of its name.
READ_WORDS = {"get", "list", "search", "read", "view", "fetch", "download", "check", "compare", "find"}
WRITE_WORDS = {"create", "update", "delete", "add", "remove", "merge", "push", "write", "edit", "move", "set"}
WRITE_WORDS |= {"mark", "replace", "append"}
GITHUB_SIGNS = ("github", "__gh__", "pull_request", "push_files", "create_or_update_file", "fork_repository")


def effects_of(call: ToolCall, is_secret: Callable[[str], bool]) -> list[Effect]:
    """The effects of one tool call. A tool that guard does not know has none."""
    if call.tool in SHELLS:
        from guard.predict import programs

        if call.tool == "Monitor" and "command" not in call.input:  # it can watch a socket instead
            return []
        cwd = os.path.realpath(os.path.join(call.cwd, _text(call, *FOLDER_KEYS, default=".")))
        return programs.effects_of(_text(call, "command"), cwd, os.environ, is_secret, _shell_of(call))
    if call.tool in READERS or call.tool in WRITERS:
        kind = READ if call.tool in READERS else WRITE
        named = call.paths or [_text(call, *PATH_KEYS)]
        return [effect for path in named for effect in _touch(kind, path, call.cwd)]
    if call.tool in SEARCHERS:
        return _search(call, is_secret)
    if call.tool.startswith(("mcp_", "MCP:")):
        return _mcp(call, is_secret)
    match call.tool:
        case "apply_patch":
            from guard.predict.programs.files.patches import patch_effects

            return patch_effects(_text(call, "command", "input", "patch"), call.cwd)
        case "read_many_files":
            return _read_many(call, is_secret)
        case "PowerShell":
            return [Effect(OPAQUE, "PowerShell")]
        case "EnterWorktree":
            return [Effect(LEAVE_BRANCH, call.cwd)]
    return [effect for part in _parts(call) for effect in effects_of(part, is_secret)]


def _shell_of(call: ToolCall) -> str:
    """The shell that will run a call's command, or bash if that is not known.

    Claude Code, Codex and Copilot all name their tool `Bash`. The hook's environment tells them apart.
    """
    env = os.environ
    if call.tool not in ("Bash", "Monitor") or "COPILOT_CLI" in env or "COPILOT_PROJECT_DIR" in env:
        return "bash"
    if "CLAUDE_PROJECT_DIR" in env:
        return env.get("CLAUDE_CODE_SHELL") or env.get("SHELL", "bash")
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_shell  # Codex does not look at $SHELL
    except KeyError:
        return "bash"


def _parts(call: ToolCall) -> list[ToolCall]:
    """Return the simpler calls that a tool makes internally, which the hook is not shown."""
    match call.tool, call.input:
        case "multi_replace_string_in_file", {"replacements": list(edits)}:
            return [ToolCall("replace_string_in_file", edit, call.cwd) for edit in edits]
        case "create_and_run_task", {"task": dict(task)}:
            import shlex

            run = ToolCall(call.tool, task, call.cwd)
            command = f"{_text(run, 'command')} {shlex.join(_texts(run, 'args'))}"
            return [ToolCall("Shell", {"command": command}, _text(call, "workspaceFolder", default=call.cwd))]
        case "Skill", {"skill": str(name)}:
            from guard.clients import skills

            return list(skills.skill_calls(name, _text(call, "args", default=""), call.cwd))
        case (("Agent" | "Task"), {"isolation": "worktree"}):
            return [ToolCall("EnterWorktree", {}, call.cwd), *_subagent(call)]
        case (("Agent" | "Task"), _):
            return _subagent(call)
    return []


def _subagent(call: ToolCall) -> list[ToolCall]:
    from guard.clients import skills

    return list(skills.subagent_calls(_text(call, "subagent_type", default="general-purpose"), call.cwd))


def _text(call: ToolCall, *keys: str, default: str | None = None) -> str:
    """Return the first of these inputs that the call has. Raise GuardError if that is not text."""
    value = next((call.input[key] for key in keys if call.input.get(key) is not None), default)
    if not isinstance(value, str):
        raise GuardError(f"a call of {call.tool} needs `{keys[0]}` as text.")
    return value


def _texts(call: ToolCall, *keys: str) -> list[str]:
    """Return all the strings in these inputs, whether they stand alone or in lists."""
    values = [call.input.get(key) for key in keys]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if isinstance(item, str)]


def _touch(kind: str, path: str, cwd: str) -> list[Effect]:
    """Return the effects of reading or writing a path. Writing a folder writes every file in it."""
    entries = paths.resolve(os.path.expanduser(path), cwd)
    if kind == WRITE and os.path.isdir(entries[-1]):
        entries = list(paths.files_under(entries[-1]))
    return [Effect(kind, entry) for entry in entries]


def _search(call: ToolCall, is_secret: Callable[[str], bool]) -> list[Effect]:
    """Return the effects of a search tool, by translating its inputs into ripgrep's."""
    from guard.predict.programs.files.search import search_effects

    named = call.paths or _texts(call, "paths") or [_text(call, *PATH_KEYS, "dir_path", default=".")]
    words = " ".join(_texts(call, "glob", "include", "include_pattern")).split()
    globs = [glob for word in words for glob in ([word] if "{" in word else word.split(",")) if glob]
    for glob in _texts(call, "includePattern"):  # VS Code's may be absolute, or name a folder
        glob = paths.relative(glob, call.cwd) or glob
        globs += [glob, f"{glob.rstrip('/')}/**"]
    if (call.input.get("no_ignore") or call.input.get("includeIgnoredFiles")) and not globs:
        globs = ["*"]  # a glob overrules the ignore files
    options = ["--multiline"] if call.input.get("multiline") else []
    if call.tool not in ("Grep", "rg") or call.input.get("-i"):
        options.append("-i")
    pattern = _text(call, "pattern", "query")
    if call.input.get("isRegexp") is False or call.input.get("fixed_strings"):
        pattern = "".join(f"\\{char}" if char in "\\.^$*+?()[]{}|" else char for char in pattern)
    places = [os.path.join(call.cwd, os.path.expanduser(path)) for path in named]
    return [each for path in places for each in search_effects(pattern, path, globs, options, is_secret)]


def _read_many(call: ToolCall, is_secret: Callable[[str], bool]) -> list[Effect]:
    from guard.predict.programs.files.search import search_effects

    globs = _texts(call, "include", "paths")
    named = [effect for glob in globs for effect in _touch(READ, glob, call.cwd)]
    folders = [f"{glob.rstrip('/')}/**" for glob in globs]
    return named + search_effects("", call.cwd, globs + folders, [], is_secret)


def _mcp(call: ToolCall, is_secret: Callable[[str], bool]) -> list[Effect]:
    """Guess an MCP tool's effects from the words in its name and its inputs."""
    name = call.tool.rpartition("__")[2]
    words = _words(name)
    writes = bool(words & WRITE_WORDS)
    if os.environ.get("GUARD_READ_ONLY"):  # Codex's read-only sandbox does not confine these
        return [Effect(OPAQUE, f"the tool {name}, in a read-only role")]
    if _is_github(call):
        reads = words & READ_WORDS and not writes
        return [] if reads else [Effect(GITHUB, f"the tool {name}")]
    if "push" in words and "git" in call.tool.lower():
        return [Effect(PUSH, f"the tool {name}")]
    if words & {"shell", "bash", "terminal", "command", "process"} and _texts(call, "command"):
        return effects_of(ToolCall("Shell", call.input, call.cwd), is_secret)
    if not words & {"file", "files"} or words & {"info", "search", "list"}:
        return []
    targets = _texts(call, *(key for key in call.input if _words(key) <= PATH_WORDS))
    return [effect for path in targets for effect in _touch(WRITE if writes else READ, path, call.cwd)]


def _is_github(call: ToolCall) -> bool:
    """Whether an MCP tool is GitHub's. The inputs count too, since a server can have any name."""
    return any(sign in call.tool.lower() for sign in GITHUB_SIGNS) or {"owner", "repo"} <= call.input.keys()


def _words(name: str) -> set[str]:
    """Split a name such as `list_issues`, `listIssues` or `LIST-ISSUES` into lower-case words."""
    spaced = ""
    for char in name:
        if char.isupper() and spaced[-1:].islower():
            spaced += " "
        spaced += char if char.isalnum() else " "
    return set(spaced.lower().split())
