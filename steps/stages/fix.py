"""`fix`: one round in which the fixer fixes the review's issues or the failing tests, or meets a request."""

from guard.tasks import facts, history
from guard.tasks.task import Task
from guard.util import paths, screen
from steps.diff import Diff
from steps.roles import runner


def run(task: Task) -> bool:
    if facts.next_step(task, retrying=True).stage != "fix":
        raise facts.declined(task, "fix")
    values = {"diff": Diff(task, task.change), "issues": history.requests(task), "failure": ""}
    if history.review_status(task) == "failed":
        values["issues"] = facts.to_fix(task.records[history.review_name(task)]) + history.requests(task)
    if history.tests_status(task) == "failed":
        values["failure"] = paths.text(task.file("test.log")) or task.records["test-result.json"]["summary"]
    answer = runner.ask(task, "fixer", values)
    task.record("fix-report.json", answer)
    screen.section("The fixer says", [answer["summary"]])
    screen.section("Rejected", (f"{each['id']}: {each['reason']}" for each in answer["rejected"]))
    return not history.unfinished_answer(task)
