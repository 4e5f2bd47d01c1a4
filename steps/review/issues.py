"""A review's issues: which go to the fixer, which are disputed, and how one is written."""

import difflib

from guard.evidence import verdict
from guard.evidence.shapes import Issue, LastReview, Rejection, Review

NEAR = 10  # lines
NOTES = {"misplaced": "no such file", "late": "raised as medium, in code that an earlier review let pass"}


def to_fix(review: Review) -> list[Issue]:
    """List what the fixer gets: the undisputed blocking issues, or else violations and missing tests."""
    if issues := verdict.blocking_issues(review):
        disputed = {each["id"] for each in review.get("disputed", [])}
        return [each for each in issues if str(each["id"]) not in disputed and not each.get("misplaced")]
    points = review["policy_violations"] + [f"Missing test: {test}" for test in review["missing_tests"]]
    return [{"id": f"P{n}", "severity": "medium", "problem": point} for n, point in enumerate(points, 1)]


def for_a_person(review: Review) -> str:
    """Say why a failed review needs a person, or return an empty string if the fixer can go on."""
    if verdict.is_unsure_pass(review):
        return f"the reviewer passes the change with little confidence ({review['confidence']})"
    if review["verdict"] != "blocked" and to_fix(review):
        return ""
    if review.get("disputed"):
        return "findings are DISPUTED"
    if any(issue.get("misplaced") for issue in verdict.blocking_issues(review)):
        return "the reviewer's findings name files that do not exist"
    return "the reviewer leaves this to a person"


def fixer_has_answered(last_review: LastReview) -> bool:
    """Whether a fix round has followed this review. It adds the list of `rejected` issues, even if empty."""
    return "rejected" in last_review


def disputes(review: Review, earlier: LastReview) -> list[Rejection]:
    """List the findings that the fixer rejected and the reviewer has raised again."""
    answered = earlier.get("disputed", []) + earlier.get("rejected", [])
    reasons = {str(each["id"]): each["reason"] for each in answered}
    rejected = [issue for issue in earlier.get("issues", []) if str(issue["id"]) in reasons]
    return [
        {"id": str(issue["id"]), "problem": issue["problem"], "reason": reasons[str(old["id"])]}
        for issue in verdict.blocking_issues(review)
        if (old := next((each for each in rejected if is_same_finding(issue, each)), None))
    ]


def is_same_finding(new: Issue, old: Issue) -> bool:
    """Compare two findings by id, place and wording, since a new session may renumber them."""
    alike = _likeness(new, old)
    is_near = _distance(new, old) <= NEAR and bool(new.get("line")) == bool(old.get("line"))
    has_its_id = str(new["id"]) == str(old["id"]) and (is_near or alike > 0.4)
    return new.get("file") == old.get("file") and (has_its_id or alike > 0.9)


def may_be_the_same(new: Issue, old: Issue) -> bool:
    """Whether a finding could be an earlier one that was renumbered, moved or reworded."""
    if old.get("misplaced"):
        return False
    if _likeness(new, old) > 0.4:
        return True
    is_near = _distance(new, old) <= NEAR
    return old.get("file") in (None, new["file"]) and (is_near or str(new["id"]) == str(old["id"]))


def _distance(new: Issue, old: Issue) -> int:
    """How many lines lie between two findings, or 0 if one of them names no line."""
    new_line = new.get("line")
    old_line = old.get("line")
    return abs(new_line - old_line) if new_line and old_line else 0


def _likeness(new: Issue, old: Issue) -> float:
    new_words = new["problem"].split()[:200]
    old_words = old["problem"].split()[:200]
    return difflib.SequenceMatcher(None, new_words, old_words).ratio()


def place(issue: Issue) -> str:
    """`FILE:LINE`, or as much of that as the issue gives."""
    return ":".join(str(part) for part in (issue.get("file"), issue.get("line")) if part)


def label(issue: Issue) -> str:
    """The severity, and what guard has noted about the issue."""
    notes = [note for key, note in NOTES.items() if issue.get(key)]
    return "; ".join([issue["severity"], *notes])


def describe(issue: Issue) -> str:
    text = ": ".join(filter(None, [place(issue), issue["problem"]]))
    return f"{issue['id']} ({label(issue)}) {text}"
