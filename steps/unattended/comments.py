"""Decides which review comments count and are new, and remembers that across restarts."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from guard.errors import describe
from guard.evidence.shapes import Issue
from guard.evidence.task import Busy, lock
from guard.repo import Repo
from guard.util import documents, paths, screen
from guard.util.json_objects import Json
from guard.util.text import shorten
from steps.next_step import NextStep
from steps.running import process
from steps.unattended import github, notify, pull_task
from steps.unattended.preferences import Preferences

MAX_COMMENT = 8000


@dataclass
class Memory:
    handled: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)  # the troubles of the last look
    not_before: float = 0
    limits_in_a_row: int = 0


def watch(repo: Repo, preferences: Preferences) -> None:
    while not process.interrupted.is_set():
        look(repo, preferences)
        process.interrupted.wait(preferences.poll_seconds)


def look(repo: Repo, preferences: Preferences) -> None:
    """Give each pull request's new comments to its task, and report each problem once."""
    path = f"{repo.store}/comments.json"
    try:
        with lock(repo, "review comments"):
            memory = Memory(**documents.parse_json((paths.read(path) or b"{}").decode(), path))
            if time.time() < memory.not_before:
                return
            troubles = _look(repo, preferences, memory)
            for trouble in troubles:
                if trouble not in memory.told:
                    found = NextStep("blocked_context", "", trouble, ["guard-steps work --once"])
                    notify.call(preferences, "review comments", found)
            memory.told = troubles
            paths.write(path, documents.dump(dataclasses.asdict(memory)))
    except Busy:
        pass  # another worker is looking
    except Exception as error:
        screen.say(f"Review comments were not read: {describe(error)}", "bad")


def _look(repo: Repo, preferences: Preferences, memory: Memory) -> list[str]:
    listed = {name.lower() for name in preferences.commenters}
    troubles = []

    @functools.cache
    def counts(name: str) -> bool:
        return name.lower() in listed or github.can_write(repo, name)

    try:
        for pull in github.own_pull_requests(repo):
            memory.handled = sorted({*memory.handled, *pull_task.given(repo, pull)})
            if issues := _issues(list(github.open_comments(repo, pull)), memory.handled, counts):
                try:
                    with contextlib.suppress(Busy):
                        memory.handled += pull_task.hand_over(repo, pull, issues)
                except Exception as error:
                    troubles.append(f"pull request #{pull['number']}: {describe(error)}")
        memory.limits_in_a_row = 0
    except github.RateLimited as limit:
        memory.not_before = limit.until or time.time() + 60 * 2**memory.limits_in_a_row
        memory.limits_in_a_row += 1
        screen.say(f"{limit} Looking again after {time.ctime(memory.not_before)}.", "note")
    except Exception as error:
        troubles.append(describe(error))
    return troubles


def _issues(comments: list[Json], handled: list[str], counts: Callable[[str], bool]) -> list[Issue]:
    """Turn new and edited comments into issues for the fixer. A reply comes with its thread."""
    issues = []
    said: dict[str, list[str]] = {}
    for comment in comments:
        key = documents.digest([comment["id"], comment["body"]])[:12]
        text = shorten(comment["body"], MAX_COMMENT)
        earlier = said.setdefault(comment["thread"], [])
        if key not in handled:
            people = (comment["author"], comment["editor"] or comment["author"])
            if not all(counts(github.login(each)) for each in people):
                continue
            issue = Issue(id=key, severity="medium", file=comment["file"], line=comment["line"], problem=text)
            issues.append(issue | {"replies_to": earlier[-3:]})
        earlier.append(text)
    return issues
