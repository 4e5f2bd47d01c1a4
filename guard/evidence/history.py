"""What has happened to a task in this work tree: an append-only log of events, and the state they add up to.

An event has a kind and any number of fields. A field that has the name of one of `State`'s sets it, as in
`task.log("lane chosen", lane="bulk")`; any other is only kept in the log. The kinds that `State.apply` lists
have further effects. Nothing else changes a state. Whether a task has passed is in its records.
"""

import json
import os
from dataclasses import dataclass, field, fields

from guard.evidence.shapes import FixJob, LastReview, Run, Stopped
from guard.util import documents, paths
from guard.util.json_objects import Json


@dataclass
class State:
    branch: str
    state: str = "created"  # as last worked out; `steps.next_step` derives it from the records
    closed: bool = False  # by `done` or `abandon`
    start: str | None = None  # the commit it was made at, if that was on the base branch
    earlier_work: list[list[str]] | None = None  # paths and versions that were changed already; None in 0.1
    stop: Stopped | None = None

    feedback: str = ""  # the person's note for the next plan
    draft: Json | None = None  # a plan that is still being revised; see `steps.stages.plan.Draft`
    agent_plans: bool = False  # whether an agent asked for the next plan
    lane: str = ""  # the routing's other choice of implementer and fixer, if one was named
    attempt: str = ""  # the provider that this copy of a task was made to try
    attempts: dict[str, str] = field(default_factory=dict)  # the work tree of each such copy
    implemented: bool = False
    formatted: str = ""  # the digest of the change as the formatter left it
    failed_formatters: list[str] = field(default_factory=list)  # on that change; `test` runs them again
    last_review: LastReview | None = None
    fixing: FixJob | None = None  # the round that is under way
    requests: list[str] = field(default_factory=list)  # what a person has asked the fixer for since the plan
    opinion: Json | None = None  # the final judge's, with the `evidence` that it was given
    reported: str = ""  # the digest of the evidence that final-report.md describes
    prompts: dict[str, str] = field(default_factory=dict)  # by role, a digest of what a person was asked
    claimed: list[str] = field(default_factory=list)  # each file that a writer has said it changed
    built: list[str] = field(default_factory=list)  # the ignored files that its checks have made

    rounds: int = 0
    failed: list[str] = field(default_factory=list)  # digests of changes that failed since a person decided
    runs: list[Run] = field(default_factory=list)
    incidents: list[str] = field(default_factory=list)  # the forbidden changes that were made during runs
    approved_at_run: int = 0  # cost counts from here
    approved_size: list[int] = field(default_factory=lambda: [0, 0])  # files and lines count from here

    needs_setup: bool = False  # its worktree is new
    queued: bool = False
    parked: bool = False  # the worker has called a person, and waits for them
    retries: int = 0
    retry_at: float = 0
    push_to: str = ""  # the pull request's branch, where the task's own has another name
    comments: list[str] = field(default_factory=list)  # the review comments that it was given

    def apply(self, event: Json) -> None:
        """Update the state by one event: first the effects of its kind, then the fields that it sets."""
        match event["event"]:
            case "stage started":
                self.stop = None
                self.parked = False
            case "stopped":
                self.stop = event["stop"]
                self.state = event["stop"]["state"]
            case "run started":
                self.runs.append(event["run"])
            case "run ended":
                self.runs[-1].update(event["run"])
            case "wrote":
                self.claimed = sorted({*self.claimed, *event["files"]})
            case "incident":
                self.incidents.append(event["text"])
            case "planned":
                self._planned()
            case "approved":
                self._approved()
            case "allowed" | "queued" | "chosen":
                self._resume()
            case "waived":
                self._resume()
                self.implemented = True
                self.fixing = None
                self.failed = []
            case "fixed":
                self.fixing = None
                self.rounds += 1
            case "commented":
                self._resume()
                self.last_review = None
                self.reported = ""
                self.rounds = 0
                self.implemented = self.queued = True
            case "closed":
                self._resume()
                self.closed = True
                self.queued = False
        for name in FIELDS & event.keys():
            setattr(self, name, event[name])

    def _planned(self) -> None:
        if not self.agent_plans:  # a person's new plan starts afresh
            self.rounds = 0
            self.attempts = {}
            self.last_review = None
            self.requests = []
        self.draft = None
        self.feedback = ""
        self.agent_plans = False
        self.implemented = False
        self.fixing = None

    def _approved(self) -> None:
        """An approval starts every count again."""
        self.approved_size = (self.stop or {}).get("size", self.approved_size)
        self.approved_at_run = len(self.runs)
        self.rounds = 0
        self.failed = []
        self.draft = None
        self.feedback = ""
        self.agent_plans = False
        self.state = "reviewing" if self.implemented else "implementing"
        self._resume()

    def _resume(self) -> None:
        """Clear the stop and the worker's waiting, since a person has dealt with the cause."""
        self.stop = None
        self.parked = False
        self.retries = 0
        self.retry_at = 0


FIELDS = {each.name for each in fields(State)}


def read(file: str) -> list[Json]:
    """The events since the last "taken over", which holds a whole state. Damaged lines are skipped."""
    events: list[Json] = []
    for row in paths.text(file).split("\n"):
        try:
            event = json.loads(row)
        except ValueError:
            continue
        documents.check_version(event, file)
        if isinstance(event, dict) and "event" in event:
            if event["event"] == "taken over":
                events.clear()
            events.append(event)
    return events


def append(file: str, event: Json) -> None:
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with open(file, "a") as log:
        log.write(f"\n{json.dumps(event | {'version': documents.FORMAT_VERSION})}")
