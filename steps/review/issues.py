"""A review's issues: which go to the fixer, which are disputed, and how one is written."""

import difflib

from guard.evidence import verdict
from guard.util.json_objects import Json

NEAR = 10  # lines
NOTES = {"misplaced": "no such file", "late": "raised as medium, in code that an earlier review let pass"}


def to_fix(review: Json) -> list[Json]:
    """List what the fixer gets: the undisputed blocking issues, or else violations and missing tests."""
    if issues := verdict.blocking_issues(review):
        disputed = {each["id"] for each in review.get("disputed", [])}
        return [each for each in issues if str(each["id"]) not in disputed and not each.get("misplaced")]
    points = review["policy_violations"] + [f"Missing test: {test}" for test in review["missing_tests"]]
    return [{"id": f"P{n}", "severity": "medium", "problem": point} for n, point in enumerate(points, 1)]


def for_a_person(review: Json) -> str:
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


def disputes(review: Json, earlier: Json) -> list[Json]:
    """List the findings that the fixer rejected and the reviewer has raised again."""
    answered = earlier.get("disputed", []) + earlier.get("rejected", [])
    reasons = {str(each["id"]): each["reason"] for each in answered}
    rejected = [issue for issue in earlier.get("issues", []) if str(issue["id"]) in reasons]
    return [
        {"id": str(issue["id"]), "problem": issue["problem"], "reason": reasons[str(old["id"])]}
        for issue in verdict.blocking_issues(review)
        if (old := next((each for each in rejected if is_same_finding(issue, each)), None))
    ]


def is_same_finding(new: Json, old: Json) -> bool:
    """Compare two findings by id, place and wording, since a new session may renumber them."""
    alike = _likeness(new, old)
    lines = new.get("line"), old.get("line")
    is_near = abs(new["line"] - old["line"]) <= NEAR if all(lines) else not any(lines)
    has_its_id = str(new["id"]) == str(old["id"]) and (is_near or alike > 0.4)
    return new.get("file") == old.get("file") and (has_its_id or alike > 0.9)


def may_be_the_same(new: Json, old: Json) -> bool:
    """Whether a finding could be an earlier one that was renumbered, moved or reworded."""
    if old.get("misplaced"):
        return False
    if _likeness(new, old) > 0.4:
        return True
    is_near = not (new.get("line") and old.get("line")) or abs(new["line"] - old["line"]) <= NEAR
    return old.get("file") in (None, new["file"]) and (is_near or str(new["id"]) == str(old["id"]))


def _likeness(new: Json, old: Json) -> float:
    new_words = new["problem"].split()[:200]
    old_words = old["problem"].split()[:200]
    return difflib.SequenceMatcher(None, new_words, old_words).ratio()


def place(issue: Json) -> str:
    """`FILE:LINE`, or as much of that as the issue gives."""
    return ":".join(str(issue[key]) for key in ("file", "line") if issue.get(key))


def label(issue: Json) -> str:
    """The severity, and what guard has noted about the issue."""
    notes = [note for key, note in NOTES.items() if issue.get(key)]
    return "; ".join([issue["severity"], *notes])


def describe(issue: Json) -> str:
    text = ": ".join(filter(None, [place(issue), issue["problem"]]))
    return f"{issue['id']} ({label(issue)}) {text}"
