"""The `evidence` rule: whether a range's records prove its change approved, reviewed and tested."""

from functools import cached_property

from guard import layout
from guard.evidence import harness, landing, verdict
from guard.evidence.records import Records
from guard.findings import Finding
from guard.gates.inspection import Inspection
from guard.util import git
from guard.util.git import Edit
from guard.util.text import shell_word

PROBLEMS = {"missing": "is missing", "stale": "was made for other content", "failed": "is not a pass"}


class Proof:
    """Adds its findings and notices to the inspection's. `history` holds the edits of the range's commits."""

    def __init__(self, inspection: Inspection, base: str, history: list[Edit]) -> None:
        self._inspection = inspection
        self._change = inspection.change
        self._root = inspection.change.repo.root
        self._base = base
        self._touched = {edit.path for edit in history}

    def examine(self, tasks: list[Records], require_task: bool) -> list[Records]:
        """Judge the change by the evidence and the scopes of its tasks. Returns those that were checked."""
        self._refuse_spent_allowances()
        if not self._change.edits:
            return []
        spent = self._spent(tasks)
        live = [records for records in tasks if records.task not in spent]
        for records in live:
            self._check_approval(records)
        if described := [records for records in live if records.has("task.md")]:
            self._check_review_and_tests(described)
            self._inspection.notices += [
                Finding("checks", path, harness.MESSAGE) for path in harness.changed(self._change, described)
            ]
        if not tasks and require_task and not all(map(self._inspection.comes_with_guard, self._change.edits)):
            cure = (
                "Run `guard-steps review` and `guard approve`, or give the pull request the label `no-task`."
            )
            self._find("", f"this change has no task. {cure}")

        edits = self._change.edits
        if spent:  # after a squash the branch still shows that task's work, which no other scope covers
            self._inspection.judge([edit for edit in edits if edit not in self._new_edits], [])
            edits = sorted(self._new_edits)
            if edits and not live:
                cure = "Bring the base in, and start a new task for new work."
                self._find(
                    tasks[0].path("task.md"), f"task {tasks[0].task} has landed in the base already. {cure}"
                )
        self._inspection.judge(edits, [scope for records in live if (scope := records.scope())])
        return live

    @cached_property
    def _past(self) -> list[Edit]:
        """Each version of an allowance that the base has ever held."""
        return git.edits_by_commit(self._root, self._base, within=[layout.ALLOWANCES])

    @cached_property
    def _unmerged(self) -> set[str]:
        """The paths that differ from the base as it is now."""
        return {edit.path for edit in git.edits(self._root, self._base, self._change.tree)}

    def _refuse_spent_allowances(self) -> None:
        """Refuse an allowance that the base has held before, unless it only lingers on a squashed branch."""
        if not (allowances := self._inspection.allowances):
            return
        for path in sorted({edit.path for edit in self._past} & allowances.keys()):
            if path in self._unmerged or not self._new_edits.isdisjoint(allowances[path]):
                self._inspection.refuse(path, "was used before")

    @cached_property
    def _new_edits(self) -> set[Edit]:
        return {edit for edit in self._change.edits if edit.path in self._unmerged}

    def _spent(self, tasks: list[Records]) -> set[str]:
        """The tasks that have already landed in the base."""
        described = {records.task: records.identity() for records in tasks if records.has("task.md")}
        return landing.landed(self._change.repo, described, self._base)

    def _check_approval(self, records: Records) -> None:
        path = records.path("plan-approved")
        fault = self._inspection.approval_fault(records)
        if path in self._touched and not records.has("plan-approved"):
            fault = "had an approval, which was removed"
        if fault:
            cure = f"A person runs `guard approve {shell_word(records.task)}`."
            self._find(path, f"task {records.task} {fault}. {cure}")

    def _check_review_and_tests(self, tasks: list[Records]) -> None:
        """One task's review and tests cover the whole change: the newest that was reviewed as it stands."""
        reviews = {each: verdict.review_status(each, self._change) for each in tasks}
        reviewed = [each for each in tasks if reviews[each] not in ("missing", "stale")]
        records = max(reviewed or tasks, key=lambda each: each.header()["created"])
        tests = verdict.tests_status(records, self._change, self._inspection.settings)
        self._check_standing(records, "review", "review.json", reviews[records])
        self._check_standing(records, "tests", "test-result.json", tests)
        if reviews[records] == "passed":
            message = "this was not reviewed: the reviewer could not be shown its content. Check it yourself."
            for path in records.review().get("not_reviewed", []):
                self._inspection.notices.append(Finding("not-reviewed", path, message))

    def _check_standing(self, records: Records, kind: str, file: str, standing: str) -> None:
        waiver = records.get(f"{kind}-waived") if standing == "waived" else None
        problem = PROBLEMS.get(standing)
        if waiver and (fault := self._inspection.verifier.fault(waiver)):
            problem = f"has a waiver that {fault}"
        if problem:
            stage = kind.removesuffix("s")
            again = f"guard-steps {stage} {shell_word(records.task)}"
            cure = f"Run `{again}`; a person may `guard waive {kind} --reason TEXT` instead."
            self._find(records.path(file), f"the {stage} record of task {records.task} {problem}. {cure}")
        elif waiver:
            message = f"a person waived the {kind} of task {records.task}: {waiver['reason']}"
            self._inspection.notices.append(Finding("waiver", records.path(f"{kind}-waived"), message))

    def _find(self, path: str, message: str) -> None:
        self._inspection.findings.append(Finding("evidence", path, message))
