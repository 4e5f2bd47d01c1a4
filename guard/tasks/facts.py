"""Gathers what `due` goes by, and words its answer as commands to paste."""

import dataclasses
import functools
import os
import shlex

from guard import git, layout
from guard.evidence import trees, verdict
from guard.evidence.change import Change
from guard.gates.inspection import Inspection
from guard.repo import Repo
from guard.rules import Finding
from guard.tasks import branches, history
from guard.tasks.due import APPROVE, REPLAN, Facts, Step, Way, due
from guard.tasks.task import Task
from guard.util import documents
from guard.util.json_objects import Json
from guard.util.text import line, unique

STAGE_OF = {"implementer": "implement", "fixer": "fix"}


def next_step(task: Task, retrying: bool = False) -> Step:
    """With `retrying`, a stage that could not finish is due again."""
    step = due(_gather(task, retrying))
    if step.stage:
        return dataclasses.replace(step, ways=step.ways or [(step.stage,)])
    return step if step.ways else _final(task, step)


def commands(task: Task, step: Step) -> list[str]:
    return [way if isinstance(way, str) else task.command(*way) for way in step.ways]


def _gather(task: Task, retrying: bool) -> Facts:
    records = task.records
    facts = Facts(obstacle=_obstacle(task, retrying), has_run=bool(task.journal.last("started")))
    facts.has_plan = bool(records["plan.json"]) and not history.plan_request(task)
    facts.approval_fault = task.approval_fault()
    facts.is_unplanned = records.is_only_for_review()
    if facts.obstacle or not facts.has_plan or (facts.approval_fault and not facts.is_unplanned):
        return facts
    facts.attempts = attempts(task)
    facts.request = _request(task)
    facts.is_implemented = history.is_implemented(task)
    if not facts.is_implemented:
        return facts
    change = task.change
    result = records["test-result.json"]
    review = records[history.review_name(task)]
    facts.breach = breach(task)
    facts.has_requests = bool(history.requests(task))
    facts.is_captured = task.journal.last("captured").get("change") == change.digest
    facts.tests = history.tests_status(task)
    facts.test_summary = result.get("summary", "")
    facts.is_fixable = result.get("fixable", False)
    facts.is_tested_by_hand = task.settings["routing"]["roles"].get("tester", {}).get("provider") == "human"
    facts.review = history.review_status(task)
    facts.dispute = dispute(review) if review else ""
    facts.awaits_rebuttal = bool(history.rejections(task))
    facts.rounds = history.rounds(task)
    facts.cap = task.risk_settings["max_fix_rounds"]
    facts.phases_left = history.phases_left(task)
    report = task.journal.last("reported")
    facts.is_reported = report.get("evidence") == evidence(task) and task.has("final-report.md")
    doubts = verdict.flaky_checks(records) or report.get("opinion", {}).get("verdict", "pass") != "pass"
    facts.needs_person = bool(task.risk_settings["require_human_approval"] or doubts)
    return facts


def attempts(task: Task) -> list[str]:
    made = task.journal.all("attempt", history.plan_entry(task))
    return [] if task.attempt else unique(each["provider"] for each in made)


def _obstacle(task: Task, retrying: bool) -> Step | None:
    if task.closed:
        return Step(task.closed, ways=["guard plan 'the next thing to do'"], is_decision=True)
    if task.base and task.has_landed:
        return Step("completed", "", f"it has reached {task.base.name}.", [("done",)], is_decision=True)
    if not task.is_here or not task.records["task.md"]:
        state = documents.load(task.file("state.json")).get("state", "created")
        return Step(
            state,
            "",
            f"its records are on the branch {task.branch}.",
            [shlex.join(["git", "switch", task.branch]), ("abandon",)],
        )
    failure = {} if retrying else history.failure(task)
    if failure:
        ways = failure["cure"] or [(failure["stage"],)]
        return Step(failure["state"], "", failure["reason"], ways, failure.get("is_gate", False))
    return None


def _request(task: Task) -> Step | None:
    run = history.unfinished_answer(task)
    if not run:
        return None
    if question := run["answer"].get("question"):
        way = (STAGE_OF[run["role"]], "--feedback", "your answer")
        return Step("blocked_context", "", f"the {run['role']} asks: {question}", [way])
    needed = run["answer"]["needs_files"]
    if task.journal.last("approved", run):
        return None
    reason = f"the {run['role']} needs files outside the plan: {', '.join(needed)}."
    if any(name.startswith(("/", "~", "../")) or task.policy.secrets.matches(name) for name in needed):
        return Step(
            "blocked_context", "", f"{reason} No plan reaches a secret or leaves the repository.", [REPLAN]
        )
    return Step("blocked_context", "", reason, [(*APPROVE, "--add", *map(Repo.here().typed, needed))])


