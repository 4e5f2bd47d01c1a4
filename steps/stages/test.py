"""`test`: runs the project's checks, and binds the result to the tree that they ran on."""

import os
import re
import shlex
from os.path import isfile, normpath
from typing import NamedTuple

from guard import git, layout, state
from guard.errors import GuardError
from guard.evidence import checks
from guard.evidence.checks import Check
from guard.evidence.trees import ABSENT
from guard.sandbox.process import Finished
from guard.snapshots import scratch
from guard.tasks import facts, history, views
from guard.tasks.due import WAIVE_TESTS
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import paths, screen
from guard.util.json_objects import Json
from guard.util.text import some
from steps import counts
from steps.diff import Diff
from steps.roles import routing, runner
from steps.roles.watch import Watch
from steps.shell import Shell
from steps.stages import capture_diff

NO_CODE = r"^\.(ai|claude|codex|cursor|gemini)/|\.md$"  # an agent's notes and settings
NOT_FOUND = 127  # the shell's exit code for a missing program
CAUSES = {NOT_FOUND: "needs a program that is not on PATH.", None: "timed out."}


class Run(NamedTuple):
    """One check's result. No fixer can install or unlock anything, so such a failure is not `is_fixable`."""

    record: Json
    log: str
    failure: str
    is_fixable: bool


def run(task: Task) -> bool:
    if history.is_implemented(task) and not capture_diff.capture(task):
        return False
    if findings := facts.inspect(task, task.change).findings:
        raise Stop("blocked_policy", "\n".join(map(str, findings)))
    task.record("test-result.json", {})
    subject = {"change": task.change.digest, "tree": task.change.tree_digest, "present": task.present()}
    configured = [check for check in checks.load(task.repo) if not check.is_format]
    if routing.routes(task, "tester")[0].provider == "human":
        result = runner.ask(task, "tester", {"diff": Diff(task, task.change)})
        result |= {"checks": [], "fixable": True}
        task.write("test.log", result["summary"])
    elif configured:
        result = _run_checks(task, configured)
    else:
        raise GuardError(
            f"{layout.CHECKS} has no check: a `##` heading with a command under it. Add one, "
            f"or set this change's tests aside with `{task.command(*WAIVE_TESTS)}`."
        )
    if result["status"] == "passed" and (doubt := _doubt(task, result["checks"])):
        result |= {"status": "failed", "summary": doubt, "fixable": False}
    task.record("test-result.json", task.redact(result) | subject)
    screen.say(f"Tests {result['status']}: {task.records['test-result.json']['summary']}")
    return bool(result["status"] == "passed")


def _run_checks(task: Task, configured: list[Check]) -> Json:
    changed = task.change.paths
    limited = [check for check in configured if check.paths]
    uncovered = [path for path in changed if limited and not any(check.covers(path) for check in limited)]
    applying = [check for check in configured if uncovered or not changed or any(map(check.covers, changed))]
    watch = Watch(task, "the tests")
    runs = [run_check(task, check) for check in applying]
    edits = watch.end()
    failed = [run for run in runs if run.failure]
    task.write("test.log", task.masker.mask("".join(run.log for run in failed or runs)))
    if failed:
        views.show_log(task)
    watch.require_no_incident()
    appeared = [edit.path for edit in edits if edit.old == ABSENT]
    screen.section("These appeared while the tests ran; if they are output, ignore or delete them", appeared)
    if altered := [edit.path for edit in edits if edit.old != ABSENT]:
        reason = f"{some(altered)} changed while the tests ran, so their result is for code that is gone."
        raise Stop("failed_test", reason, task.command("run"))
    flaky = [run.record["name"] for run in runs if run.record["flaky"]]
    passed = [f"{len(runs)} of {len(configured)} check(s) applied, and passed."]
    passed += [f"`{name}` is flaky: it failed, and then passed." for name in flaky]
    return {
        "status": "failed" if failed else "passed",
        "summary": " ".join([run.failure for run in failed] or passed),
        "checks": [run.record for run in runs],
        "skipped": [check.name for check in configured if check not in applying],
        "uncovered": uncovered,
        "fixable": bool(failed) and all(run.is_fixable for run in failed),
        "provider": "local",
    }


def run_check(task: Task, check: Check) -> Run:
    """A check that fails, other than by a time-out, is run once more. If that passes, the log has both."""
    shell = Shell(task, "tester", check.is_confined)
    timeout = routing.routes(task, "tester")[0].timeout
    first = done = shell.run(check.name, check.command, timeout)
    if first.code is not None and _fails(first):
        done = shell.run(check.name, check.command, timeout)
    counted = counts.read(done.stdout)
    record = {
        "name": check.name,
        "command": check.command,
        "exit_code": done.code,
        "seconds": done.seconds,
        "confinement": shell.confinement,
        "tests": counted and counted._asdict(),
        "flaky": _fails(first) and not _fails(done),
    }
    shown = [first, done] if record["flaky"] else [done]
    log = "".join(f"$ {check.command}\n{each.stdout}\n{_ending(each)}\n" for each in shown)
    denial = shell.denial(done)
    failure = f"`{check.name}` {CAUSES.get(done.code, 'did not pass.')} {denial}".strip()
    return Run(record, log, failure if _fails(done) else "", done.code != NOT_FOUND and not denial)


def _fails(done: Finished) -> bool:
    return done.code != 0 or bool(re.search(counts.FAILURE, done.stdout))


def _ending(done: Finished) -> str:
    return "timed out" if done.code is None else f"exit code {done.code}"


def _doubt(task: Task, results: list[Json]) -> str:
    """Why passing checks would prove nothing, if there is a reason."""
    if ignored := _ignored_work(task):
        return (
            "the change has files that git ignores, so no other clone would have them. "
            f"Run `git add -f -- {shlex.join(ignored)}`, or delete what is not needed."
        )
    counted = [result["tests"] for result in results if result["tests"]]
    return counts.NO_TEST if counted and not any(each["ran"] for each in counted) else ""


def _ignored_work(task: Task) -> list[str]:
    """The ignored files that the plan names, or that an agent reported or wrote with an edit tool."""
    scope = task.records.scope()
    planned = [*scope.files_to_edit, *scope.added]
    writers = state.recall(state.note_of(task.root, "writers"))
    made = task.journal.last("made").get("time", 0)
    edited = [name for name, (_, by_shell) in writers.items() if not by_shell]
    named = {normpath(name) for name in [*planned, *history.reported(task), *edited]}
    files = []
    for name in named:
        path = task.repo.path(name)
        if name.startswith(("/", "../")) or not isfile(path) or task.policy.secrets.matches(name):
            continue
        is_new_code = os.path.getmtime(path) > made and not re.search(NO_CODE, name)
        is_built = any(map(scratch.is_rebuilt, paths.with_parents(name)))
        if (name in planned or is_new_code) and not (is_built or scratch.is_output(name.partition("/")[0])):
            files.append(name)
    return sorted(git.ignored(task.repo, files))
