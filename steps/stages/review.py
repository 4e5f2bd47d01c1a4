"""`review`: a fresh, read-only session from another vendor judges the whole change."""

from typing import cast

from guard import person
from guard.evidence import failures, verdict
from guard.evidence.change import Change
from guard.evidence.redact import Redactor
from guard.evidence.shapes import LastReview, Review
from guard.evidence.task import Task
from guard.util import screen
from guard.util.json_objects import Json
from steps.next_step import waive_command
from steps.providers import Failure
from steps.review import authors, flags, issues, places
from steps.review.diff import Diff
from steps.roles import packet
from steps.roles.ask import ask
from steps.stages import capture_diff
from steps.stop import Stop


def run(task: Task) -> bool:
    diff = capture_diff.capture(task)
    if person.agent_marker():
        _limit_an_agents_retries(task, diff.change.digest)
    task.delete_outdated("review.json")
    task.log("review started", fixing=None)
    review = _review(task, diff)
    task.record("review.json", review)
    passes = verdict.review_passes(review)
    _remember(task, review, diff.change, passes)
    _show(review)
    return passes


def _review(task: Task, diff: Diff) -> Review:
    """The reviewer's answer, with what guard adds to it for the record."""
    plan = task.records.plan_hash()
    change = diff.change.digest
    earlier = task.state.last_review or {}
    comments = flags.comment_lines(diff)
    flagged = Redactor(task).redact(flags.find(diff, task.records.working("implementation.json")))
    prompt = packet.reviewer(task, diff, comments, flagged)
    # A human reviewer answers in a file, which is valid only while these stay the same.
    about = [{"plan": plan, "change": change}, earlier]
    review = _ask_the_reviewer(task, prompt, about, len(comments)) | {"plan": plan, "change": change}
    if review["provider"] != "human" and _is_later_round(task, earlier, review):
        review = places.without_late_findings(task, review, earlier)
    poor = {each["n"] for each in review["comments"] if not each["ok"]}
    review["disputed"] = issues.disputes(review, earlier)
    review["flags"] = flagged
    review["poor_comments"] = [
        f"{line.path}:{line.number}" for n, line in enumerate(comments, 1) if n in poor
    ]
    review["authors"] = sorted(authors.of_change(task))
    review["not_reviewed"] = diff.not_reviewed
    return review


def _remember(task: Task, review: Review, change: Change, passes: bool) -> None:
    """Keep what the next round needs, and count a failure against the change."""
    last_review = LastReview(
        plan=review["plan"],
        change=review["change"],
        tree=change.tree,
        issues=review["issues"],
        disputed=review["disputed"],
        requests=task.state.requests,
        for_a_person=verdict.is_for_a_person(review),
    )
    if passes:
        task.log("reviewed", last_review=last_review)
        failures.clear(task.repo, [change.digest])
    else:
        task.log("reviewed", last_review=last_review, failed=[*task.state.failed, change.digest])
        failures.note(task.repo, change.digest)


def _ask_the_reviewer(task: Task, prompt: str, about: object, comment_count: int) -> Review:
    """Get a review. If a finding names no real file, ask once more, and keep the other findings."""

    def judges_every_comment(answer: Json) -> None:
        if skipped := sorted(set(range(1, comment_count + 1)) - {each["n"] for each in answer["comments"]}):
            hint = f'`comments` needs an entry for each, such as {{"n": {skipped[0]}, "ok": true}}.'
            raise Failure(f"its answer skips the comment line(s) {', '.join(map(str, skipped))}. {hint}")

    def placed_review(prompt: str) -> Review:
        return places.checked(task, cast(Review, ask(task, "reviewer", prompt, about, judges_every_comment)))

    first = placed_review(prompt)
    blocking = verdict.blocking_issues(first)
    misplaced = [issue for issue in blocking if issue.get("misplaced")]
    if not misplaced or first["provider"] == "human" or first["verdict"] == "blocked":
        return first
    screen.say("A finding names a file that does not exist, so the reviewer is asked once more.", "note")
    second = placed_review(f"{prompt}\n\n{packet.misplaced(first, misplaced)}")
    repeated = verdict.blocking_issues(second)
    for issue in blocking:
        if issue not in misplaced and not any(issues.is_same_finding(each, issue) for each in repeated):
            second["issues"].append(issue | {"id": f"earlier-{issue['id']}"})
    second["policy_violations"] = second["policy_violations"] or first["policy_violations"]
    return second


def _is_later_round(task: Task, earlier: LastReview, review: Review) -> bool:
    """Whether a reviewer has judged this plan and these requests before, and the author has answered."""
    if earlier.get("plan") != review["plan"] or earlier.get("requests", []) != task.state.requests:
        return False
    is_answered = earlier.get("change") != review["change"] or issues.fixer_has_answered(earlier)
    return is_answered and not earlier["for_a_person"]


def _limit_an_agents_retries(task: Task, change: str) -> None:
    """Stop an agent from repeating a failed review in the hope of a pass.

    The same change gets one more review after the fixer has answered the findings without editing it.
    """
    earlier = task.state.last_review or {}
    cap = task.risk_settings()["max_fix_rounds"]
    is_second_look = issues.fixer_has_answered(earlier) and earlier.get("change", change) == change
    if earlier.get("for_a_person") and task.state.failed:
        state = "rejected_review"
        reason = "the reviewer left this to a person"
    elif failures.has_failed(task.repo, change) and not is_second_look:
        state = "rejected_review"
        reason = "this very change has failed a review. Fix it, or a person decides"
    elif len(task.state.failed) > cap:
        state = "max_retry_exceeded"
        reason = f"{len(task.state.failed)} reviews have failed, so a person decides"
    else:
        return
    waive = waive_command(task, "review", "I judged the findings myself")
    commands = [f"guard approve {task.id}", waive] if task.state.failed else [waive]
    raise Stop(state, f"an agent may not just ask again: {reason}.", *commands)


def _show(review: Review) -> None:
    screen.say(f"Review by {review['provider']}: {review['verdict']}")
    screen.section("Issues", map(issues.describe, review["issues"]))
    screen.section("Policy violations", review["policy_violations"])
    for each in review["disputed"]:
        claims = [f"reviewer: {each['problem']}", f"fixer: {each['reason']}"]
        screen.section(f"DISPUTED {' '.join(each['id'].split())}", claims)
