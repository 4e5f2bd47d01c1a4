"""`report`: writes final-report.md, from any state. It says only what holds for the present change."""

import os

from guard.evidence import verdict
from guard.hook import log
from guard.tasks import facts, history
from guard.tasks.task import Task
from guard.util import screen
from guard.util.json_objects import Json
from steps.diff import Diff
from steps.roles import prompts, routing, runner


def run(task: Task) -> bool:
    records = task.records
    change = task.change
    step = facts.next_step(task, retrying=history.failure(task).get("stage") == "report")
    name = history.review_name(task)
    status = {"review": history.review_status(task), "tests": history.tests_status(task)}
    is_at_the_end = step.stage == "report" or (step.is_decision and step.state != "plan_approval")
    is_finished = is_at_the_end and set(status.values()) <= set(verdict.GOOD)
    review = records[name] if records[name].get("change") == change.digest else {}
    tests = records["test-result.json"] if status["tests"] in ("passed", "failed") else {}
    diff = Diff(task, change)
    opinion = _opinion(task, diff) if is_finished and routing.has_role(task, "final_judge") else {}
    refusals = [row for row in log.rows(task.repo) if row["time"] >= records["task.md"]["created"][:19]]
    plan_entry = history.plan_entry(task)
    text = prompts.render(
        task,
        "report",
        status=status,
        review=review,
        tests=tests,
        opinion=opinion,
        stop=None if is_finished else step,
        inspection=facts.inspect(task, change, drafting=False),
        phases=history.phase_states(task, is_finished),
        stat=diff.stat,
        reviews=[entry["record"] for entry in history.reviews(task, plan_entry)],
        work=history.answers(task, "implementer", plan_entry),
        refusals=[row for row in refusals if row.get("branch") == task.repo.branch()],
    )
    task.write("final-report.md", task.redact({"text": text})["text"])
    task.refresh()
    task.journal.add("reported", evidence=facts.evidence(task), opinion=opinion)
    screen.say(f"Wrote {os.path.relpath(task.file('final-report.md'))}")
    return True


def _opinion(task: Task, diff: Diff) -> Json:
    """The final judge is asked once for each set of evidence."""
    earlier = task.journal.last("reported", evidence=facts.evidence(task)).get("opinion")
    return dict(earlier or runner.ask(task, "final_judge", {"diff": diff}))
