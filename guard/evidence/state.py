"""What this clone remembers of a task between stages. It is never committed and proves nothing."""

from __future__ import annotations

from dataclasses import dataclass, field

from guard.documents import FORMAT_VERSION, Json

CLOSED = ("completed", "abandoned")


@dataclass
class State:
    id: str
    branch: str
    state: str = "created"
    version: int = FORMAT_VERSION
    start: str | None = None  # the commit it was made at, if that was on the base branch
    stop: Json | None = None  # `state`, `reason`, `cure` and `outage` of a stop that the records do not show
    lane: str = ""
    attempt: str = ""  # the provider that this copy of a task was made to try
    attempts: list[str] = field(default_factory=list)  # the ids of those copies
    implemented: bool = False
    rounds: int = 0
    runs: list[Json] = field(default_factory=list)  # who took which role, and at what cost
    approved_at_run: int = 0  # cost counts from here
    accepted_size: list[int] = field(default_factory=lambda: [0, 0])  # files and lines, as last approved
    feedback: str = ""  # the person's note for the next plan
    last_review: Json | None = (
        None  # its `tree` and `issues`, and the fixer's `rejected` once it has answered
    )
    prompts: dict[str, str] = field(default_factory=dict)  # the content that each human prompt is for
    reported: str = ""  # the evidence that final-report.md describes
    needs_setup: bool = False
    queued: bool = False
    retries: int = 0
    retry_at: float = 0
    notified: str = ""  # the gate or stop that the person was last called for

    def resume(self, state: str) -> None:
        """A person has dealt with whatever held the task up."""
        self.state, self.stop, self.notified, self.retries, self.retry_at = state, None, "", 0, 0
