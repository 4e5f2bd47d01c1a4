"""When an approval, a review and a test result hold. The stages, the push dialog and CI all ask here."""

import re

from guard.evidence.change import Change
from guard.evidence.records import Records
from guard.settings import Settings
from guard.util.json_objects import Json

GOOD = ("passed", "waived")  # a status may also be failed, stale or missing
# Each of these marks makes a plan wait for an approval, whatever its risk.
MARKS = {
    "unplanned": "was made of a change that had no plan",
    "rescoped": "has a scope that an agent changed",
    "broad": "has a plan that claims most of the project",
    "contested": "has a plan that its reviewer objects to",
}


def blocking_issues(review: Json) -> list[Json]:
    return [issue for issue in review.get("issues", []) if issue["severity"] != "low"]


def finds_nothing(review: Json) -> bool:
    open_points = blocking_issues(review) or review["policy_violations"] or review.get("disputed")
    return review["verdict"] == "pass" and not open_points


def review_passes(review: Json) -> bool:
    return bool(review) and finds_nothing(review) and not is_unsure(review)


def is_unsure(review: Json) -> bool:
    """Whether the confidence is `low` or under 0.5. A number above 1 is read as a percentage."""
    given = str(review.get("confidence", "")).lower()
    if number := re.search(r"-?\d*\.?\d+(e-?\d+)?", given):
        is_percentage = "%" in given or float(number[0]) > 1
        return float(number[0]) < (50 if is_percentage else 0.5)
    return "low" in given


def approval_fault(records: Records, settings: Settings) -> str:
    """Why the plan is not in force, if it is not."""
    header, plan, approval = records["task.md"], records["plan.json"], records["plan-approved"]
    if not (header and plan):
        return "has no task.md or no plan"
    if {header.get("task"), plan["task"]} != {records.task}:
        return "holds another task's records"
    if not approval:
        for mark in filter(plan.get, MARKS):
            return f"{MARKS[mark]}, and no approval"
        is_needed = settings.risk(records.risk())["require_plan_approval"]
        return "has no approval" if is_needed or settings["protected-files"]["approvers"] else ""
    if (approval["task"], approval.get("uid")) != (records.task, header.get("uid")):
        return "holds another task's approval"
    if (approval["plan"], approval["risk"]) != (records.plan_hash(), records.risk()):
        return "has a plan, scope or risk other than the one that was approved"
    return ""


def review_status(records: Records, change: Change, name: str = "review.json") -> str:
    bound = {"task": records.task, "plan": records.plan_hash(), "change": change.digest}
    return _status(
        records[name],
        review_passes(records[name]),
        bound,
        records[name.replace(".json", "-waived")],
        "review",
    )


def tests_status(records: Records, change: Change, settings: Settings) -> str:
    result = records["test-result.json"]
    if not (result or records["tests-waived"]):
        return "missing"
    if settings["stop-conditions"]["ci_runs_tests"]:
        bound = {"task": records.task, "change": change.digest}
    else:
        bound = {"task": records.task, "tree": change.tree_digest}
    passes = result.get("status") == "passed" and all(check["exit_code"] == 0 for check in result["checks"])
    return _status(result, passes, bound, records["tests-waived"], "tests")


def _status(record: Json, passes: bool, bound: Json, waiver: Json, kind: str) -> str:
    is_current = bound.items() <= record.items()
    if is_current and passes:
        return "passed"
    if (bound | {"kind": kind}).items() <= waiver.items():
        return "waived"
    if is_current:
        return "failed"
    return "stale" if record or waiver else "missing"


def flaky_checks(records: Records) -> list[str]:
    return [check["name"] for check in records["test-result.json"].get("checks", []) if check.get("flaky")]


def describe(issue: Json) -> str:
    place = ":".join(str(issue[key]) for key in ("file", "line") if issue.get(key))
    return f"{issue['id']} ({issue['severity']}){place and ' ' + place}: {issue['problem']}"
