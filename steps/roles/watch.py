"""Notices what a run did that no diff would show.

The state before the run is kept under the git directory, so that even a kill cannot skip the comparison.
"""

import glob
import hashlib
import os
import time

from guard import documents, git, layout, paths
from guard.evidence import base
from guard.evidence.task import Task
from guard.git import Edit
from guard.hints import Json
from guard.repo import Repo
from steps.stop import Stop


def begin(task: Task, role: str, may_write: bool, tree: str = "") -> None:
    repo = task.repo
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
    }
    paths.write(_file(task), documents.dump(before))


def end(task: Task, late: bool = False) -> list[Edit]:
    """What the run changed, if one was begun. Stops the task if it changed what it may not.

    Compared `late`, after a kill, what a person is likely to have done since is not held against it.
    """
    if (stored := paths.read(_file(task))) is None:
        return []
    repo, before = task.repo, documents.parse_json(stored.decode(), _file(task))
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
    incident = f"the {before['role']}{', or someone after it was killed,' if late else ''} {fault}."
    task.state.incidents.append(incident)
    raise Stop("blocked_policy", f"{incident} Check that, and undo it.", for_a_person=True)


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
    """Of the secrets and protected files that git ignores, and of git's hooks."""
    repo, policy = task.repo, task.settings.file("protected-files")
    protected = [*policy["protected"], *(f"/{name}" for name in layout.CLIENT_SETTINGS)]
    ignored = git.ignored(
        repo.root, git.matching(repo.root, policy["secrets"]) + git.matching(repo.root, protected)
    )
    hooks = glob.glob(f"{glob.escape(repo.common_dir)}/hooks/*")
    files = filter(os.path.isfile, map(repo.path, [*ignored, *hooks]))
    return {
        os.path.relpath(file, repo.root): hashlib.sha256(paths.read(file) or b"").hexdigest()
        for file in files
    }
