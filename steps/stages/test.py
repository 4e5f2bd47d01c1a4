"""`test`: runs the project's checks, and binds the result to the tree that they ran on."""

import os
import re
import shlex
from typing import cast

from guard.errors import GuardError
from guard.evidence import edited, verdict
from guard.evidence.change import Change
from guard.evidence.redact import Redactor
from guard.evidence.shapes import CheckResult, TestResult
from guard.evidence.task import Task
from guard.machine import scratch
from guard.observe import changes
from guard.util import git, screen
from guard.util.text import shorten
from steps.review.diff import Diff
from steps.roles import packet, routing, watch
from steps.roles.ask import ask
from steps.running import process
from steps.running.progress import open_log
from steps.running.sandbox import Shell
from steps.stages import capture_diff
from steps.stop import Stop
from steps.testing import checks, counts
from steps.testing.checks import Check

NO_CODE = re.compile(r"^\.(ai|claude|codex|cursor|gemini)/|\.md$")  # an agent's notes and settings
NOT_FOUND = 127  # the shell's exit code for a missing program


def run(task: Task) -> bool:
    diff = _what_is_tested(task)
    task.delete_outdated("test-result.json")
    task.log("tests started", fixing=None)
    subject = TestResult(change=diff.change.digest, tree=diff.change.tree_digest)
    every = checks.load(task.repo)
    configured = [check for check in every if not check.is_format]
    route = routing.routes(task, "tester")[0]
    if route.provider == "human":
        result = _test_by_hand(task, diff, configured, subject)
    elif configured:
        formatters = [check for check in every if check.name in task.state.failed_formatters]
        result = _run_checks(task, diff.change, configured + formatters, route.timeout)
    else:
        hint = f"Add one, or set this change's tests aside with `guard waive tests {task.id} --reason TEXT`."
        raise GuardError(f"{checks.FILE} has no check: a `##` heading with a command under it. {hint}")
    task.record("test-result.json", result | subject)
    screen.say(f"Tests {result['status']}: {result['summary']}")
    return result["status"] == "passed"


def _test_by_hand(task: Task, diff: Diff, configured: list[Check], subject: TestResult) -> TestResult:
    prompt = packet.tester(task, diff, [check.command for check in configured])
    result = cast(TestResult, ask(task, "tester", prompt, about=subject))
    result |= {"checks": [], "fixable": True}
    if result["status"] == "passed" and (doubt := _doubt(task, [])):
        result |= {"status": "failed", "summary": doubt, "fixable": False}
    task.write("test.log", result["summary"])
    return result


def _what_is_tested(task: Task) -> Diff:
    """Return the change to test. It is formatted first, unless it is not yet begun or already reviewed."""
    if not task.is_implemented():
        inspection = capture_diff.inspect(task)
        capture_diff.require_no_findings(task, inspection)
        return Diff(inspection)
    is_reviewed = verdict.review_status(task.records, task.change) in verdict.GOOD
    return capture_diff.capture(task, formatting=not is_reviewed)


