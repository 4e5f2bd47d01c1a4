"""The fields of a task's records and of the events in its log.

All of them are stored as JSON, so they stay dictionaries. A record that is missing is an empty one.
"""

from typing import TypedDict


class Run(TypedDict, total=False):
    """One call of a role."""

    role: str
    provider: str
    vendor: str
    model: str
    session: str
    confinement: str
    outcome: str  # answered, failed or outage
    wrote: bool
    cost_usd: float | None
    seconds: int


class Record(Run, total=False):
    """What every record says of its task and, if a role gave it, of that call."""

    version: int
    task: str
    uid: str


class Plan(Record, total=False):
    summary: str
    risk: str
    files_to_edit: list[str]
    do_not_edit: list[str]
    steps: list[str]
    tests: list[str]
    uncertain: list[str]
    # Each of these makes it wait for an approval, whatever its risk.
    unplanned: bool  # it only lists a change that was there already
    broad: bool  # it claims most of the project
    rescoped: bool  # an agent had its scope changed


class Approval(Record, total=False):
    kind: str
    time: str
    plan: str  # the hash of the plan
    risk: str
    files_to_edit: list[str]
    do_not_edit: list[str]
    added: list[str]  # by a person, beyond the plan
    drafts: list[str]  # the protected entries, which may be written but not committed


class Issue(TypedDict, total=False):
    id: str | int
    severity: str
    problem: str
    file: str | None
    line: int | None
    misplaced: bool  # its file does not exist
    late: bool  # it was lowered, since an earlier review let that code pass
    is_request: bool  # someone asked for it, and no review found it
    replies_to: list[str]  # the earlier comments in its thread of a pull request


class Rejection(TypedDict, total=False):
    """Why the fixer left an issue. If the reviewer raises that again, this becomes a dispute."""

    id: str
    reason: str
    problem: str  # in a dispute, the reviewer's words


class CommentVerdict(TypedDict):
    n: int
    ok: bool


class Review(Record, total=False):
    verdict: str
    confidence: float | str
    issues: list[Issue]
    missing_tests: list[str]
    policy_violations: list[str]
    human_review_focus: list[str]
    comments: list[CommentVerdict]
    # guard adds the rest.
    plan: str  # the digests of what was reviewed
    change: str
    disputed: list[Rejection]
    flags: list[str]
    poor_comments: list[str]
    authors: list[str]
    not_reviewed: list[str]


class CheckResult(TypedDict, total=False):
    name: str
    command: str
    exit_code: int | None  # None if it ran out of time
    seconds: float
    confinement: str
    tests: dict[str, int] | None  # how many `ran`, and how many were `skipped`


class TestResult(Record, total=False):
    status: str
    summary: str
    checks: list[CheckResult]
    skipped: list[str]  # the checks whose paths did not change
    uncovered: list[str]  # the changed paths that no check names
    fixable: bool
    change: str  # the digests of what was tested
    tree: str


class LastReview(TypedDict, total=False):
    """What the next round needs to know of a review."""

    plan: str
    change: str
    tree: str  # git's id of the snapshot that was reviewed
    issues: list[Issue]
    disputed: list[Rejection]
    requests: list[str]
    for_a_person: bool
    rejected: list[Rejection]  # there, even if empty, once the fixer has answered


class FixJob(TypedDict):
    """What one fix round is to mend."""

    change: str
    round: int
    issues: list[Issue]
    failure: bool  # the tests fail


class Stopped(TypedDict, total=False):
    """Why a task waits, where its records do not show that."""

    state: str
    stage: str
    reason: str
    cure: list[str]  # commands that go on, the best first
    outage: bool  # the worker may try again later
    size: list[int]  # the files and lines that `guard approve` would accept
    for_a_person: bool  # no agent may go on
    is_gate: bool  # nothing is wrong: a person has a decision to take
