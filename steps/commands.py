"""From a command that works on a task to that task, new or known, and on to its stage."""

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
from steps import detach, stage, worktrees
from steps.roles import routing

LONG = ("plan", "implement", "review", "fix", "test", "report", "run")  # these wait for an agent or a check


def run(**options: object) -> int:
    repo = Repo.here()
    begin(repo)

    def work() -> int:
        return 0 if _dispatch(repo, options) else 1

    if options["command"] in LONG and person.agent_marker():
        return detach.run(repo, str(options), lambda: exit_code(work))
    return work()


def begin(repo: Repo) -> None:
    """Set this process up to run stages, and put git's hooks back."""
    person.require_no_sandbox(repo)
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
            options[name] = Masker(repo).mask(options[name]).strip()
    options["worktree"] = options.get("worktree") or command == "queue"
    task = _task(repo, options)
    if options["worktree"]:
        task = worktrees.isolate(task)
    with task.locked():
        if command in ("done", "abandon"):
            _close(task, command)
            views.announce(task, facts.next_step(task))
            return True
        if command == "run":
            _note_options(task, options)
            step = views.settle(task, stage.advance(task))
            views.announce(task, step)
            return step.is_decision
        passed = _work_on(task, command, options)
        views.announce(task, views.settle(task, stage.next_step(task)))
    return passed


def _work_on(task: Task, command: str, options: Json) -> bool:
    providers = unique((options.get("attempts") or "").replace(",", " ").split())
    if command != "task":
        stage.enter(task, "run" if command == "queue" else command)
        _note_options(task, options)
    if command == "queue":
        task.journal.add("queued")
    elif command == "choose" or providers:
        from steps import attempts  # as with the stages, only what a command needs is loaded

        if command != "choose":
            return attempts.run(task, providers)
        attempts.choose(task, ",".join(providers))
    return command not in stage.STATES or stage.perform(task, command)


def _note_options(task: Task, options: Json) -> None:
    if options.get("lane"):
        routing.require_lane(task, options["lane"])
        task.journal.add("lane", lane=options["lane"])
    if feedback := options.get("feedback"):
        question = history.unfinished_answer(task).get("answer", {}).get("question")
        request = {"id": f"F{len(task.journal.all('asked')) + 1}", "severity": "medium", "problem": feedback}
        issues = [request] if options["command"] == "fix" else []
        asked = {"stage": options["command"], "feedback": feedback, "question": question, "issues": issues}
        task.journal.add("asked", by_agent=bool(person.agent_marker()), **asked)


def _task(repo: Repo, options: Json) -> Task:
    """The task that the call names, made now if the call describes a new one."""
    command, goal, risk = options["command"], options.get("goal"), options.get("risk")
    text = options["task"] or goal
    files = list(map(repo.name_of, options.get("files") or ()))
    if not text and (command == "task" or files or risk):
        raise GuardError('name the task: TASK="what to do", or TASK=id GOAL="what to do".')
    if not text and command in ("review", "run"):
        return registry.current(repo) or _of_the_change(repo)
    # One unknown word is more likely a mistyped id than a goal.
    is_described = goal or files or command == "task" or not registry.is_id(text or "")
    if not (text and is_described and "goal" in options):
        task = registry.find(repo, text)
    else:
        task = registry.known(repo, text) or _create(repo, text, files, options)
    header = task.records["task.md"]
    made = [header.get("goal"), header.get("risk"), task.records["plan.json"].get("files_to_edit")]
    if any(given and given != was for given, was in zip([goal, risk, files], made, strict=True)):
        raise GuardError(
            f"task {task.id} exists, with another goal, risk or list of files. Choose another id, "
            f"or change its plan with `guard plan {task.id} --feedback TEXT`."
        )
    return task


def _create(repo: Repo, text: str, files: list[str], options: Json) -> Task:
    goal = options["goal"] or text
    task = registry.create(repo, text, goal, options["risk"] or "medium")
    if files:
        approval.record_plan(task, goal, files)
        task.bind()
    screen.say(f"Made task {task.id} on the branch {repo.branch()}.")
    if task.base and task.base.branch == repo.branch() and not options["worktree"]:
        screen.say("That is the base branch. For a pull request, run `git switch -c NAME` first.", "note")
    return task


def _of_the_change(repo: Repo) -> Task:
    """Make a task of what this branch has changed. Its goal is what the commits say."""
    change = approval.inspect_work(repo, None).change
    if not change.edits:
        raise Declined("this branch has no task and no change.\nNext: guard plan 'what to do'")
    said = git.run(repo, "log", "--reverse", "--no-merges", "--format=%B", "HEAD", f"^{change.start}", "--")
    said = re.sub(r"(?m)^\w+(-\w+)+: .*\n?", "", said)  # trailers such as Signed-off-by
    goal = Masker(repo).mask(said)[: registry.MAX_GOAL].strip() or f"The change on the branch {repo.branch()}"
    task = registry.create(repo, repo.branch(), goal, "medium", is_fixed=False)
    # An untracked file belongs to the change, unless it is older than the commit that this starts from.
    began = int(git.run(repo, "log", "-1", "--format=%ct", change.start, "--") or 0)
    older = {
        name: version for name, version in task.theirs().items() if os.lstat(repo.path(name)).st_mtime < began
    }
    task.journal.add("theirs", files=older)
    task.refresh()
    approval.plan_the_change(task)
    screen.say(f"Made task {task.id} of this branch's change. It binds nothing until a person approves it.")
    return task


def _close(task: Task, command: str) -> None:
    """Neither `done` nor `abandon` deletes any work."""
    person.require(f"`guard {command}`")
    removes = command == "done" and registry.has_own_worktree(task)
    state = facts.next_step(task).state
    rows = [f"Task {task.id} on {task.branch}, at {state}. Its changes stay as they are."]
    if removes:
        listing = ("--others", "--ignored", "--exclude-standard", "--directory", "--", ".", ":!.ai/tasks")
        ignored = ", ".join(git.names(task.repo, "ls-files", *listing)) or "no ignored file"
        rows.append(f"Unless it holds uncommitted work, {task.root} is removed, with: {ignored}.")
    screen.section("Closing", rows)
    person.confirm(f"{'Close' if command == 'done' else 'Abandon'} it, and lift its scope?", rows)
    process.end_leftovers(task)
    if command == "abandon" and task.is_here:
        task.write("abandoned/.gitignore", "*\n")
        for name in set(layout.COMMITTED).intersection(os.listdir(task.folder)):
            os.replace(task.file(name), task.file(f"abandoned/{name}"))
        git.run(task.repo, "rm", "-rfq", "--cached", "--ignore-unmatch", "--", task.folder)
        screen.say(f"Its records are in {task.records.path('abandoned/')}, which git ignores.")
    task.journal.add("closed", outcome="completed" if command == "done" else "abandoned")
    if task.has("state.json"):
        views.settle(task)
    listed = [name for names in branches.listed(task.repo).values() for name in names]
    for name in [task.name, *(name for name in listed if name.startswith(f"{task.id}@"))]:
        branches.drop(task.repo, name)
        if removes or "@" in name:
            worktrees.remove(registry.worktree_for(task.repo, name))
