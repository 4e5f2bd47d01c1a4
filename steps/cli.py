"""The entry point of `guard-steps`, which each Make target calls."""

import argparse
import signal

from guard import person, screen
from guard.commands.approve import approve
from guard.errors import GuardError, exit_code, leave
from guard.evidence import registry
from guard.evidence.secret_values import MASK, SecretValues
from guard.evidence.task import Task
from guard.repo import Repo
from steps import arguments, stage, worktrees
from steps.commands import attempts, close, create, status
from steps.position import position
from steps.roles import routing


def start() -> None:
    leave(main())


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    return exit_code(lambda: 0 if _dispatch(arguments.parse()) else 1)


def _dispatch(options: argparse.Namespace) -> bool:
    repo = Repo.here()
    if options.command in arguments.WITHOUT_TASK:
        from steps.unattended import service, worker

        if options.command == "service":
            return service.run(repo, options.jobs, options.install)
        return worker.run(repo, options.jobs, options.once)
    _mask_secrets(repo, options)
    if options.command == "status":
        status.run(repo, _task(repo, options) if options.task else None, options.format == "json")
        return True

    task = _task(repo, options)
    if options.worktree or options.command == "queue":
        task = worktrees.isolate(task)
    if options.command == "approve":
        approve(task, [])
    with task.locked():
        passed = _work_on(task, options)
        stage.announce(task, position(task) if task.state.closed else stage.settle(task))
    return passed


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
        task.state.lane = options.lane
        routing.routes(task, "implementer")  # an unknown lane is an error now, before it is stored
    if options.feedback:
        task.state.feedback, task.state.draft = options.feedback, None
        task.state.agent_plans = bool(person.agent_marker())
    names = [*dict.fromkeys((options.attempts or "").replace(",", " ").split())]
    match options.command:
        case "task" | "approve":
            pass
        case "run":
            return stage.advance(task).is_gate
        case "queue":
            task.reopen()
            stage.require_leave_to_resume(task)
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
        return registry.find(repo, None)
    if task := create.known(repo, text):
        create.require_same(task, options.goal, options.risk, files)
        return task
    # One unknown word is more likely a mistyped id than a goal.
    is_described = options.goal or files or options.command == "task" or not create.is_id(text)
    if is_described and "--goal" in arguments.COMMANDS[options.command][2]:
        return create.create(repo, text, options.goal or text, options.risk or "medium", files)
    return registry.find(repo, text)
