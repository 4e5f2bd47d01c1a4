"""`work`: gives queued tasks their turns, in threads, so that however it ends, its locks end with it."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from guard import layout
from guard.errors import describe
from guard.evidence import registry
from guard.evidence.task import Busy, Task
from guard.repo import Repo
from guard.util import paths, screen
from guard.util.json_objects import load_object
from steps.next_step import NextStep
from steps.running import process
from steps.unattended import comments, notify, preferences, turn

POLL_SECONDS = 1
PATIENCE_SECONDS = 30  # the longest back-off that `--once` sits out


def run(repo: Repo, jobs: int, once: bool) -> bool:
    worker = Worker(repo, jobs)
    with ThreadPoolExecutor(jobs + 1) as pool:
        try:
            worker.loop(pool, once)
        finally:
            process.interrupted.set()
    screen.say("No queued task can move now.\nNext: guard-steps status")
    return True


class Entry(NamedTuple):
    id: str
    root: str
    when: float  # the end of its back-off


class Worker:
    def __init__(self, repo: Repo, jobs: int) -> None:
        self._repo = repo
        self._jobs = jobs
        self._preferences = preferences.load(repo, jobs)
        self._broken: dict[str, bytes | None] = {}  # each state that could not be read or saved, as it was

    def loop(self, pool: ThreadPoolExecutor, once: bool) -> None:
        """With `once`, it ends when each task waits for a person, a long back-off or another worker."""
        if self._preferences.review_comments and once:
            comments.look(self._repo, self._preferences)
        elif self._preferences.review_comments:
            pool.submit(comments.watch, self._repo, self._preferences)
        running: dict[Future[bool], str] = {}
        held: set[str] = set()  # by another process, when they were last tried
        while True:
            waiting = self._queue(leaving_out={*held, *running.values()})
            due = [each for each in waiting if each.when <= time.time()]
            for each in due[: self._jobs - len(running)]:
                running[pool.submit(self._try, each)] = each.id
            if not running:
                if once and all(each.when > time.time() + PATIENCE_SECONDS for each in waiting):
                    return
                time.sleep(POLL_SECONDS)
            ended = wait(running, POLL_SECONDS, FIRST_COMPLETED).done
            if not ended:
                held.clear()
            for future in ended:
                task_id = running.pop(future)
                if not future.result():
                    held.add(task_id)

    def _queue(self, leaving_out: set[str]) -> list[Entry]:
        """List the queued tasks. An idle worker repeats this, so it reads only small files."""
        queue = []
        for task_id, root in registry.worktrees(self._repo).items():
            stored = _stored_state(root, task_id)
            if task_id in leaving_out or stored in (None, self._broken.get(task_id)):
                continue
            state = load_object(stored or b"") or {"queued": True}  # its turn goes by the log
            if state.get("queued") and not state.get("parked"):
                when = state.get("retry_at")
                queue.append(Entry(task_id, root, when if isinstance(when, float) else 0))
        return queue

    def _try(self, entry: Entry) -> bool:
        """Whether the task could be claimed."""
        try:
            task = Task(Repo(entry.root), entry.id)
            with task.locked():
                if task.state.queued and not task.state.parked and task.state.retry_at <= time.time():
                    turn.take(task, self._preferences)
        except Busy:
            return False
        except Exception as error:
            self._broken[entry.id] = _stored_state(entry.root, entry.id)
            found = NextStep("failed_agent", "", describe(error), [f"guard-steps queue {entry.id}"])
            notify.call(self._preferences, entry.id, found)
        return True


def _stored_state(root: str, task_id: str) -> bytes | None:
    try:
        return paths.read(f"{root}/{layout.TASKS}/{task_id}/state.json")
    except OSError:
        return b""
