"""From a command that works on a task to that task, new or known, and on to its stage."""

import errno
import os
import re
import signal

from guard import git, layout, person
from guard.errors import Declined, GuardError, exit_code
from guard.hook import watch
from guard.repo import Repo
from guard.sandbox import process
from guard.secrets.masker import Masker
from guard.tasks import approval, branches, facts, history, registry, views
from guard.tasks.task import Task
from guard.util import screen
from guard.util.json_objects import Json
from guard.util.text import unique
from steps import attempts, detach, stage, worktrees
from steps.roles import routing

LONG = ("plan", "implement", "review", "fix", "test", "report", "run")  # these wait for an agent or a check
IN_A_SANDBOX = (
    "a stage cannot run inside an agent's sandbox, so have it run outside: ask to leave the sandbox"
)
IN_A_SANDBOX += (
    " for this command, or the person runs it in a terminal or lists `guard *` in `sandbox.excludedCommands`."
)


def run(**options: object) -> int:
    repo = Repo.here()
    begin(repo)

    def work() -> int:
        try:
            return 0 if _dispatch(repo, options) else 1
        except OSError as error:
            if person.agent_marker() and error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
                raise GuardError(IN_A_SANDBOX) from None
            raise

    if options["command"] in LONG and person.agent_marker():
        return detach.run(repo, str(options), lambda: exit_code(work))
    return work()


def begin(repo: Repo) -> None:
    """Set this process up to run stages, and put git's hooks back."""
    if person.agent_marker() and not os.access(repo.common_dir, os.W_OK):
        raise GuardError(IN_A_SANDBOX)
    if repo.has_policy() and not os.path.isdir(repo.path(layout.POLICIES)):  # git would commit no record
        raise GuardError(
            f"{layout.POLICIES} is missing from this checkout. Run `git sparse-checkout add .ai`."
        )
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    person.adopt_environment(repo)
    if person.PREVIEW not in os.environ:
        person.remember_environment(repo)
    watch.keep_git_hooks(repo)


def _dispatch(repo: Repo, options: Json) -> bool:
    command = options["command"]
    for name in ("task", "goal", "feedback"):  # before an id, a record or a prompt is made of it
        if options.get(name) and not registry.is_id(options[name]):
            options[name] = Masker(repo).mask(options[name])
    task = _task(repo, options)
    if options.get("worktree") or command == "queue":
        task = worktrees.isolate(task)
    with task.locked():
        if command == "run":
            _note_options(task, options)
            step = views.settle(task, stage.advance(task))
            views.announce(task, step)
            return step.is_decision
        passed = _work_on(task, command, options)
        views.announce(task, views.settle(task))
    return passed


def _work_on(task: Task, command: str, options: Json) -> bool:
    providers = unique((options.get("attempts") or "").replace(",", " ").split())
    if command in ("done", "abandon"):
        _close(task, command)
    elif command != "task":
        stage.enter(task, "run" if command == "queue" else command)
        _note_options(task, options)
    if command == "queue":
        task.journal.add("queued")
    elif command == "choose":
        attempts.choose(task, ",".join(providers))
    elif providers:
        return attempts.run(task, providers)
    return command not in stage.STATES or stage.perform(task, command)


def _note_options(task: Task, options: Json) -> None:
    if options.get("lane"):
        routing.require_lane(task, options["lane"])
        task.journal.add("lane", lane=options["lane"])
    if feedback := options.get("feedback"):
        question = history.unfinished_answer(task).get("answer", {}).get("question")
        request = {"id": f"F{len(task.journal.all('asked')) + 1}", "severity": "medium", "problem": feedback}
        issues = [request] if options["command"] == "fix" and not question else []
        by_agent = bool(person.agent_marker())
        task.journal.add(
            "asked",
            stage=options["command"],
            feedback=feedback,
            question=question,
            issues=issues,
            by_agent=by_agent,
        )


