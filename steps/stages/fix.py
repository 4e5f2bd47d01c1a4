"""`fix`: one round in which the fixer mends the review's medium and high issues, or the failing tests."""

from guard import paths, screen
from guard.errors import Declined
from guard.evidence import verdict
from guard.evidence.task import Task
from guard.json_objects import Json
from steps import issues
from steps.diff import Diff
from steps.position import position
from steps.roles import packet
from steps.roles.ask import ask
from steps.stages import capture_diff
from steps.stages.implement import require_no_more_files


def run(task: Task) -> bool:
    state = task.state
    if (found := position(task)).stage != "fix":
        raise Declined(f"fix is out of order: {task.id} is at {found.state}.\nNext: {found.cure[0]}")
    diff = Diff(capture_diff.observe(task))
    job = state.fixing or _job(task, diff)
    task.log("fix started", fixing=job)
    task.withdraw("fix-report.json")

    failure = task.records.text("test.log") if job["failure"] else ""
    answer = ask(task, "fixer", packet.fixer(task, diff, job["issues"], failure), about=job)
    task.record("fix-report.json", answer)
    screen.section("The fixer says", [answer["summary"]])
    require_no_more_files(task, "fixer", answer)

    last_review = state.last_review
    if job["issues"]:
        given = {str(issue["id"]) for issue in job["issues"]}
        rejected = [each for each in answer["rejected"] if str(each["id"]) in given]
        screen.section("Rejected", (f"{each['id']}: {each['reason']}" for each in rejected))
        earlier = state.last_review or {"tree": diff.change.tree, "issues": job["issues"]}
        last_review = earlier | {"rejected": rejected}
    if job["failure"]:
        paths.remove(task.file("test-result.json"))
    task.log("fixed", last_review=last_review)
    return True


def _job(task: Task, diff: Diff) -> Json:
    review_fails = verdict.review_standing(task.records, diff.change) == "failed"
    return {
        "change": diff.change.digest,
        "round": task.state.rounds,
        "issues": issues.to_fix(task.records.get("review.json") or {}) if review_fails else [],
        "failure": verdict.tests_standing(task.records, diff.change, task.settings) == "failed",
    }
