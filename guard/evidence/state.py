"""What this clone remembers of a task between stages. It is never committed and proves nothing."""

from dataclasses import dataclass, field

from guard.documents import FORMAT_VERSION
from guard.hints import Json


@dataclass
class State:
    id: str
    branch: str
    state: str = "created"  # as last worked out; `steps.position` derives it from the records
    version: int = FORMAT_VERSION
    closed: bool = False  # by `done` or `abandon`
    start: str | None = None  # the commit it was made at, if that was on the base branch
    stop: Json | None = None  # `state`, `reason` and `cure` of a stop that the records do not show

    feedback: str = ""  # the person's note for the next plan
    draft: Json | None = None  # a `plan` that no person has seen yet, its `review`, and its `revisions`
    agent_plans: bool = False  # an agent had a hand in asking for the next plan
    lane: str = ""
    attempt: str = ""  # the provider that this copy of a task was made to try
    attempts: dict[str, str] = field(default_factory=dict)  # the work tree of each such copy
    implemented: bool = False
    formatted: str = ""  # the change as the formatter left it
    failed_formatters: list[str] = field(default_factory=list)  # on that change; `test` runs them again
    last_review: Json | None = None  # its `tree` and `issues`; the fixer's `rejected` once it has answered
    fixing: Json | None = None  # the `issues` and test `failure` of the round that is under way
    opinion: Json | None = None  # the final judge's, with the `evidence` that it was given
    reported: str = ""  # the evidence that final-report.md describes
    prompts: dict[str, str] = field(default_factory=dict)  # the content that each human prompt is for

    rounds: int = 0
    runs: list[Json] = field(default_factory=list)  # who took which role, and at what cost
    incidents: list[str] = field(default_factory=list)  # what runs did that they may not
    decided_at: str = ""  # the time of a person's last approval or waiver
    approved_at_run: int = 0  # cost counts from here
    approved_size: list[int] = field(default_factory=lambda: [0, 0])  # files and lines count from here

    needs_setup: bool = False  # its worktree is new
    queued: bool = False
    parked: bool = False  # the worker has called a person, and waits for them
    retries: int = 0
    retry_at: float = 0
    push_to: str = ""  # the pull request's branch, where the task's own has another name
    comments: list[str] = field(default_factory=list)  # the review comments that it was given

    def resume(self, state: str) -> None:
        """A person has dealt with whatever held the task up."""
        self.state, self.stop, self.parked, self.retries, self.retry_at = state, None, False, 0, 0
