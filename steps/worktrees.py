"""A task's own worktree and branch, which leave the person's checkout alone."""

import os
import shlex
import shutil
from os.path import basename, exists, isdir, realpath

from guard import git, person
from guard.errors import Declined, GuardError
from guard.hook.clients import Cursor
from guard.repo import DETACHED, Repo
from guard.sandbox.boundary import Boundary
from guard.settings import Settings
from guard.tasks import branches, facts, history, registry
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import paths, screen
from steps.shell import Shell

SECONDS = 1800


def add(repo: Repo, name: str, commit: str) -> Repo:
    """A worktree beside the main checkout, on the branch guard/NAME."""
    root = registry.worktree_for(repo, name)
    branch = f"guard/{basename(root)}"
    if exists(root) or git.commit(repo, f"refs/heads/{branch}"):
        raise GuardError(
            f"the worktree or the branch for {name} exists already. To discard it with all that it holds: "
            f"git worktree remove --force {shlex.quote(root)}; git branch -D {branch}"
        )
    git.run(repo, "worktree", "add", "--quiet", "--no-track", "-b", branch, root, commit)
    cursors = repo.text(Cursor.settings)  # no flag can give Cursor its hook
    if "hook cursor" in cursors and not exists(f"{root}/{Cursor.settings}"):
        paths.write(f"{root}/{Cursor.settings}", cursors)
    return Repo(root)


def copy(task: Task, name: str, commit: str, start: str) -> Task:
    """Give a task a worktree. Under another name, that is a copy with a journal of its own."""
    home = add(task.repo, name, commit)
    made = Task(home, name)
    if name != task.name:
        made.journal.entries += [
            each for each in task.journal.entries if each["kind"] not in ("queued", "attempt")
        ]
    shutil.copytree(task.folder, made.folder, dirs_exist_ok=True)
    made.journal.add("moved", start=start)
    made.journal.add("present", edits=[])
    branches.add(home, home.branch(), name)
    made.bind()
    return made


def isolate(task: Task) -> Task:
    """Move a task into a worktree of its own, from the base or, if that has no policy yet, from HEAD."""
    repo = task.repo
    if registry.has_own_worktree(task):
        return task
    with task.locked():
        task.reopen()
        if history.is_implemented(task) or task.journal.last("ran", wrote=True):
            raise Declined(f"task {task.id} has already changed files here.\nNext: {task.command('run')}")
        if task.journal.last("bound"):
            person.require("moving a task, and its scope, off this branch", terminal=False)
        start = git.commit(repo, "HEAD")
        if (
            task.base
            and task.base.branch != repo.branch()
            and Settings.at(repo, task.base.commit, "").exist()
        ):
            start = task.base.commit
        if repo.has_policy() and not Settings.at(repo, start, "").exist():
            raise GuardError("a worktree holds only what is committed, and .ai/ is not. Commit it first.")
        task.journal.save()
        moved = copy(task, task.name, start, start)
        git.run(repo, "clean", "-fdxq", "--", task.folder)  # records that are committed here stay
    screen.say(f"Task {task.id} now lives in {moved.root}, on the branch {moved.branch}.")
    return moved


def set_up(task: Task) -> None:
    """Run the routing's `worktree_setup` once in a new worktree."""
    moved = task.journal.last("moved")
    command = task.settings["routing"]["worktree_setup"]
    if moved and command and not task.journal.last("set up", moved):
        shell = Shell(task, "setup", task.settings["sandbox"]["worktree_setup"])
        _open(shell, task.repo.common_dir)
        done = shell.run("worktree setup", command, SECONDS)
        if done.code != 0:
            raise Stop("failed_agent", f"`{command}` failed in {task.root}:\n{shell.explain(done)}")
        task.journal.add("set up")
        task.refresh()


def commit(task: Task) -> None:
    """Commit the finished work. The project's hooks may run what an agent wrote, so they are confined."""
    shell = Shell(task, "commit")
    _open(shell, task.repo.common_dir)
    if git.ask(task.repo, "config", "--bool", "commit.gpgSign") == "true":
        _open(shell, f"{paths.home()}/.ssh")
        _open(shell, os.environ.get("GNUPGHOME", f"{paths.home()}/.gnupg"))
        shell.boundary.variables[:] = set(shell.boundary.variables) - {"SSH_AUTH_SOCK"}
    done = shell.run("commit", facts.committing(task), SECONDS)
    task.refresh()
    if done.code != 0:
        raise Stop("blocked_policy", f"the finished work could not be committed:\n{shell.explain(done)}")


def _open(shell: Shell, folder: str) -> None:
    """Let the shell's commands read and write a folder."""
    folder = realpath(folder)
    writable, hidden, read_only, variables = shell.boundary
    if isdir(folder):
        hidden = [path for path in hidden if not paths.is_within(path, [folder])]
        read_only = [path for path in read_only if path != folder]
        shell.boundary = Boundary([*writable, folder], hidden, read_only, variables)


def remove(root: str) -> None:
    """Remove a worktree, unless that would lose work or we stand in it. Its branch stays."""
    if not isdir(root):
        return
    if git.run(root, "status", "--porcelain", "-unormal") or Repo(root).branch().startswith(DETACHED):
        screen.say(f"Kept {root}: it holds work that is on no branch.", "note")
    elif paths.is_within(os.getcwd(), [root]):
        screen.say(f"Kept {root}: you are in it.", "note")
    else:
        git.run(root, "worktree", "remove", root)
