"""The second gate: git's pre-commit and pre-push hooks."""

from __future__ import annotations

import os

from guard import git, person, rules
from guard.evidence import base
from guard.evidence.binding import Binding
from guard.evidence.change import Change
from guard.evidence.records import Records
from guard.evidence.task import Task, lookup
from guard.findings import Finding, Outcome
from guard.gates.observed import Observer
from guard.repo import Repo

# While one of these exists, git itself is bringing another branch's commits here.
COMBINING = ("MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


def check_staged(repo: Repo) -> Outcome:
    """What is staged, by the policy of HEAD."""
    tree = git.staged_tree(repo.root)
    head = git.commit(repo.root, "HEAD")
    staged = Change(repo, head or git.empty_tree(repo.root), tree)
    binding = Binding(repo)
    base.release_landed(binding)
    task = lookup(repo, [*binding.tasks][-1]) if binding.tasks else None
    merging = git.commit(repo.root, "MERGE_HEAD") if os.path.exists(f"{repo.git_dir}/MERGE_HEAD") else None
    start = _start(repo, task, merging) if head else staged.start
    whole = staged if start == staged.start else Change(repo, start, tree)

    observer = Observer(whole, staged.start, "HEAD")
    scopes, brought = binding.scopes(), staged.tasks()
    combining = any(os.path.exists(f"{repo.git_dir}/{name}") for name in COMBINING)
    if not combining:
        observer.findings += _strangers(repo, brought)
        for home in {each.state.branch for each in _open(repo, brought)} - {binding.branch}:
            scopes += [s for s in Binding(repo, home).scopes() if any(s.task == r.task for r in brought)]
    if scopes:
        scopes += observer.scopes_in_force(each for each in brought if each.task not in binding.tasks)

    touched = {edit.path for edit in staged.edits}
    if merging:  # what the other side brings was judged when it was committed
        touched &= {edit.path for edit in git.edits(repo.root, merging, tree)}
    observer.judge([edit for edit in whole.edits if edit.path in touched], scopes)
    if task and scopes and touched:
        observer.notices += _stale_review(task, whole)
    return Outcome(observer.findings, observer.notices, f"Checked {len(touched)} staged path(s).")


def _start(repo: Repo, task: Task | None, merging: str | None) -> str:
    found = base.find_base(repo)
    if found and not git.ask(repo.root, "merge-base", found.commit, "HEAD"):  # an orphan or a shallow clone
        return "HEAD"
    if found and merging:
        return base.merge_base(repo, found, "HEAD", merging)
    return base.start_of_work(repo, task.state.start if task else None).commit


def _open(repo: Repo, brought: list[Records]) -> list[Task]:
    return [task for records in brought if (task := lookup(repo, records.task))]


def _strangers(repo: Repo, brought: list[Records]) -> list[Finding]:
    return [
        Finding(
            "scope",
            task.records.path("").rstrip("/"),
            f"these records belong to the branch {task.state.branch}. Unstage them with "
            f"`git reset -- {task.records.path('')}`, or move the task here with `guard approve {task.id}`.",
        )
        for task in _open(repo, brought)
        if task.belongs_elsewhere()
    ]


def _stale_review(task: Task, whole: Change) -> list[Finding]:
    reviewed = [task.records.get(name) for name in ("review.json", "review-waived")]
    digests = [record["change"] for record in reviewed if record]
    if not digests or whole.digest in digests:
        return []
    message = f"this commit makes the review of {task.id} stale. Run `guard-steps review {task.id}` again."
    return [Finding("advice", "", message)]


def check_push() -> Outcome:
    marker = person.agent_marker()
    message = (
        f"an agent started this push ({marker} is set). {rules.RULES['push']} Do not look for another way."
    )
    return Outcome([Finding("push", "", message)] if marker else [], [], "Checked who is pushing.")
