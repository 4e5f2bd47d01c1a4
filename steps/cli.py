"""The entry point of `guard-steps`, which each Make target calls."""

import argparse
import os
import signal

from guard import layout, person
from guard.commands.approve import approve
from guard.errors import GuardError, exit_code, leave
from guard.evidence import registry
from guard.evidence.secret_values import MASK, SecretValues
from guard.evidence.task import Task
from guard.person import environment
from guard.repo import Repo
from guard.setup import health
from guard.util import git, screen
from guard.util.text import line
from steps import arguments, stage, worktrees
from steps.commands import attempts, close, create, status
from steps.next_step import next_step
from steps.roles import routing
from steps.running import detach

LONG = ("plan", "implement", "review", "fix", "test", "report", "run")  # these wait for an agent or a check


def start() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    leave(main())


def main() -> int:
    return exit_code(_main)


def _main() -> int:
    options = arguments.parse()

    def work() -> int:
        return 0 if _dispatch(options) else 1

    if options.command in LONG and person.agent_marker():
        return detach.run(Repo.here(), vars(options), lambda: exit_code(work))
    return work()


def _dispatch(options: argparse.Namespace) -> bool:
    repo = Repo.here()
    environment.adopt(repo)
    if options.command not in ("status", *arguments.WITHOUT_TASK) and not person.is_preview():
        _require_guards_folder(repo)
        environment.remember(repo)
        for note in health.repair(repo):
            screen.say(line(note), "note")
    if options.command in arguments.WITHOUT_TASK:
        from steps.unattended import service, worker

        if options.command == "service":
            return service.run(repo, options.jobs, options.install)
        return worker.run(repo, options.jobs, options.once)
    _mask_secrets(repo, options)
    if options.command == "status":
        with git.storing_nothing(repo.common_dir):
            status.run(repo, _task(repo, options) if options.task else None, options.format == "json")
        return True

    task = _task(repo, options)
    if options.worktree or options.command == "queue":
        task = worktrees.isolate(task)
    if options.command == "approve":
        approve(task, [])
        task.refresh()
    with task.locked():
        passed = _work_on(task, options)
        stage.announce(task, next_step(task) if task.state.closed else stage.update_state(task))
    return passed


def _require_guards_folder(repo: Repo) -> None:
    """A sparse checkout may leave it out, and git would then commit no record."""
    if not os.path.isdir(repo.path(layout.POLICIES)) and git.read(repo.root, f"HEAD:{layout.POLICIES}"):
        hint = "Run `git sparse-checkout add .ai` or, if it was deleted, `git restore .ai`."
        raise GuardError(f"{layout.POLICIES} is committed, but missing from this checkout. {hint}")


def _mask_secrets(repo: Repo, options: argparse.Namespace) -> None:
    """Take secret values out of what was typed, before an id, a record or a prompt is made of it."""
    values = SecretValues.of_work_tree(repo)
    for name in ("task", "goal", "feedback"):
        typed = getattr(options, name)
        if not typed or (name == "task" and registry.lookup(repo, typed)):
            continue
        masked = values.mask(typed)
        setattr(options, name, masked)
        if masked != typed and options.command != "status":
            screen.say(f"A secret value in the {name} was replaced by {MASK}.", "note")


def _work_on(task: Task, options: argparse.Namespace) -> bool:
    if options.lane:
        routing.require_lane(task, options.lane)
        task.log("lane chosen", lane=options.lane)
    if options.feedback and options.command == "fix":
        from steps.stages import fix

        stage.enter(task, "fix")
        fix.request(task, options.feedback)
    elif options.feedback:
        task.log("feedback", feedback=options.feedback, draft=None, agent_plans=bool(person.agent_marker()))
    names = [*dict.fromkeys((options.attempts or "").replace(",", " ").split())]
    match options.command:
        case "task" | "approve":
            pass
        case "run":
            return stage.advance(task).is_decision
        case "queue":
            task.reopen()
            stage.require_permission_to_resume(task)
            task.log("queued", queued=True)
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
        if options.command == "review":
            return registry.current(repo) or create.for_review(repo)
        return registry.find(repo, None)
    if task := create.known(repo, text):
        create.require_same(task, options.goal, options.risk, files)
        return task
    # One unknown word is more likely a mistyped id than a goal.
    is_described = options.goal or files or options.command == "task" or not create.is_id(text)
    if is_described and "--goal" in arguments.COMMANDS[options.command][2]:
        return create.create(repo, text, options.goal or text, options.risk or "medium", files)
    return registry.find(repo, text)
