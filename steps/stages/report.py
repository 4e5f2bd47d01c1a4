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

CURRENT = ("passed", "failed")


def run(task: Task) -> bool:
    records, change = task.records, task.change
    step = facts.next_step(task, retrying=history.failure(task).get("stage") == "report")
    is_finished = step.stage == "report" or (
        step.is_decision and step.state in ("waiting_human", "completed")
    )
    name = history.review_name(task)
    status = {
        "review": verdict.review_status(records, change, name),
        "tests": verdict.tests_status(records, change, task.settings),
    }
    is_finished = is_finished and set(status.values()) <= set(verdict.GOOD)
    review = records[name] if records[name].get("change") == change.digest else {}
    tests = records["test-result.json"] if status["tests"] in CURRENT else {}
    diff = Diff(task, change)
    opinion = _opinion(task, diff) if is_finished and routing.has_role(task, "final_judge") else {}
    drafts = [
        each.path for each in facts.inspect(task, change, drafting=False).findings if each.rule == "protected"
    ]
    doubts = [f"the {kind} is waived" for kind in status if status[kind] == "waived"]
    doubts += [f"the check `{check}` is flaky" for check in verdict.flaky_checks(records) if tests]
    doubts += [f"{path} was not reviewed" for path in review.get("not_reviewed", [])]
    doubts += [f"the draft {path} needs `guard allow`" for path in drafts]
    doubts += ["the final judge does not pass it"] if opinion.get("verdict", "pass") != "pass" else []
    doubts += (
        ["it changes what the checks run"]
        if any("checks run" in flag for flag in review.get("flags", []))
        else []
    )
    doubts += (
        ["its author's vendor reviewed it"]
        if review.get("vendor") in set(review.get("authors", [])) - {"human"}
        else []
    )
    reviews = [entry["record"] for entry in history.reviews(task, history.plan_entry(task))]
    text = prompts.render(
        task,
        "report",
        status=status,
        review=review,
        tests=tests,
        opinion=opinion,
        stop="" if is_finished else f"The task is at {step.state}. {step.reason}",
        doubts=doubts,
        risks=_risks(task, review),
        phases=history.phase_states(task, is_finished),
        stat=diff.stat,
        present=tests.get("present", []),
        rounds=[each for each in reviews if each != review and not verdict.review_passes(each)],
        exceptions=_exceptions(task, status),
        runs=task.journal.all("ran"),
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


def _risks(task: Task, review: Json) -> list[str]:
    risks = [
        f"DISPUTED {each['id']}: {each['problem']} The fixer says: {each['reason']} {each.get('result', '')}"
        for each in review.get("disputed", [])
    ]
    risks += [f"{verdict.describe(issue)} {issue.get('result', '')}" for issue in review.get("issues", [])]
    for key, label in (
        ("policy_violations", "Policy violation"),
        ("missing_tests", "Missing test"),
        ("poor_comments", "Poor comment"),
    ):
        risks += [f"{label}: {each}" for each in review.get(key, [])]
    for name, who in (("plan.json", "planner"), ("implementation.json", "implementer")):
        risks += [f"The {who} is uncertain: {each}" for each in task.records[name].get("uncertain", [])]
    asked = {
        str(issue["id"]): issue["problem"]
        for entry in task.journal.all("asked", stage="fix")
        for issue in entry["issues"]
    }
    rejected = [
        each for each in task.records["fix-report.json"].get("rejected", []) if str(each["id"]) in asked
    ]
    return risks + [
        f"Asked for, and not done: {asked[str(each['id'])]} The fixer says: {each['reason']}"
        for each in rejected
    ]


def _exceptions(task: Task, status: dict[str, str]) -> list[str]:
    created = task.records["task.md"]["created"][:19]
    refusals = [
        row
        for row in log.rows(task.repo)
        if row.get("branch") == task.repo.branch() and row["time"] >= created
    ]
    found = [f"Refused: [{row['rule']}] {row['path']}" for row in refusals if row["verdict"] == "deny"]
    found += map(str, facts.inspect(task, task.change, drafting=False).notices)
    found += [
        f"A person waived the {kind}: {task.records[f'{kind}-waived']['reason']}"
        for kind in status
        if status[kind] == "waived"
    ]
    found += [each["reason"] for each in task.journal.all("failed", for_a_person=True)]
    return list(dict.fromkeys(found + [each["text"] for each in task.journal.all("lost")]))
