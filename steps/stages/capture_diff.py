"""`capture-diff`: formats the change, writes it down, and holds it to the policy, plan and limits."""

from __future__ import annotations

import shlex

from guard import git, screen
from guard.evidence.binding import Binding
from guard.evidence.change import Change
from guard.evidence.task import Task, lookup
from guard.gates.observed import Observer
from guard.repo import Repo
from guard.text import line, shorten
from steps import checks, process
from steps.diff import Diff
from steps.stop import Stop

FORMAT_SECONDS = 600


def run(task: Task) -> bool:
    screen.say(capture(task).stat.rstrip())
    return True


def capture(task: Task, formatting: bool = True) -> Diff:
    """The change, once it is fit to be shown to a reviewer or to be tested."""
    observer = observe(task)
    if not observer.change.edits:
        task.state.implemented = False
        raise Stop("failed_agent", "the diff is empty: nothing has changed.", task.stage_command("implement"))
    task.state.implemented = True
    # Only once the change has passed: the formatter's command is in a file that it could have altered.
    if formatting and not observer.findings and task.state.formatted != observer.change.digest:
        observer = observe(task) if _format(task, observer.change) else observer
        task.state.formatted = "" if observer.findings else observer.change.digest

    diff = Diff(observer)
    task.write("diff.patch", diff.text)
    task.write("diff-stat.txt", diff.stat)
    task.write("changed-files.txt", "".join(f"{line(edit.path)}\n" for edit in observer.change.edits))
    if observer.findings:
        reason = "\n".join(
            [
                "undo these changes, or pass them as a person.",
                *(line(str(each)) for each in observer.findings),
            ]
        )
        raise Stop("blocked_policy", reason, *cures(task, observer))
    _require_size(task, diff)
    return diff


def observe(task: Task, drafting: bool = True) -> Observer:
    """The work tree's change, judged as `guard check` will judge it."""
    start = task.start()
    change = Change(task.repo, start.commit, git.snapshot(task.repo.root, task.repo.git_dir))
    observer = Observer(change, start.policy, "the base")
    binding = Binding(task.repo)
    others = [each for each in change.tasks() if not binding.tasks.get(each.task)]
    ours = [
        each for each in others if not ((found := lookup(task.repo, each.task)) and found.belongs_elsewhere())
    ]
    observer.judge(change.edits, binding.scopes() + observer.scopes_in_force(ours), drafting)
    return observer


def cures(task: Task, observer: Observer) -> list[str]:
    """One command for all that a person can pass. A secret has no cure but taking it out."""
    passable = [finding for finding in observer.findings if finding.rule in ("scope", "protected")]
    names = [finding.path for finding in passable]
    if any(finding.rule == "protected" for finding in passable):
        return [task.command("guard", "allow", *(f"./{n}" if n.startswith("-") else n for n in names))]
    return [widening(task, names)] if names else []


def widening(task: Task, names: list[str]) -> str:
    return shlex.join(["guard", "approve", task.id, "--add", *map(Repo.here().typed, names)])


def _format(task: Task, change: Change) -> bool:
    """Run each formatter that the change calls for. One that fails leaves the verdict to the tests."""
    formatters = [check for check in checks.load(task.repo) if check.is_format]
    formatters = [check for check in formatters if any(check.covers(edit.path) for edit in change.edits)]
    for check in formatters:
        done = process.shell(
            task, check.name, check.command, FORMAT_SECONDS, process.environment(task, "tester")
        )
        if done.code != 0:
            screen.say(f"`{check.command}` failed:\n{shorten(done.stdout, 2000)}", "note")
    return bool(formatters)


def _require_size(task: Task, diff: Diff) -> None:
    limits = task.settings.file("stop-conditions")
    size = [len(diff.change.edits), sum(1 for _ in diff.lines())]
    for key, count, approved in zip(
        ("max_changed_files", "max_diff_lines"), size, task.state.approved_size, strict=True
    ):
        if count - approved > limits[key]:
            reason = f"the change is too large: {count}, where stop-conditions.yaml has {key}: {limits[key]}."
            raise Stop("blocked_policy", reason, f"guard approve {task.id}", size=size)