def _task(repo: Repo, options: Json) -> Task:
    """The task that the call names, made now if the call describes a new one."""
    goal, risk = options.get("goal"), options.get("risk")
    text = options["task"] or goal
    files = list(map(repo.name_of, options.get("files") or ()))
    if not text and (options["command"] == "task" or files or risk):
        raise GuardError('name the task: TASK="what to do", or TASK=id GOAL="what to do".')
    if not text:
        return (
            (registry.current(repo) or _of_the_change(repo))
            if options["command"] in ("review", "run")
            else registry.find(repo, None)
        )
    if task := registry.known(repo, text):
        header = task.records["task.md"]
        made = (header.get("goal"), header.get("risk"), task.records["plan.json"].get("files_to_edit"))
        if any(
            given and given != was
            for given, was in zip((goal and goal.strip(), risk, files), made, strict=True)
        ):
            raise GuardError(
                f"task {task.id} exists, with another goal, risk or list of files. Choose another id, or change its plan with `guard plan {task.id} --feedback TEXT`."
            )
        return task
    # One unknown word is more likely a mistyped id than a goal.
    if "goal" not in options or (
        registry.is_id(text) and not (goal or files or options["command"] == "task")
    ):
        return registry.find(repo, text)
    task = registry.create(repo, text, goal or text, risk or "medium")
    if files:
        approval.record_plan(task, goal or text, files)
        task.bind()
    screen.say(f"Made task {task.id} on the branch {repo.branch()}.")
    if (
        task.base
        and task.base.branch == repo.branch()
        and not (options["worktree"] or options["command"] == "queue")
    ):
        screen.say("That is the base branch. For a pull request, run `git switch -c NAME` first.", "note")
    return task


def _of_the_change(repo: Repo) -> Task:
    """Make a task of what this branch has changed. Its goal is what the commits say."""
    change = approval.inspect_work(repo, None).change
    if not change.edits:
        raise Declined("this branch has no task and no change.\nNext: guard plan 'what to do'")
    said = git.run(repo, "log", "--reverse", "--no-merges", "--format=%B", "HEAD", f"^{change.start}", "--")
    goal = Masker(repo).mask(re.sub(r"(?m)^\w+(-\w+)+: .*\n?", "", said))[: registry.MAX_GOAL].strip()
    task = registry.create(
        repo, repo.branch(), goal or f"The change on the branch {repo.branch()}", "medium", is_fixed=False
    )
    task.journal.add("theirs", files={})
    task.refresh()
    approval.plan_the_change(task)
    screen.say(f"Made task {task.id} of this branch's change. It binds nothing until a person approves it.")
    return task


def _close(task: Task, command: str) -> None:
    """Neither `done` nor `abandon` deletes any work."""
    person.require(f"`guard {command}`")
    removes = command == "done" and registry.has_own_worktree(task)
    rows = [
        f"Task {task.id} on {task.branch}, at {facts.next_step(task).state}. Its changes stay as they are."
    ]
    if removes:
        ignored = git.names(
            task.repo, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory"
        )
        ignored = [name for name in ignored if not name.startswith(layout.TASKS)]
        rows.append(
            f"Unless it holds uncommitted work, {task.root} is removed, with: {', '.join(ignored) or 'no ignored file'}."
        )
    screen.section("Closing", rows)
    person.confirm(f"{'Close' if command == 'done' else 'Abandon'} it, and lift its scope?", rows)
    process.end_leftovers(task)
    if command == "abandon" and task.is_here:
        task.write("abandoned/.gitignore", "*\n")
        for name in set(layout.COMMITTED).intersection(os.listdir(task.folder)):
            os.replace(task.file(name), task.file(f"abandoned/{name}"))
        git.run(
            task.repo, "rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch", "--", task.folder
        )
        screen.say(f"Its records are in {task.records.path('abandoned/')}, which git ignores.")
    task.journal.add("closed", outcome="completed" if command == "done" else "abandoned")
    others = [f"{task.id}@{each['provider']}" for each in task.journal.all("attempt")]
    for name in [*others, task.name]:
        branches.drop(task.repo, name)
    for name in others + [task.name] * removes:
        worktrees.remove(registry.worktree_for(task.repo, name))
