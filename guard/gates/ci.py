"""`guard check`: a range of commits, by the base's policy, with the evidence of each task in it."""

import os

from guard import git, layout
from guard.errors import GuardError
from guard.evidence import base, harness, landing, trees, verdict
from guard.evidence.change import Change
from guard.evidence.records import Records
from guard.gates import vouching
from guard.gates.inspection import Inspection
from guard.repo import Repo
from guard.util.json_objects import Json
from guard.util.text import shell_word, unique

PROBLEMS = {"missing": "is missing", "stale": "was made for other content", "failed": "is not a pass"}


def check_range(repo: Repo, named: str | None, require_task: bool, head: str = "") -> Inspection:
    if git.run(repo, "rev-parse", "--is-shallow-repository") == "true":
        raise GuardError(f"this clone is shallow, so the range cannot be seen. Run {base.FETCH_ALL}.")
    event = vouching.event()
    queue = event.get("merge_group", {}).get("base_ref", "").replace("refs/heads/", "origin/")
    target = base.require(repo, named or queue)
    head = head or _own_head(repo, event)
    fork = base.merge_base(repo, target.commit, head)
    if not fork:
        raise GuardError(f"this branch shares no history with {target.name}. Name another --base.")
    change = Change(repo, fork, head)
    inspection = Inspection(change, target.commit, target.name)
    voucher = vouching.find(inspection, event)
    checked = _examine(inspection, require_task and not voucher)
    inspection.judge_history(trees.edits_by_commit(repo, head, f"^{target.commit}"))
    inspection.judge_messages(head, f"^{target.commit}")
    inspection.summary = f"Checked {len(change.edits)} changed path(s) against {target.name}."
    if voucher:
        vouching.apply(inspection, voucher)
    if "merge_group" in event:  # its pull requests were judged already
        inspection.findings = [finding for finding in inspection.findings if finding.rule == "secret"]
        inspection.notices = []
        inspection.summary += " In a merge queue only secrets count. No task was checked."
        return inspection
    inspection.require_usable_policy()
    if fork == head or not (change.edits or change.record_edits or inspection.findings or voucher):
        raise GuardError(
            f"nothing differs from {target.name}, so there is nothing to judge. "
            "Commit the change on a branch of its own, or give the check another --base."
        )
    inspection.summary += f" Task checked: {', '.join(checked)}." if checked else " No task was checked."
    if inspection.findings and any(map(layout.is_record, trees.untracked(repo))):
        inspection.summary += " Records that are not committed do not count: `git add -A`, and commit."
    return inspection


def _own_head(repo: Repo, event: Json) -> str:
    """A pull request's own head, where CI has checked out its trial merge."""
    head, *parents = git.run(repo, "rev-list", "--parents", "-1", "HEAD", "--").split()
    on_gitlab = os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
    named = event.get("pull_request", {}).get("head", {}).get("sha", on_gitlab)
    return parents[1] if parents[1:] == [named] else head


def _examine(inspection: Inspection, require_task: bool) -> list[str]:
    """Judge the change by the evidence and the scopes of its tasks. Returns those that were checked."""
    change = inspection.change
    tasks = change.tasks()
    identities = {each.task: each.identity() for each in tasks if each["task.md"]}
    spent = landing.landed(change.repo, identities, inspection.base)
    live = [each for each in tasks if each.task not in spent and change.edits]
    for records in live:
        if fault := inspection.approval_fault(records):
            message = f"task {records.task} {fault}. Run `guard approve {shell_word(records.task)}`."
            inspection.refuse("evidence", records.path("plan-approved"), message)
    if described := [records for records in live if records["task.md"]]:
        _examine_passes(inspection, described)
    if not tasks and require_task and not all(map(inspection.is_adopted, change.paths)):
        cure = "Run `guard run` and `guard approve`, or give the pull request the label `no-task`."
        inspection.refuse("evidence", "", f"this change has no task. {cure}")
    if spent and not live and inspection.unmerged.intersection(change.paths):
        message = "this task has landed in the base already. Bring the base in, and start a new task."
        inspection.refuse("evidence", tasks[0].path("task.md"), message)
    scopes = [records.scope() for records in live if records["plan.json"] or records["plan-approved"]]
    inspection.judge(change.edits, scopes)
    return [records.task for records in live]


def _examine_passes(inspection: Inspection, tasks: list[Records]) -> None:
    """One task's review and tests cover the whole change: one that failed it, or else the newest."""
    change = inspection.change
    reviewed = [each for each in tasks if verdict.review_status(each, change) not in ("missing", "stale")]
    failed = [each for each in reviewed if verdict.review_status(each, change) == "failed"]
    records = max(failed or reviewed or tasks, key=lambda each: each["task.md"]["created"])
    review = verdict.review_status(records, change)
    tests = verdict.tests_status(records, change, inspection.settings)
    for kind, name, status in (("review", "review.json", review), ("tests", "test-result.json", tests)):
        waiver = records[f"{kind}-waived"] if status == "waived" else {}
        fault = inspection.signature_fault(waiver) if waiver else ""
        problem = f"has a waiver that {fault}" if fault else PROBLEMS.get(status)
        if problem:
            task = shell_word(records.task)
            message = (
                f"the {kind.removesuffix('s')} record of task {task} {problem}. Run `guard run {task}`; "
                f"a person may `guard waive {kind} {task} --reason TEXT` instead."
            )
            inspection.refuse("evidence", records.path(name), message)
        elif waiver:
            message = f"a person waived the {kind} of task {records.task}: {waiver['reason']}"
            inspection.note("waiver", records.path(f"{kind}-waived"), message)
    if review == "passed":
        for path in records["review.json"].get("not_reviewed", []):
            inspection.note("not-reviewed", path, "the reviewer was not shown it. Check it yourself.")
    if tests == "passed":
        for name in verdict.flaky_checks(records):
            message = f"the check `{name}` is flaky: it failed, and then passed."
            inspection.note("flaky", records.path("test-result.json"), message)
    commands = [check["command"] for check in records["test-result.json"].get("checks", [])]
    for path in harness.changed(change, commands):
        inspection.note("checks", path, harness.MESSAGE)


def forecast(repo: Repo, head: str) -> list[str]:
    """What this project's CI will say of a commit, and each finding and notice."""
    names = [*trees.versions(repo, "-r", head, ".github/workflows"), ".gitlab-ci.yml"]
    jobs = [text for text in git.files_at(repo, head, names).values() if b"guard check" in text]
    who = "CI" if jobs else "No CI job here runs guard. `guard check`"
    try:
        inspection = check_range(repo, None, any(b"--require-task" in text for text in jobs), head)
    except GuardError as error:
        return [f"{who} will not judge this: {str(error).partition('. ')[0]}."]
    findings = inspection.findings
    outcome = f"will FAIL, with {len(findings)} finding(s):" if findings else "will pass."
    return unique([f"{who} {outcome}", *map(str, findings + inspection.notices)])
