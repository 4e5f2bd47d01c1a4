"""The third gate: a range of commits, by the base's policy, with the evidence of each task in it."""

from __future__ import annotations

import json
import os

from guard import git, paths
from guard.errors import GuardError
from guard.evidence import base
from guard.evidence.change import Change, is_record
from guard.findings import Outcome
from guard.gates.observed import Observer
from guard.gates.proof import Proof
from guard.git import ABSENT, Edit
from guard.repo import Repo


def check_range(repo: Repo, named: str | None, require_task: bool, head: str = "") -> Outcome:
    if git.run(repo.root, "rev-parse", "--is-shallow-repository").strip() == "true":
        raise GuardError(f"this clone is shallow, so the range cannot be seen. Run {base.FETCH_ALL}.")
    if not (target := base.find_base(repo, named)):
        raise GuardError("no base branch was found. Fetch it, or name it with --base REF.")
    head = head or _own_head(repo)
    change = Change(repo, base.merge_base(repo, target, head), head)
    observer = Observer(change, target.commit, target.name, head)
    history = git.edits_by_commit(repo.root, head, f"^{target.commit}")
    tasks = change.tasks()
    for records in tasks:
        records.check()

    if change.edits:
        scopes = Proof(observer, target.commit, history).examine(tasks, require_task)
        observer.judge(change.edits, scopes)
    observer.judge(_earlier_versions(change, history), [], final=False)

    if not (change.edits or change.record_edits or observer.findings):
        cure = "Commit the change, or name its base with --base."
        raise GuardError(f"nothing differs from {target.name}, so there is nothing to judge. {cure}")
    names = ", ".join(records.task for records in tasks if change.edits)
    evidence = f"Task checked: {names}." if names else "No task was checked."
    summary = f"Checked {len(change.edits)} changed path(s) against {target.name}. {evidence}"
    return Outcome(observer.findings, observer.notices, summary)


def _own_head(repo: Repo) -> str:
    """A pull request's own head, where CI has checked out its trial merge."""
    event = json.loads(paths.read(os.environ.get("GITHUB_EVENT_PATH", "")) or "{}")
    named = event.get("pull_request", {}).get("head", {}).get("sha")
    named = named or os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
    head, *parents = git.run(repo.root, "rev-list", "--parents", "-1", "HEAD", "--").split()
    ref = os.environ.get("GITHUB_REF", "")
    is_trial = (
        ref.startswith("refs/pull/") and ref.endswith("/merge") and os.getenv("GITHUB_SHA", head) == head
    )
    return parents[1] if len(parents) == 2 and (parents[1] == named if named else is_trial) else head


def _earlier_versions(change: Change, history: list[Edit]) -> list[Edit]:
    """Each version that a commit held on the way, as a change from the merge base's."""
    final = {(edit.path, edit.new) for edit in change.edits}
    passing = {(edit.path, edit.new) for edit in history if not is_record(edit.path, edit.new)} - final
    before = git.versions(change.repo.root, change.start) if passing else {}
    return [Edit(path, before.get(path, ABSENT), version) for path, version in sorted(passing)]
