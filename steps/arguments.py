"""The command line of `guard-steps`, and Make's variables as another way of giving it."""

import argparse
import difflib
import os
import shlex
from typing import Any

from guard import __version__
from guard.errors import GuardError
from guard.settings import RISKS

NEW = ("--goal", "--risk", "--files", "--worktree")
# Each command: what it does, an example, and its options.
COMMANDS = {
    "task": ("Make a task.", "cart --goal 'Count items' --files src/cart.py", NEW),
    "plan": ("Have the planner write the plan.", "'Count the items in a cart'", (*NEW, "--feedback")),
    "approve": ("Show the plan and record your approval.", "cart", ()),
    "implement": ("Have the plan carried out.", "cart --lane bulk", ("--lane", "--attempts", "--worktree")),
    "choose": ("Take over one of a task's attempts.", "cart --attempts codex", ("--attempts",)),
    "capture-diff": ("Write down the change, and hold it to the plan.", "cart", ()),
    "review": ("Have another vendor review the change, with or without a task.", "cart", ()),
    "fix": ("Have the fixer fix what the review, the tests or you found.", "cart", ("--feedback",)),
    "test": ("Run the checks in .ai/context/test-commands.md.", "cart", ()),
    "report": ("Write final-report.md.", "cart", ()),
    "run": ("Run every stage up to the next human gate.", "'Count the items in a cart'", (*NEW, "--lane")),
    "status": ("Show where a task stands, or every task.", "--format json", ("--format",)),
    "done": ("Close a finished task, and lift its scope.", "cart", ()),
    "abandon": ("Give a task up. No work is deleted.", "cart", ()),
    "queue": ("Hand a task to the worker.", "'Fix the typos' --risk low", (*NEW, "--lane")),
    "work": ("Run queued tasks, and call you at each gate or stop.", "--jobs 2", ("--once", "--jobs")),
    "service": ("Print or install a service for the worker.", "--install", ("--install", "--jobs")),
}
WITHOUT_TASK = ("work", "service")
OPTIONS: dict[str, dict[str, Any]] = {
    "--goal": {"help": "what to do, where TASK is an id"},
    "--risk": {"type": str.lower, "choices": RISKS, "help": "medium by default; a plan can raise it"},
    "--files": {"nargs": "+", "metavar": "PATH", "help": "the files that may change; no planner is asked"},
    "--worktree": {"action": "store_true", "help": "work in a git worktree of the task's own"},
    "--feedback": {"help": "what to do differently"},
    "--lane": {"help": "a lane in routing.yaml"},
    "--attempts": {"metavar": "PROVIDER,...", "help": "providers that each implement the plan"},
    "--format": {"choices": ("text", "json")},
    "--once": {"action": "store_true", "help": "end when no task can move"},
    "--jobs": {"type": int, "default": 1, "help": "how many tasks at once"},
    "--install": {"action": "store_true", "help": "write the file where the system looks for it"},
}


def parse() -> argparse.Namespace:
    exits = "Exit 0: passed. 1: did not pass. 2: wrong call or setup. Example: guard-steps run 'Count items'"
    top = argparse.ArgumentParser(prog="guard-steps", description="The stages of a task.", epilog=exits)
    top.add_argument("--version", action="version", version=f"guard-steps {__version__}")
    top.set_defaults(task=None, **{flag[2:]: None for flag in OPTIONS})
    commands = top.add_subparsers(dest="command", required=True, metavar="STAGE")
    for name, (about, example, flags) in COMMANDS.items():
        epilog = f"Example: guard-steps {name} {example}"
        sub = commands.add_parser(name, help=about, description=about, epilog=epilog)
        if name not in WITHOUT_TASK:
            sub.add_argument("task", nargs="?", help="an id or a sentence; by default this branch's task")
        for flag in flags:
            sub.add_argument(flag, **OPTIONS[flag])
    options = top.parse_args()
    _require_every_variable_used()
    return top.parse_args([options.command, *given]) if (given := _from_make(options.command)) else options


def _from_make(command: str) -> list[str]:
    """Make's variables come through the environment, so that no shell reads them."""
    arguments = []
    for flag in COMMANDS[command][2]:
        if not (value := os.environ.get(f"GUARD_MAKE_{flag[2:].upper()}", "").strip()):
            continue
        if flag == "--files":
            arguments += [flag, *_names(value)]
        elif "action" not in OPTIONS[flag]:
            arguments.append(f"{flag}={value}")
        elif value.lower() not in ("0", "no", "false"):
            arguments.append(flag)
    named = os.environ.get("GUARD_MAKE_TASK", "").strip()
    return [*arguments, "--", named] if named and command not in WITHOUT_TASK else arguments


def _require_every_variable_used() -> None:
    """Where Make was given only stages, each variable of ours on its command line must serve one of them."""
    stages = [goal.removeprefix("ai-") for goal in os.environ.pop("GUARD_MAKE_GOALS", "").split()]
    if not stages or not COMMANDS.keys() >= set(stages):
        return
    usable = [*dict.fromkeys(name for stage in stages for name in _variables(stage))]
    known = {name for stage in COMMANDS for name in _variables(stage)}
    for name in sorted(os.environ.get("GUARD_MAKE_TYPED", "").split()):
        if name not in usable and difflib.get_close_matches(name.upper(), known, 1, cutoff=0.9):
            hint = f"It takes {', '.join(usable)}."
            raise GuardError(f"`make {' '.join(stages)}` would not use {name}, so nothing was run. {hint}")


def _variables(command: str) -> list[str]:
    task = [] if command in WITHOUT_TASK else ["TASK"]
    return task + [flag[2:].upper() for flag in COMMANDS[command][2]]


def _names(value: str) -> list[str]:
    try:
        return shlex.split(value)
    except ValueError:
        raise GuardError("FILES has a quote that is not closed. Put that name in double quotes.") from None
