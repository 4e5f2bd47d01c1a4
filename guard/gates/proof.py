"""The `evidence` rule: whether a range's records prove its change approved, reviewed and tested."""

from __future__ import annotations

from guard import git, layout
from guard.documents import Json
from guard.evidence import signing, verdict
from guard.evidence.records import Records
from guard.findings import Finding
from guard.gates.observed import Observer
from guard.git import ABSENT, Edit
from guard.policy import Scope

PROBLEMS = {"missing": "is missing", "stale": "was made for other content", "failed": "is not a pass"}


class Proof:
    """Adds its findings and notices to the observer's. `history` holds the edits of the range's commits."""

    def __init__(self, observer: Observer, base: str, history: list[Edit]) -> None:
        self._observer = observer
        self._change = observer.change
        self._root = observer.change.repo.root
        self._base = base
        self._history = history

    def examine(self, tasks: list[Records], require_task: bool) -> list[Scope]:
        """Returns the scopes that the change must stay within; none if it has no task."""
        spent = self._spent(tasks)
        live = [records for records in tasks if records not in spent]
        for records in live:
            self._check_approval(records)
        if described := [records for records in live if records.has("task.md")]:
            self._check_review_and_tests(described)
        if not tasks and require_task and not self._observer.adoption:
            cure = "Run it as a task, or give a person's own pull request the label `no-task`."
            self._find("", f"this change has no task. {cure}")
        scopes = [scope for records in live if (scope := records.scope())]
        if not spent:
            return scopes

        # After a squash, the branch still shows a finished task's work. That much the base already has.
        unmerged = {edit.path for edit in git.edits(self._root, self._base, self._change.tree)}
        merged = [edit.path for edit in self._change.edits if edit.path not in unmerged]
        if not live and len(merged) < len(self._change.edits):
            cure = "Bring the base in, and start a new task for new work."
            self._find(spent[0].path("task.md"), f"task {spent[0].task} was used up in the base. {cure}")
        return [*scopes, Scope(spent[0].task, {"files_to_edit": [], "do_not_edit": [], "added": merged})]

    def _spent(self, tasks: list[Records]) -> list[Records]:
        """The tasks that were once finished in the base. An allowance that it once held is a finding."""
        allowances = self._change.allowances()
        if not (tasks or allowances):
            return []
        past = git.edits_by_commit(self._root, self._base, within=[layout.TASKS, layout.ALLOWANCES])
        names = {edit.path for edit in past}
        for path in sorted(names & allowances.keys()):
            self._find(path, "this allowance was used before. Delete it and run `guard allow` again.")
        finished = (each for each in tasks if names & {each.path("review.json"), each.path("review-waived")})
        return [records for records in finished if self._is_same_task(records, past)]

    def _is_same_task(self, records: Records, past: list[Edit]) -> bool:
        """An id may be used again, so a task is known by the moment of its approval or its making."""
        if not records.has("task.md"):
            return False
        approval = records.get("plan-approved")
        moment = approval["time"] if approval else records.header()["created"]
        path = records.path("plan-approved" if approval else "task.md")
        earlier = {edit.new: edit.new for edit in past if edit.path == path and edit.new != ABSENT}
        return any(moment.encode() in data for data in git.contents(self._root, earlier).values())

    def _check_approval(self, records: Records) -> None:
        path, approval = records.path("plan-approved"), records.get("plan-approved")
        fault = verdict.approval_fault(records, self._observer.settings)
        if approval and not fault and (unsigned := self._signature_fault(approval)):
            fault = f"has an approval that {unsigned}"
        if not approval and any(edit.path == path for edit in self._history):
            fault = "had an approval, which was removed"
        if fault:
            self._find(path, f"task {records.task} {fault}. A person runs `guard approve {records.task}`.")

    def _check_review_and_tests(self, tasks: list[Records]) -> None:
        """One task's review and tests cover the whole change: the newest that was reviewed as it stands."""
        reviews = {each: verdict.review_standing(each, self._change) for each in tasks}
        reviewed = [each for each in tasks if reviews[each] not in ("missing", "stale")]
        records = max(reviewed or tasks, key=lambda each: each.header()["created"])
        tests = verdict.tests_standing(records, self._change, self._observer.settings)
        self._check_standing(records, "review", "review.json", reviews[records])
        self._check_standing(records, "tests", "test-result.json", tests)

    def _check_standing(self, records: Records, kind: str, file: str, standing: str) -> None:
        waiver = records.get(f"{kind}-waived") if standing == "waived" else None
        problem = PROBLEMS.get(standing)
        if waiver and (fault := self._signature_fault(waiver)):
            problem = f"has a waiver that {fault}"
        if problem:
            stage = kind.removesuffix("s")
            cure = f"Run `guard-steps {stage} {records.task}`; a person may `guard waive {kind}` instead."
            self._find(records.path(file), f"the {stage} record of task {records.task} {problem}. {cure}")
        elif waiver:
            message = f"a person waived the {kind} of task {records.task}: {waiver['reason']}"
            self._observer.notices.append(Finding("waiver", records.path(f"{kind}-waived"), message))

    def _signature_fault(self, decision: Json) -> str | None:
        approvers = self._observer.settings.approvers()
        return signing.fault(self._change.repo, decision, approvers, self._change.tree)

    def _find(self, path: str, message: str) -> None:
        self._observer.findings.append(Finding("evidence", path, message))
