"""The entry point of `guard-steps`, which each Make target calls."""

from __future__ import annotations

import argparse
import os
import shlex
import signal

from guard import __version__, decisions
from guard.errors import GuardError, exit_code
from guard.evidence import task as tasks
from guard.evidence.task import Task
from guard.repo import Repo
from guard.settings import RISKS
from steps import create, stage, worktrees

NEW = ("--goal", "--risk", "--files", "--worktree")
# Each command: what it does, an example, and its options.
COMMANDS = {
    "task": (
        "Make a task. With --files, that list is its plan.",
        "cart --goal 'Count items' --files src/cart.py",
        NEW,
    ),
    "plan": ("Have the planner write the plan.", "'Count the items in a cart'", (*NEW, "--feedback")),
    "approve": ("Show the plan and record your approval.", "cart", ()),
    "implement": (
        "Have the implementer carry out the plan.",
        "cart --lane bulk",
        ("--lane", "--attempts", "--worktree"),
    ),
    "choose": ("Take over one of a task's attempts.", "cart --attempts codex", ("--attempts",)),
    "capture-diff": ("Write down the change, and hold it to the plan.", "cart", ()),
    "review": ("Have another vendor review the change.", "cart", ()),
    "fix": ("Have the fixer mend the review's issues or the failing tests.", "cart", ()),
    "test": ("Run the checks in .ai/context/test-commands.md.", "cart", ()),
    "report": ("Write final-report.md.", "cart", ()),
    "run": ("Run every stage up to the next human gate.", "'Count the items in a cart'", (*NEW, "--lane")),
    "status": ("Show where a task stands, or every task.", "--format json", ("--format",)),
    "done": ("Close a finished task, and lift its scope.", "cart", ()),
    "abandon": ("Give a task up. No work is deleted.", "cart", ()),
    "queue": (
        "Hand a task to the worker, in a worktree of its own.",
        "'Fix the typos' --risk low",
        (*NEW, "--lane"),
    ),
    "work": ("Run queued tasks, and call you at each gate or stop.", "--jobs 2", ("--once", "--jobs")),
    "service": (
        "Print or install a service that keeps the worker running.",
        "--install",
        ("--install", "--jobs"),
    ),
}
OPTIONS: dict[str, dict[str, object]] = {
    "--goal": {"help": "what to do, where TASK is an id"},
    "--risk": {"type": str.lower, "choices": RISKS, "help": "medium by default; a plan can raise it"},
    "--files": {"nargs": "+", "metavar": "PATH", "help": "the files that may change"},
    "--worktree": {"action": "store_true", "help": "work in a git worktree of the task's own"},
    "--feedback": {"help": "plan again with this note"},
    "--lane": {"help": "a lane in routing.yaml"},
    "--attempts": {"metavar": "PROVIDER,...", "help": "providers that each implement the plan"},
    "--format": {"choices": ("text", "json")},
    "--once": {"action": "store_true", "help": "end when no task can move"},
    "--jobs": {"type": int, "default": 1, "help": "how many tasks at once"},
    "--install": {"action": "store_true", "help": "write the file where the system looks for it"},
}


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    return exit_code(lambda: 0 if _dispatch(_options()) else 1)


def _options() -> argparse.Namespace:
    exits = (
        "Exit 0: passed. 1: did not pass. 2: wrong call or setup. Example: guard-steps run 'Count the items'"
    )
    top = argparse.ArgumentParser(
        prog="guard-steps", description="The stages of a guarded task.", epilog=exits
    )
    top.add_argument("--version", action="version", version=f"guard-steps {__version__}")
    top.set_defaults(task=None, **{flag[2:]: None for flag in OPTIONS})
    commands = top.add_subparsers(dest="command", required=True, metavar="STAGE")
    for name, (about, example, flags) in COMMANDS.items():
        sub = commands.add_parser(
            name, help=about, description=about, epilog=f"Example: guard-steps {name} {example}"
        )
        if name not in ("work", "service"):
            sub.add_argument(
                "task", nargs="?", metavar="TASK", help="an id or a sentence; by default this branch's task"
            )
        for flag in flags:
            sub.add_argument(flag, **OPTIONS[flag])  # type: ignore[arg-type]
    options = top.parse_args()
    return top.parse_args([options.command, *given]) if (given := _from_make(options.command)) else options


def _from_make(command: str) -> list[str]:
    """Make's variables as arguments. They come through the environment, so that no shell reads them."""
    arguments = []
    for flag in COMMANDS[command][2]:
        if not (value := os.environ.get(f"GUARD_MAKE_{flag[2:].upper()}", "").strip()):
            continue
        if flag == "--files":
            try:
                arguments += [flag, *shlex.split(value)]
            except ValueError:
                raise GuardError(
                    "FILES has a quote that is not closed. Put double quotes around that name."
                ) from None
        elif "action" not in OPTIONS[flag]:
            arguments.append(f"{flag}={value}")
        elif value.lower() not in ("0", "no", "false"):
            arguments.append(flag)
    named = os.environ.get("GUARD_MAKE_TASK", "").strip()
    return [*arguments, "--", named] if named and command not in ("work", "service") else arguments


def _dispatch(options: argparse.Namespace) -> bool:
    repo = Repo.here()
    if options.command in ("work", "service"):
        from steps.unattended import service, worker

        if options.command == "service":
            return service.run(repo, options.jobs, options.install)
        return worker.run(repo, options.jobs, options.once)
    if options.command == "status":
        from steps import status

        status.run(repo, _task(repo, options) if options.task else None, options.format == "json")
        return True

    task = _task(repo, options)
    if options.worktree or options.command == "queue":
        task = worktrees.isolate(task)
    if options.command == "approve":
        decisions.approve(task, [])
    with task.locked():
        passed = _work_on(task, options)
        if os.path.isdir(task.folder):
            stage.announce(task, stage.settle(task))
    return passed


def _work_on(task: Task, options: argparse.Namespace) -> bool:
    from steps import attempts, close, routing

    if options.lane:
        task.state.lane = options.lane
        routing.routes(task, "implementer")  # an unknown lane is an error now, before it is stored
    if options.feedback:
        task.state.feedback, task.state.draft = options.feedback, None
    names = [*dict.fromkeys((options.attempts or "").replace(",", " ").split())]
    match options.command:
        case "task" | "approve":
            pass
        case "run":
            return stage.advance(task).is_gate
        case "queue":
            task.state.queued = True
            task.state.resume(task.state.state)
        case "done":
            close.done(task)
        case "abandon":
            close.abandon(task)
        case "choose":
            attempts.choose(task, ",".join(names))
        case "implement" if names:
            return attempts.run(task, names)
        case name:
            return stage.perform(task, name)
    return True


def _task(repo: Repo, options: argparse.Namespace) -> Task:
    """The task that the call names, made now if the call describes a new one."""
    text = options.task or options.goal
    files = options.files and [repo.name_of(path) for path in options.files]
    if not text:
        if options.command == "task" or files or options.risk:
            raise GuardError('name the task: TASK="what to do", or TASK=id GOAL="what to do".')
        return tasks.find(repo, None)
    if task := create.known(repo, text):
        create.require_same(task, options.goal, options.risk, files)
        return task
    # One unknown word is more likely a mistyped id than a goal.
    is_described = options.goal or files or options.command == "task" or not create.is_id(text)
    if is_described and "--goal" in COMMANDS[options.command][2]:
        return create.create(repo, text, options.goal or text, options.risk or "medium", files)
    return tasks.find(repo, text)
