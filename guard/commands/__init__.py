"""The command line. Each command is a function that takes its options and returns the exit code."""

import argparse
import difflib
import importlib
import os
import shlex
import sys
from collections.abc import Iterable
from typing import Any

from guard import __version__
from guard.errors import GuardError

NEW = "task --goal --risk --files --worktree"
STAGE = "steps.commands:run"
# Each command: its function, its options, an example of them, and what it does.
COMMANDS = {
    "init": (
        "guard.setup.init:run",
        "--user --shared --ci",
        "--user",
        "Guard this project, or every one of yours.",
    ),
    "doctor": ("guard.setup.doctor:run", "--format", "--format json", "Try each gate with a harmless probe."),
    "copy": (".copy:run", "name", "routing", "Copy a default into the project for editing, or list them."),
    "explain": (
        ".explain:run",
        "line --format",
        "'git push'",
        "Show what a shell command would do. Runs nothing.",
    ),
    "log": ("guard.hook.log:run", "-n --format", "-n 5", "List the hook's recent refusals."),
    "restore": (
        "guard.snapshots.restore:run",
        "which only",
        "1 src/cart.py",
        "List snapshots, or bring one back.",
    ),
    "check": (
        ".check:run",
        "--staged --base --require-task --format",
        "--base main",
        "Judge a commit or a branch.",
    ),
    "hook": (".check:hook", "event words", "claude < payload.json", "Answer an agent's hook, or git's."),
    "task": (STAGE, NEW, "cart --goal 'Count items' --files src/cart.py", "Make a task."),
    "plan": (STAGE, f"{NEW} --feedback", "'Count the items in a cart'", "Have the planner write the plan."),
    "approve": (
        ".decide:approve",
        "task --add",
        "--add src/tax.py",
        "Show the plan, and record your approval.",
    ),
    "implement": (
        STAGE,
        "task --lane --attempts --worktree --feedback",
        "--lane bulk",
        "Have the plan carried out.",
    ),
    "choose": (STAGE, "task --attempts", "--attempts codex", "Take over one of a task's attempts."),
    "capture-diff": (STAGE, "task", "cart", "Write down the change, and hold it to the plan."),
    "test": (STAGE, "task", "cart", "Run the checks in .ai/context/test-commands.md."),
    "review": (STAGE, "task", "cart", "Have another vendor review the change, with or without a task."),
    "fix": (STAGE, "task --feedback", "--feedback 'Round down'", "Have the fixer fix what was found."),
    "report": (STAGE, "task", "cart", "Write final-report.md."),
    "run": (
        STAGE,
        f"{NEW} --lane",
        "'Count the items in a cart'",
        "Run every stage up to your next decision.",
    ),
    "status": (".status:run", "task --format", "--format json", "Show where a task stands, and every task."),
    "allow": (
        ".decide:allow",
        "typed --base",
        "migrations/0003.py",
        "Let one exact protected or unplanned change pass.",
    ),
    "waive": (
        ".decide:waive",
        "kind task --reason",
        "tests --reason 'no network'",
        "Stand in for the review or the tests.",
    ),
    "push": (".push:run", "task --pr", "--pr", "Show unpushed commits and what CI will say, then push."),
    "done": (STAGE, "task", "cart", "Close a finished task, and lift its scope."),
    "abandon": (STAGE, "task", "cart", "Give a task up. No work is deleted."),
    "queue": (STAGE, f"{NEW} --lane", "'Fix the typos' --risk low", "Hand a task to the worker."),
    "work": (
        "steps.unattended.worker:run",
        "--jobs --once",
        "--jobs 2",
        "Run queued tasks, and call you when needed.",
    ),
    "service": (
        "steps.unattended.service:run",
        "--jobs --install",
        "--install",
        "Print or install a service for the worker.",
    ),
    "uninstall": ("guard.setup.uninstall:run", "--user", "--user", "Undo `guard init`. Task records stay."),
}
SWITCHES = {
    "--user": "in your own settings, for every repository",
    "--shared": "wire hooks in files that are committed",
    "--ci": "write the GitHub Actions workflow",
    "--staged": "judge what is staged",
    "--require-task": "a change needs a task",
    "--worktree": "work in a git worktree of the task's own",
    "--pr": "also open or update the pull request",
    "--once": "end when no task can move",
    "--install": "write the file where the system looks for it",
}
OPTIONS: dict[str, dict[str, Any]] = {
    "task": {"nargs": "?", "metavar": "TASK", "help": "an id or a sentence; by default this branch's task"},
    "name": {"nargs": "?", "metavar": "NAME"},
    "line": {"metavar": "COMMAND"},
    "which": {"nargs": "?", "metavar": "ID", "help": "an id, or a place in the list"},
    "only": {"nargs": "*", "metavar": "PATH", "help": "only these"},
    "typed": {"nargs": "+", "metavar": "PATH"},
    "kind": {"choices": ("review", "tests")},
    "event": {"choices": ("claude", "codex", "cursor", "gemini", "pre-push", "commit-msg", "yes", "plan")},
    "words": {"nargs": "*", "help": "what git gives its hook"},
    "-n": {"dest": "count", "type": int, "default": 20, "help": "how many"},
    "--format": {"dest": "form", "choices": ("text", "json"), "default": "text"},
    "check --format": {"choices": ("text", "json", "github", "sarif", "markdown")},
    "--base": {"dest": "named_base", "metavar": "REF", "help": "measure from the merge base with REF"},
    "--add": {"nargs": "+", "action": "extend", "default": [], "metavar": "PATH", "help": "widen the scope"},
    "--reason": {"required": True},
    "--goal": {"help": "what to do, where TASK is an id"},
    "--risk": {"type": str.lower, "choices": ("low", "medium", "high"), "help": "medium by default"},
    "--files": {"nargs": "+", "metavar": "PATH", "help": "the files that may change; no planner is asked"},
    "--feedback": {"help": "what to do differently, or the answer to a question"},
    "--lane": {"help": "a lane in routing.yaml"},
    "--attempts": {"metavar": "PROVIDER,...", "help": "providers that each implement the plan"},
    "--jobs": {"type": int, "default": 1, "help": "how many tasks at once"},
}
OPTIONS |= {flag: {"action": "store_true", "help": about} for flag, about in SWITCHES.items()}
VARIABLES = "TASK GOAL RISK FILES FEEDBACK LANE WORKTREE ATTEMPTS JOBS ONCE FORMAT".split()  # as in steps.mk


