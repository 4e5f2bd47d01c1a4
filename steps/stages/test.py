"""`test`: runs the project's checks, and binds the result to the tree that they ran on."""

from __future__ import annotations

from guard import paths, screen
from guard.documents import Json
from guard.errors import GuardError
from guard.evidence.change import Change, is_record
from guard.evidence.task import Task
from guard.git import ABSENT
from guard.text import shorten
from steps import checks, process
from steps.checks import Check
from steps.roles import packet, routing
from steps.roles.ask import ask
from steps.roles.redact import Redactor
from steps.roles.watch import Watch
from steps.stages import capture_diff
from steps.stop import Stop


def run(task: Task) -> bool:
    diff = capture_diff.capture(task, formatting=False)
    paths.remove(task.file("test-result.json"))
    task.state.fixing = None
    bound = {"change": diff.change.digest, "tree": diff.change.tree_digest}
    configured = [check for check in checks.load(task.repo) if not check.is_format]
    route = routing.routes(task, "tester")[0]
    if route.provider == "human":
        prompt = packet.tester(task, diff, [check.command for check in configured])
        result = ask(task, "tester", prompt, about=bound)
        result |= {"checks": [], "fixable": True}
        task.write("test.log", result["summary"])
    elif configured:
        result = _run_checks(task, diff.change, configured, route.timeout)
    else:
        cure = f"Add one, or set this change's tests aside with `guard waive tests {task.id} --reason TEXT`."
        raise GuardError(f"{checks.FILE} has no check: a `##` heading with a command under it. {cure}")
    task.write("test-result.json", result | task.stamp() | bound)
    screen.say(f"Tests {result['status']}: {result['summary']}")
    return bool(result["status"] == "passed")


def _run_checks(task: Task, change: Change, configured: list[Check], timeout: float) -> Json:
    changed = [edit.path for edit in change.edits]
    applying = [check for check in configured if any(map(check.covers, changed))]
    redactor, env = Redactor(task), process.environment(task, "tester")
    watch = Watch(task, redactor.files, change.tree)
    results: list[Json] = []
    log = ""
    for check in applying:
        done = process.shell(task, check.name, check.command, timeout, env)
        results.append(
            {"name": check.name, "command": check.command, "exit_code": done.code, "seconds": done.seconds}
        )
        if done.code != 0:
            ending = "timed out" if done.code is None else f"exit code {done.code}"
            log += f"$ {check.command}\n{redactor.prompt(done.stdout)}\n{check.name}: {ending}\n"
    task.write("test.log", log)
    if log:
        screen.say(shorten(log, 4000))

    edits = [edit for edit in watch.edits("tests", may_write=True) if not is_record(edit.path, edit.new)]
    screen.section(
        "The tests left these behind; ignore or delete them", (e.path for e in edits if e.old == ABSENT)
    )
    if altered := [edit.path for edit in edits if edit.old != ABSENT]:
        reason = (
            f"the tests changed {', '.join(altered)}, so their result is for code that is no longer there."
        )
        raise Stop("failed_test", reason, task.stage_command("run"))
    failed = [each["name"] for each in results if each["exit_code"] != 0]
    if not applying:
        summary = f"no check in {checks.FILE} covers this change."
    else:
        summary = f"{', '.join(failed)} failed." if failed else f"{len(results)} check(s) passed."
    return {
        "status": "failed" if failed or not applying else "passed",
        "summary": summary,
        "checks": redactor.record(results),
        "uncovered": [path for path in changed if not any(check.covers(path) for check in applying)],
        "fixable": bool(failed),
        "provider": "local",
    }
