"""Works out what a checkpoint would bring back, and brings it back."""

import os
from dataclasses import dataclass, field

from guard.errors import GuardError
from guard.keep import worktree
from guard.keep.store import Checkpoint, Store
from guard.keep.worktree import LINK, File, Uncommitted
from guard.repo import Repo
from guard.util import git, paths


@dataclass
class Plan:
    """What restoring a checkpoint would do now."""

    files: list[str] = field(default_factory=list)  # get the content that it holds
    staged: list[str] = field(default_factory=list)  # get the version that the index had
    reverted: list[str] = field(default_factory=list)  # were as committed, or were not there
    stashes: list[str] = field(default_factory=list)
    branches: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # have changed, but it does not hold their content


def plan_all(repo: Repo, checkpoint: Checkpoint, now: Uncommitted) -> Plan:
    """Plan to bring back all that the checkpoint holds and the work tree lacks, and to delete nothing."""
    then = checkpoint.work
    plan = _plan_files(repo, checkpoint, now, list(then.files))
    plan.stashes = [commit for commit in then.stashes if commit not in now.stashes]
    for name, commit in then.branches.items():
        has_moved = now.branches.get(name, commit) != commit
        if name not in now.branches or (has_moved and not git.is_held(repo.root, commit)):
            plan.branches.append(name)
    return plan


def plan_paths(repo: Repo, checkpoint: Checkpoint, now: Uncommitted, names: list[str]) -> Plan:
    """Plan to put each named file back as it was at the checkpoint, even if that means deleting it."""
    then = checkpoint.work
    held = [name for name in then.files if "." in names or paths.is_within(name, names)]
    plan = _plan_files(repo, checkpoint, now, held)
    plan.reverted = [name for name in names if name in then.files and not then.files[name].stamp]
    others = [name for name in names if name != "." and name not in then.files]
    committed = git.versions(repo.root, then.head, *others) if others and then.head else {}
    plan.reverted += [name for name in committed if name not in then.files]
    new = [name for name in others if name not in committed and worktree.stamp_of(repo.path(name))]
    ignored = git.ignored(repo.root, new)  # these may have been there, unseen
    plan.reverted += [name for name in new if name not in ignored]
    plan.missing += sorted(ignored)
    return plan


def _plan_files(repo: Repo, checkpoint: Checkpoint, now: Uncommitted, names: list[str]) -> Plan:
    store = Store(repo)
    plan = Plan()
    for name in names:
        then = checkpoint.work.files[name]
        path = repo.path(name)
        staged_now = now.files[name].staged if name in now.files else ""
        if then.staged != staged_now and store.has(then.staged):
            plan.staged.append(name)
        stamp = worktree.stamp_of(path)
        if not then.stamp or stamp == then.stamp:
            continue
        has_its_size = stamp and worktree.size_in(stamp) == then.size
        if has_its_size and then.version and worktree.content_of(path)[0] == then.version:
            continue
        if then.is_kept and store.has(then.version):
            plan.files.append(name)
        else:
            plan.missing.append(name)
    return plan


def obstacle(repo: Repo, name: str) -> str | None:
    """What now stands in the way of a file: a folder in its place, or a file or link in place of a folder."""
    if os.path.isdir(repo.path(name)) and not os.path.islink(repo.path(name)):
        return name
    while name := os.path.dirname(name):
        if worktree.stamp_of(repo.path(name)):
            return name
    return None


def carry_out(repo: Repo, checkpoint: Checkpoint, plan: Plan, now: Uncommitted) -> list[str]:
    """Restore what a plan lists, and return a line for each thing that was done."""
    store = Store(repo)
    then = checkpoint.work
    for name in plan.files:
        _write(repo.path(name), then.files[name], store)
    for name in plan.staged:
        version = then.files[name].staged
        git.stage_content(repo.root, name, version.split()[0], _content(store, version))
    committed = git.versions(repo.root, then.head, *plan.reverted) if plan.reverted and then.head else {}
    checked_out = [name for name in plan.reverted if name in committed and name not in then.files]
    deleted = [name for name in plan.reverted if name not in checked_out]
    if checked_out:
        git.check_out(repo.root, then.head, checked_out)
    for name in deleted:
        paths.remove(repo.path(name))
    if then.head and (as_committed := [name for name in plan.reverted if name not in then.files]):
        git.unstage(repo.root, then.head, as_committed)

    done = [*plan.files, *checked_out, *(f"{name}, as it was staged" for name in plan.staged)]
    done += [f"{name}, deleted: it was not there" for name in deleted]
    for commit in reversed(plan.stashes):
        git.store_stash(repo.root, commit, then.stashes[commit])
        done.append(f"the stash {then.stashes[commit]}")
    for name in plan.branches:
        new_name = f"{name}-{checkpoint.id}" if name in now.branches else name
        git.make_branch(repo.root, new_name, then.branches[name])
        done.append(f"the branch {name}" + (f", as {new_name}" if new_name != name else ""))
    return done


def _write(path: str, file: File, store: Store) -> None:
    content = _content(store, file.version)
    if file.version.startswith(LINK):
        paths.remove(path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        os.symlink(content, path)
        return
    paths.write(path, content, durable=False)
    os.chmod(path, file.permissions)


def _content(store: Store, version: str) -> bytes:
    content = paths.read(store.path_of(version))
    if content is None:
        raise GuardError("the checkpoint was pruned meanwhile. `guard restore` lists what is left.")
    return content
