"""`guard allow`: a person lets the work tree's exact change to some files or folders pass."""

from guard import person
from guard.commands.next_step import say_next
from guard.errors import GuardError
from guard.evidence import base, records, registry, signing, written
from guard.evidence.change import Change, allowance_path
from guard.evidence.secret_values import SecretValues
from guard.gates import leaks
from guard.repo import Repo
from guard.settings import Settings
from guard.util import documents, git, paths, screen
from guard.util.git import ABSENT, Edit
from guard.util.text import line


def run(typed: list[str], named_base: str | None) -> int:
    repo = Repo.here()
    names = [repo.name_of(path) for path in typed]
    person.require("`guard allow`")
    task = registry.current(repo)
    pinned = task.state.start if task else None
    usual = base.start_of_commit(repo, pinned)
    start = base.start_of_work(repo, base.find_base(repo, named_base), pinned) if named_base else usual
    change = Change.of_work_tree(repo, start.commit)
    settings = Settings.of_base(repo, start.policy)
    values = SecretValues(repo, settings, lambda: start)
    # A record needs an allowance only for a value that is taken for a secret.
    allowable = change.edits + [leak.edit for leak in leaks.find(repo.root, values, change.record_edits)]
    edits = list(dict.fromkeys(edit for name in names for edit in _edits_within(allowable, name)))
    _show_edits(change, edits, settings, values)
    if usual.commit != start.commit:
        edits += _for_the_commit_hook(Change(repo, usual.commit, change.tree), edits, settings, values)
    names = list(dict.fromkeys(edit.path for edit in edits))
    size = git.size(repo.root, change.start, change.tree, *(f":(literal){name}" for name in names))
    granted = [f"{', '.join(names)} ({size})"]
    granted += [
        f"SECRET VALUE: {leak}" for leak in leaks.one_for_each_origin(leaks.find(repo.root, values, edits))
    ]
    person.confirm("Allow exactly this change?", granted, edits)

    allowance = {"version": documents.FORMAT_VERSION, "kind": "allowance", "time": records.now()}
    allowance["changes"] = [edit._asdict() for edit in edits]
    name = allowance_path(allowance)
    content = documents.dump(signing.sign(repo, allowance, settings.approvers())).encode()
    written.note(repo, name, content)
    paths.write(repo.path(name), content)
    git.stage(repo.root, name)
    screen.say(f"Recorded and staged {name}. Stage the change too, and commit them together.", "good")
    if task and task.state.stop:
        with task.locked():
            task.log("allowed")
        say_next(task)
    return 0


def _edits_within(changed: list[Edit], name: str) -> list[Edit]:
    if edits := [edit for edit in changed if name == "." or paths.relative(edit.path, name) is not None]:
        return edits
    raise GuardError(f"{name} has not changed since the merge base, or git ignores it. Edit it first.")


def _for_the_commit_hook(
    change: Change, edits: list[Edit], settings: Settings, values: SecretValues
) -> list[Edit]:
    """The same files' edits as measured from the usual base, which is all that the commit hook knows."""
    old = {edit.path: edit.old for edit in edits}
    if others := [edit for edit in change.edits if old.get(edit.path, edit.old) != edit.old]:
        screen.say("From the usual base, by which the commit hook goes, the change is:", "note")
        _show_edits(change, others, settings, values)
    return others


def _show_edits(change: Change, edits: list[Edit], settings: Settings, values: SecretValues) -> None:
    """Show the diff without any secret. Raises if a secret file is added or changed, and not removed."""
    secrets = settings.policy(change.repo.folds_case()).secrets
    if added := [edit.path for edit in edits if secrets.matches(edit.path) and edit.new != ABSENT]:
        cure = 'If it is none, list it under `secrets` with a leading "!".'
        raise GuardError(f"{added[0]} is a secret, which no allowance lets into a commit. {cure}")
    if shown := [f":(literal){edit.path}" for edit in edits if not secrets.matches(edit.path)]:
        screen.say(values.mask(git.patch(change.repo.root, change.start, change.tree, *shown)))
    names = (f"{edit.path} (removed)" if edit.new == ABSENT else edit.path for edit in edits)
    screen.section("Allowing", map(line, names))
    found = leaks.one_for_each_origin(leaks.find(change.repo.root, values, edits))
    screen.section("This lets into git", (f"{leak.edit.path}: {leak}" for leak in found))
