"""Where a task stands and which stage comes next, worked out from its records and the present content."""

import os
import shlex
import shutil
from dataclasses import dataclass, field

from guard.evidence import verdict
from guard.evidence.change import Change
from guard.evidence.task import Task
from guard.util import documents, git
from steps.review import issues
from steps.testing import counts


@dataclass
class NextStep:
    """A task's state, the `stage` that can run with no person, and `commands` to paste, the best first."""

    state: str
    stage: str = ""
    reason: str = ""
    commands: list[str] = field(default_factory=list)
    is_decision: bool = False  # all is well, and the next move is a person's


def next_step(task: Task) -> NextStep:
    """Return the stop that the last stage logged or, with none, the step that the records call for."""
    if (stop := task.state.stop) and not task.has_landed:
        return NextStep(stop["state"], "", stop["reason"], stop["cure"], stop.get("is_gate", False))
    return from_records(task)


def from_records(task: Task) -> NextStep:
    """Work out the next step from the records and the work tree, ignoring any logged stop."""
    state = task.state
    records = task.records
    if state.closed:
        return NextStep(state.state, "", "", ["guard-steps plan 'the next thing to do'"], is_decision=True)
    if merged := landed(task):
        return merged
    if not records.has("task.md") or task.belongs_elsewhere():
        return _on_another_branch(task)
    if found := with_forged_record(task):
        return found
    if state.feedback or state.draft or not records.has("plan.json"):
        return _ready(task, "planning" if state.runs else "created", "plan")
    if records.is_only_for_review():
        return _without_approval(task)
    if fault := task.approval_fault():
        return NextStep(
            "plan_approval", "", f"the task {fault}.", [f"guard approve {task.id}"], is_decision=True
        )
    if state.attempts and not state.implemented:
        choices = [task.stage_command("choose", attempts=name) for name in state.attempts]
        again = task.stage_command("implement", attempts=",".join(state.attempts))
        return NextStep("waiting_human", "", "choose an attempt.", [*choices, again], is_decision=True)
    if not task.is_implemented():
        return _ready(task, "implementing", "implement")
    if state.fixing:
        return _ready(task, "fixing", "fix")
    return _before_the_report(task, task.change) or _report_or_decision(task, task.change)


def with_forged_record(task: Task, replaced_by: str = "") -> NextStep | None:
    """Stop if guard did not write one of the records, unless the stage `replaced_by` will replace it."""
    for name in task.forged():
        stage = {"plan.json": "plan", "review.json": "review", "test-result.json": "test"}.get(name)
        if stage == replaced_by:
            continue
        path = task.records.path(name)
        if name in ("task.md", "plan.json", "plan-approved"):
            command = f"guard approve {task.id}"
        elif stage:
            command = task.stage_command(stage)
        else:
            command = task.command("rm", path)
        return NextStep("blocked_policy", "", f"no stage wrote {path} as it is now.", [command])
    return None


def _on_another_branch(task: Task) -> NextStep:
    branch = task.state.branch
    if branch != task.repo.branch():
        return NextStep(
            task.state.state, "", f"it is on the branch {branch}.", [shlex.join(["git", "switch", branch])]
        )
    reason = "its records are not on this branch. Go on where they are, or close it."
    return NextStep(task.state.state, "", reason, [task.stage_command("abandon")])


def _ready(task: Task, state: str, stage: str, reason: str = "", *instead: str) -> NextStep:
    return NextStep(state, stage, reason, [task.stage_command(stage), *instead])


def landed(task: Task) -> NextStep | None:
    if not (task.base and task.has_landed):
        return None
    return NextStep("completed", "", f"it has reached {task.base.name}.", [task.stage_command("done")], True)


def _without_approval(task: Task) -> NextStep:
    """A task that `review` made can be tested and reviewed. Only an approval lets a fixer write."""
    approve = f"guard approve {task.id}"
    if not (found := _before_the_report(task, task.change)):
        reason = "the review and the tests passed. They count in CI once a person approves the files."
        return NextStep(
            "plan_approval", "", reason, [approve, task.stage_command("abandon")], is_decision=True
        )
    if found.stage in ("test", "review"):
        return found
    reason = (
        f"{found.reason or 'the review needs changes.'} Fix that, or approve the files to go on as a task."
    )
    return NextStep("plan_approval", "", reason, [task.stage_command("run"), approve])


