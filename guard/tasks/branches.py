"""A branch lists its tasks in git's own settings, which git renames and deletes with it."""

import os

from guard import git
from guard.errors import GuardError
from guard.policy import Scope
from guard.repo import Repo
from guard.tasks.journal import Journal
from guard.util.json_objects import Json

KEY = "guardTask"


def listed(repo: Repo) -> dict[str, list[str]]:
    """Each branch's open tasks, the oldest first."""
    if os.path.isdir(f"{repo.store}/branches"):
        from guard import migrations

        migrations.branches(repo)
    return repo.setting("branch", KEY)


def tasks_of(repo: Repo, branch: str = "") -> list[str]:
    return listed(repo).get(branch or repo.branch(), [])


def holding(repo: Repo, name: str) -> list[str]:
    return [branch for branch, names in listed(repo).items() if name in names]


def add(repo: Repo, branch: str, name: str) -> None:
    if name not in repo.setting("branch", KEY).get(branch, []):
        git.run(repo, "config", "--local", "--add", f"branch.{branch}.{KEY}", name)


def drop(repo: Repo, name: str, keeping: str = "") -> None:
    for branch in set(holding(repo, name)) - {keeping}:
        git.unset(repo, f"branch.{branch}.{KEY}", name)


def scopes(repo: Repo, merged_too: bool = False) -> list[Scope]:
    """The scopes that bind the current branch. Finding out which tasks have landed starts git."""
    bound = [entry for name in tasks_of(repo) if (entry := Journal(repo, name).last("bound"))]
    every = {task: entries for entry in bound for task, entries in entry["scopes"].items()}
    merged = set() if merged_too or not bound else _landed(repo, bound)
    if all(list(entry["scopes"])[-1] in merged for entry in bound):  # an entry ends with its own task
        return []
    return [Scope(task, entries) for task, entries in every.items() if task not in merged]


def _landed(repo: Repo, bound: list[Json]) -> set[str]:
    """Only what the base has gained since the first of the tasks was bound is searched."""
    from guard.evidence import base, landing

    target = base.find(repo)
    if not target or target.commit == bound[0]["base"]:
        return set()
    tasks = {task: entries["identity"] for entry in bound for task, entries in entry["scopes"].items()}
    since = [f"^{bound[0]['base']}"] if bound[0]["base"] else []
    return landing.landed(repo, tasks, target.commit, *since, with_tests=target.name == repo.branch())


def is_handed_in(repo: Repo) -> bool:
    """Whether the branch's tasks have landed, or are reviewed and pushed, so that an agent may leave it."""
    in_force = scopes(repo)
    if not in_force:
        return True
    reviews = [f".ai/tasks/{in_force[-1].task}/{name}" for name in ("review.json", "review-waived")]
    return bool(git.files_at(repo, "HEAD", reviews)) and is_pushed(repo)


def is_pushed(repo: Repo) -> bool:
    return not git.run(repo, "rev-list", "-1", "HEAD", "--not", "--remotes", "--")


def remote_for(repo: Repo, branch: str) -> str:
    """Where git would push a branch."""
    known = git.run(repo, "remote").split()
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    for name in [*(git.config(repo, key) for key in keys), "origin", *known[: len(known) == 1]]:
        if name in known:
            return name
    raise GuardError("there is no remote to push to. Run `git remote add origin URL`.")