def _run_checks(task: Task, change: Change, configured: list[Check], timeout: float) -> TestResult:
    changed = [edit.path for edit in change.edits]
    limited = [check for check in configured if check.paths and not check.is_format]
    uncovered = [path for path in changed if limited and not any(check.covers(path) for check in limited)]
    runs_all = uncovered or not changed
    applying = [check for check in configured if runs_all or any(map(check.covers, changed))]
    redactor = Redactor(task)
    shells = {check.line: Shell(task, "tester", check.is_confined) for check in applying}
    before = watch.begin(task, "tests", may_write=True)
    with open_log(task, "test.log") as live:
        runs = [
            (check, shells[check.line].run(check.name, check.command, timeout, live)) for check in applying
        ]
    edits = watch.end(task, before)
    failures = [(check, done) for check, done in runs if done.code != 0]
    log = redactor.log("".join(_transcript(check, done) for check, done in failures or runs))
    task.write("test.log", log)
    if failures:
        screen.say(shorten(log, 4000))
    _require_same_code(task, edits)

    # No fixer can fix these two.
    is_missing = any(done.code == NOT_FOUND for _, done in failures)
    is_denied = any(shells[check.line].was_denied(done) for check, done in failures)
    results = [_result(check, done, shells[check.line]) for check, done in runs]
    doubt = _doubt(task, results)
    if failures:
        names = ", ".join(f"`{check.name}`" for check, _ in failures)
        summary = f"{names} needs a program that is not on PATH." if is_missing else f"{names} did not pass."
        advice = dict.fromkeys(shells[check.line].advice(done) for check, done in failures)
        summary = redactor.redact(" ".join([summary, *filter(None, advice)]))
    else:
        summary = doubt or f"{len(runs)} of {len(configured)} check(s) applied, and passed."
    return {
        "status": "failed" if failures or doubt else "passed",
        "summary": summary,
        "checks": redactor.redact(results),
        "skipped": [check.name for check in configured if check not in applying],
        "uncovered": uncovered,
        "fixable": bool(failures) and not is_missing and not is_denied,
        "provider": "local",
    }


def _doubt(task: Task, results: list[CheckResult]) -> str | None:
    """Say why passing checks would prove nothing, such as that no test ran, or return None."""
    if ignored := _ignored_work(task):
        hint = f"Run `git add -f -- {shlex.join(ignored)}`, or delete what is not needed."
        return f"the change has files that git ignores, so no other clone would have them. {hint}"
    counted = [result["tests"] for result in results if result["tests"]]
    if counted and not any(each["ran"] for each in counted):
        return counts.NO_TEST
    return None


def _ignored_work(task: Task) -> list[str]:
    """The ignored files that the plan names, or that an agent wrote with an edit tool or reported."""
    scope = task.records.scope_entries() or {}
    secrets = task.settings.policy().secrets
    planned = [*scope.get("files_to_edit", []), *scope.get("added", [])]
    reported = [*task.state.claimed, *task.records.working("implementation.json").get("changed_files", [])]
    named = {os.path.normpath(name) for name in planned + reported}
    work = {name for name in named if not scratch.is_build_output(name)}
    work |= set(filter(_may_be_source, edited.read(task.repo)))
    files = []
    for name in work:
        is_agents_own = NO_CODE.search(name) and name not in planned
        cannot_be_committed = name.startswith(("/", "../")) or secrets.matches(name)
        if os.path.isfile(task.repo.path(name)) and not (is_agents_own or cannot_be_committed):
            files.append(name)
    return sorted(git.ignored(task.repo.root, files)) if files else []


def _may_be_source(name: str) -> bool:
    """Whether an edited file may be source code. `dist/a.js` is not, but `src/dist/a.js` may be."""
    top_folder = name.partition("/")[0]
    is_built = scratch.is_build_output(top_folder) or scratch.is_build_output(os.path.basename(name))
    return not (is_built or scratch.is_installed(name))


def _result(check: Check, done: process.Finished, shell: Shell) -> CheckResult:
    counted = counts.read(done.stdout)
    return {
        "name": check.name,
        "command": check.command,
        "exit_code": done.code,
        "seconds": done.seconds,
        "confinement": shell.confinement,
        "tests": counted._asdict() if counted else None,
    }


def _transcript(check: Check, done: process.Finished) -> str:
    ending = "timed out" if done.code is None else f"exit code {done.code}"
    return f"$ {check.command}\n{done.stdout}\n{ending}\n"


def _require_same_code(task: Task, edits: list[changes.FileChange]) -> None:
    new = [edit.path for edit in edits if not edit.old]
    screen.section("These appeared while the tests ran; if they are output, ignore or delete them", new)
    tracked = [edit.path for edit in edits if edit.old]
    if altered := ", ".join(tracked + git.dirty_submodules(task.repo.root, untracked=False)):
        reason = (
            f"{altered} changed while the tests ran, so their result is for code that is no longer there."
        )
        raise Stop("failed_test", reason, task.stage_command("run"))