def dispute(review: Json) -> str:
    """Why a failed review is for a person, and not for the fixer."""
    blocking = verdict.blocking_issues(review)
    if review.get("disputed"):
        return f"DISPUTED between the reviewer and the fixer: {', '.join(each['id'] for each in review['disputed'])}."
    if review["verdict"] == "blocked":
        return "the reviewer leaves this to a person."
    if verdict.finds_nothing(review):
        return "the reviewer passes the change, but with little confidence."
    return (
        "each finding names a file that does not exist."
        if blocking and all(each.get("misplaced") for each in blocking)
        else ""
    )


@functools.lru_cache(maxsize=8)
def inspect(task: Task, change: Change, drafting: bool = True) -> Inspection:
    """Judge a change by the rules of `guard check`. While `drafting`, a draft needs no allowance yet."""
    inspection = Inspection(change, task.start.policy, "the base")
    inspection.masker = task.masker
    inspection.judge(change.edits, task.scopes(), drafting)
    return inspection


def breach(task: Task) -> Step | None:
    """The rules that the change breaks, or the limit on size that it has passed since a person saw it."""
    if findings := inspect(task, task.change).findings:
        reason = "\n".join(
            ["undo these changes, or pass them as a person.", *(line(str(each)) for each in findings)]
        )
        return Step("blocked_policy", "", reason, [*_passing(task, findings), ("run",)])
    seen = task.journal.latest(task.journal.last("approved"), history.phase_entry(task)).get("tree")
    limits = task.settings["stop-conditions"]
    new = seen if seen and task.has_tree(seen) else task.start.commit
    rows = [
        row.split("\t", 2)
        for row in git.names(task.repo, "diff-tree", "-r", "--numstat", "-M", new, task.change.tree)
    ]
    paths = set(task.change.paths)
    counted = [row for row in rows if len(row) == 3 and (row[2] in paths or not row[2])]
    lines = sum(
        int(added) + int(gone)
        for added, gone, path in counted
        if added != "-" and not task.policy.is_generated(path)
    )
    for key, size in (("max_changed_files", len(counted)), ("max_diff_lines", lines)):
        if size > limits[key] and not task.records.is_only_for_review():
            reason = f"the change is too large: {size}, and stop-conditions.yaml has {key}: {limits[key]}."
            return Step("blocked_policy", "", reason, [APPROVE])
    return None


def _passing(task: Task, findings: list[Finding]) -> list[Way]:
    """The command with which a person lets these changes pass. A secret cannot be allowed."""
    names = [each.path for each in findings if each.rule in ("scope", "protected")]
    if any(each.rule == "protected" for each in findings):
        return [
            task.in_folder("guard", "allow", *(f"./{name}" if name[0] == "-" else name for name in names))
        ]
    return [(*APPROVE, "--add", *map(Repo.here().typed, names))] if names else []


def evidence(task: Task) -> str:
    """A hash of what a report rests on."""
    allowances = [edit for edit in task.change.record_edits if layout.is_allowance(edit.path)]
    return documents.digest([task.change.digest, allowances, [task.records[name] for name in layout.RECORDS]])


def _final(task: Task, step: Step) -> Step:
    """The commands from a finished task to its merge."""
    root = task.root
    if drafts := inspect(task, task.change, drafting=False).findings:
        return Step(
            "waiting_human", "", "a person reads the drafts, and allows them.", _passing(task, drafts), True
        )
    is_committed = not trees.edits(root, "HEAD", task.change.tree)
    if is_committed and branches.is_pushed(task.repo):
        return Step(
            "waiting_human", "", "it is pushed, and waits to be merged.", [("done",)], is_decision=True
        )
    ways: list[Way] = [("push",), ("done",)]
    if not is_committed and not task.is_queued:
        theirs = [f":!{name}" for name in task.present()]
        add = task.in_folder("git", "add", "-A", *(["--", ".", *theirs] if theirs else []))
        ways.insert(0, f"{add} && git commit -m {shlex.quote(task.records.title())}")
    return Step(
        step.state, "", f"read {os.path.relpath(task.file('final-report.md'))}, then decide.", ways, True
    )
