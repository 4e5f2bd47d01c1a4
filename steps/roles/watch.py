"""Keeps the uncommitted work before a run, and notices what the run did that it may not.

The state before the run is kept under the git directory, so that even a kill cannot skip the comparison.
"""

import os
import shlex
import time
from dataclasses import dataclass, field, fields

from guard import layout
from guard.evidence import base
from guard.evidence.task import Task
from guard.gates.cache import usable_policy
from guard.keep import checkpoints, worktree
from guard.keep.store import Checkpoint
from guard.machine import scratch
from guard.observe import changes
from guard.observe.changes import FileChange
from guard.observe.comparison import Comparison
from guard.repo import Repo
from guard.util import documents, git, paths, screen
from guard.util.json_objects import Json, load_object
from guard.util.text import line
from steps.roles import controls, placeholders
from steps.stop import Stop


@dataclass
class Before:
    """The state before a run. A field with a default is missing from what an older guard stored."""

    role: str
    may_write: bool
    branch: str
    base: base.Base | None
    time: float
    records: dict[str, str | None]  # the content of each, in hex
    base_stamps: list[str] | None = None
    checkpoint: list[str] | None = None  # its id and its text
    since: int = 0  # the file system's clock
    settings: dict[str, str] = field(default_factory=dict)  # a hash of each client's
    candidates: list[str] | None = None  # for a sandbox's placeholders; None unless an agent runs
    in_subfolders: bool = True  # placeholders may be left anywhere in the work tree
    watched: list[str] = field(default_factory=list)  # the patterns of the control files
    controls: Json = field(default_factory=dict)


def begin(task: Task, role: str, may_write: bool, provider: str = "") -> Before:
    """Take a checkpoint. Returns the state before the run, for `end`: the run could alter the stored copy."""
    repo = task.repo
    policy = usable_policy(repo)
    work = worktree.read(repo.root, policy)
    since = changes.clock(repo)
    checkpoint = checkpoints.take(repo, policy, work, f"the {role}")
    watched = controls.patterns(task)
    before = Before(
        role=role,
        may_write=may_write,
        branch=repo.branch(),
        base=task.base,
        base_stamps=_stamps(repo, task.base),
        time=time.time(),
        checkpoint=[checkpoint.id, checkpoint.text()],
        since=since,
        settings=_settings(repo),
        records=_records(task),
        candidates=placeholders.candidates(repo) if provider else None,
        in_subfolders=may_write and provider == "claude",
        watched=watched,
        controls=controls.read(watched),
    )
    paths.write(_file(task), documents.dump(vars(before)))
    return before


def resume(task: Task, late: bool) -> None:
    """End a watch that an interruption or, if `late`, a kill left open."""
    if stored := load_object(paths.read(_file(task))):
        known = {each.name: stored[each.name] for each in fields(Before) if each.name in stored}
        end(task, Before(**known), late)


def end(task: Task, before: Before, late: bool = False) -> list[FileChange]:
    """What changed during the run. Stops the task if that may not change, and does not guess who did it.

    Compared `late`, after a kill, what a person is likely to have done since is left alone.
    """
    repo = task.repo
    role = before.role
    paths.remove(_file(task))
    fault = _restore_controls(task, before, late)
    if before.candidates is not None and not (fault and late):
        placeholders.remove(repo, before.candidates, before.in_subfolders)
    if fault:
        raise _incident(task, role, fault, late)
    if not late:
        _require_still_here(task, before)
    forged = _restore_records(task, before, late)
    edits = _compare(task, before)
    touched = _off_limits(task, before, edits, late)
    edits = [edit for edit in edits if not (edit.is_ignored or layout.is_record(edit.path))]
    if forged:
        fault = f"{', '.join(forged)} changed, which is now put back"
    elif touched:
        fault = f"{', '.join(touched)} changed"
    elif not late and (moved := _moved_base(repo, before)):
        fault = f"the base, {moved}, moved onto this branch's commits"
    elif edits and not before.may_write:
        fault = f"{', '.join(edit.path for edit in edits)} changed, though that role only reads"
    else:
        return edits
    raise _incident(task, role, fault, late)


def _require_still_here(task: Task, before: Before) -> None:
    """Stop if the branch was switched or the records were stashed during the run."""
    run = task.stage_command("run")
    if task.repo.branch() != before.branch:
        fault = f"the branch became {task.repo.branch()}"
        hint = shlex.join(["git", "switch", before.branch])
    elif not task.records.has("task.md"):
        fault = "the task's records were taken away, as by a stash"
        hint = "git stash pop"
    else:
        return
    reason = f"while the {before.role} ran, {fault}. Nothing of that run was recorded."
    raise Stop("blocked_policy", reason, f"{hint} && {run}", for_a_person=True)


