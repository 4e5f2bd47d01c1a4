"""Notices what a run did that no diff would show.

The state before the run is kept under the git directory, so that even a kill cannot skip the comparison.
"""

import hashlib
import os
import time

from guard import documents, git, layout, paths
from guard.evidence import base
from guard.evidence.task import Task
from guard.git import Edit
from guard.hints import Json
from guard.repo import Repo
from steps.roles import controls, placeholders
from steps.stop import Stop


def begin(task: Task, role: str, may_write: bool, tree: str = "") -> Json:
    """Returns the state before the run, to be handed to `end`: the run could alter the stored copy.

    A `tree` is given for the project's own commands, which run on a known tree and leave no placeholder.
    """
    repo = task.repo
    watched = controls.patterns(task)
    before = {
        "role": role,
        "may_write": may_write,
        "branch": repo.branch(),
        "base": base.find_base(repo),
        "time": time.time(),
        "decided_at": task.state.decided_at,
        "tree": tree or git.snapshot(repo.root, repo.git_dir),
        "hidden": _fingerprints(task),
        "records": _records(task),
        "candidates": None if tree else placeholders.candidates(repo),
        "watched": watched,
        "controls": controls.read(watched),
    }
    paths.write(_file(task), documents.dump(before))
    return before


def resume(task: Task, late: bool) -> None:
    """End a watch that an interruption or, if `late`, a kill left open."""
    if (stored := paths.read(_file(task))) is not None:
        end(task, documents.parse_json(stored.decode(), _file(task)), late)


def end(task: Task, before: Json, late: bool = False) -> list[Edit]:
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
    touched = sorted({path for path, _ in before["hidden"].items() ^ _fingerprints(task).items()})
    after = git.snapshot(repo.root, repo.git_dir)
    edits = git.edits(repo.root, before["tree"], after) if after != before["tree"] else []
    paths.remove(_file(task))

    notes = [task.records.path(name) for name in layout.NOTES]
    if not late:
        touched += [edit.path for edit in edits if layout.is_allowance(edit.path) or edit.path in notes]
    edits = [edit for edit in edits if not layout.is_record(edit.path)]
    if forged:
        fault = f"wrote {', '.join(forged)}, which is now put back"
    elif touched:
        fault = f"changed {', '.join(touched)}"
    elif repo.branch() != before["branch"] and not late:
        fault = f"left the branch {before['branch']}"
    elif not late and (moved := _moved_base(repo, before)):
        fault = f"moved the base, {moved}, onto its own commits"
    elif edits and not before["may_write"]:
        fault = f"may only read, but changed {', '.join(edit.path for edit in edits)}"
    else:
        return edits
    raise _incident(task, before["role"], fault, late)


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


def _fingerprints(task: Task) -> dict[str, str]:
    """Of the secrets and protected files that git ignores, and of the policies."""
    repo, policy = task.repo, task.settings.file("protected-files")
    protected = [*policy["protected"], *(f"/{name}" for name in layout.CLIENT_SETTINGS)]
    ignored = git.ignored(
        repo.root, git.matching(repo.root, policy["secrets"]) + git.matching(repo.root, protected)
    )
    policies = paths.files_under(repo.path(layout.POLICIES))
    files = filter(os.path.isfile, map(repo.path, [*ignored, *policies]))
    return {
        os.path.relpath(file, repo.root): hashlib.sha256(paths.read(file) or b"").hexdigest()
        for file in files
    }
