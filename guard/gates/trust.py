"""Whether a pull request's author or label lets it do without a task and without allowances."""

from guard.findings import Finding
from guard.gates.authorship import agent_in
from guard.gates.event import LABEL, Event
from guard.gates.observed import Observer
from guard.util import git


class Trust:
    """`reason` says what vouches for the commits since `base`, and is empty if nothing does."""

    def __init__(self, observer: Observer, event: Event, base: str) -> None:
        self._observer = observer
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
        if self._observer.adoption:
            return []
        return [login.lower() for login in self._observer.settings.file("protected-files")["trusted_authors"]]

    def _agents_commit(self, event: Event, base: str) -> str:
        """Describe the newest commit by an agent, apart from those that the label was just put on."""
        change = self._observer.change
        seen = [base]
        if event.adds_label and (labelled := git.commit(change.repo.root, event.head)):
            seen.append(labelled)
        for commit, authors, message in git.messages(change.repo.root, change.tree, *seen):
            if agent := agent_in(authors, message):
                return f"commit {commit}, which names a coding agent ({agent})"
        return ""

    def apply(self) -> None:
        """Turn protected changes into notices or, where nothing vouches for them, say what would."""
        observer = self._observer
        protected = [each for each in observer.findings if each.rule == "protected"]
        if observer.settings.approvers():  # only a signed allowance passes these
            protected = []
        if self.reason and protected:
            message = f"this protected path changed, and {self.reason} vouches for it."
            observer.notices += [Finding("protected", each.path, message) for each in protected]
            observer.findings = [each for each in observer.findings if each.rule != "protected"]
        lacks_task = any(each.rule == "evidence" and not each.path for each in observer.findings)
        if self._advice and (protected or lacks_task):
            observer.notices.append(Finding("advice", "", self._advice))
