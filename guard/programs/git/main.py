"""Git's own options, its settings and aliases, and the commands that skip hooks or run other commands."""

import os

from guard.effects import HOOK_SKIP, PUSH, RUN
from guard.programs import table
from guard.programs.dispatch import apply, unseen
from guard.programs.git import state
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, Text, known, number, quote, split_quoted
from guard.shell.walk import run_loosely, run_script

HOOKS_PATH = "core.hookspath"
MAX_INCLUDES = 10  # that git follows, one within another
# Settings, by the last part of their key, and variables whose value is a command that git runs.
RUN_SETTINGS = "editor pager sshcommand fsmonitor external helper clean smudge process textconv driver cmd"
RUN_VARIABLES = "GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_PAGER EDITOR PAGER"
# How hook managers are told to stand down: a variable, and its values that do so (none: any value).
HOOK_SWITCHES = {
    "SKIP": (),
    "PREK_SKIP": (),
    "HUSKY": ("0",),
    "HUSKY_SKIP_HOOKS": (),
    "LEFTHOOK": ("0", "false"),
    "LEFTHOOK_EXCLUDE": (),
    "OVERCOMMIT_DISABLE": (),
    "SKIP_SIMPLE_GIT_HOOKS": (),
}


def git(command: Command, args: Arguments) -> Text | None:
    if not args.operands:
        return None
    given = args.all("c")
    for key, _, variable in (one.rpartition("=") for one in args.all("config-env")):
        given.append(f"{key}={command.env.get(variable, '')}")
    if given:  # git hands these on in the same way
        parameters = " ".join([command.env.get("GIT_CONFIG_PARAMETERS", ""), *map(quote, given)])
        command = command.but(env=command.env | {"GIT_CONFIG_PARAMETERS": parameters})
    if args.has("git-dir"):
        command = command.but(env=command.env | {"GIT_DIR": args.last("git-dir")})
    if work_tree := args.last("work-tree") or command.env.get("GIT_WORK_TREE"):
        command = command.but(cwd=work_tree)
    name, *words = args.operands
    if command.words[1] != name:
        command = command.but()
        command.via = (*command.via, ("git", *(word.replace(UNKNOWN, "…") for word in args.operands)))
        command.emit(RUN, "git")
    _run_helpers(command)
    if row := table.find(f"git:{name}"):
        return None if words[:1] in (["--help"], ["-h"]) else apply(row, command, words)
    settings = _settings(command)
    if UNKNOWN in name or settings.get("help.autocorrect", "0") not in ("0", "never", "false"):
        unseen(command, "a git command whose name is only known at run time")
        return None
    alias = settings.get(f"alias.{name.lower()}") or state.alias(command, name)
    if alias.startswith("!"):
        there = command.but(cwd=state.top_folder(command))
        return run_script(there, alias[1:] + ' "$@"' * bool(words), ["sh", *words])
    return command.run(["git", *split_quoted(alias), *words]) if alias else None


def pathspecs(command: Command, args: Arguments) -> list[str]:
    texts = [command.content(path)() for path in args.all("pathspec-from-file")]
    return args.operands + [line for text in texts for line in text.replace("\0", "\n").splitlines()]


def runs_hooks(command: Command, args: Arguments) -> None:
    """A command that makes commits, and so starts the hooks that judge them."""
    if state.is_scratch(command):
        return
    if args.is_on("no-verify", "verify"):
        command.emit(HOOK_SKIP, "git with --no-verify")
    _check_hooks_path(command, _chosen(command), "git with another core.hooksPath")
    for name, values in HOOK_SWITCHES.items():
        if command.env.get(name) and (not values or command.env[name] in values):
            command.emit(HOOK_SKIP, f"git with {name} set")


def commit(command: Command, args: Arguments) -> None:
    runs_hooks(command, args)
    command.reading.committed += command.reading.staged
    command.reading.staged = []


def push(command: Command, args: Arguments) -> None:
    if not args.is_on("n", "no-dry-run"):
        command.emit(PUSH, "git push")
        runs_hooks(command, args)


