"""`guard`'s command line. Each command is a module whose `run` takes the options and gives the exit code."""

import argparse
import importlib

from guard import __version__
from guard.clients import CLIENTS

# Each command: its module, what it does, and an example.
COMMANDS = {
    "init": ("setup.init", "Add a policy, the Make include, git hooks and agent hooks.", "--ci"),
    "copy": ("commands.copy", "Copy a default into the project for editing, or list them.", "routing"),
    "check": ("commands.check", "Judge what is staged, or a range with its evidence.", "--base origin/main"),
    "hook": ("commands.pre_push", "Judge an agent's tool call, or git's push.", "claude < payload.json"),
    "explain": ("commands.explain", "Show what a shell command would do. Runs nothing.", "'git push'"),
    "approve": ("commands.approve", "Show a task's plan and record your approval.", "--add src/tax.py"),
    "allow": ("commands.allow", "Let one exact protected or out-of-scope change pass.", "migrations/0003.py"),
    "waive": ("commands.waive", "Stand in for a task's review or tests.", "tests --reason 'a flaky clock'"),
    "push": ("commands.push", "Show unpushed commits with their findings, then push.", ""),
    "restore": ("commands.restore", "List checkpoints, or bring back what one holds.", "1 src/cart.py"),
    "doctor": ("setup.doctor", "Try each hook with a harmless probe; say which work.", "--format json"),
    "log": ("commands.log", "List the hook's recent refusals.", "-n 5"),
    "uninstall": ("setup.uninstall", "Undo `guard init`. Task records stay.", ""),
}


def run(arguments: list[str]) -> int:
    options = vars(parser().parse_args(arguments))
    module = importlib.import_module(f"guard.{options.pop('module')}")
    return int(module.run(**options))


def parser() -> argparse.ArgumentParser:
    about = "Keeps coding agents from pushing, editing protected files or leaving their plan."
    exits = "Exit 0: clean. 1: findings. 2: could not judge. Example: guard explain 'git push'"
    top = argparse.ArgumentParser(prog="guard", description=about, epilog=exits)
    top.add_argument("--version", action="version", version=f"guard {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    sub = {}
    for name, (module, about, example) in COMMANDS.items():
        epilog = f"Example: guard {name} {example}"
        sub[name] = commands.add_parser(name, help=about, description=about, epilog=epilog)
        sub[name].set_defaults(module=module)

    sub["init"].add_argument("--shared", action="store_true", help="wire hooks in files that are committed")
    sub["init"].add_argument("--ci", action="store_true", help="write the GitHub Actions workflow")
    sub["copy"].add_argument("name", nargs="?", metavar="NAME")
    which = sub["check"].add_mutually_exclusive_group()
    which.add_argument("--staged", action="store_true", help="judge what is staged")
    which.add_argument("--base", metavar="REF", help="judge the commits since the merge base with REF")
    sub["check"].add_argument("--require-task", action="store_true", help="a change needs a task")
    sub["hook"].add_argument("client", choices=[*CLIENTS, "pre-push"])
    sub["explain"].add_argument("command")
    sub["approve"].add_argument("--add", nargs="+", action="extend", metavar="PATH", help="widen the scope")
    sub["allow"].add_argument("typed", nargs="+", metavar="PATH")
    sub["allow"].add_argument("--base", dest="named_base", metavar="REF")
    sub["waive"].add_argument("kind", choices=["review", "tests"])
    sub["waive"].add_argument("--reason", required=True)
    sub["restore"].add_argument("which", nargs="?", metavar="N", help="an id, or a place in the list")
    sub["restore"].add_argument("typed", nargs="*", metavar="PATH", help="only these")
    sub["push"].add_argument("--pr", action="store_true", help="also open or update the pull request")
    sub["log"].add_argument("-n", dest="count", type=int, default=20, help="how many")
    for name in ("approve", "waive", "push"):
        sub[name].add_argument("task_id", nargs="?", metavar="TASK")
    for name in ("check", "explain", "doctor", "log"):
        more = ["github", "sarif", "markdown"] if name == "check" else []
        sub[name].add_argument("--format", dest="form", choices=["text", "json", *more], default="text")
    return top
