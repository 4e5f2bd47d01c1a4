"""`work`: gives queued tasks their turns, in threads, so that however it ends, its locks end with it."""

import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from os.path import basename, expanduser

from guard.errors import GuardError, describe
from guard.repo import Repo
from guard.sandbox import process
from guard.tasks import branches, facts, history, registry, views
from guard.tasks.due import Step
from guard.tasks.history import Stop
from guard.tasks.task import Busy, Task
from guard.util import documents, paths, screen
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
    text = documents.decode(paths.content(path), path)
    return DEFAULTS | documents.parse_yaml(text, path, "worker")


def run(jobs: int, once: bool) -> int:
    repo = Repo.here()
    preferences = preferences_of(repo, jobs)
    commands.begin(repo)
    if preferences["review_comments"] and once:
        comments.look(repo, preferences)
    with ThreadPoolExecutor(jobs + 1) as pool:
        try:
            running = [pool.submit(_work, repo, preferences, once) for _ in range(jobs)]
            if preferences["review_comments"] and not once:
                running.append(pool.submit(comments.watch, repo, preferences))
            for future in as_completed(running):
                future.result()
        except BaseException:
            process.interrupted.set()
            raise
    screen.say("No queued task can move now.\nNext: guard status")
    return 0


def _work(repo: Repo, preferences: Json, once: bool) -> None:
    """With `once`, it ends when each task waits for a person, a long back-off or another worker."""
    while not process.interrupted.is_set():
        names = sorted(name for listed in branches.listed(repo).values() for name in listed)
        wait = min((_visit(repo, name, preferences) for name in names), default=NEVER)
        if once and wait > PATIENCE_SECONDS:
            return
        process.interrupted.wait(min(wait, 1))


def _visit(repo: Repo, name: str, preferences: Json) -> float:
    """Give a task its turn if that is due. Returns the seconds until it is worth another look."""
    task = registry.lookup(repo, name)
    if not task or process.interrupted.is_set():
        return NEVER
    if wait := _wait(task, preferences):
        return wait
    try:
        with task.locked():
            if not _wait(task, preferences):  # another worker may just have had it
                _take_turn(task, preferences)
    except Busy:
        return NEVER
    return 0


def _wait(task: Task, preferences: Json) -> float:
    """The seconds until its next turn. Once a person has been called, it has none until something happens."""
    last = history.last_move(task)
    if not task.is_queued or task.journal.last("notified", last):
        return NEVER
    if not last.get("outage"):
        return 0
    back_off = min(preferences["retry_seconds"] * 4 ** (_outages(task) - 1), MAX_WAIT_SECONDS)
    return float(max(last["time"] + back_off - time.time(), 0))


def _outages(task: Task) -> int:
    journal = task.journal
    since = journal.latest(journal.last_of("queued", "notified"), journal.last("ran", outcome="answered"))
    return len(journal.all("failed", since, outage=True))


def _take_turn(task: Task, preferences: Json) -> None:
    """Advance a task as far as it goes, and then wait out an outage or call the person."""
    try:
        step = views.settle(task, _go_on(task))
    except Exception as error:
        if process.interrupted.is_set():  # Ctrl-C reaches git too, and that is no fault of the task
            return
        stop = error if isinstance(error, Stop) else Stop("failed_agent", describe(error))
        task.journal.add("failed", stage="queue", **stop.entry)
        step = Step(stop.entry["state"], "", str(stop), [("queue",)])
    if history.last_move(task).get("outage") and _outages(task) <= preferences["retries"]:
        screen.say(f"{task.id}: trying again in {_wait(task, preferences):.0f} s.", "note")
        return
    if preferences["reports"] and step.is_decision and task.has("final-report.md"):
        _copy_report(task, expanduser(preferences["reports"]))
    notify.call(preferences, task.id, step.state, step.reason, facts.commands(task, step)[0])
    task.journal.add("notified")  # last, so that a kill may repeat a call, but loses none


def _go_on(task: Task) -> Step:
    failure = history.failure(task)
    if failure and not failure.get("outage"):
        return facts.next_step(task)
    step = stage.advance(task)
    if ("push",) in step.ways and facts.uncommitted(task):
        worktrees.commit(task)
        if facts.next_step(task).stage:
            raise Stop("blocked_policy", "a commit hook changed files after their review.")
    return step


def _copy_report(task: Task, folder: str) -> None:
    try:
        report = paths.content(task.file("final-report.md"))
        paths.write(f"{folder}/{basename(task.repo.main_root())}-{task.id}.md", report)
    except OSError as error:
        screen.say(f"The report was not copied: {error}", "note")