def config(command: Command, args: Arguments) -> None:
    operands = args.operands
    verb = operands[0] if operands and "." not in operands[0] and not args.has("remove", "rename") else ""
    key, *values = operands[bool(verb) :] or [""]
    whole_section = args.has("remove", "rename") or verb.endswith("-section")
    changes = values or whole_section or args.has("unset", "e") or verb in ("unset", "edit")
    if verb in ("get", "list") or not changes:
        return
    if args.has("f") and not command.real(args.last("f")).endswith("/.git/config"):
        before = command.content(args.last("f")) if command.exists(args.last("f")) else known("")
        section, _, name = key.rpartition(".")
        command.write(args.last("f"), lambda: f"{before()}\n[{section}]\n{name} = {''.join(values[:1])}\n")
        return
    changed = _with_includes(command, {key.lower(): "".join(values[:1])})
    sections = [name.lower() for name in (key, *values)] if whole_section else []
    if args.has("global", "f") or not state.is_scratch(command):
        is_broad = "core" in sections or args.has("e") or verb == "edit"
        _check_hooks_path(command, {HOOKS_PATH: UNKNOWN} if is_broad else changed, "changing core.hooksPath")
    _run_settings(command, changed)
    command.reading.git_settings.update(changed)


def foreach(command: Command, args: Arguments) -> None:
    """`git submodule foreach` gives a single word to the shell, and runs several as a command."""
    root = state.top_folder(command)
    modules = _parsed(command.content(root + "/.gitmodules")())
    for folder in [path for key, path in modules.items() if key.endswith(".path")] or [UNKNOWN]:
        code = " ".join([*args.operands[:1], *map(quote, args.operands[1:])])
        run_script(command.but(cwd=os.path.join(root, folder)), code)


def _check_hooks_path(command: Command, settings: dict[str, str], what: str) -> None:
    if HOOKS_PATH in settings:
        command.emit(HOOK_SKIP, what)
    elif UNKNOWN in settings:
        unseen(command, "git settings that are only known at run time, and may move its hooks")


def _run_helpers(command: Command) -> None:
    """Follow the editor, pager and their like, where the tool call chooses them."""
    plain = command.but(env=command.reading.env)
    _run_settings(plain, _chosen(command))
    for name in filter(command.has_changed, RUN_VARIABLES.split()):
        run_loosely(plain, command.env.get(name, ""))


def _run_settings(command: Command, settings: dict[str, str]) -> None:
    for key, code in settings.items():
        if key.rpartition(".")[2] in RUN_SETTINGS.split():
            run_loosely(command, code.removeprefix("!"))


def _chosen(command: Command) -> dict[str, str]:
    """The settings that differ for this command from those that the tool call's own environment gives."""
    now, at_first = _settings(command), _settings(command.but(env=command.reading.env))
    return {key: now.get(key, "") for key in now | at_first if now.get(key) != at_first.get(key)}


def _settings(command: Command) -> dict[str, str]:
    """The settings that the tool call itself brings, by lower-case key. Git knows the others."""
    env, settings = command.env, {}
    files = [env.get("GIT_CONFIG_SYSTEM"), env.get("GIT_CONFIG_GLOBAL")]
    for variable, name in (("HOME", ".gitconfig"), ("XDG_CONFIG_HOME", "git/config")):
        if command.has_changed(variable):
            files.append(f"{env.get(variable, '')}/{name}")
    for path in filter(None, files):
        settings.update(_in_file(command, path))
    settings.update(command.reading.git_settings)
    for index in range(min(number(env.get("GIT_CONFIG_COUNT", "")) or 0, len(env))):
        settings[env.get(f"GIT_CONFIG_KEY_{index}", "").lower()] = env.get(f"GIT_CONFIG_VALUE_{index}", "")
    for key, _, value in (one.partition("=") for one in split_quoted(env.get("GIT_CONFIG_PARAMETERS", ""))):
        settings[key.lower()] = value
    return _with_includes(command, settings)


def _with_includes(
    command: Command, settings: dict[str, str], folder: str = "", depth: int = 0
) -> dict[str, str]:
    for key, path in list(settings.items()) if depth < MAX_INCLUDES else ():
        if key.startswith("include") and key.endswith(".path"):
            path = command.env.get("HOME", "") + path[1:] if path.startswith("~/") else path
            settings.update(_in_file(command, os.path.join(folder, path), depth + 1))
    return settings


def _in_file(command: Command, path: str, depth: int = 0) -> dict[str, str]:
    """Git passes over a file that is missing. What cannot be seen of one has UNKNOWN for its key."""
    is_there = UNKNOWN in path or path.startswith("/dev/") or command.exists(path)
    text = command.content(path)() if is_there else ""
    command.reading.budget.spend("characters", 10 * len(text))
    return _with_includes(command, _parsed(text), os.path.dirname(path), depth)


def _parsed(text: str) -> dict[str, str]:
    settings, section = {}, ""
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
