"""The third gate: a range of commits, by the base's policy, with the evidence of each task in it."""

import os

from guard import layout
from guard.errors import GuardError
from guard.evidence import base
from guard.evidence.change import Change, is_record
from guard.findings import Outcome
from guard.gates.github_event import NO_EVENT, GitHubEvent
from guard.gates.inspection import Inspection
from guard.gates.proof import Proof
from guard.gates.trust import Trust
from guard.repo import Repo
from guard.util import git
from guard.util.git import ABSENT, Edit
from guard.util.text import shell_word


def check_range(
    repo: Repo, named: str | None, require_task: bool, head: str = "", event: GitHubEvent = NO_EVENT
) -> Outcome:
    if git.is_shallow(repo.root):
        raise GuardError(f"this clone is shallow, so the range cannot be seen. Run {base.FETCH_ALL}.")
    if event.queue_target and not named:
        named = f"origin/{event.queue_target}"
    target = base.require_base(repo, named)
    head = head or _own_head(repo, event)
    change = Change(repo, _fork(repo, target, head), head)
    if change.start == head:
        raise _nothing_to_judge(target)
    inspection = Inspection(change, target.commit, target.name)
    history = git.edits_by_commit(repo.root, head, f"^{target.commit}")
    summary = f"Checked {len(change.edits)} changed path(s) against {target.name}."
    if event.is_queue:
        inspection.judge(change.edits, [])
        _judge_history_and_records(inspection, history)
        secrets = [finding for finding in inspection.findings if finding.rule == "secret"]
        return Outcome(secrets, [], f"{summary} In a merge queue only secrets count. No task was checked.")

    tasks = change.tasks()
    for records in tasks:
        records.check()
    trust = Trust(inspection, event, target.commit)
    checked = Proof(inspection, target.commit, history).examine(tasks, require_task and not trust.reason)
    _judge_history_and_records(inspection, history)
    trust.apply()
    inspection.require_usable_policy(edit.path for edit in change.edits)

    if not (change.edits or change.record_edits or inspection.findings or trust.reason):
        raise _nothing_to_judge(target)
    if trust.reason:
        summary += f" Vouched for by {trust.reason}."
    names = ", ".join(records.task for records in checked)
    summary += f" Task checked: {names}." if names else " No task was checked."
    if inspection.findings and git.uncommitted(repo.root, layout.TASKS, layout.ALLOWANCES):
        summary += " Records that are not committed do not count: `git add -A`, and commit."
    return Outcome(inspection.findings, inspection.notices, summary)


def _nothing_to_judge(target: base.Base) -> GuardError:
    cure = "Commit the change on a branch of its own, or give the check another --base."
    return GuardError(f"nothing differs from {target.name}, so there is nothing to judge. {cure}")


def _judge_history_and_records(inspection: Inspection, history: list[Edit]) -> None:
    change = inspection.change
    inspection.judge(_earlier_versions(change, history), [], final=False)
    inspection.judge_values(change.record_edits)
    inspection.judge_values(_earlier_records(change, history), final=False)


def _fork(repo: Repo, target: base.Base, head: str) -> str:
    """The one merge base. With several, a diff from one of them could hide a change, so that is an error."""
    fork, *others = base.merge_bases(repo, target, head)
    if others:
        cure = f"Run `git merge {shell_word(target.name)}`."
        raise GuardError(f"this branch has several merge bases with {target.name}, so no one diff. {cure}")
    return fork


def _own_head(repo: Repo, event: GitHubEvent) -> str:
    """A pull request's own head, where CI has checked out its trial merge."""
    head, *parents = git.head_and_parents(repo.root)
    if len(parents) != 2:
        return head
    if named := event.head or os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"):
        return named if named == parents[1] else head
    ref = os.environ.get("GITHUB_REF", "")
    is_trial_ref = ref.startswith("refs/pull/") and ref.endswith("/merge")
    return parents[1] if is_trial_ref and os.environ.get("GITHUB_SHA", head) == head else head


def _earlier_records(change: Change, history: list[Edit]) -> list[Edit]:
    final = {(edit.path, edit.new) for edit in change.record_edits}
    return [edit for edit in history if is_record(edit.path, edit.new) and (edit.path, edit.new) not in final]


def _earlier_versions(change: Change, history: list[Edit]) -> list[Edit]:
    """Each version that a commit held on the way, as a change from the merge base's."""
    final = {(edit.path, edit.new) for edit in change.edits}
    passing = {(edit.path, edit.new) for edit in history if not is_record(edit.path, edit.new)} - final
    before = git.versions(change.repo.root, change.start) if passing else {}
    return [Edit(path, before.get(path, ABSENT), version) for path, version in sorted(passing)]
