"""`fix`: one round in which the fixer fixes the review's issues or the failing tests, or meets a request."""

from guard.errors import Declined
from guard.evidence import checks, verdict
from guard.tasks import facts, history
from guard.tasks.task import Task
from guard.util import paths, screen
from steps.diff import Diff
from steps.roles import runner


def run(task: Task) -> bool:
    step = facts.next_step(task, retrying=True)
    if step.stage != "fix":
        raise Declined(
            f"fix is out of order: the task is at {step.state}.\nNext: {facts.commands(task, step)[0]}"
        )
    name = history.review_name(task)
    issues = []
    if history.review_status(task) == "failed":
        review = task.records[name]
        issues = [each for each in verdict.blocking_issues(review) if not each.get("misplaced")]
        issues += (
            review["policy_violations"]
            if issues
            else [*review["policy_violations"], *review["missing_tests"], *review["issues"]]
        )
    tests_fail = history.tests_status(task) == "failed"
    values = {"diff": Diff(task, task.change), "issues": issues + history.requests(task)}
    values["failure"] = (
        paths.text(task.file("test.log")) or task.records["test-result.json"]["summary"] if tests_fail else ""
    )
    values["commands"] = [check.command for check in checks.load(task.repo)]
    answer = runner.ask(task, "fixer", values)
    task.record("fix-report.json", answer)
    screen.section("The fixer says", [answer["summary"]])
    screen.section("Rejected", (f"{each['id']}: {each['reason']}" for each in answer["rejected"]))
    return not history.unfinished_answer(task)
