"""`guard`'s command line: parses, dispatches, and turns an outcome into an exit code."""

from __future__ import annotations

import argparse
import os
import shlex
from typing import TYPE_CHECKING

from guard import __version__, screen
from guard.clients import CLIENTS, ToolCall
from guard.errors import GuardError
from guard.findings import Outcome
from guard.hints import Callable
from guard.repo import Repo

if TYPE_CHECKING:
    from guard.evidence.task import Task

Handler = Callable[[argparse.Namespace], int]


def run(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    handler: Handler = options.handler
    return handler(options)


def parser() -> argparse.ArgumentParser:
    about = "Keeps coding agents from pushing, editing protected files or leaving their plan."
    exits = "Exit 0: clean. 1: findings. 2: could not judge. Example: guard explain 'git push'"
    top = argparse.ArgumentParser(prog="guard", description=about, epilog=exits)
    top.add_argument("--version", action="version", version=f"guard {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: Handler, example: str, *formats: str) -> argparse.ArgumentParser:
        about = handler.__doc__
        sub = commands.add_parser(
            name, help=about, description=about, epilog=f"Example: guard {name} {example}"
        )
        sub.set_defaults(handler=handler)
        if formats:
            sub.add_argument("--format", choices=formats, default="text")
        return sub

    sub = command("init", init, "--ci")
    sub.add_argument("--shared", action="store_true", help="wire the hooks in files that are committed")
    sub.add_argument("--ci", action="store_true", help="write the GitHub Actions workflow")
    sub = command("check", check, "--base origin/main", "text", "json", "github", "sarif", "markdown")
    which = sub.add_mutually_exclusive_group()
    which.add_argument("--staged", action="store_true", help="judge what is staged")
    which.add_argument("--base", metavar="REF", help="judge the commits since the merge base with REF")
    sub.add_argument("--require-task", action="store_true", help="a change without a task is a finding")
    command("hook", hook, "claude < payload.json").add_argument("client", choices=[*CLIENTS, "pre-push"])
    command("explain", explain, "'git push'", "text", "json").add_argument("command", nargs=1)
    sub = command("approve", approve, "--add src/tax.py")
    sub.add_argument("task", nargs="?")
    sub.add_argument("--add", nargs="+", action="extend", default=[], metavar="PATH", help="widen the scope")
    sub = command("allow", allow, "migrations/0003_tax.py")
    sub.add_argument("paths", nargs="+", metavar="PATH")
    sub.add_argument("--base", metavar="REF")
    sub = command("waive", waive, "tests --reason 'test_clock is flaky'")
    sub.add_argument("kind", choices=["review", "tests"])
    sub.add_argument("task", nargs="?")
    sub.add_argument("--reason", required=True)
    command("push", push, "").add_argument("task", nargs="?")
    command("doctor", doctor, "--format json", "text", "json")
    command("log", log, "-n 5", "text", "json").add_argument("-n", type=int, default=20, help="how many")
    command("uninstall", uninstall, "")
    return top


def init(options: argparse.Namespace) -> int:
    """Add the starter kit, the Make include, git hooks and agent hooks."""
    from guard.setup import init

    return init.run(Repo.here(), options.shared, options.ci)


def doctor(options: argparse.Namespace) -> int:
    """Fire each gate with a harmless probe, and say which are live."""
    from guard.setup import doctor

    return doctor.run(Repo.here(), options.format)


def uninstall(options: argparse.Namespace) -> int:
    """Undo `guard init`. Task records stay."""
    from guard.setup import uninstall

    return uninstall.run(Repo.here())


def check(options: argparse.Namespace) -> int:
    """Judge what is staged, or a range of commits with its evidence."""
    from guard.gates import ci, commit

    repo = Repo.here()
    first, last = (os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    if not options.staged:
        outcome = ci.check_range(repo, options.base, options.require_task)
    elif options.require_task:
        raise GuardError("--require-task judges commits. Use it with --base REF.")
    elif first and last:  # `pre-commit run --from-ref`, when nothing is staged
        outcome = ci.check_range(repo, first, require_task=False, head=last)
    else:
        outcome = commit.check_staged(repo)
    return _report(outcome, options.format)


def hook(options: argparse.Namespace) -> int:
    """Judge an agent's tool call from its payload on stdin, or act as git's pre-push hook."""
    from guard.gates import commit

    outcome = commit.check_push()  # an agent's call never gets here: see cli.py
    return _report(outcome, "text") if outcome.findings else 0


def _report(outcome: Outcome, form: str) -> int:
    from guard.gates import output

    output.FORMATS[form](outcome)
    return 1 if outcome.findings else 0


def explain(options: argparse.Namespace) -> int:
    """Show what a shell command would do and which rule answers. Runs nothing."""
    from guard import documents, effects, paths
    from guard.gates.agent import AgentGate

    gate = AgentGate(os.getcwd())
    found = gate.effects(ToolCall("Bash", {"command": options.command[0]}, os.getcwd()))
    findings = gate.judge(found)
    runs = [shlex.join(each.via[-1]) for each in found if each.kind == effects.RUN]
    root = gate.home.root if gate.home else os.getcwd()
    others = [(each.kind, paths.relative(each.target, root) or each.target) for each in found]
    others = [effect for effect in dict.fromkeys(others) if effect[0] != effects.RUN]
    if options.format == "json":
        listed = [{"kind": kind, "target": target} for kind, target in others]
        whole = {"commands": runs, "effects": listed, "findings": [each.fields() for each in findings]}
        print(documents.dump(whole), end="")
        return 1 if findings else 0
    screen.section("Would run", dict.fromkeys(runs))
    screen.section("Effects", (f"{kind}: {target}" for kind, target in others))
    return _report(Outcome(findings, [], "Nothing was run."), "text")


def log(options: argparse.Namespace) -> int:
    """List the hook's recent refusals."""
    from guard import documents
    from guard.gates import log

    rows = log.recent(Repo.here(), options.n)
    if options.format == "json":
        print(documents.dump({"refusals": rows}), end="")
    elif rows:
        screen.table(
            [[row.get(key, "") for key in ("time", "source", "rule", "path", "message")] for row in rows]
        )
    else:
        screen.say("No refusals yet.")
    return 0


def approve(options: argparse.Namespace) -> int:
    """Show a task's plan and record your approval."""
    from guard import decisions

    task = _task(options.task)
    decisions.approve(task, [Repo.here().name_of(path) for path in options.add])
    return _go_on(task)


def allow(options: argparse.Namespace) -> int:
    """Let one exact change to protected or out-of-scope paths pass."""
    from guard import decisions

    repo = Repo.here()
    task = decisions.allow(repo, [repo.name_of(path) for path in options.paths], options.base)
    return _go_on(task) if task else 0


def waive(options: argparse.Namespace) -> int:
    """Stand in for a task's review or tests, for the present content only."""
    from guard import decisions

    task = _task(options.task)
    decisions.waive(task, options.kind, options.reason)
    return _go_on(task)


def push(options: argparse.Namespace) -> int:
    """Show unpushed commits with their findings, then push."""
    from guard import decisions

    task = _task(options.task) if options.task else None
    repo = task.repo if task else Repo.here()
    decisions.push(repo, task.state.branch if task else repo.branch(), task.state.push_to if task else "")
    return 0


def _task(task_id: str | None) -> Task:
    from guard.evidence import task

    return task.find(Repo.here(), task_id)


def _go_on(task: Task) -> int:
    if task.state.queued:
        screen.say("The worker goes on from here.")
    elif not task.state.closed:
        screen.say(
            f"Next: {task.stage_command('implement' if task.state.state == 'implementing' else 'run')}"
        )
    return 0