def _off_limits(task: Task, before: Before, edits: list[FileChange], late: bool) -> list[str]:
    """List the forbidden changes that the diff would miss: policies, settings, notes and ignored files."""
    ignored = [edit for edit in edits if edit.is_ignored and not scratch.is_build_output(edit.path)]
    is_agent = before.candidates is not None
    if not is_agent and (made := [edit.path for edit in ignored if not edit.old]):
        task.log("built", built=[*task.state.built, *made])
    found = [edit.path for edit in ignored if edit.path not in task.state.built]
    found += [edit.path for edit in edits if edit.path.startswith(f"{layout.POLICIES}/")]
    now = _settings(task.repo)
    found += [name for name, was in before.settings.items() if was != now.get(name)]
    notes = [task.records.path(name) for name in layout.NOTES]
    if not late:
        found += [edit.path for edit in edits if layout.is_allowance(edit.path) or edit.path in notes]
    return list(dict.fromkeys(found))


def _compare(task: Task, before: Before) -> list[FileChange]:
    """List what has changed since the checkpoint, and tell the person of uncommitted work that is gone."""
    if not before.checkpoint:  # an older guard began this watch
        return []
    checkpoint = Checkpoint.parse(*before.checkpoint)
    policy = usable_policy(task.repo)
    comparison = Comparison(task.repo, policy, checkpoint, before.since, os.getcwd())
    for change in comparison.changes:
        if policy.secrets.matches(change.path):  # the run's answer or log may quote it
            task.secret_values.add_file(task.repo.path(change.path))
    if comparison.changes:
        task.refresh()
    for loss in comparison.lines(report_strays=False):
        screen.say(line(loss), "note")
    return comparison.changes


def _incident(task: Task, role: str, fault: str, late: bool) -> Stop:
    when = f"since the {role} was killed" if late else f"while the {role} ran"
    incident = f"{when}, {fault}."
    task.log("incident", text=incident)
    return Stop("blocked_policy", f"{incident} If you did not do that, undo it.", for_a_person=True)


def _restore_controls(task: Task, before: Before, late: bool) -> str | None:
    """Put back the control files that the run changed, and say which. If `late`, only say which."""
    earlier = before.controls
    changed = controls.changed(task, earlier, controls.read(before.watched))
    if late:  # guard's own commands have run since
        changed = [path for path in changed if not path.startswith((task.folder, f"{task.repo.store}/"))]
    if not changed:
        return None
    fault = f"{', '.join(os.path.relpath(path, task.repo.root) for path in changed)} changed"
    if late:
        return fault
    kept = f"{task.repo.store}/set-aside"
    for path in changed:
        controls.put_back(path, earlier.get(path), kept)
    return f"{fault}, which is now put back (its version is in {os.path.relpath(kept, task.repo.root)})"


def _moved_base(repo: Repo, before: Before) -> str | None:
    """Return the base's name if the run moved it onto this branch's commits, hiding them from the diff."""
    old = before.base and base.Base(*before.base)  # JSON has made a list of it
    if not old or _stamps(repo, old) == before.base_stamps:
        return None
    now = base.find_base(repo)
    if not now or now.commit == old.commit or now.name == repo.branch():
        return None
    gained = git.commits_between(repo.root, old.commit, now.commit)
    since = before.time if now.name != now.local_name else 0  # a fetch may bring in earlier ones, merged
    return now.name if git.made_here(repo.root, since).intersection(gained) else None


def _stamps(repo: Repo, target: base.Base | None) -> list[str]:
    return [worktree.stamp_of(file) for file in base.files(repo, target)] if target else []


def _file(task: Task) -> str:
    return f"{task.repo.git_dir}/guard/watch/{task.id}"


def _records(task: Task) -> dict[str, str | None]:
    found = {name: paths.read(task.file(name)) for name in layout.COMMITTED if name not in layout.NOTES}
    return {name: None if data is None else data.hex() for name, data in found.items()}


def _restore_records(task: Task, before: Before, late: bool) -> list[str]:
    """Put back the records that the run changed, and list them. Its versions are kept as NAME.log."""
    now = _records(task)
    changed = [name for name, data in before.records.items() if data != now[name]]
    if late and changed:
        # Since the kill, a person may have stashed the records, or had guard write a plan or a decision.
        written_by_guard = {"task.md", "plan.json", *layout.DECISIONS}.difference(task.forged())
        changed = [name for name in changed if name not in written_by_guard and now[name] is not None]
    for name in changed:
        if now[name] is not None:
            os.replace(task.file(name), task.file(f"{name}.log"))
        if (original := before.records[name]) is not None:
            paths.write(task.file(name), bytes.fromhex(original))
    return changed


def _settings(repo: Repo) -> dict[str, str]:
    """A hash of each client's settings, which git often ignores and no checkpoint holds."""
    found = {}
    for name in layout.CLIENT_SETTINGS:
        settings = load_object(repo.read(name) or b"{}")
        if settings is not None:
            settings.pop("permissions", None)  # a person's "always allow" writes these
        found[name] = documents.digest(repo.text(name) if settings is None else settings)
    return found
