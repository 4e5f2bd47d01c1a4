"""Pushing, and the ways of keeping git's hooks from running."""

from guard.effects import HOOK_SKIP, PUSH
from guard.predict.programs.git import configuration, queries
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments

# The variables that switch a hook manager off, each with the values that do so. No values means any value.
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


def runs_hooks(command: Command, args: Arguments) -> None:
    """For a command that starts git's hooks, record each way in which it would skip them."""
    if queries.is_scratch(command):
        return
    if args.is_on("no-verify", "verify"):
        command.emit(HOOK_SKIP, "git with --no-verify")
    configuration.check_hooks_path(command, configuration.chosen(command), "git with another core.hooksPath")
    for name, values in HOOK_SWITCHES.items():
        if command.env.get(name) and (not values or command.env[name] in values):
            command.emit(HOOK_SKIP, f"git with {name} set")


def push(command: Command, args: Arguments) -> None:
    if not args.is_on("n", "no-dry-run"):
        command.emit(PUSH, "git push")
        runs_hooks(command, args)