def run(arguments: list[str]) -> int:
    first = "".join(arguments[:1])
    options = vars(
        parser([first] if first in COMMANDS else COMMANDS).parse_args(arguments + _from_make(first))
    )
    command = options.pop("command")
    target = COMMANDS[command][0]
    if target == STAGE:
        options["command"] = command
    module, function = target.split(":")
    return int(getattr(importlib.import_module(module, __name__), function)(**options))


def parser(names: Iterable[str] = COMMANDS) -> argparse.ArgumentParser:
    about = "Keeps coding agents from pushing, leaking secrets, destroying work or leaving their plan."
    exits = "Exit 0: passed. 1: did not pass. 2: could not judge. Example: guard explain 'git push'"
    top = argparse.ArgumentParser(prog="guard", description=about, epilog=exits)
    name = "guard-steps" if sys.argv[0].endswith("guard-steps") else "guard"
    top.add_argument("--version", action="version", version=f"{name} {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in names:
        _, flags, example, about = COMMANDS[name]
        epilog = f"Example: guard {name} {example}"
        sub = commands.add_parser(name, help=about, description=about, epilog=epilog)
        for flag in flags.split():
            sub.add_argument(flag, **OPTIONS[flag] | OPTIONS.get(f"{name} {flag}", {}))
    return top


def _variables(command: str) -> list[str]:
    return [name for name in COMMANDS[command][1].replace("--", "").upper().split() if name in VARIABLES]


def _from_make(command: str) -> list[str]:
    """Make's variables come through the environment, so that no shell reads them."""
    if os.environ.pop("GUARD_MAKE_STAGE", None) != command:
        return []
    goals = [goal.removeprefix("ai-") for goal in os.environ.get("GUARD_MAKE_GOALS", "").split()]
    usable = [name for goal in goals for name in (_variables(goal) if goal in COMMANDS else VARIABLES)]
    for name in os.environ.get("GUARD_MAKE_TYPED", "").split() if goals else ():
        if name not in usable and difflib.get_close_matches(name.upper(), VARIABLES, 1, cutoff=0.9):
            cure = f"It takes {', '.join(usable)}."
            raise GuardError(f"`make {command}` would not use {name}, so nothing was run. {cure}")
    words = []
    for name in reversed(_variables(command)):
        flag, value = f"--{name.lower()}", os.environ.get(f"GUARD_MAKE_{name}", "").strip()
        if not value or (flag in SWITCHES and value.lower() in ("0", "no", "false")):
            continue
        if name == "FILES":
            words += [flag, *_names(value)]
        elif name == "TASK":
            words += ["--", value]
        else:
            words.append(flag if flag in SWITCHES else f"{flag}={value}")
    return words


def _names(value: str) -> list[str]:
    try:
        return shlex.split(value)
    except ValueError:
        raise GuardError("FILES has a quote that is not closed. Put that name in double quotes.") from None
