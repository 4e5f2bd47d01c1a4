"""`test`: runs the project's checks, and binds the result to the tree that they ran on."""

import os
import re
import shlex
from os.path import isfile, normpath

from guard import git, layout, person, state
from guard.errors import GuardError
from guard.evidence import checks
from guard.evidence.checks import Check
from guard.evidence.trees import ABSENT
from guard.snapshots import scratch
from guard.tasks import facts, history
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import paths, screen
from guard.util.json_objects import Json
from guard.util.text import shorten, some
from steps import counts
from steps.diff import Diff
from steps.roles import routing, runner
from steps.roles.watch import Watch
from steps.shell import Shell
from steps.stages import capture_diff

NO_CODE = r"^\.(ai|claude|codex|cursor|gemini)/|\.md$"  # an agent's notes and settings
NOT_FOUND = 127  # the shell's exit code for a missing program


def run(task: Task) -> bool:
    if history.is_implemented(task) and not capture_diff.capture(task):
        return False
    if findings := facts.inspect(task, task.change).findings:
        raise Stop("blocked_policy", "\n".join(map(str, findings)))
    task.record("test-result.json", {})
    subject = {"change": task.change.digest, "tree": task.change.tree_digest, "present": task.present()}
    configured = [check for check in checks.load(task.repo) if not check.is_format]
    route = routing.routes(task, "tester")[0]
    if route.provider == "human":
        values = {"diff": Diff(task, task.change), "commands": [check.command for check in configured]}
        result: Json = runner.ask(task, "tester", values) | {"checks": [], "fixable": True}
        task.write("test.log", result["summary"])
    elif configured:
        result = _run_checks(task, configured, route.timeout)
    else:
        raise GuardError(
            f"{layout.CHECKS} has no check: a `##` heading with a command under it. Add one, or set this change's tests aside with `{task.command('waive', 'tests', '--reason', 'TEXT')}`."
        )
    if result["status"] == "passed" and (doubt := _doubt(task, result["checks"])):
        result |= {"status": "failed", "summary": doubt, "fixable": False}
    task.record("test-result.json", task.redact(result) | subject)
    screen.say(f"Tests {result['status']}: {task.records['test-result.json']['summary']}")
    return bool(result["status"] == "passed")


def _run_checks(task: Task, configured: list[Check], timeout: float) -> Json:
    changed = task.change.paths
    limited = [check for check in configured if check.paths]
    uncovered = [path for path in changed if limited and not any(check.covers(path) for check in limited)]
    applying = [check for check in configured if uncovered or not changed or any(map(check.covers, changed))]
    task.write("test.log", "")
    watch = Watch(task, "the tests")
    runs = [run_check(task, check, timeout) for check in applying]
    edits = watch.end()
    failures = [run for run in runs if run["failed"]]
    log = task.masker.mask("".join(run["log"] for run in failures or runs))
    task.write("test.log", log)
    if failures and not person.agent_marker():  # an agent in a session is handed the log when the run ends
        screen.say(shorten(log, 4000))
    watch.require_no_incident(may_write=True)
    screen.section(
        "These appeared while the tests ran; if they are output, ignore or delete them",
        [e.path for e in edits if e.old == ABSENT],
    )
    if altered := [edit.path for edit in edits if edit.old != ABSENT] + capture_diff.dirty_submodules(task):
        reason = f"{some(altered)} changed while the tests ran, so their result is for code that is no longer there."
        raise Stop("failed_test", reason, task.command("run"))
    flaky = "".join(f" `{run['name']}` is flaky: it failed, and then passed." for run in runs if run["flaky"])
    passed = f"{len(runs)} of {len(configured)} check(s) applied, and passed.{flaky}"
    return {
        "status": "failed" if failures else "passed",
        "summary": " ".join(f"`{run['name']}` {run['failed']}" for run in failures) or passed,
        "checks": [
            {key: value for key, value in run.items() if key not in ("log", "failed", "fixable")}
            for run in runs
        ],
        "skipped": [check.name for check in configured if check not in applying],
        "uncovered": uncovered,
        "fixable": bool(failures) and all(run["fixable"] for run in failures),
        "provider": "local",
    }


def run_check(task: Task, check: Check, timeout: float) -> Json:
    """A check that fails, other than by a time-out, is run once more. No fixer can install or unlock anything."""
    shell = Shell(task, "tester", check.is_confined)
    tries = [shell.run(check.name, check.command, timeout)]
    if tries[0].code is not None and (tries[0].code or counts.has_failure(tries[0].stdout)):
        tries.append(shell.run(check.name, check.command, timeout))
    done = tries[-1]
    failed = ""
    if done.code != 0 or counts.has_failure(done.stdout):
        failed = {NOT_FOUND: "needs a program that is not on PATH.", None: "timed out."}.get(
            done.code, "did not pass."
        )
        failed = f"{failed} {shell.denial(done)}".strip()
    counted = counts.read(done.stdout)
    shown = tries[-1:] if failed else tries
    return {
        "name": check.name,
        "command": check.command,
        "exit_code": done.code,
        "seconds": done.seconds,
        "confinement": shell.confinement,
        "tests": counted and counted._asdict(),
        "flaky": len(tries) > 1 and not failed,
        "failed": failed,
        "fixable": done.code != NOT_FOUND and not (failed and shell.denial(done)),
        "log": "".join(
            f"$ {check.command}\n{each.stdout}\n{'timed out' if each.code is None else f'exit code {each.code}'}\n"
            for each in shown
        ),
    }


def _doubt(task: Task, results: list[Json]) -> str:
    """Why passing checks would prove nothing, if there is a reason."""
    if ignored := _ignored_work(task):
        return f"the change has files that git ignores, so no other clone would have them. Run `git add -f -- {shlex.join(ignored)}`, or delete what is not needed."
    counted = [result["tests"] for result in results if result["tests"]]
    return counts.NO_TEST if counted and not any(each["ran"] for each in counted) else ""


def _ignored_work(task: Task) -> list[str]:
    """The ignored files that the plan names, or that an agent reported or wrote with an edit tool."""
    scope = task.records.scope()
    planned = [*scope.files_to_edit, *scope.added]
    reported = [
        name for run in task.journal.all("ran") for name in run.get("answer", {}).get("changed_files", [])
    ]
    writers = state.recall(state.note_of(task.root, "writers"))
    made = task.journal.last("made").get("time", 0)
    edited = [name for name, (_, by_shell) in writers.items() if not by_shell]
    files = []
    for name in {normpath(name) for name in planned + reported + edited if not name.startswith(("/", "../"))}:
        path = task.repo.path(name)
        is_new = isfile(path) and (
            name in planned or (os.path.getmtime(path) > made and not re.search(NO_CODE, name))
        )
        is_built = scratch.is_output(name.partition("/")[0]) or any(
            map(scratch.is_rebuilt, paths.with_parents(name))
        )
        if is_new and not is_built and not task.policy.secrets.matches(name):
            files.append(name)
    return sorted(git.ignored(task.repo, files))
