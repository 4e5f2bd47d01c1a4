"""Turns a pull request's new review comments into a fix round, in a worktree of its own."""

import contextlib
import functools
import json
from collections.abc import Callable, Iterable

from guard import git
from guard.errors import GuardError, describe
from guard.evidence import verdict
from guard.repo import Repo
from guard.sandbox import process
from guard.tasks import approval, branches, facts, registry
from guard.tasks.task import Busy, Task, lock
from guard.util import documents, paths, screen
from guard.util.json_objects import Json
from guard.util.text import shorten
from steps import worktrees
from steps.unattended import github, notify

MAX_COMMENT = 8000


def watch(repo: Repo, preferences: Json) -> None:
    while not process.interrupted.is_set():
        look(repo, preferences)
        process.interrupted.wait(preferences["poll_seconds"])


def look(repo: Repo, preferences: Json) -> None:
    """Give each pull request's new comments to its task, and tell the person of each trouble once."""
    file = f"{repo.store}/comments.json"
    listed = [name.lower() for name in preferences["commenters"]]
    counts = functools.cache(lambda name: name.lower() in listed or github.can_write(repo, name))
    with contextlib.suppress(Busy), lock(repo, ".comments"):
        memory = documents.load(file)
        asked = [entry for task in registry.every(repo) for entry in task.journal.all("asked")]
        handled = {*memory.get("handled", []), *(key for entry in asked for key in entry.get("comments", []))}
        troubles = []
        try:
            for pull in github.own_pull_requests(repo):
                if issues := _issues(github.open_comments(repo, pull), handled, counts):
                    troubles += _hand_over(repo, pull, issues)
        except Exception as error:
            troubles.append(describe(error))
        for trouble in set(troubles) - set(memory.get("told", [])):
            notify.call(preferences, "review comments", "blocked_context", trouble, "guard work --once")
        paths.write(file, json.dumps(memory | {"told": troubles}))


def _issues(comments: Iterable[Json], handled: set[str], counts: Callable[[str], bool]) -> list[Json]:
    """Turn new and edited comments into issues for the fixer. A reply comes with its thread."""
    issues = []
    said: dict[str, list[str]] = {}
    for comment in comments:
        key = documents.digest([comment["id"], comment["body"]])[:12]
        people = (comment["author"], comment["editor"] or comment["author"])
        if key in handled or all(counts(github.login(each)) for each in people):
            thread = said.setdefault(comment["thread"], [])
            place = {"file": comment["file"], "line": comment["line"], "replies_to": thread[-3:]}
            thread.append(shorten(comment["body"], MAX_COMMENT))
            if key not in handled:
                issues.append({"id": key, "severity": "medium", "problem": thread[-1]} | place)
    return issues


def _hand_over(repo: Repo, pull: Json, issues: list[Json]) -> list[str]:
    """Start a fix round, once the task's earlier work is finished. Returns any trouble."""
    homes = [task for task in registry.every(repo) if registry.has_own_worktree(task) and not task.closed]
    task = next((each for each in homes if pull["headRefName"] == (each.push_to or each.branch)), None)
    try:
        if task and ("done",) not in facts.next_step(task).ways:
            return []
        head = _fetch(repo, pull)
        task = task or _new_task(repo, pull, head)
        with task.locked():
            git.run(task.repo, "merge", "--quiet", "--ff-only", head)
            feedback = "\n\n".join(each["problem"] for each in issues)
            request = task.redact({"issues": issues, "feedback": feedback})
            keys = [each["id"] for each in issues]
            task.journal.add("asked", stage="fix", by_agent=False, comments=keys, **request)
            task.journal.add("queued")
    except Busy:
        return []
    except GuardError as error:
        advice = f"\nTo start afresh from the pull request, run `guard done {task.id}`." if task else ""
        return [f"pull request #{pull['number']}: {error}{advice}"]
    screen.say(f"{task.id}: {len(issues)} new comment(s) on pull request #{pull['number']}.")
    return []


def _fetch(repo: Repo, pull: Json) -> str:
    """Into a ref of guard's own. Moving the remote-tracking one would defeat `--force-with-lease`."""
    branch = pull["headRefName"]
    head = f"refs/guard/pull/{pull['number']}"
    remote = branches.remote_for(repo, branch)
    wanted = (f"+refs/heads/{branch}:{head}", pull["baseRefOid"])
    git.run(repo, "fetch", "--quiet", "--refmap=", remote, *wanted, GIT_TERMINAL_PROMPT="0")
    if not git.is_ancestor(repo, pull["headRefOid"], head):
        raise GuardError(f"{remote} has another {branch}. Set `remote.pushDefault` to the right remote.")
    return head


def _new_task(repo: Repo, pull: Json, head: str) -> Task:
    """Its scope is that of the pull request's tasks, which add up, or with none the files that it changes."""
    name = registry.free_id(repo, f"pr-{pull['number']}", head)
    goal = f"Address review comments on pull request #{pull['number']}"
    task = registry.create(worktrees.add(repo, name, head), name, goal, "low")
    start = git.run(repo, "merge-base", head, pull["baseRefOid"])
    task.journal.add("moved", start=start, push_to=pull["headRefName"])
    task.reload()
    approved = [each for each in task.others() if not verdict.approval_fault(each, task.settings)]
    approval.record_plan(task, goal, [] if approved else approval.entries_for(task.change.paths))
    task.bind()
    return task
