"""Handles git's own options and aliases, and passes the command on to its subcommand's row."""

import os

from guard.predict.programs import table
from guard.predict.programs.dispatch import apply
from guard.predict.programs.git import configuration, queries
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText, nth, quote, split_quoted
from guard.predict.shell.walk import run_script


def git(command: Command, args: Arguments) -> LazyText | None:
    if not args.operands:
        return None
    given = args.all("c")
    for key, _, variable in (one.rpartition("=") for one in args.all("config-env")):
        given.append(f"{key}={command.env.get(variable, '')}")
    if given:  # git hands these on in the same way
        parameters = " ".join([command.env.get("GIT_CONFIG_PARAMETERS", ""), *map(quote, given)])
        command = command.with_variables({"GIT_CONFIG_PARAMETERS": parameters})
    if args.has("git-dir"):
        command = command.with_variables({"GIT_DIR": args.last("git-dir")})
    if work_tree := args.last("work-tree") or command.env.get("GIT_WORK_TREE"):
        command = command.in_folder(work_tree)
    name, *words = args.operands
    if command.words[1] != name:
        command = command.note_run(["git", *args.operands])
    configuration.run_helpers(command)
    if row := table.find(f"git:{name}"):
        wants_help = nth(words, 0) == "--help" or (nth(words, 0) == "-h" and name != "grep")
        return None if wants_help else apply(row, command, words)
    configured = configuration.given(command)
    if UNKNOWN in name or configured.get("help.autocorrect", "0") not in ("0", "never", "false"):
        command.note_unknown_code("a git command whose name is only known at run time")
        return None
    alias = configured.get(f"alias.{name.lower()}") or queries.alias(command, name)
    if alias.startswith("!"):
        there = command.in_folder(queries.top_folder(command))
        return run_script(there, alias[1:] + (' "$@"' if words else ""), ["sh", *words])
    if not alias:
        command.may_write()
        return None
    return command.run(["git", *split_quoted(alias), *words])


def foreach(command: Command, args: Arguments) -> None:
    """`git submodule foreach` gives a single word to the shell, and runs several as a command."""
    root = queries.top_folder(command)
    modules = configuration.parsed(command.text(root + "/.gitmodules"))
    for folder in [path for key, path in modules.items() if key.endswith(".path")] or [UNKNOWN]:
        code = " ".join([*args.operands[:1], *map(quote, args.operands[1:])])
        run_script(command.in_folder(os.path.join(root, folder)), code)
