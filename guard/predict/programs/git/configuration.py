"""The settings that a tool call gives git: by `git config`, by options, by variables and by files."""

import os

from guard.effects import HOOK_SKIP
from guard.predict.programs.git import queries
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, known, nth, number, split_quoted
from guard.predict.shell.walk import run_if_valid

HOOKS_PATH = "core.hookspath"
MAX_INCLUDES = 10  # that git follows, one within another
# Settings, by the last part of their key, and variables whose value is a command that git runs.
RUN_SETTINGS = "editor pager sshcommand fsmonitor external helper clean smudge process textconv driver cmd"
RUN_VARIABLES = "GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_PAGER EDITOR PAGER"


def config(command: Command, args: Arguments) -> None:
    """`git config`. Remember what it sets, and record it if that may move the hooks."""
    operands = args.operands
    verb = args.first if "." not in args.first and not args.has("remove", "rename") else ""
    key, *values = (operands[1:] if verb else operands) or [""]
    whole_section = args.has("remove", "rename") or verb.endswith("-section")
    changes = values or whole_section or args.has("unset", "e") or verb in ("unset", "edit")
    if verb in ("get", "list") or not changes:
        return
    if args.has("f") and not command.real(args.last("f")).endswith("/.git/config"):
        before = command.content(args.last("f")) if command.exists(args.last("f")) else known("")
        section, _, name = key.rpartition(".")
        command.write(args.last("f"), lambda: f"{before()}\n[{section}]\n{name} = {nth(values, 0)}\n")
        return
    changed = _with_includes(command, {key.lower(): nth(values, 0)})
    sections = [name.lower() for name in (key, *values)] if whole_section else []
    is_hook_installer = command.in_script and not args.has("global")  # guard's hooks follow the move
    if not is_hook_installer and (args.has("global", "f") or not queries.is_scratch(command)):
        is_broad = "core" in sections or args.has("e") or verb == "edit"
        check_hooks_path(command, {HOOKS_PATH: UNKNOWN} if is_broad else changed, "changing core.hooksPath")
    _run_settings(command, changed)
    queries.call_state(command).settings.update(changed)


def check_hooks_path(command: Command, settings: dict[str, str], what: str) -> None:
    if HOOKS_PATH in settings:
        command.emit(HOOK_SKIP, what)
    elif UNKNOWN in settings:
        command.note_unknown_code("git settings that are only known at run time, and may move its hooks")


def run_helpers(command: Command) -> None:
    """Follow the editor, pager and other helper commands that the tool call itself sets."""
    plain = command.with_env(command.context.env)
    _run_settings(plain, chosen(command))
    for name in filter(command.has_changed, RUN_VARIABLES.split()):
        run_if_valid(plain, command.env.get(name, ""))


def _run_settings(command: Command, settings: dict[str, str]) -> None:
    for key, code in settings.items():
        if key.rpartition(".")[2] in RUN_SETTINGS.split():
            run_if_valid(command, code.removeprefix("!"))


def chosen(command: Command) -> dict[str, str]:
    """Return the settings that the tool call has changed through this command's environment."""
    now = given(command)
    at_first = given(command.with_env(command.context.env))
    return {key: now.get(key, "") for key in now | at_first if now.get(key) != at_first.get(key)}


def given(command: Command) -> dict[str, str]:
    """Return the settings that come from the tool call or its environment, by lower-case key."""
    env = command.env
    settings = {}
    files = [env.get("GIT_CONFIG_SYSTEM"), env.get("GIT_CONFIG_GLOBAL")]
    for variable, name in (("HOME", ".gitconfig"), ("XDG_CONFIG_HOME", "git/config")):
        path = f"{env.get(variable, '')}/{name}"
        if command.has_changed(variable) or path in command.disk.files:
            files.append(path)
    for path in filter(None, files):
        settings.update(_in_file(command, path))
    settings.update(queries.call_state(command).settings)
    for index in range(min(number(env.get("GIT_CONFIG_COUNT", "")) or 0, len(env))):
        settings[env.get(f"GIT_CONFIG_KEY_{index}", "").lower()] = env.get(f"GIT_CONFIG_VALUE_{index}", "")
    for key, _, value in (one.partition("=") for one in split_quoted(env.get("GIT_CONFIG_PARAMETERS", ""))):
        settings[key.lower()] = value
    return _with_includes(command, settings)


def _with_includes(
    command: Command, settings: dict[str, str], folder: str = "", depth: int = 0
) -> dict[str, str]:
    """Add the settings of the files that `include.path` and `includeIf.*.path` name."""
    for key, path in list(settings.items()):
        if key.startswith("include") and key.endswith(".path") and depth < MAX_INCLUDES:
            if path.startswith("~/"):
                path = command.env.get("HOME", "") + path[1:]
            settings.update(_in_file(command, os.path.join(folder, path), depth + 1))
    return settings


def _in_file(command: Command, path: str, depth: int = 0) -> dict[str, str]:
    """Return a file's settings. If part of it cannot be seen, they include the key UNKNOWN."""
    is_there = UNKNOWN in path or path.startswith("/dev/") or command.exists(path)
    text = command.text(path) if is_there else ""
    command.budget.spend("characters", 10 * len(text))
    return _with_includes(command, parsed(text), os.path.dirname(path), depth)


def parsed(text: str) -> dict[str, str]:
    """Parse the text of a git configuration file."""
    settings = {}
    section = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            header, _, line = line[1:].partition("]")
            section = header.replace(' "', ".").strip('"')
        key, equals, value = line.partition("=")
        if UNKNOWN in key and not line.startswith(("#", ";")):
            settings[UNKNOWN] = UNKNOWN
        elif equals:
            settings[f"{section}.{key.strip()}".lower()] = value.strip().strip('"')
    return settings
