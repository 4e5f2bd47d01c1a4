"""Compares the project before and after an agent or a check has run. It reverts nothing."""

import shlex
from collections.abc import Sequence
from os.path import relpath

from guard import git, layout
from guard.evidence.change import Change
from guard.evidence.trees import Edit
from guard.snapshots import compare, scratch, store
from guard.snapshots.take import take
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import paths, screen
from guard.util.text import some, unique

HARMLESS_SETTINGS = ("branch.", "user.", "gui.", "lfs.", "submodule.")


class Watch:
    def __init__(self, task: Task, who: str) -> None:
        self._task = task
        self._who = who
        self._branch = task.repo.branch()
        self._hooks = task.repo.path(git.run(task.repo, "rev-parse", "--git-path", "hooks"))
        self._controls = self._read_controls()
        self._before = take(task.root, who)
        self._incidents: list[str] = []
        self._tree = task.change.tree
        if failure := store.keep(self._before):
            screen.say(f"No snapshot could be kept of your uncommitted work: {failure}", "note")

    def _read_controls(self) -> dict[str, object]:
        """Git's hooks and settings, and the script through which the hooks start guard."""
        repo = self._task.repo
        files = [*paths.files_under(self._hooks), f"{repo.store}/run", f"{repo.common_dir}/info/attributes"]
        found: dict[str, object] = {relpath(path, repo.root): paths.read(path) for path in files}
        for key, _, value in (row.partition("\n") for row in git.names(repo, "config", "--list")):
            if not key.startswith(HARMLESS_SETTINGS):
                found[f"git's setting {key}"] = (found.get(f"git's setting {key}"), value)
        return found

    def end(self) -> list[Edit]:
        """Say what the run lost, and return what it changed."""
        task = self._task
        task.refresh()
        controls = self._read_controls()
        self._incidents = sorted({name for name, _ in controls.items() ^ self._controls.items()})
        if task.repo.branch() == self._branch:
            self._compare_files()
            task.write_records()
        return Change(task.repo, self._tree, task.change.tree).edits

    def _compare_files(self) -> None:
        task, before = self._task, self._before
        after = take(task.root, self._who, again=before.files)
        stages_own = [name for run in task.journal.all("ran") for name in run.get("files", [])]
        for row in compare.announce(before, after, stages_own):
            screen.say(row, "note")
            task.journal.add("lost", text=row)
        for name in compare.changed(before, after):
            is_secret = task.policy.secrets.matches(name) and not scratch.is_output(name)
            if (is_secret and name in before.files) or layout.task_file(name)[1] in layout.NOTES:
                self._incidents.append(name)

    def require_no_incident(self, also: Sequence[str] = ()) -> None:
        """After `end`. `also` names changed files that the run must not have changed."""
        task = self._task
        if task.repo.branch() != self._branch:
            back = task.in_folder(shlex.join(["git", "switch", self._branch]))
            raise Stop(
                "blocked_policy", f"the branch was switched while {self._who} ran.", f"{back} && guard run"
            )
        if names := unique([*self._incidents, *also]):
            reason = f"this changed while {self._who} ran: {some(names, 8)}."
            advice = "guard has reverted nothing. Undo it unless you did it."
            raise Stop("blocked_policy", f"{reason} {advice}", task.command("run"), for_a_person=True)
