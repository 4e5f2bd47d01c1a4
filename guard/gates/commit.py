"""The second gate: git's pre-commit hook."""

import os

from guard import layout
from guard.evidence import base, landing, registry, written
from guard.evidence.binding import Binding
from guard.evidence.change import Change
from guard.evidence.records import Records
from guard.evidence.task import Task
from guard.findings import Finding, Outcome
from guard.gates.inspection import Inspection
from guard.policy import Scope
from guard.repo import Repo
from guard.util import git
from guard.util.json_objects import load_object
from guard.util.text import shell_word

# While one of these exists, git itself is bringing another branch's commits here.
MERGE_FILES = ("MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


def check_staged(repo: Repo) -> Outcome:
    """Judge what is staged, by the policy of HEAD."""
    _bring_allowances(repo)
    return check_tree(repo, git.staged_tree(repo.root))


def _bring_allowances(repo: Repo) -> None:
    """Add the staged allowances to a `git commit PATH`, which commits from an index of its own."""
    if "next-index" not in os.environ.get("GIT_INDEX_FILE", "") or not git.commit(repo.root, "HEAD"):
        return
    touched = {edit.path for edit in git.edits(repo.root, "HEAD", git.staged_tree(repo.root))}
    for name in filter(layout.is_allowance, git.uncommitted(repo.root, layout.ALLOWANCES)):
        allowance = load_object(repo.read(name)) or {}
        if any(edit["path"] in touched for edit in allowance.get("changes", [])):
            git.add_to_commit(repo.root, name)


def check_tree(repo: Repo, tree: str) -> Outcome:
    """Judge a commit of this tree, by the policy of HEAD."""
    head = git.commit(repo.root, "HEAD")
    staged = Change(repo, head or git.empty_tree(repo.root), tree)
    binding = Binding(repo)
    in_force = landing.scopes(binding)
    task = registry.current(repo)
    start = base.start_of_commit(repo, task.state.start if task else None)
    whole = staged if start.commit == staged.start else Change(repo, start.commit, tree)
    inspection = Inspection(whole, staged.start, "HEAD", start.policy)

    on_branch = whole.tasks()
    staged_ids = {layout.task_file(edit.path)[0] for edit in staged.record_edits if edit.new != git.ABSENT}
    brought = [each for each in on_branch if each.task in staged_ids and each.task != binding.bound()]
    elsewhere = _open_elsewhere(repo, brought)
    inspection.findings += [_wrong_branch(each) for each in elsewhere if each.belongs_elsewhere()]
    scopes = in_force + [scope for each in elsewhere for scope in _scopes_on_its_branch(each)]
    if scopes:
        scopes += inspection.scopes_in_force(brought)

    touched = _touched(staged)
    inspection.judge([edit for edit in whole.edits if edit.path in touched], scopes)
    staged_records = {edit.path for edit in staged.record_edits}
    inspection.judge_values(edit for edit in whole.record_edits if edit.path in staged_records)
    inspection.findings += _forged(staged)
    inspection.require_usable_policy(touched)
    if touched:
        bound = [task.records] if task and binding.tasks.get(task.id) else []
        inspection.notices += _stale_review(on_branch + bound, whole)
    if not inspection.findings:
        for each in elsewhere:
            _move_here(each)

    names = ", ".join(dict.fromkeys(scope.task for scope in scopes))
    plan = f"Plan checked: {names}." if names else "No task was checked."
    return Outcome(inspection.findings, inspection.notices, f"Checked {len(touched)} staged path(s). {plan}")


def _forged(staged: Change) -> list[Finding]:
    records = git.contents(staged.repo.root, {edit.path: edit.new for edit in staged.record_edits})
    cure = "Run its stage again, or delete it; `guard approve` takes over a plan that a person has edited."
    forged = written.forged(staged.repo, records)
    return [Finding("evidence", path, f"no stage wrote this record as it is now. {cure}") for path in forged]


def _touched(staged: Change) -> set[str]:
    """The staged paths, except what the other side of a merge brings: that was judged when committed."""
    touched = {edit.path for edit in staged.edits}
    if merging := base.merge_head(staged.repo):
        touched &= {edit.path for edit in git.edits(staged.repo.root, merging, staged.tree)}
    return touched


def _open_elsewhere(repo: Repo, brought: list[Records]) -> list[Task]:
    """The tasks among these that this work tree has open on another branch."""
    if any(os.path.exists(f"{repo.git_dir}/{name}") for name in MERGE_FILES):
        return []
    known = filter(None, (registry.lookup(repo, records.task) for records in brought))
    open_here = [task for task in known if task.repo.root == repo.root and not task.state.closed]
    return [task for task in open_here if task.state.branch != repo.branch() and not task.has_landed]


def _scopes_on_its_branch(task: Task) -> list[Scope]:
    return [scope for scope in Binding(task.repo, task.state.branch).scopes() if scope.task == task.id]


def _move_here(task: Task) -> None:
    """Move a task that was made on the base branch to this branch, which commits its records."""
    with task.locked():
        task.bind()


def _wrong_branch(task: Task) -> Finding:
    folder = f"{layout.TASKS}/{task.id}"
    cure = f"Unstage them with `git reset -- {folder}`, or move the task here with `guard approve {task.id}`."
    return Finding("scope", folder, f"these records belong to the branch {task.state.branch}. {cure}")


def _stale_review(candidates: list[Records], whole: Change) -> list[Finding]:
    """A notice if these tasks have reviews, and none of them is for the content being committed."""
    reviews = [(each.task, each.get(name)) for each in candidates for name in layout.REVIEWS]
    reviewed = {review["change"]: task for task, review in reviews if review}
    if not reviewed or whole.digest in reviewed:
        return []
    task = [*reviewed.values()][-1]
    again = f"guard-steps review {shell_word(task)}"
    return [Finding("advice", "", f"this commit makes the review of {task} stale. Run `{again}` again.")]
