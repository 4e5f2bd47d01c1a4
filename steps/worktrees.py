"""A task's own worktree and branch, which leave the person's checkout alone."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from guard import layout, person
from guard.clients.cursor import Cursor
from guard.confine import boundary
from guard.errors import Declined, GuardError
from guard.evidence import registry
from guard.evidence.binding import Binding
from guard.evidence.task import Task
from guard.repo import DETACHED, Repo
from guard.util import git, paths, screen
from steps.running import process
from steps.running.sandbox import Shell
from steps.stop import Stop

SETUP_SECONDS = COMMIT_SECONDS = 1800


def isolate(task: Task) -> Task:
    """Move a task into a worktree of its own, from the base branch."""
    if registry.has_own_worktree(task):
        return task
    repo = task.repo
    with task.locked():
        task.reopen()
        if task.state.implemented or any(run["wrote"] for run in task.state.runs):
            hint = f"Go on here with `{task.stage_command('run')}`."
            raise Declined(f"task {task.id} has already changed files in this checkout. {hint}")
        if Binding(repo, task.state.branch).tasks.get(task.id):
            person.require("moving a task, and its scope, off this branch", terminal=False)
        with new(repo, task.id, _starting_point(task)) as home:
            moved = _copy_into(home, task)
            moved.log("isolated", start=git.commit(home.root, "HEAD"), earlier_work=[])
            registry.register(moved)
            Binding(repo, task.state.branch).drop(task.id)
            paths.remove(task.file("state.json"))  # a task lives where its state is
            paths.remove(task.log_file)
        git.delete_untracked(repo.root, task.folder)  # records that are committed here stay
    screen.say(f"Task {task.id} now lives in {home.root}, on the branch {moved.state.branch}.")
    return moved


def _starting_point(task: Task) -> str:
    """Choose the commit for a new worktree: the base, or HEAD if the base has no policy yet."""
    repo = task.repo
    target = task.base
    candidates = [target.commit] if target and not target.is_branch(repo.branch()) else []
    for commit in [*candidates, "HEAD"]:
        if git.read(repo.root, f"{commit}:{layout.POLICIES}") or not os.path.isdir(
            repo.path(layout.POLICIES)
        ):
            return commit
    raise GuardError("a worktree holds only what is committed, and .ai/ is not. Commit it first.")


@contextmanager
def new(repo: Repo, name: str, commit: str) -> Iterator[Repo]:
    """A worktree beside the main checkout, on the branch guard/NAME, for the caller to put a task in.

    One that never got its task is taken away again: at once after an error, by the next try after a kill.
    """
    root = registry.place_for(repo, name)
    branch = f"guard/{name}"
    _undo_unfinished(repo, name, root)
    if os.path.exists(root) or git.commit(repo.root, f"refs/heads/{branch}"):
        hint = f"Remove what is left: `git worktree remove {shlex.quote(root)}`, `git branch -d {branch}`."
        raise GuardError(f"the worktree or the branch for {name} exists already. {hint}")
    paths.write(f"{repo.store}/unfinished/{name}", git.commit(repo.root, commit) or "")
    try:
        git.add_worktree(repo.root, root, branch, commit)
        home = Repo(root)
        if git.ignored(repo.root, [Cursor.settings]) and (hooks := repo.read(Cursor.settings)):
            paths.write(home.path(Cursor.settings), hooks)  # no flag can give Cursor its hook
        yield home
        paths.remove(f"{repo.store}/unfinished/{name}")
    finally:
        _undo_unfinished(repo, name, root)


def _undo_unfinished(repo: Repo, name: str, root: str) -> None:
    note = f"{repo.store}/unfinished/{name}"
    ref = f"refs/heads/guard/{name}"
    if not (start := paths.read(note)):
        return
    task = registry.lookup(repo, name)
    if not (task and task.repo.root == root) and git.commit(repo.root, ref) in (None, start.decode()):
        shutil.rmtree(root, ignore_errors=True)
        git.remove_worktree(repo.root, root, force=True)
        paths.remove(f"{repo.common_dir}/{ref}.lock")
        git.delete_ref(repo.root, ref)
        registry.unregister(repo, name)
    paths.remove(note)


def copy(task: Task, name: str, commit: str) -> Task:
    """Make a new worktree, and copy the task's records and scope into it."""
    with new(task.repo, name, commit) as home:
        return _copy_into(home, task)


def _copy_into(home: Repo, task: Task) -> Task:
    shutil.copytree(task.folder, home.path(task.records.path("")), dirs_exist_ok=True)
    made = Task(home, task.id)
    Binding(home).set(task.id, Binding(task.repo, task.state.branch).tasks.get(task.id))
    made.take_over(task.state, branch=home.branch(), needs_setup=True)
    return made


def set_up(task: Task) -> None:
    """Run the routing's `worktree_setup` once in a new worktree."""
    if task.state.needs_setup and (command := task.settings.file("routing")["worktree_setup"]):
        shell = Shell(task, "setup", task.settings.file("sandbox")["worktree_setup"])
        done = shell.run("worktree setup", command, SETUP_SECONDS)
        task.refresh()
        if done.code != 0:
            raise Stop("failed_agent", f"`{command}` failed in {task.repo.root}:\n{shell.explain(done)}")
    if task.state.needs_setup:
        task.log("set up", needs_setup=False)


def commit(task: Task) -> None:
    """Commit all on the task's own branch, through the project's hooks. The caller holds the task's lock."""
    repo = task.repo
    process.end_leftovers(task)
    for left_by_a_kill in (
        f"{repo.git_dir}/index",
        f"{repo.git_dir}/HEAD",
        f"{repo.common_dir}/refs/heads/{repo.branch()}",
    ):
        paths.remove(f"{left_by_a_kill}.lock")
    shell = Shell(task, "commit")  # the project's hooks may run code that an agent wrote
    shell.env["SUBJECT"] = task.records.title()
    if git.signs_commits(repo.root):
        shell.boundary = boundary.with_signing_keys(shell.boundary)
    done = shell.run("commit", git.COMMIT_ALL, COMMIT_SECONDS)
    task.refresh()
    if done.code != 0:
        reason = f"the finished work could not be committed:\n{shell.explain(done)}"
        raise Stop("blocked_policy", reason, task.stage_command("queue" if task.state.queued else "run"))


def remove(repo: Repo, root: str) -> bool:
    """Remove a worktree, unless that would lose work or we stand in it. Its branch stays."""
    if not git.is_clean(root):
        reason = "holds uncommitted work"
    elif Repo(root).branch().startswith(DETACHED):
        reason = "is on no branch"
    elif paths.relative(os.getcwd(), root) is None and git.remove_worktree(repo.root, root):
        return True
    else:
        reason = "is in use"
    screen.say(f"Kept {root}: it {reason}.", "note")
    return False
