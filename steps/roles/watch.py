"""Compares the project before and after an agent or a check has run. It reverts nothing."""

from os.path import isfile, relpath

from guard import git, layout
from guard.evidence import trees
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
        self._edits: list[Edit] | None = None
        self._incidents: list[str] = []
        self.tree = task.change.tree
        if failure := store.keep(self._before):
            screen.say(f"No snapshot could be kept of your uncommitted work: {failure}", "note")

    def _read_controls(self) -> dict[str, object]:
        """Git's hooks and settings, and those of guard's that name a command."""
        repo = self._task.repo
        files = [
            *paths.files_under(self._hooks),
            *(f"{repo.store}/{name}" for name in ("run", "worker.yaml", "environment")),
        ]
        files += [f"{repo.common_dir}/info/attributes", *map(repo.path, layout.CLIENT_SETTINGS)]
        found: dict[str, object] = {
            relpath(path, repo.root): paths.read(path) for path in files if isfile(path)
        }
        for key, _, value in (row.partition("\n") for row in git.names(repo, "config", "--list")):
            if not key.startswith(HARMLESS_SETTINGS):
                found[f"git's setting {key}"] = (found.get(f"git's setting {key}"), value)
        return {name: value for name, value in found.items() if value}

    def end(self) -> list[Edit]:
        """Say what the run lost, and return what it changed."""
        if self._edits is not None:
            return self._edits
        task, before = self._task, self._before
        task.refresh()
        after = take(task.root, self._who, again=before.files)
        stages_own = [name for run in task.journal.all("ran") for name in run.get("files", [])]
        is_moved = task.repo.branch() != self._branch
        for row in [] if is_moved else compare.announce(before, after, stages_own):
            screen.say(row, "note")
            task.journal.add("lost", text=row)
        controls = self._read_controls()
        self._incidents = sorted(
            name for name in {*controls, *self._controls} if controls.get(name) != self._controls.get(name)
        )
        for name in [] if is_moved else compare.changed(before, after):
            is_guarded = task.policy.secrets.matches(name) or (
                task.policy.protected.matches(name) and compare.is_ignored(before, name)
            )
            is_own = layout.is_own(name) or layout.task_file(name)[1] in layout.NOTES
            if is_own or (is_guarded and name in before.files and not scratch.is_output(name)):
                self._incidents.append(name)
        self._edits = [
            edit
            for edit in trees.edits(task.repo, self.tree, task.change.tree)
            if not layout.is_record(edit.path)
        ]
        if not is_moved and task.records["task.md"]:
            task.write_records()
        return self._edits

    def require_no_incident(self, may_write: bool) -> None:
        task = self._task
        edits = self.end()
        if task.repo.branch() != self._branch:
            raise Stop(
                "blocked_policy",
                f"the branch was switched while {self._who} ran. Go back.",
                f"git switch {self._branch}",
            )
        names = self._incidents + [edit.path for edit in edits if not may_write]
        if names:
            reason = (
                f"this changed while {self._who} ran: {some(unique(names), 8)}. guard has reverted nothing."
            )
            raise Stop(
                "blocked_policy",
                f"{reason} Undo it unless you did it.",
                task.command("run"),
                for_a_person=True,
            )
