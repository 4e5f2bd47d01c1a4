"""Says what work has gone since a checkpoint, and which changes break a rule. Nothing is undone."""

import os

from guard import layout, rules
from guard.evidence.binding import Binding
from guard.findings import Finding
from guard.keep import worktree
from guard.keep.store import Checkpoint, Store
from guard.observe import changes
from guard.observe.changes import FileChange
from guard.observe.strays import Strays
from guard.policy import Policy, Scope
from guard.repo import Repo
from guard.util.text import first_lines, shell_word, some

MAX_SHOWN = 20
MAX_RESTORED_BY_NAME = 3
LEAVE_ALONE = (
    "If your command did not write such a file, leave it alone: the person may have saved it meanwhile. "
    "If you need the change, say so to them."
)


class Comparison:
    """Compares one work tree with a checkpoint. The commands in its report are for a shell in `cwd`."""

    def __init__(self, repo: Repo, policy: Policy, checkpoint: Checkpoint, since: int, cwd: str) -> None:
        self._repo = repo
        self._policy = policy
        self._checkpoint = checkpoint
        self._since = since
        self._cwd = cwd
        self._before = checkpoint.work
        self._now = worktree.read(repo.root, self._policy)
        self.changes = changes.between(repo, self._before, self._now, since)
        self._strays = Strays(repo)

    def lines(self, report_strays: bool) -> list[str]:
        """The report: the work that was lost and, if asked for, the writes that break a rule."""
        unexplained = [change for change in self.changes if not self._strays.is_undone_by(change)]
        lost = self._lost_files(unexplained)
        found = self._losses(lost)
        if report_strays:
            found += self._stray_writes(unexplained, lost)
        if found or unexplained != self.changes:
            Store(self._repo).pin(self._checkpoint.id)
            self._strays.save()
        return found

    def _lost_files(self, changed: list[FileChange]) -> list[str]:
        dirty = [each for each in changed if each.path in self._before.files]
        if all(map(self._still_holds_work, dirty)):
            return []  # the usual case, which needs no more of git
        from guard.observe import losses

        lost = losses.files(self._repo, self._before, self._now, changed)
        return [name for name in lost if not self._is_withdrawn(name)]

    def _is_withdrawn(self, name: str) -> bool:
        """Whether a file is a record of a task that still exists. Stages delete such records themselves."""
        task = layout.task_file(name)[0]
        return bool(task) and os.path.exists(self._repo.path(f"{layout.TASKS}/{task}/task.md"))

    def _still_holds_work(self, change: FileChange) -> bool:
        """Whether a changed file still exists, and has gone back neither to its commit nor to the index."""
        is_uncommitted = change.path in self._now.files
        is_as_staged = change.new == self._before.files[change.path].staged
        return bool(change.new) and is_uncommitted and not is_as_staged

    def _losses(self, lost: list[str]) -> list[str]:
        kept = [name for name in lost if self._before.files[name].is_kept]
        unkept = [name for name in lost if name not in kept]
        staged = [name for name in self._lost_from_index() if name not in lost]
        for name in staged:
            is_kept = Store(self._repo).has(self._before.files[name].staged)
            (kept if is_kept else unkept).append(name)
        found = []
        if unkept:
            found.append(f"guard: {some(unkept)} went, and no checkpoint could keep that. Tell the person.")
        refs = self._lost_refs()
        if kept or refs:
            # Without paths, a restore would also take back the edits that other files have had since.
            named = kept if len(kept) <= MAX_RESTORED_BY_NAME and not refs else []
            restore = self._restore(self._checkpoint.id, named)
            gone = refs + [f"the staged version of {name}" if name in staged else name for name in kept]
            found.append(f"guard: uncommitted work is gone ({some(gone)}). To get it back: {restore}")
        return found

    def _lost_from_index(self) -> list[str]:
        """The files of which a version has gone that only the index held."""
        still_staged = {file.staged for file in self._now.files.values()} | {""}
        names = [name for name, file in self._before.files.items() if file.staged not in still_staged]
        if not names:
            return []
        from guard.observe import losses

        return losses.staged(self._repo, self._before, self._now, names)

    def _lost_refs(self) -> list[str]:
        if self._before.tips() <= self._now.tips():
            return []
        from guard.observe import losses

        stashes = losses.stashes(self._repo, self._before, self._now, self.changes)
        branches = losses.branches(self._repo, self._before, self._now, self.changes)
        found = [f"the stash {message}" for message in stashes]
        return found + [f"commits of the branch {name}" for name in branches]

    def _stray_writes(self, changed: list[FileChange], lost: list[str]) -> list[str]:
        changed = [each for each in changed if not self._strays.is_as_reported(each.path)]
        if not changed or not self._judge(changed, Binding(self._repo).scopes()):
            return []
        from guard.evidence import landing
        from guard.observe import exemptions

        broken = self._judge(changed, landing.scopes(Binding(self._repo)))
        exempt = exemptions.exempt(self._repo, self._before, self._now, list(broken), self._since)
        found = [
            self._describe(change, finding)
            for change, finding in broken.items()
            if change.path not in exempt or change.path in lost
        ]
        return [*first_lines(found, MAX_SHOWN), LEAVE_ALONE] if found else []

    def _judge(self, changed: list[FileChange], scopes: list[Scope]) -> dict[FileChange, Finding]:
        found = {}
        for change in changed:
            finding = rules.judge_change(change.path, self._policy, scopes, drafting=True)
            if not finding or _is_record(change.path):
                continue
            is_new_secret = finding.rule == "secret" and not change.old
            is_output = change.is_ignored and (not change.old or finding.rule == "scope")
            if not (is_new_secret or is_output):
                found[change] = finding
        return found

    def _describe(self, change: FileChange, finding: Finding) -> str:
        what = f"[{finding.rule}] {change.path}: {rules.OBSERVED[finding.rule]}"
        earlier = self._before.files.get(change.path)
        if finding.rule == "secret" or (earlier and earlier.stamp and not earlier.is_kept):
            return f"{what} No checkpoint holds it, so tell the person."
        checkpoint = self._strays.note(change, self._checkpoint.id, earlier.stamp if earlier else None)
        return f"{what} To undo that: {self._restore(checkpoint, [change.path])}"

    def _restore(self, checkpoint: str, names: list[str]) -> str:
        command = " ".join(["guard restore", checkpoint, *map(_word, names)])
        return command if self._cwd == self._repo.root else f"(cd {_word(self._repo.root)} && {command})"


def _word(path: str) -> str:
    """Quote a path for the shell. One with unprintable characters is spelt out through `printf`."""
    if path.isprintable():
        return shell_word(path)
    spelt = [chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in os.fsencode(path)]
    start = "" if os.path.isabs(path) else "./"
    return f"\"$(printf '{start}{''.join(spelt)}')\""


def _is_record(path: str) -> bool:
    """Whether a file is a task's record or an allowance. The stages and the commit hook check those."""
    return path.startswith((f"{layout.TASKS}/", f"{layout.ALLOWANCES}/"))
