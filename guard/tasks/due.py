"""Where a task stands and what comes next. That depends only on its journal and on the present content."""

from dataclasses import dataclass, field

from guard.evidence.verdict import GOOD

STALE = ("missing", "stale")
APPROVE = ("approve",)
REPLAN = ("plan", "--feedback", "what to do differently")
WAIVE_REVIEW = ("waive", "review", "--reason", "I judged the findings myself")
WAIVE_TESTS = ("waive", "tests", "--reason", "I checked this myself")

Way = tuple[str, ...] | str  # the words of one of guard's commands, or any command as it is pasted


@dataclass
class Step:
    """A state, with the `stage` that can run with no person, or else a `reason` and the `ways` on."""

    state: str
    stage: str = ""
    reason: str = ""
    ways: list[Way] = field(default_factory=list)
    is_decision: bool = False  # all is well, and the next move is a person's


@dataclass
class Facts:
    """`facts.py` gathers these. The defaults are those of a task that has passed and has its report."""

    obstacle: Step | None = None  # it is closed, landed or elsewhere, or its last stage did not finish
    has_plan: bool = True
    has_run: bool = True
    approval_fault: str = ""
    is_unplanned: bool = False
    attempts: list[str] = field(default_factory=list)
    request: Step | None = None  # a writer has a question, or needs files
    is_implemented: bool = True
    breach: Step | None = None  # the change is against the policy, or too large
    has_requests: bool = False
    is_captured: bool = True
    tests: str = "passed"
    test_summary: str = ""
    is_fixable: bool = True
    review: str = "passed"
    dispute: str = ""  # why a failed review is for a person
    awaits_rebuttal: bool = False
    rounds: int = 0
    cap: int = 2
    phases_left: int = 0
    is_reported: bool = True
    needs_person: bool = True


def due(facts: Facts) -> Step:
    if facts.obstacle:
        return facts.obstacle
    if not facts.has_plan:
        return Step("planning" if facts.has_run else "created", "plan")
    if facts.approval_fault and not facts.is_unplanned:
        reason = f"the task {facts.approval_fault}."
        return Step("plan_approval", "", reason, [APPROVE, REPLAN], is_decision=True)
    if facts.is_unplanned and not facts.is_implemented:
        return Step("plan_approval", "", "the change is gone.", [("abandon",)], is_decision=True)
    if facts.attempts and not facts.is_implemented:
        choices: list[Way] = [("choose", "--attempts", name) for name in facts.attempts]
        return Step("waiting_human", "", "choose an attempt.", choices, is_decision=True)
    if facts.request:
        return facts.request
    if not facts.is_implemented:
        return Step("implementing", "implement")
    if facts.breach:
        return facts.breach
    if facts.has_requests:
        return Step("fixing", "fix")
    if step := _before_the_report(facts):
        return step
    if facts.is_unplanned:
        reason = "the tests and the review passed. They count in CI once a person approves the files."
        return Step("plan_approval", "", reason, [APPROVE, ("abandon",)], is_decision=True)
    if facts.phases_left:
        return Step("implementing", "implement", "this phase has passed.")
    if not facts.is_reported:
        return Step("final_review", "report")
    return Step("waiting_human" if facts.needs_person else "completed", is_decision=True)


def _before_the_report(facts: Facts) -> Step | None:
    """A review of this very content counts first. Otherwise the cheapest comes first."""
    if facts.review == "failed" and not facts.awaits_rebuttal:
        if facts.dispute:
            return Step("rejected_review", "", facts.dispute, [WAIVE_REVIEW, REPLAN])
        return _fix(facts, Step("fixing", "fix", "the review needs changes."), WAIVE_REVIEW)
    is_reviewed = facts.review in GOOD
    if not (is_reviewed or facts.is_captured):
        return Step("reviewing", "capture-diff")
    if facts.tests in STALE:
        return Step("testing", "test")
    if facts.tests == "failed" and not facts.is_fixable:
        return Step("failed_test", "", facts.test_summary, [("test",), WAIVE_TESTS])
    if facts.tests == "failed":
        return _fix(facts, Step("failed_test", "fix", facts.test_summary), WAIVE_TESTS)
    return None if is_reviewed else Step("reviewing", "review")


def _fix(facts: Facts, step: Step, waive: Way) -> Step:
    if facts.rounds < facts.cap:
        return step
    reason = f"{step.reason} The {facts.cap} fix round(s) are spent; an approval starts a new count."
    return Step("max_retry_exceeded", "", reason, [APPROVE, waive] if facts.cap else [waive])
