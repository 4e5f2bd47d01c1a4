"""`fix`: one round in which the fixer fixes the review's issues or the failing tests, or meets a request."""

from guard import person
from guard.errors import Declined
from guard.evidence import verdict
from guard.evidence.shapes import FixJob, Issue, LastReview
from guard.evidence.task import Task
from guard.util import paths, screen
from guard.util.json_objects import Json
from steps.next_step import next_step
from steps.review import issues
from steps.review.diff import Diff
from steps.roles import packet
from steps.roles.ask import ask
from steps.stages import capture_diff
from steps.stages.implement import require_no_more_files


def run(task: Task) -> bool:
    if (found := next_step(task)).stage != "fix":
        raise Declined(f"fix is out of order: {task.id} is at {found.state}.\nNext: {found.commands[0]}")
    diff = Diff(capture_diff.inspect(task))
    job = task.state.fixing or _job(task)
    task.log("fix started", fixing=job)
    task.delete_outdated("fix-report.json")

    failure = task.records.text("test.log") if job["failure"] else ""
    answer = ask(task, "fixer", packet.fixer(task, diff, job["issues"], failure), about=job)
    task.record("fix-report.json", answer)
    screen.section("The fixer says", [answer["summary"]])
    require_no_more_files(task, "fixer", answer)
    screen.section("Rejected", (f"{each['id']}: {each['reason']}" for each in answer["rejected"]))
    if job["failure"]:
        paths.remove(task.file("test-result.json"))
    task.log("fixed", last_review=_answered_review(task, diff, job, answer), rejected=answer["rejected"])
    return True


def _answered_review(task: Task, diff: Diff, job: FixJob, answer: Json) -> LastReview | None:
    """Add to the last review those of its findings that the fixer rejected, for the next reviewer."""
    findings = [issue for issue in job["issues"] if not issue.get("is_request")]
    if not findings:
        return task.state.last_review
    given = {str(issue["id"]) for issue in findings}
    rejected = [each for each in answer["rejected"] if str(each["id"]) in given]
    earlier = task.state.last_review or LastReview(tree=diff.change.tree, issues=findings)
    return earlier | LastReview(rejected=rejected)


def request(task: Task, text: str) -> None:
    """Add `text` to the next fix round. A person's request also resets the count and reaches the reviewer."""
    state = task.state
    is_persons = not person.agent_marker()
    if not task.is_implemented():
        replan = task.stage_command("plan", feedback=text)
        raise Declined(f"fix is out of order: nothing is implemented yet.\nNext: {replan}")
    if not is_persons and state.rounds >= task.risk_settings()["max_fix_rounds"]:
        raise Declined(f"the fix rounds are spent, so a person decides.\nNext: guard approve {task.id}")
    job = state.fixing or _job(task)
    if all(issue["problem"] != text for issue in job["issues"]):
        asked = Issue(id=f"request-{len(job['issues']) + 1}", severity="high", problem=text, is_request=True)
        job = job | {"issues": [*job["issues"], asked]}
    task.delete_outdated("fix-report.json")
    task.log("fix asked for", fixing=job, implemented=True)
    if is_persons:
        task.log("requested", requests=[*dict.fromkeys([*state.requests, text])], rounds=0, failed=[])


def _job(task: Task) -> FixJob:
    change = task.change
    review_fails = verdict.review_status(task.records, change) == "failed"
    return FixJob(
        change=change.digest,
        round=task.state.rounds,
        issues=issues.to_fix(task.records.review()) if review_fails else [],
        failure=verdict.tests_status(task.records, change, task.settings) == "failed",
    )
