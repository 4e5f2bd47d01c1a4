"""`work`: gives queued tasks their turns, in threads, so that however it ends, its locks end with it."""

import contextlib
import os
import shutil
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from os.path import basename, expanduser

from guard.errors import GuardError, describe
from guard.repo import Repo
from guard.sandbox import process
from guard.tasks import branches, facts, history, registry, views
from guard.tasks.due import Step
from guard.tasks.history import Stop
from guard.tasks.task import Busy, Task
from guard.util import documents, paths, screen, yaml_files
from guard.util.json_objects import Json
from steps import commands, stage, worktrees
from steps.unattended import comments, notify

DEFAULTS: Json = {"notify": None, "reports": "", "retries": 5, "retry_seconds": 5}
DEFAULTS |= {"review_comments": False, "commenters": [], "poll_seconds": 300}
PATIENCE_SECONDS = 30  # the longest back-off that `--once` sits out
MAX_WAIT_SECONDS = 3600
NEVER = float("inf")


def preferences_of(repo: Repo, jobs: int) -> Json:
    """The person's settings for the worker. They name a command, so they live where no agent may write."""
    if jobs < 1:
        raise GuardError(f"--jobs is {jobs}, so no task would run. Give 1 or more.")
    path = f"{repo.store}/worker.yaml"
    return DEFAULTS | yaml_files.parse(
        documents.decode(paths.content(path), path), path, documents.schema("worker")
    )


def run(jobs: int, once: bool) -> int:
    repo = Repo.here()
    preferences = preferences_of(repo, jobs)
    commands.begin(repo)
    with ThreadPoolExecutor(jobs + 1) as pool:
        try:
            if preferences["review_comments"] and once:
                comments.look(repo, preferences)
            elif preferences["review_comments"]:
                pool.submit(comments.watch, repo, preferences)
            _loop(repo, preferences, pool, jobs, once)
        finally:
            process.interrupted.set()
    screen.say("No queued task can move now.\nNext: guard status")
    return 0


def _loop(repo: Repo, preferences: Json, pool: ThreadPoolExecutor, jobs: int, once: bool) -> None:
    """With `once`, it ends when each task waits for a person, a long back-off or another worker."""
    running: dict[Future[None], str] = {}
    tried: dict[str, float] = {}  # a task that is still due after its turn is another process's
    while True:
        names = {name for listed in branches.listed(repo).values() for name in listed} - set(running.values())
        waiting = {
            task: _due_at(task, preferences)
            for name in sorted(names)
            if (task := registry.lookup(repo, name))
        }
        for task, when in waiting.items():
            if when <= time.time() and tried.get(task.name, 0) < time.time() - 1 and len(running) < jobs:
                running[pool.submit(_try, task, preferences)] = task.name
        if (
            once
            and not running
            and not any(time.time() < when < time.time() + PATIENCE_SECONDS for when in waiting.values())
        ):
            return
        time.sleep(0 if running else 1)
        for future in wait(running, 1, FIRST_COMPLETED).done:
            tried[running.pop(future)] = time.time()
            future.result()


def _due_at(task: Task, preferences: Json) -> float:
    """When the task's next turn is. Once a person has been called, it has none until something happens."""
    last = history.last_move(task)
    if not task.is_queued or task.journal.last("notified", last):
        return NEVER
    outages = _outages(task)
    if not last.get("outage") or outages > preferences["retries"]:
        return 0
    return float(last["time"] + min(preferences["retry_seconds"] * 4 ** (outages - 1), MAX_WAIT_SECONDS))


def _outages(task: Task) -> int:
    journal = task.journal
    since = journal.latest(
        journal.last("queued"), journal.last("notified"), journal.last("ran", outcome="answered")
    )
    return len(journal.all("failed", since, outage=True))


def _try(task: Task, preferences: Json) -> None:
    """Advance a task as far as it goes, and then wait out an outage or call the person."""
    with contextlib.suppress(Busy), task.locked():
        if _due_at(task, preferences) > time.time():
            return
        try:
            step = views.settle(task, _go_on(task))
        except Exception as error:
            if process.interrupted.is_set():  # Ctrl-C reaches git too, and that is no fault of the task
                return
            stop = (
                error
                if isinstance(error, Stop)
                else Stop("failed_agent", describe(error), task.command("queue"))
            )
            task.journal.add("failed", stage="run", **stop.entry)
            step = Step(stop.entry["state"], "", str(stop), list(stop.entry["cure"]))
        if _due_at(task, preferences) > time.time():
            screen.say(
                f"{task.id}: {step.reason}\nTrying again in {_due_at(task, preferences) - time.time():.0f} s.",
                "note",
            )
            return
        if preferences["reports"] and step.is_decision and task.has("final-report.md"):
            folder = expanduser(preferences["reports"])
            try:
                os.makedirs(folder, exist_ok=True)
                shutil.copyfile(
                    task.file("final-report.md"), f"{folder}/{basename(task.repo.main_root())}-{task.id}.md"
                )
            except OSError as error:
                screen.say(f"The report was not copied: {error}", "note")
        notify.call(preferences, task.id, step.state, step.reason, facts.commands(task, step)[0])
        task.journal.add("notified")  # last, so that a kill may repeat a call, but loses none


def _go_on(task: Task) -> Step:
    failure = history.failure(task)
    if failure and not failure.get("outage"):
        return facts.next_step(task)
    step = stage.advance(task)
    if ("push",) in step.ways:
        worktrees.commit(task)
        if (step := facts.next_step(task)).stage:
            raise Stop(
                "blocked_policy", "a commit hook changed files after their review.", task.command("queue")
            )
    return step
