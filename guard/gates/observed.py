"""Judges edits that git has observed. The commit hook, `guard check` and `capture-diff` share this."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from guard import layout, rules
from guard.documents import Json
from guard.evidence import signing, verdict
from guard.evidence.change import Change, allowance_path
from guard.evidence.records import Records
from guard.findings import Finding
from guard.git import ABSENT, Edit
from guard.policy import Scope
from guard.settings import Settings


class Observer:
    """Holds a change to the policy of the commit `trusted`, with the allowances that the change brings."""

    def __init__(self, change: Change, trusted: str, label: str, head: str = "HEAD") -> None:
        self.change = change
        self.settings = Settings.at(change.repo, trusted, label)
        self.adoption = False
        if not self.settings.exist():
            self.settings = Settings.at(change.repo, change.tree, "the change")
            self.adoption = self.settings.exist()
        self.policy = self.settings.policy(change.repo.folds_case())
        self.findings: list[Finding] = []
        self.notices: list[Finding] = []
        self._allowed: dict[str, list[Edit]] = {}
        for path, allowance in change.allowances().items():
            self._admit(path, allowance, head)

    def _admit(self, path: str, allowance: Json, head: str) -> None:
        fault = signing.fault(self.change.repo, allowance, self.settings.approvers(), head)
        if fault or path != allowance_path(allowance):
            fault = fault or "was copied or altered"
            message = f"this allowance {fault}. Delete it and run `guard allow` again."
            self.findings.append(Finding("evidence", path, message))
            return
        for entry in allowance["changes"]:
            self._allowed.setdefault(entry["path"], []).append(
                Edit(entry["path"], entry["old"], entry["new"])
            )

    def is_adopted(self, path: str) -> bool:
        return self.adoption and (layout.is_own(path) or path in layout.ADOPTION)

    def judge(
        self, edits: Iterable[Edit], scopes: Sequence[Scope], drafting: bool = False, final: bool = True
    ) -> None:
        """Each edit runs from the merge base's version. One that is not `final` was changed again later."""
        reported = {finding.path for finding in self.findings}
        for edit in edits:
            if edit.old == edit.new or not (finding := self._finding(edit, scopes, drafting)):
                continue
            # A secret may be taken out of git with a person's leave, but never put in.
            excusable = finding.rule != "secret" or edit.new == ABSENT
            if excusable and self.is_adopted(edit.path):
                continue
            if excusable and self._is_allowed(edit, final):
                self.notices.append(Finding("allowance", edit.path, "a person allowed this exact change."))
            elif final:
                self.findings.append(finding)
            elif edit.path not in reported:
                cure = "Rewrite the branch without that version (`git rebase -i`)."
                message = f"an earlier commit of this branch changed this path. {cure}"
                self.findings.append(Finding(finding.rule, edit.path, message))

    def _finding(self, edit: Edit, scopes: Sequence[Scope], drafting: bool) -> Finding | None:
        # A link or a submodule can stand where a protected folder would.
        is_folder = any(version.startswith(("12", "16")) for version in (edit.old, edit.new))
        if is_folder and self.policy.protected.matches(edit.path + "/"):
            return rules.protected(edit.path)
        finding = rules.judge_change(edit.path, self.policy, scopes, drafting)
        if finding and finding.rule == "secret" and edit.new == ABSENT:
            finding.message = "removing a secret from git takes a person's `guard allow` for this path."
        return finding

    def _is_allowed(self, edit: Edit, final: bool) -> bool:
        """An earlier version may have been allowed against an earlier base, so only its content counts."""
        allowed = self._allowed.get(edit.path, [])
        return edit in allowed if final else any(edit.new in (each.old, each.new) for each in allowed)

    def scopes_in_force(self, tasks: Iterable[Records]) -> list[Scope]:
        in_force = (each for each in tasks if not verdict.approval_fault(each, self.settings))
        return [scope for each in in_force if (scope := each.scope())]
