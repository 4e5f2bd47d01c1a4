"""`fix`: one round in which the fixer fixes the review's issues or the failing tests, or meets a request."""

from guard.evidence import verdict
from guard.tasks import facts, history
from guard.tasks.task import Task
from guard.util import paths, screen
from steps.diff import Diff
from steps.roles import runner


def run(task: Task) -> bool:
    if facts.next_step(task, retrying=True).stage != "fix":
        raise facts.declined(task, "fix")
    issues: list[object] = [*history.requests(task)]
    review = task.records[history.review_name(task)]
    status = history.review_status(task)
    is_resumed = issues and status == "stale" and not verdict.review_passes(review)  # as after a question
    if review and (status == "failed" or is_resumed):
        issues += facts.to_fix(review)
    values = {"diff": Diff(task, task.change), "issues": issues, "failure": ""}
    if history.tests_status(task) == "failed":
        values["failure"] = paths.text(task.file("test.log")) or task.records["test-result.json"]["summary"]
    answer = runner.ask(task, "fixer", values)
    task.record("fix-report.json", answer)
    screen.section("The fixer says", [answer["summary"]])
    screen.section("Rejected", (f"{each['id']}: {each['reason']}" for each in answer["rejected"]))
    return not history.unfinished_answer(task)
