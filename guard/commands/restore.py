"""`guard restore`: lists checkpoints, or brings back what one holds."""

import os
import time

from guard.errors import GuardError
from guard.gates.cache import usable_policy
from guard.keep import checkpoints, removals, restoring, worktree
from guard.keep.restoring import Plan
from guard.keep.store import Checkpoint, Store
from guard.keep.worktree import Uncommitted
from guard.repo import Repo
from guard.util import screen
from guard.util.text import line, some

MAX_LISTED = 15  # besides those that a message has named


def run(which: str | None, typed: list[str]) -> int:
    repo = Repo.here()
    if which is None:
        _list(repo)
        return 0
    checkpoint = _find(repo, which)
    if checkpoint.root != repo.root and _is_work_tree(repo, checkpoint.root):
        raise GuardError(f"{checkpoint.id} is a checkpoint of {checkpoint.root}. Run the command there.")
    return _restore(repo, checkpoint, [repo.name_of(path) for path in typed])


def _is_work_tree(repo: Repo, root: str) -> bool:
    return os.path.exists(f"{root}/.git") and Repo(root).common_dir == repo.common_dir


def _own(repo: Repo) -> list[Checkpoint]:
    """This work tree's checkpoints and those of any that is gone, the newest first."""
    store = Store(repo)
    every = filter(None, map(store.load, store.times()))
    return [each for each in every if each.root == repo.root or not _is_work_tree(repo, each.root)]


def _find(repo: Repo, which: str) -> Checkpoint:
    by_place = {str(place): each for place, each in enumerate(_own(repo), 1)} if which.isdigit() else {}
    if found := by_place.get(which) or Store(repo).load(which.lower()):
        return found
    raise GuardError(
        f"there is no checkpoint {which}. `guard restore` lists them; they are kept for 14 days."
    )


def _list(repo: Repo) -> None:
    store = Store(repo)
    now = worktree.read(repo.root, usable_policy(repo))
    times = store.times()
    rows: list[list[str]] = []
    for place, each in enumerate(_own(repo), 1):
        if len(rows) < MAX_LISTED or store.is_pinned(each.id):
            taken = time.strftime("%Y-%m-%d %H:%M", time.localtime(times[each.id]))
            brings = _summary(restoring.plan_all(repo, each, now))
            rows.append([str(place), each.id, taken, each.reason, brings])
    if not rows:
        screen.say(
            "There is no checkpoint yet. One is taken before each command of an agent's that may write."
        )
        return
    screen.table([["", "ID", "TAKEN", "BEFORE", "WOULD BRING BACK"], *rows])
    screen.say("To bring one back, whole or in part: guard restore ID [PATH...]")


def _summary(plan: Plan) -> str:
    parts = [*dict.fromkeys(plan.files + plan.staged), *(f"the branch {name}" for name in plan.branches)]
    if plan.stashes:
        parts.insert(0, f"{len(plan.stashes)} stash(es)")
    return some(parts) or "nothing"


def _restore(repo: Repo, checkpoint: Checkpoint, names: list[str]) -> int:
    policy = usable_policy(repo)
    now = worktree.read(repo.root, policy)
    if names:
        plan = restoring.plan_paths(repo, checkpoint, now, names)
    else:
        plan = restoring.plan_all(repo, checkpoint, now)
    left = [f"{name}: the checkpoint does not hold it" for name in plan.missing]
    if not (plan.files or plan.reverted or plan.staged or plan.stashes or plan.branches):
        screen.section("Left as it is", map(line, left))
        screen.say(f"{checkpoint.id} has nothing to bring back here. `guard restore` lists the checkpoints.")
        return 1 if left and names else 0

    store = Store(repo)
    store.pin(checkpoint.id)
    replaced = [repo.path(name) for name in plan.files + plan.reverted]
    removals.add_ignored(repo, now, replaced)
    removals.add_hidden(repo, now, replaced, [])
    present = checkpoints.take(repo, policy, now, "a restore")
    store.pin(present.id)
    unsafe = _unsafe(repo, plan.files + plan.reverted, now)
    plan.files = [name for name in plan.files if name not in unsafe]
    plan.reverted = [name for name in plan.reverted if name not in unsafe]
    screen.section("Restored", map(line, restoring.carry_out(repo, checkpoint, plan, now)))
    screen.section("Left as it is", map(line, left + [f"{name}: {why}" for name, why in unsafe.items()]))
    screen.say(f"What was here before is in the checkpoint {present.id}.")
    return 1 if unsafe else 0


def _unsafe(repo: Repo, names: list[str], now: Uncommitted) -> dict[str, str]:
    """The files that cannot be replaced without losing something, each with its way out."""
    found = {}
    for name in names:
        present = now.files.get(name)
        if in_the_way := restoring.obstacle(repo, name):
            found[name] = f"{in_the_way} is in its way. Move that aside, and run this again"
        elif present and present.size and not present.is_kept:
            found[name] = "no checkpoint can keep what it holds now. Move it aside, and run this again"
    return found
