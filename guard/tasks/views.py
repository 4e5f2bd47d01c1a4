"""What is shown of a task: its state for scripts, its review, and the next command."""

import os

from guard.evidence import verdict
from guard.tasks import facts, history
from guard.tasks.due import Step
from guard.tasks.task import Task
from guard.util import documents, paths, screen
from guard.util.text import line, shorten


def show_review(task: Task) -> None:
    review = task.records[history.review_name(task)]
    screen.say(f"Review by {review.get('provider')}: {review['verdict']}")
    screen.section(
        "Issues", (f"{verdict.describe(each)} {each.get('result', '')}" for each in review["issues"])
    )
    screen.section("Policy violations", review["policy_violations"])
    screen.section("Missing tests", review["missing_tests"])
    for each in review.get("disputed", []):
        claims = [f"reviewer: {each['problem']}", f"fixer: {each['reason']}", each.get("result")]
        screen.section(f"DISPUTED {line(each['id'])}", filter(None, claims))


def show_log(task: Task) -> None:
    screen.say(shorten(paths.text(task.file("test.log")), 6000))


def write_state(task: Task, step: Step) -> None:
    """state.json is a view for scripts and lists. Nothing goes by it."""
    view = {"version": documents.FORMAT_VERSION, "id": task.id, "state": step.state, "branch": task.branch}
    view |= {"closed": bool(task.closed), "queued": task.is_queued, "rounds": history.rounds(task)}
    task.write("state.json", documents.dump(view | {"runs": task.journal.all("ran")}))


def settle(task: Task, step: Step | None = None) -> Step:
    """Bring the views up to date, and return where the task stands."""
    report = task.journal.last("reported")
    if report and task.is_open and report["evidence"] != facts.evidence(task):
        paths.remove(task.file("final-report.md"))
        task.refresh()
    step = step or facts.next_step(task)
    if os.path.isdir(task.folder):
        write_state(task, step)
    return step


def announce(task: Task, step: Step) -> None:
    """The reason, and last the next command."""
    headline = ": ".join(filter(None, (task.id, step.state, step.reason)))
    screen.say(headline, "good" if step.stage or step.is_decision else "bad")
    first, *others = ["guard work"] if task.is_queued and step.stage else facts.commands(task, step)
    label = "Later" if step.ways[-1] == ("done",) else "Or"
    for command in others:
        screen.say(f"{label}: {line(command)}")
    screen.say(f"Next: {line(first)}")
