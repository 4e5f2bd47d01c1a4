"""Judges edits that git has observed. The commit hook, `guard check` and `capture-diff` share this."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property

from guard import layout, rules
from guard.evidence import signing, verdict
from guard.evidence.change import Change, allowance_path
from guard.evidence.records import Records
from guard.evidence.secret_values import SecretValues
from guard.findings import Finding
from guard.gates import leaks
from guard.policy import Policy, Scope
from guard.settings import NAMES, Settings
from guard.util import blocks, git
from guard.util.git import ABSENT, Edit
from guard.util.text import shell_word


class Inspection:
    """Judges a change by the policy of the commit `trusted`, with the allowances that the change brings.

    Approvers are always the base's, so `base` names it where `trusted` is another commit.
    """

    def __init__(self, change: Change, trusted: str, label: str, base: str = "") -> None:
        self.change = change
        self._trusted = trusted
        self.settings = Settings.at(change.repo, trusted, label)
        self._unguarded = not self.settings.exist()
        if self._unguarded:
            self.settings = Settings.proposed(change.repo, change.tree)
        self.adoption = self._unguarded and self.settings.exist()
        self.policy = Policy(self.settings.file("protected-files"), change.repo.folds_case(), self._files)
        of_base = Settings.at(change.repo, base, "the base") if base else self.settings
        approvers = (of_base if of_base.exist() else self.settings).approvers()
        self.verifier = signing.Verifier(change.repo, approvers, base or trusted)
        self.values = SecretValues(change.repo, self.settings, lambda: (change.start, base or trusted))
        self._allowed_values: set[tuple[str, str]] = set()  # each with the path that may hold it
        self.findings: list[Finding] = []
        self.notices: list[Finding] = []
        self.allowances: dict[str, list[Edit]] = {}
        for path, allowance in change.allowances().items():
            self.allowances[path] = [Edit(e["path"], e["old"], e["new"]) for e in allowance["changes"]]
            if fault := self.verifier.fault(allowance):
                self.refuse(path, fault)
            elif path != allowance_path(allowance):
                self.refuse(path, "was copied or altered")

    def _files(self) -> list[str]:
        """The project's files, before the change or after it."""
        root = self.change.repo.root
        return list(git.versions(root, self.change.start) | git.versions(root, self.change.tree))

    def refuse(self, allowance: str, fault: str) -> None:
        del self.allowances[allowance]
        message = f"this allowance {fault}. Delete it and run `guard allow` again."
        self.findings.append(Finding("evidence", allowance, message))

    def is_adopted(self, path: str) -> bool:
        """Whether a path may change because this change adopts guard, or brings its kit ahead of a policy."""
        if self.adoption:
            return layout.is_own(path) or path in layout.ADOPTION or path in self._linked_settings
        return self._unguarded and path.startswith(".ai/") and layout.is_own(path)

    def comes_with_guard(self, edit: Edit) -> bool:
        """Whether an edit is the adoption's own. In a file of the project's, only guard's block is."""
        if not self.adoption:
            return False
        if self.is_adopted(edit.path) and edit.path not in layout.MAKEFILES:
            return True
        contents = git.contents(self.change.repo.root, {"old": edit.old, "new": edit.new})
        old, new = (_without_guard(contents.get(side, b"")) for side in ("old", "new"))
        return "new" in contents and contents["new"] != contents.get("old") and new == old

    def judge(
        self, edits: Sequence[Edit], scopes: Sequence[Scope], drafting: bool = False, final: bool = True
    ) -> None:
        """Record the rules that these edits break. If not `final`, a later commit replaced their versions."""
        reported = {(finding.rule, finding.path): finding for finding in self.findings}
        allowed = {edit for allowance in self.allowances.values() for edit in allowance}
        # An earlier version may have been allowed against an earlier base, so only its content counts.
        seen = {(edit.path, version) for edit in allowed for version in (edit.old, edit.new)}
        for edit in edits:
            if edit.old == edit.new or not (finding := self._finding(edit, scopes, drafting)):
                continue
            # A secret may be taken out of git with an allowance, but never put in.
            may_pass = finding.rule != "secret" or edit.new == ABSENT
            if may_pass and self.is_adopted(edit.path):
                continue
            is_allowed = edit in allowed if final else (edit.path, edit.new) in seen
            if may_pass and is_allowed:
                version = "this exact change" if final else "an earlier commit's version"
                self.notices.append(Finding("allowance", edit.path, f"a person allowed {version}."))
            elif final:
                self.findings.append(finding)
            elif not (latest := reported.get((finding.rule, edit.path))):
                cure = "Rewrite the branch without that version (`git rebase -i`)."
                message = f"an earlier commit of this branch changed this path. {cure}"
                self.findings.append(Finding(finding.rule, edit.path, message))
            elif latest.rule == "protected":  # an allowance would pass only the last version
                squash = f"Squash them with `git reset --soft {self.change.start[:12]}`"
                cure = f"{squash}; a person then runs `guard allow {shell_word(edit.path)}` and commits."
                latest.message = f"this path is protected, and several commits changed it. {cure}"
        self.judge_values(edits, final)

    def judge_values(self, edits: Iterable[Edit], final: bool = True) -> None:
        """Refuse secret values. One that a person allowed in a file also passes in its earlier versions."""
        ordinary = [edit for edit in edits if not self.policy.secrets.matches(edit.path)]
        allowed = {(edit.path, edit.new) for allowance in self.allowances.values() for edit in allowance}
        refused = []
        for leak in leaks.find(self.change.repo.root, self.values, ordinary):
            path = leak.edit.path
            if (path, leak.edit.new) in allowed:
                self._allowed_values.add((path, leak.value))
                self.notices.append(
                    Finding("allowance", path, f"a person allowed a value from {leak.origin}.")
                )
            elif final or (path, leak.value) not in self._allowed_values:
                refused.append(leak)
        self.findings += [leak.finding(final) for leak in leaks.one_for_each_origin(refused)]

    def _finding(self, edit: Edit, scopes: Sequence[Scope], drafting: bool) -> Finding | None:
        finding = rules.judge_change(edit.path, self.policy, scopes, drafting)
        if finding and finding.rule == "secret":
            if edit.new == ABSENT:
                finding.message = "removing a secret from git takes a person's `guard allow` for this path."
            return finding
        # A link or a submodule can stand where a protected folder would.
        is_folder = any(version.startswith(("12", "16")) for version in (edit.old, edit.new))
        if is_folder and self.policy.protected.matches(edit.path + "/"):
            return rules.protected(edit.path)
        if edit.path.endswith((".json", ".toml")) and edit.path in self._linked_settings:
            return rules.protected(edit.path)
        return finding

    @cached_property
    def _linked_settings(self) -> set[str]:
        """Where the clients' settings really are, if they or their folders are links."""
        folders = {os.path.dirname(name) for name in layout.CLIENT_SETTINGS}
        links = git.links(self.change.repo.root, self._trusted, *folders)
        return {
            os.path.normpath(os.path.join(os.path.dirname(link), target) + name.removeprefix(link))
            for link, target in links.items()
            for name in layout.CLIENT_SETTINGS
            if link in (name, os.path.dirname(name))
        }

    def require_usable_policy(self, changed: Iterable[str]) -> None:
        """Raise if the change breaks a policy file, which would then stop every change, even its repair."""
        if not self.findings and any(path.startswith(f"{layout.POLICIES}/") for path in changed):
            proposed = Settings.proposed(self.change.repo, self.change.tree)
            for name in NAMES:
                proposed.check(name)

    def approval_fault(self, records: Records) -> str | None:
        """As `verdict.approval_fault`, and the approval must bear the signature that the base asks for."""
        if fault := verdict.approval_fault(records, self.settings):
            return fault
        approval = records.approval()
        fault = self.verifier.fault(approval) if approval else None
        return f"has an approval that {fault}" if fault else None

    def scopes_in_force(self, tasks: Iterable[Records]) -> list[Scope]:
        return [scope for each in tasks if not self.approval_fault(each) and (scope := each.scope())]


def _without_guard(content: bytes) -> list[str]:
    """The lines of a Makefile or a hook that are the project's."""
    rows = (row.strip() for row in blocks.remove(os.fsdecode(content)).split("\n"))
    return [row for row in rows if row not in ("", "#!/bin/sh") and not row.endswith("include .ai/steps.mk")]
