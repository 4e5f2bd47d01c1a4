"""`review`: a fresh, read-only session from another vendor judges the change. guard softens nothing."""

import re
from os.path import lexists, normpath, realpath

from guard import git, person, rules
from guard.evidence import checks, trees, verdict
from guard.sandbox import choice
from guard.tasks import branches, history, views
from guard.tasks.due import APPROVE, WAIVE_REVIEW
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import paths
from guard.util.json_objects import Json
from guard.util.text import shorten
from steps import stage
from steps.diff import Diff
from steps.roles import routing, runner
from steps.roles.watch import Watch
from steps.stages import capture_diff, test


def run(task: Task) -> bool:
    diff = capture_diff.capture(task)
    if not diff:
        return False
    if history.phases_left(task):
        diff = Diff(task, history.phase_change(task))
    if len(diff.text) > (limit := task.settings.limits()["diff_max_characters"]):
        reason = f"the diff has over {limit:,} characters, and is never reviewed in part. Split the task, or read it yourself."
        raise Stop("blocked_context", reason, task.command(*WAIVE_REVIEW))
    if person.agent_marker():
        _limit_retries(task)
    name = history.review_name(task)
    earlier, rejections = history.last_review(task), history.rejections(task)
    subject = {"plan": task.records.plan_hash(), "change": task.change.digest}
    task.record(name, {})  # so that no pass outlives a review that fails to finish
    review = _ask(task, diff, earlier, rejections)
    review["disputed"] = _disputes(task, review, earlier.get("record", {}), rejections)
    task.record(name, task.redact(review) | subject)
    if verdict.review_passes(review) or not person.agent_marker():
        views.show_review(task)
    return verdict.review_passes(review)


def check_confidence(answer: Json, is_last: bool) -> str:
    given = str(answer.get("confidence", "high")).strip()
    is_level = re.fullmatch(r"(?i)(very )?(low|medium|high)|\d*\.?\d+(e-\d+)? ?%?", given) and not re.match(
        r"10[1-9]|1[1-9]\d|[2-9]\d\d", given
    )
    return "" if is_level else f"`confidence` is {given!r}, and must be a number from 0 to 1."


def _ask(task: Task, diff: Diff, earlier: Json, rejections: dict[str, str]) -> Json:
    """The reviewer's answer, with what guard adds for the record. A second try cannot drop a real finding."""
    comments = diff.comments()
    tries: list[Json] = []

    def check(answer: Json, is_last: bool) -> str:
        tries.append(answer)
        ghosts = [
            issue
            for issue in verdict.blocking_issues(answer)
            if issue.get("file") and not diff.holds(issue["file"])
        ]
        for issue in ghosts:
            issue["misplaced"] = True
        if skipped := set(range(1, len(comments) + 1)) - {each["n"] for each in answer["comments"]}:
            return f'it skips the comment line(s) {sorted(skipped)}. `comments` needs one such as {{"n": {min(skipped)}, "ok": true}} for each.'
        if ghosts and not is_last:
            return f"the file {ghosts[0]['file']} does not exist. Name files as the diff does."
        return check_confidence(answer, is_last)

    seen = task.journal.last("ran", role="reviewer", outcome="answered").get("tree", "") if earlier else ""
    since = (
        trees.patch(task.repo, seen, diff.change.tree, "--", ".", ":!.ai/tasks")
        if seen and task.has_tree(seen)
        else ""
    )
    is_tested = history.tests_status(task) in ("passed", "failed")
    result = task.records["test-result.json"]
    added = {"flags": diff.flags(), "authors": sorted(routing.authors(task))}
    values = {
        "diff": diff,
        "comments": "\n".join(f"{n}. {each}" for n, each in enumerate(comments, 1)),
        "earlier": earlier.get("record", {}).get("issues"),
        "since": since,
        "rejections": rejections,
        "tests": f"{result['status']}: {result['summary']}"
        if is_tested
        else "The tests have not run on this change.",
    }
    review = runner.ask(task, "reviewer", values | added, check)
    raised = {str(issue["id"]) for issue in review["issues"]}
    review["issues"] += [
        each
        for each in verdict.blocking_issues(tries[0])
        if str(each["id"]) not in raised and not each.get("misplaced")
    ]
    review["policy_violations"] = review["policy_violations"] or tries[0]["policy_violations"]
    poor = [
        str(comments[each["n"] - 1])
        for each in review["comments"]
        if not each["ok"] and 0 < each["n"] <= len(comments)
    ]
    return review | added | {"poor_comments": poor, "not_reviewed": diff.not_reviewed}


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
    """Run the checks with a finding's test. Returns the result in words and, if they fail only with it, their output."""
    name = normpath(proof["path"].replace("\0", ""))
    path = task.repo.path(name)
    is_inside = paths.relative(realpath(path), task.root) == name and not {".git", ".ai"} & set(
        name.lower().split("/")
    )
    if (
        not is_inside
        or lexists(path)
        or rules.judge_change(name, task.policy, [], False)
        or git.ignored(task.repo, [name])
    ):
        return f"Its test {name} was not run: that is no new, ordinary file of the project.", ""
    applying = [check for check in checks.load(task.repo) if not check.is_format]
    if choice.for_checks(task.repo) != choice.WRAPPER or not any(check.is_confined for check in applying):
        return f"Its test {name} was not run, since no sandbox would confine it.", ""

    def failures() -> str:
        runs = [
            test.run_check(task, check, routing.routes(task, "tester")[0].timeout)
            for check in applying
            if check.is_confined
        ]
        return "".join(run["log"] for run in runs if run["failed"])

    log = paths.text(task.file("test.log"))
    watch = Watch(task, "a finding's test")
    task.journal.add("reproducing", path=name, content=proof["content"])
    try:
        paths.write(path, proof["content"])
        output = failures()
    except OSError as error:
        return f"Its test {name} could not be written: {error.strerror}.", ""
    finally:
        stage.remove_reproduction(task)
    fails_anyway = output and failures()
    task.write("test.log", log)
    watch.require_no_incident(may_write=True)
    if fails_anyway or not output:
        return f"The checks {'fail without' if output else 'pass with'} its test {name}.", ""
    return f"The checks fail only with its test {name}, which guard has removed again.", shorten(output, 6000)


def _limit_retries(task: Task) -> None:
    """Stop an agent from repeating a failed review in the hope of a pass, under any of the branch's tasks."""
    tasks = [Task(task.repo, name) for name in branches.tasks_of(task.repo)]
    reviews = [
        entry["record"] for each in tasks for entry in history.reviews(each, history.count_start(each))
    ]
    failed = [review for review in reviews if not verdict.review_passes(review)]
    is_repeat = task.change.digest in [review["change"] for review in failed] and not history.rejections(task)
    if is_repeat or len(failed) > task.risk_settings["max_fix_rounds"]:
        reason = "an agent may not just ask again: this change has failed its review, so a person decides."
        raise Stop("rejected_review", reason, task.command(*WAIVE_REVIEW), task.command(*APPROVE))
