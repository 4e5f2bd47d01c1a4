"""`capture-diff`: formats the change, writes it down, and holds it to the policy, the plan and the limits."""

import re

from guard import git
from guard.evidence import checks, verdict
from guard.tasks import facts, history
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import screen
from guard.util.text import line
from steps.diff import Diff
from steps.roles.watch import Watch
from steps.shell import Shell

FORMAT_SECONDS = 600


def run(task: Task) -> bool:
    diff = capture(task)
    if diff:
        screen.say(diff.stat)
    return bool(diff)


def capture(task: Task) -> Diff | None:
    """The change, unless it breaks a rule or a limit."""
    if not task.change.edits:
        raise facts.declined(task, "this stage")
    if dirty := _dirty_submodules(task):
        reason = f"the submodule {dirty[0]} holds work that is not committed. Commit, undo or ignore it."
        raise Stop("blocked_policy", reason)
    if task.journal.last("captured", history.phase_entry(task)).get("change") != task.change.digest:
        # Only a change that has passed is formatted: it could have altered the formatter's command.
        is_left_alone = task.records.is_only_for_review() or history.review_status(task) in verdict.GOOD
        has_findings = bool(facts.inspect(task, task.change).findings)
        if not (is_left_alone or has_findings):
            _format(task)
        task.journal.add("captured", change="" if has_findings else task.change.digest)
    diff = Diff(task, task.change)
    task.write("diff.patch", task.masker.mask(diff.text) + "\n")
    task.write("diff-stat.txt", diff.stat + "\n")
    task.write("changed-files.txt", "".join(f"{line(path)}\n" for path in task.change.paths))
    return None if facts.breach(task) else diff


def _dirty_submodules(task: Task) -> list[str]:
    """Those whose files were changed, which no tree shows."""
    if not task.repo.has(".gitmodules"):
        return []
    rows = git.names(task.repo, "status", "--porcelain=v2", "--no-renames", "--ignore-submodules=none")
    # The third field is S, then a letter or a dot each for a new commit, changed files and untracked ones.
    return [row.split(" ", 8)[8] for row in rows if re.match(r"1 .. S.(M.|.U) ", row)]


def _format(task: Task) -> None:
    covering = [check for check in checks.load(task.repo) if any(map(check.covers, task.change.paths))]
    formatters = [check for check in covering if check.is_format]
    if not formatters:
        return
    watch = Watch(task, "a formatter")
    for check in formatters:
        shell = Shell(task, "tester", check.is_confined)
        done = shell.run(check.name, check.command, FORMAT_SECONDS)
        if done.code != 0:
            screen.say(f"`{check.command}` failed:\n{shell.explain(done)}", "note")
    watch.end()
    watch.require_no_incident()
