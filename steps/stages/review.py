"""`review`: a fresh, read-only session from another vendor judges the whole change."""

from guard import person, screen
from guard.errors import Declined
from guard.evidence import verdict
from guard.evidence.redact import Redactor
from guard.evidence.task import Task
from guard.hints import Json
from steps import issues
from steps.providers import Failure
from steps.roles import packet, routing
from steps.roles.ask import ask
from steps.stages import capture_diff, review_flags


def run(task: Task) -> bool:
    state = task.state
    diff = capture_diff.capture(task)
    bound = {"plan": task.records.plan_hash(), "change": diff.change.digest}
    earlier = state.last_review or {}
    is_unchanged = earlier.get("failed") == bound and "rejected" not in earlier
    if person.agent_marker() and (is_unchanged or earlier.get("for_a_person")):
        raise Declined("the last review failed, and an agent may not just ask again. A person decides.")
    task.withdraw("review.json")
    state.fixing = None

    comments = review_flags.comment_lines(diff)
    flagged = review_flags.flags(diff, task.records.working("implementation.json"))

    def judges_every_comment(answer: Json) -> None:
        if skipped := sorted(set(range(1, len(comments) + 1)) - {each["n"] for each in answer["comments"]}):
            cure = f'`comments` needs an entry for each, such as {{"n": {skipped[0]}, "ok": true}}.'
            raise Failure(f"its answer skips the comment line(s) {', '.join(map(str, skipped))}. {cure}")

    prompt = packet.reviewer(task, diff, comments, flagged)
    review = ask(task, "reviewer", prompt, [bound, earlier], judges_every_comment)
    poor = {each["n"] for each in review["comments"] if not each["ok"]}
    review |= bound | {
        "disputed": issues.disputes(review, earlier),
        "flags": Redactor(task).record(flagged),
        "poor_comments": [f"{line.path}:{line.number}" for n, line in enumerate(comments, 1) if n in poor],
        "authors": sorted(routing.authors(task)),
    }
    passes = verdict.review_passes(review)
    task.record("review.json", review)
    state.last_review = {"tree": diff.change.tree, "issues": review["issues"], "disputed": review["disputed"]}
    state.last_review |= {"failed": None if passes else bound, "for_a_person": review["verdict"] == "blocked"}
    _show(review)
    return passes


def _show(review: Json) -> None:
    screen.say(f"Review by {review['provider']}: {review['verdict']}")
    screen.section("Issues", map(issues.describe, review["issues"]))
    screen.section("Policy violations", review["policy_violations"])
    for each in review["disputed"]:
        claims = [f"reviewer: {each['problem']}", f"fixer: {each['reason']}"]
        screen.section(f"DISPUTED {' '.join(each['id'].split())}", claims)
