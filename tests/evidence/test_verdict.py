"""When an approval, a review and a test result hold, as tables."""

from types import SimpleNamespace

import pytest

from guard.evidence import verdict
from guard.evidence.records import Records
from guard.settings import Settings
from guard.util import documents
from tests.support.project import ISSUE

CHANGE = SimpleNamespace(digest="change", tree_digest="tree")
DEFAULTS = Settings({}.get)
PLAN = {"task": "cart", "risk": "low", "files_to_edit": ["src/"], "do_not_edit": []}
BOUND = {"task": "cart", "plan": documents.digest(PLAN), "change": "change", "tree": "tree"}
FINISHED = {
    "task.md": {"task": "cart", "risk": "medium", "uid": "1"},
    "plan.json": PLAN,
    "plan-approved": PLAN | BOUND | {"risk": "medium", "uid": "1"},
    "review.json": BOUND | {"verdict": "pass", "issues": [], "policy_violations": []},
    "test-result.json": BOUND | {"status": "passed", "checks": [{"exit_code": 0}]},
}
LOW = {"task.md": {"risk": "low"}, "plan-approved": None}


def records(changes):
    """A finished task's records with other fields. None removes a record."""
    changed = {name: fields and FINISHED.get(name, BOUND) | fields for name, fields in changes.items()}
    return Records("cart", {name: record for name, record in (FINISHED | changed).items() if record})


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({}, ""),
        (LOW, ""),
        ({"plan-approved": None}, "has no approval"),
        (LOW | {"plan.json": {"risk": "high"}}, "has no approval"),
        *(
            (LOW | {"plan.json": {mark: True}}, f"{why}, and no approval")
            for mark, why in verdict.MARKS.items()
        ),
        ({"plan.json": None}, "has no task.md or no plan"),
        ({"task.md": {"task": "other"}}, "holds another task's records"),
        ({"plan-approved": {"uid": "2"}}, "holds another task's approval"),
        ({"plan.json": {"files_to_edit": ["**"]}}, "other than the one that was approved"),
        ({"task.md": {"risk": "high"}}, "other than the one that was approved"),
    ],
)
def test_why_a_plan_is_not_in_force(changes, fault):
    found = verdict.approval_fault(records(changes), DEFAULTS)
    assert fault in found and bool(found) == bool(fault)


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"issues": [ISSUE | {"severity": "low"}]}, "passed"),
        *(({"confidence": level}, "passed") for level in ("high", 0.5, 1, "80%", 75)),
        *(({"confidence": level}, "failed") for level in ("Low", 0.4, "1%", 30)),
        ({"verdict": "needs_changes"}, "failed"),
        ({"verdict": "blocked"}, "failed"),
        ({"issues": [ISSUE]}, "failed"),
        ({"issues": [ISSUE | {"severity": "medium"}]}, "failed"),
        ({"policy_violations": ["Logs a token."]}, "failed"),
        ({"disputed": [{"id": "R1"}]}, "failed"),
        *(({key: "other"}, "stale") for key in ("task", "plan", "change")),
        (None, "missing"),
    ],
)
def test_the_status_of_a_review(fields, status):
    assert verdict.review_status(records({"review.json": fields}), CHANGE) == status


@pytest.mark.parametrize(
    ("fields", "status", "when_ci_runs_tests"),
    [
        ({"status": "passed"}, "passed", "passed"),
        ({"status": "failed"}, "failed", "failed"),
        ({"checks": [{"exit_code": 1}]}, "failed", "failed"),
        ({"checks": [{"exit_code": None}]}, "failed", "failed"),
        ({"task": "other"}, "stale", "stale"),
        ({"tree": "other"}, "stale", "passed"),
        ({"tree": "other", "change": "other"}, "stale", "stale"),
        (None, "missing", "missing"),
    ],
)
def test_the_status_of_the_tests(fields, status, when_ci_runs_tests):
    relying = Settings({".ai/policies/stop-conditions.yaml": b"ci_runs_tests: true"}.get)
    result = records({"test-result.json": fields})
    assert verdict.tests_status(result, CHANGE, DEFAULTS) == status
    assert verdict.tests_status(result, CHANGE, relying) == when_ci_runs_tests


@pytest.mark.parametrize(
    ("waiver", "status"),
    [
        ({"kind": "review"}, "waived"),
        ({"kind": "tests"}, "stale"),
        ({"kind": "review", "change": "x"}, "stale"),
    ],
)
def test_a_waiver_holds_for_its_own_kind_and_content(waiver, status):
    assert verdict.review_status(records({"review.json": None, "review-waived": waiver}), CHANGE) == status
