"""A task's own worktree and branch, which leave the person's checkout alone."""

from __future__ import annotations

import os
import shutil

from guard import git, layout, paths, screen
from guard.errors import Declined, GuardError
from guard.evidence import base
from guard.evidence.binding import Binding
from guard.evidence.task import Task
from guard.repo import Repo
from guard.text import shorten
from steps import process
from steps.position import subject
from steps.stop import Stop

SETUP_SECONDS = COMMIT_SECONDS = 1800


def has_own(task: Task) -> bool:
    return paths.read(f"{task.repo.store}/worktrees/{task.id}") == os.fsencode(task.repo.root)


def isolate(task: Task) -> Task:
    """Move a task into a worktree of its own, from the base branch."""
    if has_own(task):
        return task
    repo = task.repo
    with task.locked():
        task.reopen()
        if task.state.implemented or any(run["wrote"] for run in task.state.runs):
            cure = f"Go on here with `{task.stage_command('run')}`."
            raise Declined(f"task {task.id} has already changed files in this checkout. {cure}")
        moved = copy(task, task.id, _starting_point(repo))
        moved.state.start = git.commit(moved.repo.root, "HEAD")
        moved.save()
        paths.write(f"{repo.store}/worktrees/{task.id}", os.fsencode(moved.repo.root))
        Binding(repo, task.state.branch).drop(task.id)
        paths.remove(task.file("state.json"))
        shutil.rmtree(task.folder)
    screen.say(f"Task {task.id} now lives in {moved.repo.root}, on the branch {moved.state.branch}.")
    return moved


def _starting_point(repo: Repo) -> str:
    """The base, so that the task does not carry another branch's work, or HEAD if only that has a policy."""
    target = base.find_base(repo)
    candidates = [target.commit] if target and not target.is_branch(repo.branch()) else []
    for commit in [*candidates, "HEAD"]:
        if git.versions(repo.root, commit, layout.POLICIES) or not os.path.isdir(repo.path(layout.POLICIES)):
            return commit
    raise GuardError("a worktree holds only what is committed, and .ai/ is not. Commit it first.")


def copy(task: Task, name: str, commit: str) -> Task:
    """The task's records and scope in a new worktree, beside the main checkout, on the branch guard/NAME."""
    repo = task.repo
    main = os.path.dirname(repo.common_dir) if repo.common_dir.endswith("/.git") else repo.root
    root, branch = f"{main}.tasks/{name}", f"guard/{name}"
    if os.path.exists(root) or git.commit(repo.root, f"refs/heads/{branch}"):
        cure = f"Remove what is left of it: `git worktree remove {root}`, `git branch -d {branch}`."
        raise GuardError(f"the worktree or the branch for {name} exists already. {cure}")
    git.run(repo.root, "worktree", "add", "--quiet", "--no-track", "-b", branch, root, commit)
    home = Repo(os.path.realpath(root))
    shutil.copytree(task.folder, home.path(task.records.path("")), dirs_exist_ok=True)
    made = Task(home, task.id)
    made.state.branch, made.state.needs_setup = branch, True
    Binding(home).set(task.id, Binding(repo, task.state.branch).tasks.get(task.id))
    made.save()
    return made


def set_up(task: Task) -> None:
    """Run the routing's `worktree_setup` once in a new worktree."""
    if task.state.needs_setup and (command := task.settings.file("routing")["worktree_setup"]):
        done = process.shell(
            task, "worktree setup", command, SETUP_SECONDS, process.environment(task, "setup")
        )
        if done.code != 0:
            raise Stop(
                "failed_agent", f"`{command}` failed in {task.repo.root}:\n{shorten(done.stdout, 2000)}"
            )
    task.state.needs_setup = False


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
    script = 'git add --all && { git diff --cached --quiet || git commit --quiet -m "$SUBJECT"; }'
    env = process.environment(task, "commit") | {"SUBJECT": subject(task)}
    if (done := process.shell(task, "commit", script, COMMIT_SECONDS, env)).code != 0:
        reason = f"the finished work could not be committed:\n{shorten(done.stdout, 2000)}"
        raise Stop("blocked_policy", reason, task.stage_command("queue" if task.state.queued else "run"))


def remove(repo: Repo, root: str) -> bool:
    """Remove a worktree, unless it holds uncommitted work or we stand in it. Its branch stays."""
    inside = paths.relative(os.getcwd(), root) is not None
    clean = git.ask(root, "status", "--porcelain", "--untracked-files=all") == ""
    if clean and not inside and git.ask(repo.root, "worktree", "remove", root) is not None:
        return True
    screen.say(f"Kept {root}: it {'is in use' if clean else 'holds uncommitted work'}.", "note")
    return False
