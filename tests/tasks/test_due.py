"""What is due, as a table. Each row changes the facts of a task that has passed and has its report."""

import dataclasses
import random

import pytest

from guard.tasks.due import Facts, Step, due

STOP = Step("blocked_policy", "", "why", [("run",)])
FRESH = {"is_captured": False, "tests": "missing", "review": "missing", "is_reported": False}
UNPLANNED = {"is_unplanned": True, "approval_fault": "has no approval"}
# The facts, the state, and the stage or else the first word of each way on.
TABLE = [
    ({"obstacle": STOP, "has_plan": False}, "blocked_policy", ["run"]),
    ({"has_plan": False, "has_run": False}, "created", "plan"),
    ({"has_plan": False}, "planning", "plan"),
    ({"approval_fault": "has no approval"}, "plan_approval", ["approve", "plan"]),
    ({"is_implemented": False}, "implementing", "implement"),
    ({"is_implemented": False, "breach": STOP}, "implementing", "implement"),
    ({"is_implemented": False, "attempts": ["a", "b"]}, "waiting_human", ["choose", "choose"]),
    ({"is_implemented": False, "request": STOP}, "blocked_policy", ["run"]),
    ({"breach": STOP, "has_requests": True}, "blocked_policy", ["run"]),
    ({"has_requests": True, "rounds": 2}, "fixing", "fix"),
    (FRESH, "reviewing", "capture-diff"),
    (FRESH | {"is_captured": True}, "testing", "test"),
    ({"review": "missing"}, "reviewing", "review"),
    ({"review": "stale"}, "reviewing", "review"),
    ({"tests": "stale", "is_captured": False}, "testing", "test"),
    ({"tests": "failed", "review": "missing"}, "failed_test", "fix"),
    ({"tests": "failed", "is_fixable": False}, "failed_test", ["test", "waive"]),
    ({"tests": "failed", "rounds": 2}, "max_retry_exceeded", ["approve", "waive"]),
    ({"review": "failed", "tests": "missing", "rounds": 1}, "fixing", "fix"),
    ({"review": "failed", "rounds": 2}, "max_retry_exceeded", ["approve", "waive"]),
    ({"review": "failed", "cap": 0}, "max_retry_exceeded", ["waive"]),
    ({"review": "failed", "dispute": "why"}, "rejected_review", ["waive", "plan"]),
    ({"review": "failed", "awaits_rebuttal": True, "rounds": 2}, "reviewing", "review"),
    ({"review": "waived", "tests": "waived", "is_reported": False}, "final_review", "report"),
    ({"phases_left": 1}, "implementing", "implement"),
    ({"phases_left": 1, "review": "failed"}, "fixing", "fix"),
    (UNPLANNED | FRESH, "reviewing", "capture-diff"),
    (UNPLANNED, "plan_approval", ["approve", "abandon"]),
    (UNPLANNED | {"is_implemented": False}, "plan_approval", ["abandon"]),
    ({"attempts": ["a"]}, "waiting_human", []),
    ({"needs_person": False}, "completed", []),
]


@pytest.mark.parametrize(("facts", "state", "way"), TABLE)
def test_what_is_due(facts, state, way):
    step = due(Facts(**facts))

    assert (step.state, step.stage or [words[0] for words in step.ways]) == (state, way)


def test_no_facts_lead_past_a_failure_or_to_a_stop_with_no_way_on():
    chance = random.Random(1)
    rows = [facts for facts, _, _ in TABLE]
    for _ in range(5000):
        facts = Facts()
        for row in chance.sample(rows, chance.randint(1, 3)):
            facts = dataclasses.replace(facts, **row)
        step = due(facts)

        if step.stage == "report" or not (step.stage or step.ways):
            assert {facts.review, facts.tests} <= {"passed", "waived"}, facts
            assert step.state in ("final_review", "waiting_human", "completed"), facts
            assert not (facts.approval_fault or facts.breach or facts.phases_left), facts
        assert step.stage != "implement" or not facts.approval_fault, facts
