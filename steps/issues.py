"""A review's issues: which go to the fixer, which are disputed, and how one is written."""

import difflib

from guard.evidence import verdict
from guard.json_objects import Json


def to_fix(review: Json) -> list[Json]:
    """The medium and high issues that are not disputed. A review with none is mended by its other points."""
    if issues := verdict.blocking_issues(review):
        disputed = {each["id"] for each in review.get("disputed", [])}
        return [issue for issue in issues if str(issue["id"]) not in disputed]
    points = review["policy_violations"] + [f"Missing test: {test}" for test in review["missing_tests"]]
    return [{"id": f"P{n}", "severity": "medium", "problem": point} for n, point in enumerate(points, 1)]


def disputes(review: Json, earlier: Json) -> list[Json]:
    """A finding that the fixer rejected and the reviewer, having read why, raises again."""
    answered = earlier.get("disputed", []) + earlier.get("rejected", [])
    reasons = {str(each["id"]): each["reason"] for each in answered}
    rejected = [issue for issue in earlier.get("issues", []) if str(issue["id"]) in reasons]
    return [
        {"id": str(issue["id"]), "problem": issue["problem"], "reason": reasons[str(old["id"])]}
        for issue in verdict.blocking_issues(review)
        if (old := next((each for each in rejected if _is_same_finding(issue, each)), None))
    ]


def _is_same_finding(new: Json, old: Json) -> bool:
    """A fresh reviewer may renumber a finding, or give its id to another, so words and place count too."""
    new_words, old_words = new["problem"].split()[:200], old["problem"].split()[:200]
    likeness = difflib.SequenceMatcher(None, new_words, old_words).ratio()
    is_near = abs((new.get("line") or 0) - (old.get("line") or 0)) <= 10
    has_its_id = str(new["id"]) == str(old["id"]) and (is_near or likeness > 0.4)
    return new.get("file") == old.get("file") and (has_its_id or likeness > 0.9)


def describe(issue: Json) -> str:
    place = ":".join(str(issue[key]) for key in ("file", "line") if issue.get(key))
    return f"{issue['id']} ({issue['severity']}) {place}{place and ': '}{issue['problem']}"
