"""Whether a pull request's author or label lets it do without a task and without allowances."""

from guard.findings import Finding
from guard.gates.authorship import agent_in
from guard.gates.github_event import LABEL, GitHubEvent
from guard.gates.inspection import Inspection
from guard.util import git


class Trust:
    """`reason` says what vouches for the commits since `base`, and is empty if nothing does."""

    def __init__(self, inspection: Inspection, event: GitHubEvent, base: str) -> None:
        self._inspection = inspection
        self.reason = ""
        self._advice = ""
        if event.has_label:
            self.reason = f"the label `{LABEL}`"
        elif event.author.lower() in self._trusted_authors():
            self.reason = f"the trusted author {event.author}"
        elif event.author:
            self._advice = f"a person can vouch for this pull request with the label `{LABEL}`."
        if self.reason and (commit := self._agents_commit(event, base)):
            cure = f"Run it as a task, or a person reads it and puts the label `{LABEL}` on"
            cure += " again." if event.has_label else "."
            self._advice = f"{self.reason} does not cover {commit}. {cure}"
            self.reason = ""

    def _trusted_authors(self) -> list[str]:
        """Those of the base. An adoption is judged by its own policy, but cannot vouch for itself."""
        if self._inspection.adoption:
            return []
        return [
            login.lower() for login in self._inspection.settings.file("protected-files")["trusted_authors"]
        ]

    def _agents_commit(self, event: GitHubEvent, base: str) -> str:
        """Describe the newest commit by an agent, apart from those that the label was just put on."""
        change = self._inspection.change
        seen = [base]
        if event.adds_label and (labelled := git.commit(change.repo.root, event.head)):
            seen.append(labelled)
        for commit, authors, message in git.messages(change.repo.root, change.tree, *seen):
            if agent := agent_in(authors, message):
                return f"commit {commit}, which names a coding agent ({agent})"
        return ""

    def apply(self) -> None:
        """Turn protected changes into notices or, where nothing vouches for them, say what would."""
        inspection = self._inspection
        protected = [each for each in inspection.findings if each.rule == "protected"]
        if inspection.settings.approvers():  # only a signed allowance passes these
            protected = []
        if self.reason and protected:
            message = f"this protected path changed, and {self.reason} vouches for it."
            inspection.notices += [Finding("protected", each.path, message) for each in protected]
            inspection.findings = [each for each in inspection.findings if each.rule != "protected"]
        lacks_task = any(each.rule == "evidence" and not each.path for each in inspection.findings)
        if self._advice and (protected or lacks_task):
            inspection.notices.append(Finding("advice", "", self._advice))
