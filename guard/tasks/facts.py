"""Gathers what `due` goes by, and words its answer as commands to paste."""

import functools
import os
import shlex

from guard import git, layout
from guard.errors import Declined
from guard.evidence import trees, verdict
from guard.evidence.change import Change
from guard.gates.inspection import Inspection
from guard.repo import Repo
from guard.rules import Finding
from guard.tasks import approval, branches, history
from guard.tasks.due import APPROVE, REPLAN, Facts, Step, Way, due
from guard.tasks.task import Task
from guard.util import documents
from guard.util.json_objects import Json
from guard.util.text import line, shell_word, unique

STAGE_OF = {"implementer": "implement", "fixer": "fix"}


def next_step(task: Task, retrying: bool = False) -> Step:
    """With `retrying`, a stage that could not finish is due again."""
    step = due(_gather(task, retrying))
    if step.stage:
        step.ways = [(step.stage,)]
    return step if step.ways else _final(task, step)


def declined(task: Task, what: str) -> Declined:
    """The error for a command that is out of order, with the command that is due."""
    step = next_step(task)
    where = f"task {task.id} is at {step.state}: {step.reason}".rstrip(": .")
    return Declined(f"{what} is out of order, since {where}.\nNext: {commands(task, step)[0]}")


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
    result = records["test-result.json"]
    review = records[history.review_name(task)]
    facts.breach = breach(task)
    facts.has_requests = bool(history.requests(task))
    facts.is_captured = task.journal.last("captured").get("change") == task.change.digest
    facts.tests = history.tests_status(task)
    facts.test_summary = result.get("summary", "")
    facts.is_fixable = result.get("fixable", False)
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
    return unique(each["provider"] for each in made)


def _obstacle(task: Task, retrying: bool) -> Step | None:
    if task.closed:
        return Step(task.closed, ways=["guard plan 'the next thing to do'"], is_decision=True)
    if task.base and task.has_landed:
        return Step("completed", "", f"it has reached {task.base.name}.", [("done",)], is_decision=True)
    if not task.is_here or not task.records["task.md"]:
        state = documents.load(task.file("state.json")).get("state", "created")
        ways: list[Way] = [shlex.join(["git", "switch", task.branch]), ("abandon",)]
        return Step(state, "", f"its records are on the branch {task.branch}.", ways)
    if task.reproduction():
        return Step("reviewing", "review", "a finding's test has yet to be removed.")
    failure = {} if retrying else history.failure(task)
    if failure:
        again = "run" if failure["stage"] == "fix" else failure["stage"]  # half a fix is tested first
        return Step(failure["state"], "", failure["reason"], failure["cure"] or [(again,)])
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
        return Step("blocked_context", "", f"{reason} No plan can reach all of them.", [REPLAN])
    return Step("blocked_context", "", reason, [_adding(needed)])


def _adding(names: list[str]) -> Way:
    return (*APPROVE, "--add", *map(Repo.here().typed, names))


def to_fix(review: Json) -> list[object]:
    """A review's medium and high issues or, if it has none, whatever else it holds against the change."""
    if blocking := verdict.blocking_issues(review):
        return [*(each for each in blocking if not each.get("misplaced")), *review["policy_violations"]]
    return [*review["policy_violations"], *review["missing_tests"], *review["issues"]]


def dispute(review: Json) -> str:
    """Why a failed review is for a person, and not for the fixer."""
    if review.get("disputed"):
        return "a finding is DISPUTED between the reviewer and the fixer."
    if review["verdict"] == "blocked":
        return "the reviewer leaves this to a person."
    if verdict.finds_nothing(review):
        return "the reviewer passes the change, but with little confidence."
    return "" if to_fix(review) else "the review fails, but names nothing to fix in a file that exists."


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
        rows = ["undo these changes, or pass them as a person.", *map(line, map(str, findings))]
        ways = _passing(task, findings)
        if {each.path for each in findings} <= approval.untracked(task).keys() - history.reported(task):
            rows.append(
                "No agent says that it wrote them. If they are yours, `guard approve` leaves them out."
            )
            ways.insert(0, APPROVE)
        return Step("blocked_policy", "", "\n".join(rows), [*ways, ("run",)])
    for key, size in _size(task).items():
        limit = task.settings["stop-conditions"][key]
        if size > limit and not task.records.is_only_for_review():
            reason = f"the change is too large: {size}, and stop-conditions.yaml has {key}: {limit}."
            return Step("blocked_policy", "", f"{reason} An approval starts a new count.", [APPROVE])
    return None


def _size(task: Task) -> dict[str, int]:
    """The files and lines that have changed since the last approval, or since this phase began."""
    seen = task.journal.last_of("approved", "phase").get("tree", "")
    start = seen if task.has_tree(seen) else task.start.commit
    fields = git.names(task.repo, "diff-tree", "-r", "--numstat", "-M", start, task.change.tree)
    rows = [field.split("\t", 2) for field in fields if "\t" in field]
    paths = {"", *task.change.paths}  # a rename's row has no path
    counted = [row for row in rows if row[2] in paths]
    texts = [row for row in counted if row[0] != "-" and not task.policy.is_generated(row[2])]
    lines = sum(int(added) + int(removed) for added, removed, _ in texts)
    return {"max_changed_files": len(counted), "max_diff_lines": lines}


def _passing(task: Task, findings: list[Finding]) -> list[Way]:
    """The command with which a person lets these changes pass. A secret cannot be allowed."""
    names = [each.path for each in findings if each.rule in ("scope", "protected")]
    if any(each.rule == "protected" for each in findings):
        return [task.in_folder(f"guard allow {' '.join(map(shell_word, names))}")]
    return [_adding(names)] if names else []


def evidence(task: Task) -> str:
    """A hash of what a report rests on."""
    allowances = [edit for edit in task.change.record_edits if layout.is_allowance(edit.path)]
    return documents.digest([task.change.digest, allowances, [task.records[name] for name in layout.RECORDS]])


def _final(task: Task, step: Step) -> Step:
    """The commands from a finished task to its merge."""
    if drafts := inspect(task, task.change, drafting=False).findings:
        reason = "a person reads the drafts, and allows them."
        return Step("waiting_human", "", reason, _passing(task, drafts), is_decision=True)
    is_committed = not uncommitted(task)
    if is_committed and branches.is_pushed(task.repo):
        return Step("waiting_human", "", "it is pushed, and awaits its merge.", [("done",)], is_decision=True)
    step.reason = f"read {os.path.relpath(task.file('final-report.md'))}, then decide."
    step.ways = [("push",), ("done",)]
    if not (task.is_queued or is_committed):
        step.ways.insert(0, task.in_folder(committing(task)))
    return step


def uncommitted(task: Task) -> list[trees.Edit]:
    """What HEAD lacks of the change and its records. Another branch's task may have left its own here."""
    ours = {"", task.id, *(each.task for each in task.others())}
    edits = trees.edits(task.repo, "HEAD", task.change.tree)
    return [edit for edit in edits if layout.task_file(edit.path)[0] in ours]


def committing(task: Task) -> str:
    """The command that commits the change and its records, and nothing else that is untracked."""
    untracked = {name.removesuffix("/") for name in trees.untracked(task.repo)}
    new = [edit.path for edit in uncommitted(task) if edit.path in untracked]
    add = "git add -A"
    if len(new) < len(untracked):
        names = [name for name in new if layout.task_file(name)[0] != task.id]
        add = "git add -u && " + shlex.join(["git", "add", "--", task.records.path(""), *names])
    return f"{add} && git commit -m {shlex.quote(task.records.title())}"