def _before_the_report(task: Task, change: Change) -> NextStep | None:
    """Choose what is due before the report. A review of this very content, passed or failed, counts first.

    Without one the cheapest comes first: the formatter, the tests, the review, and a test by hand last.
    """
    status = verdict.review_status(task.records, change)
    if status in verdict.GOOD:
        return _next_for_the_tests(task, change)
    if status == "failed" and not issues.fixer_has_answered(task.state.last_review or {}):
        return _after_a_failed_review(task)
    if task.state.formatted != change.digest and not task.records.is_only_for_review():
        return _ready(task, "reviewing", "capture-diff")
    review = _ready(task, "reviewing", "review")
    is_by_hand = task.settings.file("routing")["roles"].get("tester", {}).get("provider") == "human"
    if is_by_hand:
        return review
    return _next_for_the_tests(task, change) or review


def _after_a_failed_review(task: Task) -> NextStep:
    waive = waive_command(task, "review", "I judged the findings myself")
    if reason := issues.for_a_person(task.records.review()):
        replan = task.stage_command("plan", feedback="what to do differently")
        return NextStep("rejected_review", "", f"{reason}.", [waive, replan])
    return _out_of_rounds(task, "the review needs changes", waive) or _ready(task, "fixing", "fix")


def _next_for_the_tests(task: Task, change: Change) -> NextStep | None:
    status = verdict.tests_status(task.records, change, task.settings)
    if status != "failed":
        return None if status in verdict.GOOD else _ready(task, "testing", "test")
    result = task.records.test_result()
    waive = waive_command(task, "tests", "I checked this myself")
    again = task.stage_command("test")
    if result["summary"] == counts.NO_TEST:  # running them again would find none either
        return NextStep("failed_test", "", result["summary"], [waive, again])
    if not result.get("fixable"):
        return NextStep("failed_test", "", result["summary"], [again, waive] if result["checks"] else [waive])
    spent = _out_of_rounds(task, "the tests fail", waive)
    return spent or _ready(task, "failed_test", "fix", result["summary"], again, waive)


def _out_of_rounds(task: Task, reason: str, waive: str) -> NextStep | None:
    cap = task.risk_settings()["max_fix_rounds"]
    if task.state.rounds < cap:
        return None
    commands = [f"guard approve {task.id}", waive] if cap else [waive]
    return NextStep("max_retry_exceeded", "", f"{reason} after {cap} fix round(s).", commands)


def _report_or_decision(task: Task, change: Change) -> NextStep:
    if task.state.reported != evidence_digest(task, change) or not task.records.has("final-report.md"):
        return _ready(task, "final_review", "report")
    commands = [f"guard push {task.id}", task.stage_command("done")]
    is_committed = not git.edits(task.repo.root, "HEAD", change.tree)
    if is_committed and git.is_pushed(task.repo.root):
        return NextStep(
            "waiting_human", "", "it is pushed, and waits to be merged.", commands[1:], is_decision=True
        )
    if _can_open_a_pull_request(task):
        commands.insert(1, f"guard push {task.id} --pr")
    if not is_committed and not task.state.queued:
        commands.insert(
            0, f"{task.command('git', 'add', '-A')} && git commit -m {shlex.quote(task.records.title())}"
        )
    needs_person = task.risk_settings()["require_human_approval"]
    needs_person = needs_person or (task.state.opinion or {}).get("verdict", "pass") != "pass"
    reason = f"read {os.path.relpath(task.file('final-report.md'))}, then decide."
    return NextStep("waiting_human" if needs_person else "completed", "", reason, commands, is_decision=True)


def _can_open_a_pull_request(task: Task) -> bool:
    if not task.base or task.base.is_branch(task.state.branch) or task.state.push_to:
        return False
    return bool(shutil.which("gh")) and any("github" in url for url in git.remote_urls(task.repo.root)[0])


def waive_command(task: Task, kind: str, reason: str) -> str:
    return shlex.join(["guard", "waive", kind, task.id, "--reason", reason])


def evidence_digest(task: Task, change: Change) -> str:
    """Hash what a report rests on: the change, its records, and other tasks' plans in the change."""
    names = ("plan-approved", "review.json", "test-result.json", "review-waived", "tests-waived")
    others = [edit for edit in change.record_edits if edit.path.endswith("/plan.json")]
    others = [edit for edit in others if edit.path != task.records.path("plan.json")]
    return documents.digest([change.digest, *map(task.records.text, names), *others])
