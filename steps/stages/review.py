"""`review`: a fresh, read-only session from another vendor judges the whole change."""

from __future__ import annotations

import json

from guard import paths, person, screen
from guard.documents import Json
from guard.errors import Declined
from guard.evidence import verdict
from guard.evidence.task import Task
from steps import flags
from steps.providers import Failure
from steps.roles import packet, routing
from steps.roles.ask import ask
from steps.roles.redact import Redactor
from steps.stages import capture_diff


def run(task: Task) -> bool:
    state = task.state
    diff = capture_diff.capture(task)
    bound = {"plan": task.records.plan_hash(), "change": diff.change.digest}
    earlier = state.last_review or {}
    if person.agent_marker() and earlier.get("failed") == bound and "rejected" not in earlier:
        raise Declined(
            "this very change has failed its review. An agent may not ask again until it is fixed."
        )
    paths.remove(task.file("review.json"))
    state.fixing = None

    comments, redactor = flags.comment_lines(diff), Redactor(task)
    flagged = flags.flags(diff, json.loads(task.records.text("implementation.json") or "{}"), redactor)

    def judges_every_comment(answer: Json) -> None:
        if skipped := sorted(set(range(1, len(comments) + 1)) - {each["n"] for each in answer["comments"]}):
            raise Failure(f"its answer skips the numbered comment line(s) {', '.join(map(str, skipped))}.")

    prompt = packet.reviewer(task, diff, comments, flagged)
    review = ask(task, "reviewer", prompt, [bound, earlier], judges_every_comment)
    poor = {each["n"] for each in review["comments"] if not each["ok"]}
    review |= task.stamp() | bound
    review |= {
        "disputed": _disputes(review, earlier),
        "flags": redactor.record(flagged),
        "poor_comments": [f"{line.path}:{line.number}" for n, line in enumerate(comments, 1) if n in poor],
        "authors": sorted(routing.authors(task)),
    }
    passes = verdict.review_passes(review)
    task.write("review.json", review)
    state.last_review = {"tree": diff.change.tree, "issues": review["issues"], "disputed": review["disputed"]}
    state.last_review["failed"] = None if passes else bound
    _show(review)
    return passes


def _disputes(review: Json, earlier: Json) -> list[Json]:
    """A finding that the fixer rejected and the reviewer, having read why, raises again."""
    reasons = {
        str(each["id"]): each["reason"] for each in earlier.get("disputed", []) + earlier.get("rejected", [])
    }
    files = {str(issue["id"]): issue.get("file") for issue in earlier.get("issues", [])}
    return [
        {"id": key, "problem": issue["problem"], "reason": reasons[key]}
        for issue in verdict.blocking_issues(review)
        if (key := str(issue["id"])) in reasons and files.get(key) == issue.get("file")
    ]


def describe(issue: Json) -> str:
    place = ":".join(str(issue[key]) for key in ("file", "line") if issue.get(key))
    return f"{issue['id']} ({issue['severity']}) {place}{place and ': '}{issue['problem']}"


def _show(review: Json) -> None:
    screen.say(f"Review by {review['provider']}: {review['verdict']}")
    screen.section("Issues", map(describe, review["issues"]))
    screen.section("Policy violations", review["policy_violations"])
    for each in review["disputed"]:
        screen.section(
            f"DISPUTED {' '.join(each['id'].split())}",
            [f"reviewer: {each['problem']}", f"fixer: {each['reason']}"],
        )
