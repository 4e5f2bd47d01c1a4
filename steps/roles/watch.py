"""Keeps the uncommitted work before a run, and notices what the run did that it may not.

The state before the run is kept under the git directory, so that even a kill cannot skip the comparison.
"""

import hashlib
import os
import time

from guard import documents, git, layout, paths, screen
from guard.evidence import base
from guard.evidence.task import Task
from guard.gates.cache import usable_policy
from guard.hints import Json
from guard.keep import checkpoints, worktree
from guard.keep.store import Checkpoint
from guard.observe import changes
from guard.observe.changes import Change
from guard.observe.comparison import Comparison
from guard.repo import Repo
from guard.text import line
from steps.roles import controls, placeholders
from steps.stop import Stop


def begin(task: Task, role: str, may_write: bool, is_agent: bool = False) -> Json:
    """Take a checkpoint. Returns the state before the run, for `end`: the run could alter the stored copy."""
    repo, policy = task.repo, usable_policy(task.repo)
    work, since = worktree.read(repo.root, policy), changes.clock(repo)
    checkpoint = checkpoints.take(repo, policy, work, f"the {role}")
    watched = controls.patterns(task)
    before = {
        "role": role,
        "may_write": may_write,
        "branch": repo.branch(),
        "base": base.find_base(repo),
        "time": time.time(),
        "decided_at": task.state.decided_at,
        "checkpoint": [checkpoint.id, checkpoint.text()],
        "since": since,
        "settings": _settings(repo),
        "records": _records(task),
        "candidates": placeholders.candidates(repo) if is_agent else None,
        "watched": watched,
        "controls": controls.read(watched),
    }
    paths.write(_file(task), documents.dump(before))
    return before


def resume(task: Task, late: bool) -> None:
    """End a watch that an interruption or, if `late`, a kill left open."""
    if (stored := paths.read(_file(task))) is not None:
        end(task, documents.parse_json(stored.decode(), _file(task)), late)


def end(task: Task, before: Json, late: bool = False) -> list[Change]:
    """What the run changed. Stops the task if it changed what it may not.

    Compared `late`, after a kill, what a person is likely to have done since is not held against it.
    """
    repo = task.repo
    fault = _restore_controls(task, before, late)
    if before.get("candidates") is not None and not (fault and late):
        placeholders.remove(repo, before["candidates"])
    if fault:
        _restore_records(task, before)
        paths.remove(_file(task))
        raise _incident(task, before["role"], fault, late)
    forged = _restore_records(task, before)
    paths.remove(_file(task))
    edits = _compare(task, before)
    touched = [edit.path for edit in edits if edit.is_ignored or edit.path.startswith(f"{layout.POLICIES}/")]
    touched += [name for name, was in before.get("settings", {}).items() if was != _settings(repo)[name]]

    notes = [task.records.path(name) for name in layout.NOTES]
    if not late:
        touched += [edit.path for edit in edits if layout.is_allowance(edit.path) or edit.path in notes]
    edits = [edit for edit in edits if not layout.is_record(edit.path)]
    if forged:
        fault = f"wrote {', '.join(forged)}, which is now put back"
    elif touched:
        fault = f"changed {', '.join(dict.fromkeys(touched))}"
    elif repo.branch() != before["branch"] and not late:
        fault = f"left the branch {before['branch']}"
    elif not late and (moved := _moved_base(repo, before)):
        fault = f"moved the base, {moved}, onto its own commits"
    elif edits and not before["may_write"]:
        fault = f"may only read, but changed {', '.join(edit.path for edit in edits)}"
    else:
        return edits
    raise _incident(task, before["role"], fault, late)


def _compare(task: Task, before: Json) -> list[Change]:
    """What has changed. The person is told of any uncommitted work that has gone."""
    if "checkpoint" not in before:  # an older guard began this watch
        return []
    checkpoint = Checkpoint.parse(*before["checkpoint"])
    comparison = Comparison(task.repo, usable_policy(task.repo), checkpoint, before["since"], os.getcwd())
    for loss in comparison.lines(judged=False):
        screen.say(line(loss), "note")
    return comparison.changes


def _incident(task: Task, role: str, fault: str, late: bool) -> Stop:
    incident = f"the {role}{', or someone after it was killed,' if late else ''} {fault}."
    task.state.incidents.append(incident)
    return Stop("blocked_policy", f"{incident} Check that, and undo it.", for_a_person=True)


def _restore_controls(task: Task, before: Json, late: bool) -> str | None:
    """Says what was changed. After a kill that may be a person's doing, so then it stays as it is."""
    earlier = before.get("controls", {})
    changed = controls.changed(task, earlier, controls.read(before.get("watched", [])))
    if late:  # guard's own commands have run since
        changed = [path for path in changed if not path.startswith((task.folder, f"{task.repo.store}/"))]
    if not changed:
        return None
    fault = f"changed {', '.join(os.path.relpath(path, task.repo.root) for path in changed)}"
    if late:
        return fault
    kept = f"{task.repo.store}/set-aside"
    for path in changed:
        controls.put_back(path, earlier.get(path), kept)
    return f"{fault}, which is now put back (its version is in {os.path.relpath(kept, task.repo.root)})"


def _moved_base(repo: Repo, before: Json) -> str | None:
    """The base's name if it has taken in commits of this work tree, which then count as no change."""
    now = base.find_base(repo)
    old = before["base"] and base.Base(*before["base"])
    if not (old and now) or now.commit == old.commit or now.name == repo.branch():
        return None
    gained = git.commits_between(repo.root, old.commit, now.commit)
    since = before["time"] if now.name != now.local_name else 0  # a fetch may bring in earlier ones, merged
    return now.name if git.made_here(repo.root, since).intersection(gained) else None


def _file(task: Task) -> str:
    return f"{task.repo.git_dir}/guard/watch/{task.id}"


def _records(task: Task) -> dict[str, str | None]:
    found = {name: paths.read(task.file(name)) for name in layout.COMMITTED if name not in layout.NOTES}
    return {name: None if data is None else data.hex() for name, data in found.items()}


def _restore_records(task: Task, before: Json) -> list[str]:
    """What stood in a record's place is kept beside it, as NAME.log."""
    genuine = layout.DECISIONS if task.state.decided_at != before["decided_at"] else ()
    now = _records(task)
    forged = [name for name, data in before["records"].items() if data != now[name] and name not in genuine]
    for name in forged:
        if now[name] is not None:
            os.replace(task.file(name), task.file(f"{name}.log"))
        if before["records"][name] is not None:
            paths.write(task.file(name), bytes.fromhex(before["records"][name]))
    return forged


def _settings(repo: Repo) -> dict[str, str]:
    """A hash of each client's settings, which git often ignores and no checkpoint holds."""
    return {name: hashlib.sha256(repo.read(name) or b"").hexdigest() for name in layout.CLIENT_SETTINGS}
