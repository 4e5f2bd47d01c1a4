"""When an approval, a review and a test result hold. The steps and `guard check` both ask here."""

import re
from collections.abc import Mapping
from typing import Literal, cast

from guard.evidence.change import Change
from guard.evidence.records import Records, scope_of
from guard.evidence.shapes import Issue, LastReview, Review
from guard.settings import Settings
from guard.util.json_objects import Json

Status = Literal["passed", "waived", "failed", "stale", "missing"]
GOOD = ("passed", "waived")


def blocking_issues(review: Review | LastReview) -> list[Issue]:
    return [issue for issue in review["issues"] if issue["severity"] != "low"]


def review_passes(review: Review) -> bool:
    return _finds_nothing(review) and not is_unsure_pass(review)


def _finds_nothing(review: Review) -> bool:
    """Whether the verdict is `pass`, with no blocking issue, policy violation or dispute."""
    open_points = blocking_issues(review) or review["policy_violations"] or review.get("disputed")
    return review["verdict"] == "pass" and not open_points


def is_for_a_person(review: Review) -> bool:
    """Whether the reviewer has left the decision to a person, so that no fix or revision should follow."""
    return review["verdict"] == "blocked" or is_unsure_pass(review)


def is_unsure_pass(review: Review) -> bool:
    """Whether a pass has a confidence of `low` or under 0.5. A number above 1 is read as a percentage."""
    given = str(review.get("confidence", "")).lower()
    if number := re.search(r"-?\d*\.?\d+(e-?\d+)?", given):
        is_percentage = "%" in given or float(number[0]) > 1
        return _finds_nothing(review) and float(number[0]) < (50 if is_percentage else 0.5)
    return _finds_nothing(review) and "low" in given


def approval_fault(records: Records, settings: Settings) -> str | None:
    """Why the plan is not in force, or None if it is."""
    if not records.has("task.md") or not (plan := records.plan()):
        return "has no task.md or no plan"
    if {records.header().get("task"), plan["task"]} != {records.task}:
        return "holds another task's records"
    if not (approval := records.approval()):
        if plan.get("unplanned"):
            return "was made for a review, and has no approval"
        if plan.get("rescoped"):
            return "has a scope that an agent changed, and no approval"
        if plan.get("broad"):
            return "has a plan that claims most of the project, and no approval"
        if settings.risk(records.risk())["require_plan_approval"] or settings.approvers():
            return "has no approval"
        return "has a plan that its reviewer objects to" if plan_objections(records) else None
    if (approval["task"], approval.get("uid")) != (records.task, records.header().get("uid")):
        return "holds another task's approval"
    seen = approval["plan"], scope_of(approval), approval["risk"]
    if seen != (records.plan_hash(), scope_of(plan), records.risk()):
        return "has a plan, scope or risk other than the one that was approved"
    return None


def plan_objections(records: Records) -> list[str]:
    """What the plan's reviewer still holds against the present plan."""
    review = cast(Review, records.working("plan-review.json"))
    if review.get("plan") != records.plan_hash() or review_passes(review):
        return []
    if is_unsure_pass(review):
        return ["It passes the plan, but with little confidence."]
    objections = [issue["problem"] for issue in review["issues"]] + review["policy_violations"]
    return objections or [review["verdict"]]


def review_status(records: Records, change: Change) -> Status:
    bound = {"task": records.task, "plan": records.plan_hash(), "change": change.digest}
    review = records.review()
    return _status(review, bool(review and review_passes(review)), bound, records, "review")


def tests_status(records: Records, change: Change, settings: Settings) -> Status:
    if not (records.has("test-result.json") or records.has("tests-waived")):
        return "missing"
    content = {"change": change.digest} if settings.ci_runs_tests() else {"tree": change.tree_digest}
    result = records.test_result()
    passes = result and result["status"] == "passed" and all(c["exit_code"] == 0 for c in result["checks"])
    return _status(result, bool(passes), {"task": records.task, **content}, records, "tests")


def _status(record: Mapping[str, object], passes: bool, bound: Json, records: Records, kind: str) -> Status:
    current = bool(record) and all(record[key] == value for key, value in bound.items())
    waiver = records.get(f"{kind}-waived")
    if current and passes:
        return "passed"
    if waiver and waiver["kind"] == kind and all(waiver[key] == value for key, value in bound.items()):
        return "waived"
    if current:
        return "failed"
    return "stale" if record or waiver else "missing"
