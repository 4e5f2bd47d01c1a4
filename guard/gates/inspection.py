"""Judges a change by the rules. The commit hook, the push hook, `guard check` and the stages share this."""

import os
from collections.abc import Sequence
from functools import cached_property

from guard import git, layout, rules
from guard.evidence import signing, trees, verdict
from guard.evidence.change import Change
from guard.evidence.records import Records
from guard.evidence.trees import ABSENT, Edit
from guard.policy import Policy, Scope
from guard.rules import Finding
from guard.secrets.masker import Masker
from guard.settings import Settings
from guard.util.json_objects import Json
from guard.util.text import shell_word

FILES_AT_ONCE = 1000  # a long range is not held in memory whole
REWRITE = "Rewrite the branch without that (`git rebase -i`)."


class Inspection:
    """Goes by the policy of the commit `trusted`, the approvers of `base`, and the change's allowances."""

    def __init__(self, change: Change, trusted: str, label: str, base: str = "") -> None:
        self.change = change
        self.repo = change.repo
        self.base = base or trusted
        self.settings = Settings.at(self.repo, trusted, label)
        is_unguarded = not self.settings.exist()
        if is_unguarded:
            self.settings = Settings.at(self.repo, change.tree, "the change")
        self.is_adoption = is_unguarded and self.settings.exist()
        self.is_first_commit = self.is_adoption and not git.commit(self.repo, "HEAD")
        self.policy = Policy(self.settings.rules(), self.repo)
        of_base = Settings.at(self.repo, base, "the base") if base else self.settings
        self.approvers = (of_base if of_base.exist() else self.settings)["protected-files"]["approvers"]
        self.findings: list[Finding] = []
        self.notices: list[Finding] = []
        self.summary = ""
        self.allowed: list[Edit] = []
        for path, allowance in change.allowances().items():
            if fault := self.signature_fault(allowance):
                self.refuse("evidence", path, f"this allowance {fault}. Delete it, and `guard allow` again.")
            else:
                for each in allowance["changes"]:
                    self.allowed.append(Edit(each["path"], each["old"], each["new"]))

    def refuse(self, rule: str, path: str, message: str) -> None:
        self.findings.append(Finding(rule, path, message))

    def note(self, kind: str, path: str, message: str) -> None:
        self.notices.append(Finding(kind, path, message))

    @cached_property
    def masker(self) -> Masker:
        return Masker(self.repo, afresh=True, base_commit=self.base)

    @cached_property
    def unmerged(self) -> set[str]:
        """The paths that differ from the base's tip. A squashed branch still shows work that the base has."""
        return {edit.path for edit in trees.edits(self.repo, self.base, self.change.tree)}

    def signature_fault(self, decision: Json) -> str:
        return signing.fault(self.repo, decision, self.approvers, self.base)

    def is_adopted(self, path: str) -> bool:
        """Whether a path may change because this change adopts guard, or is a project's first."""
        return self.is_first_commit or (self.is_adoption and (layout.is_own(path) or path in layout.ADOPTION))

    def judge(self, edits: Sequence[Edit], scopes: Sequence[Scope], drafting: bool = False) -> None:
        """Record the rules that these edits break."""
        for edit in edits:
            finding = self._finding(edit, scopes, drafting)
            if finding and edit in self.allowed and (finding.rule != "secret" or edit.new == ABSENT):
                self.note("allowance", edit.path, "a person allowed this exact change.")
            elif finding:
                self.findings.append(finding)
        self.judge_values(edits)

    def judge_history(self, history: list[Edit]) -> None:
        """Judge the records, and each version that a commit held on the way and a later one replaced."""
        self.judge_values(self.change.record_edits)
        final = {(edit.path, edit.new) for edit in self.change.edits + self.change.record_edits}
        passing = [edit for edit in history if (edit.path, edit.new) not in final]
        first = trees.versions(self.repo, "-r", self.change.start) if passing else {}
        passing = [edit for edit in passing if edit.new != first.get(edit.path, ABSENT)]
        # An earlier version may have been allowed against an earlier base, so only its content counts.
        seen = {(edit.path, version) for edit in self.allowed for version in edit[1:]}
        cure = f"Squash with `git reset --soft {self.change.start[:12]}`, and commit what is to stay."
        for edit in passing:
            finding = self._finding(edit, [], drafting=False)
            if finding and (finding.rule == "secret" or (edit.path, edit.new) not in seen):
                self.refuse(finding.rule, edit.path, f"an earlier commit changed this path. {cure}")
        self.judge_values(passing, is_final=False)

    def _finding(self, edit: Edit, scopes: Sequence[Scope], drafting: bool) -> Finding | None:
        finding = rules.judge_change(edit.path, self.policy, scopes, drafting)
        if not finding or (finding.rule == "scope" and edit.path not in self.unmerged):
            return None
        if finding.rule != "secret" and self.is_adopted(edit.path):
            return None
        if finding.rule == "secret" and edit.new == ABSENT:
            finding.message = "removing a secret from git takes a person's `guard allow` for this path."
        return finding

    def leaks(self, edits: Sequence[Edit]) -> list[tuple[Edit, str, str]]:
        """Each secret value in the new version of each file, with words that say where it is and is from."""
        edits = [edit for edit in edits if edit.new != ABSENT and not self.policy.secrets.matches(edit.path)]
        found = {}
        for first in range(0, len(edits), FILES_AT_ONCE):
            batch = edits[first : first + FILES_AT_ONCE]
            contents = trees.blobs(self.repo, [edit.new for edit in batch])
            for edit in batch:
                text = os.fsdecode(contents[edit.new])
                for start, end, origin in self.masker.certain(text):
                    if (edit, text[start:end]) not in found:
                        number = text.count("\n", 0, start) + 1
                        found[edit, text[start:end]] = f"line {number} holds a secret value: {origin}"
        secret = self.masker.secret_among(value for _, value in found) if found else set()
        return [(edit, value, words) for (edit, value), words in found.items() if value in secret]

    def judge_values(self, edits: Sequence[Edit], is_final: bool = True) -> None:
        """Refuse secret values. One that a person allowed in a file also passes in its other versions."""
        leaks = self.leaks(edits)
        allowed = self.leaks(self.allowed) if leaks else []
        passing = {(edit.path, value) for edit, value, _ in allowed}
        first: dict[str, str] = {}  # one for each file, as a private key would give one for every line
        for edit, value, words in leaks:
            if (edit.path, value) in passing:
                self.note("allowance", edit.path, f"a person allowed this: {words}.")
            else:
                first.setdefault(edit.path, words)
        for path, words in first.items():
            cure = f"Take it out. If it is no secret, a person runs `guard allow {shell_word(path)}`."
            message = f"{words}. {cure}" if is_final else f"in an earlier commit, {words}. {REWRITE}"
            self.refuse("secret", path, message)

    def judge_messages(self, *revisions: str) -> None:
        for row in git.names(self.repo, "log", "--format=%h %B", *revisions, "--"):
            if origin := self.masker.first_certain(row):
                self.refuse("secret", "", f"the message of commit {row.split()[0]} holds {origin}. {REWRITE}")

    def require_usable_policy(self) -> None:
        """Raise if the change breaks a policy file, which would then stop every change, even its repair."""
        if not self.findings and any(path.startswith(f"{layout.POLICIES}/") for path in self.change.paths):
            Settings.at(self.repo, self.change.tree, "the change").check()

    def approval_fault(self, records: Records) -> str:
        """As `verdict.approval_fault`, and the approval must bear the signature that the base asks for."""
        fault = self.signature_fault(records["plan-approved"]) if records["plan-approved"] else ""
        return verdict.approval_fault(records, self.settings) or (fault and f"has an approval that {fault}")
