"""`review`: a fresh, read-only session from another vendor judges the change. guard softens nothing."""

import re
from os.path import lexists, normpath, realpath

from guard import git, person, rules
from guard.evidence import checks, verdict
from guard.evidence.change import Change
from guard.sandbox import choice
from guard.tasks import history, views
from guard.tasks.due import APPROVE, WAIVE_REVIEW
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import paths
from guard.util.json_objects import Json
from guard.util.text import shorten
from steps.diff import Diff
from steps.roles import routing, runner
from steps.roles.watch import Watch
from steps.stages import capture_diff, test

LEVEL = r"(?i)(very )?(low|medium|high)|(100|\d?\d|\d?\d?\.\d+)(e-\d+)? ?%?"


def run(task: Task) -> bool:
    diff = capture_diff.capture(task)
    if not diff:
        return False
    if history.phases_left(task):
        diff = Diff(task, history.phase_change(task))
    limit = task.settings.limits()["diff_max_characters"]
    if len(diff.text) > limit:
        reason = f"the diff has over {limit:,} characters, and is never reviewed in part."
        raise Stop(
            "blocked_context", f"{reason} Split the task, or read it yourself.", task.command(*WAIVE_REVIEW)
        )
    if person.agent_marker():
        _limit_retries(task)
    name = history.review_name(task)
    earlier = history.last_review(task).get("record", {})
    rejections = history.rejections(task)
    subject = {"plan": task.records.plan_hash(), "change": task.change.digest}
    task.record(name, {})  # so that no pass outlives a review that fails to finish
    review = _ask(task, diff, earlier, rejections)
    review["disputed"] = _disputes(task, review, earlier, rejections)
    task.record(name, task.redact(review) | subject)
    views.show_review(task)
    return verdict.review_passes(review)


def check_confidence(answer: Json, is_last: bool) -> str:
    given = str(answer.get("confidence", "high")).strip()
    return "" if re.fullmatch(LEVEL, given) else f"`confidence` must be a number from 0 to 1, not {given!r}."


def _ask(task: Task, diff: Diff, earlier: Json, rejections: dict[str, str]) -> Json:
    """The reviewer's answer, with what guard adds for the record. A second try cannot drop a real finding."""
    comments = dict(enumerate(diff.comments(), 1))
    tries: list[Json] = []

    def check(answer: Json, is_last: bool) -> str:
        tries.append(answer)
        placed = [issue for issue in verdict.blocking_issues(answer) if issue.get("file")]
        ghosts = [issue for issue in placed if not diff.holds(issue["file"])]
        for issue in ghosts:
            issue["misplaced"] = True
        if skipped := comments.keys() - {each["n"] for each in answer["comments"]}:
            return f"it skips the comment line(s) {sorted(skipped)}. `comments` needs an entry for each."
        if ghosts and not is_last and answer["verdict"] != "blocked":
            return f"the file {ghosts[0]['file']} does not exist. Name files as the diff does."
        return check_confidence(answer, is_last)

    seen = task.journal.last("ran", role="reviewer", outcome="answered").get("tree", "")
    added = {"flags": diff.flags(), "authors": sorted(routing.authors(task))}
    values = {
        "diff": diff,
        "comments": "\n".join(f"{n}. {each}" for n, each in comments.items()),
        "earlier": earlier.get("issues"),
        "since": earlier.get("change") not in (None, task.change.digest)
        and task.has_tree(seen)
        and Diff(task, Change(task.repo, seen, task.change.tree)).text,
        "rejections": rejections,
        "tests": history.tests_status(task),
    }
    review = runner.ask(task, "reviewer", values | added, check)
    raised = {str(issue["id"]) for issue in review["issues"]}
    dropped = [each for each in verdict.blocking_issues(tries[0]) if str(each["id"]) not in raised]
    review["issues"] += [each for each in dropped if not each.get("misplaced")]
    review["policy_violations"] = review["policy_violations"] or tries[0]["policy_violations"]
    poor = {each["n"] for each in review["comments"] if not each["ok"]}
    review["poor_comments"] = [str(each) for n, each in comments.items() if n in poor]
    return review | added | {"not_reviewed": diff.not_reviewed}


def _disputes(task: Task, review: Json, earlier: Json, rejections: dict[str, str]) -> list[Json]:
    """The findings that the fixer rejected and the reviewer raises again. One that a test proves stands."""
    proofs = {str(each["id"]): each.get("reproduction") for each in earlier.get("issues", [])}
    reasons = {each["id"]: each["reason"] for each in earlier.get("disputed", [])} | rejections
    found = []
    for issue in verdict.blocking_issues(review):
        key = str(issue["id"])
        if key not in reasons:
            continue
        proof = issue.get("reproduction") or proofs.get(key) or {}
        result, output = _reproduce(task, proof) if proof.get("path") and proof.get("content") else ("", "")
        if output:
            issue |= {"reproduction": proof, "result": result, "output": output}
        else:
            found.append({"id": key, "problem": issue["problem"], "reason": reasons[key], "result": result})
    return found


def _reproduce(task: Task, proof: Json) -> tuple[str, str]:
    """Run the checks with a finding's test. Says what happened and, if it proves the finding, the output."""
    name = normpath(proof["path"])
    if not _is_new_and_ordinary(task, name):
        return f"Its test {name} was not run: that is no new, ordinary file of the project.", ""
    confined = [check for check in checks.load(task.repo) if check.is_confined and not check.is_format]
    if not confined or choice.for_checks(task.repo) != choice.WRAPPER:
        return f"Its test {name} was not run, since no sandbox would confine it.", ""

    def failures() -> str:
        runs = [test.run_check(task, check) for check in confined]
        return "".join(run.log for run in runs if run.failure)

    watch = Watch(task, "a finding's test")
    task.journal.add("reproducing", path=name, content=proof["content"])
    try:
        paths.write(task.repo.path(name), proof["content"])
        output = failures()
    finally:
        task.remove_reproduction()
    fails_anyway = output and failures()
    watch.end()
    watch.require_no_incident()
    if fails_anyway or not output:
        return f"The checks {'fail without' if output else 'pass with'} its test {name}.", ""
    return f"The checks fail only with its test {name}, which guard has removed again.", shorten(output, 6000)


def _is_new_and_ordinary(task: Task, name: str) -> bool:
    path = task.repo.path(name)
    if paths.relative(realpath(path), task.root) != name or {".git", ".ai"} & set(name.lower().split("/")):
        return False
    is_guarded = rules.judge_change(name, task.policy, [], False) or git.ignored(task.repo, [name])
    return not (is_guarded or lexists(path))


def _limit_retries(task: Task) -> None:
    """Stop an agent from repeating a failed review in the hope of a pass."""
    reviews = [entry["record"] for entry in history.reviews(task, history.count_start(task))]
    failed = [review["change"] for review in reviews if not verdict.review_passes(review)]
    is_repeat = task.change.digest in failed and not history.rejections(task)
    if is_repeat or len(failed) > task.risk_settings["max_fix_rounds"]:
        reason = "an agent may not just ask again: this change has failed its review, so a person decides."
        raise Stop("rejected_review", reason, task.command(*APPROVE), task.command(*WAIVE_REVIEW))
