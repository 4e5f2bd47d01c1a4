"""`capture-diff`: formats the change, writes it down, and holds it to the policy, plan and limits."""

import shlex

from guard.errors import Declined
from guard.evidence.binding import Binding
from guard.evidence.change import Change
from guard.evidence.task import Task
from guard.gates.observed import Observer
from guard.repo import Repo
from guard.util import git, screen
from guard.util.text import line
from steps.review.diff import Diff
from steps.roles import watch
from steps.running.sandbox import Shell
from steps.stop import Stop
from steps.testing import checks

FORMAT_SECONDS = 600


def run(task: Task) -> bool:
    screen.say(capture(task).stat.rstrip())
    return True


def capture(task: Task, formatting: bool = True) -> Diff:
    """Format the change and write its diff. Stops if it is empty, too large or against the policy."""
    if dirty := ", ".join(git.dirty_submodules(task.repo.root, untracked=True)):
        hint = "Commit, undo or ignore it there."
        raise Stop("blocked_policy", f"the submodule {dirty} holds work that this change lacks. {hint}")
    observer = observe(task)
    if not (observer.change.edits or task.state.implemented):
        raise Declined(
            f"the diff is empty: nothing is implemented yet.\nNext: {task.stage_command('implement')}"
        )
    if not observer.change.edits:
        task.log("found empty", implemented=False)
        raise Stop("failed_agent", "the diff is empty: nothing has changed.", task.stage_command("implement"))
    if not task.state.implemented:
        task.log("implemented", implemented=True)
    is_planned = not task.records.is_only_for_review()  # a mere review rewrites nothing, and has no limit
    # Only once the change has passed: the formatter's command is in a file that it could have altered.
    if formatting and is_planned and not observer.findings and task.state.formatted != observer.change.digest:
        failed = _format(task, observer.change)
        if task.change is not observer.change:
            observer = observe(task)
        task.log(
            "formatted", formatted="" if observer.findings else task.change.digest, failed_formatters=failed
        )

    diff = Diff(observer)
    task.write("diff.patch", diff.text)
    task.write("diff-stat.txt", diff.stat)
    task.write("changed-files.txt", "".join(f"{line(edit.path)}\n" for edit in observer.change.edits))
    require_no_findings(task, observer)
    if is_planned:
        _require_size(task, diff)
    return diff


def require_no_findings(task: Task, observer: Observer) -> None:
    if observer.findings:
        found = [line(str(finding)) for finding in observer.findings]
        reason = "\n".join(["undo these changes, or pass them as a person.", *found])
        raise Stop("blocked_policy", reason, *approval_commands(task, observer))


def observe(task: Task, drafting: bool = True) -> Observer:
    """Judge the work tree's change as `guard check` will."""
    change = task.change
    observer = Observer(change, task.start.policy, "the base")
    if observer.settings.file("protected-files") == task.settings.file("protected-files"):
        observer.values = task.secret_values  # the same files, which are then listed once
    binding = Binding(task.repo)
    ours = [
        each for each in change.tasks(leaving_out=task.id) if not _has_strayed(Task(task.repo, each.task))
    ]
    observer.judge(change.edits, binding.scopes() + observer.scopes_in_force(ours), drafting)
    return observer


def _has_strayed(task: Task) -> bool:
    """Whether these are another branch's uncommitted records, left behind by a switch of branch."""
    return task.belongs_elsewhere() and not git.read(task.repo.root, f"HEAD:{task.records.path('task.md')}")


def approval_commands(task: Task, observer: Observer) -> list[str]:
    """Return the command with which a person can allow the findings. A secret cannot be allowed."""
    passable = [finding for finding in observer.findings if finding.rule in ("scope", "protected")]
    names = [finding.path for finding in passable]
    if any(finding.rule == "protected" for finding in passable):
        return [task.command("guard", "allow", *(f"./{n}" if n.startswith("-") else n for n in names))]
    return [add_to_scope_command(task, names)] if names else []


def add_to_scope_command(task: Task, names: list[str]) -> str:
    return shlex.join(["guard", "approve", task.id, "--add", *map(Repo.here().typed, names)])


def _format(task: Task, change: Change) -> list[str]:
    """Run each formatter that the change calls for. Returns those that failed, which `test` runs again."""
    formatters = [check for check in checks.load(task.repo) if check.is_format]
    formatters = [check for check in formatters if any(check.covers(edit.path) for edit in change.edits)]
    failed: list[str] = []
    if not formatters:
        return failed
    shells = [Shell(task, "tester", check.is_confined) for check in formatters]
    before = watch.begin(task, "formatter", may_write=True)
    runs = [
        (check, shell, shell.run(check.name, check.command, FORMAT_SECONDS))
        for check, shell in zip(formatters, shells, strict=True)
    ]
    watch.end(task, before)
    task.refresh()
    for check, shell, done in runs:
        if done.code != 0:
            screen.say(f"`{check.command}` failed:\n{shell.explain(done)}", "note")
            failed.append(check.name)
    return failed


def _require_size(task: Task, diff: Diff) -> None:
    limits = task.settings.file("stop-conditions")
    approved = task.state.approved_size
    size = [len(diff.change.edits), sum(1 for _ in diff.lines())]
    for index, key in enumerate(("max_changed_files", "max_diff_lines")):
        if size[index] - approved[index] > limits[key]:
            reason = (
                f"the change is too large: {size[index]}, and stop-conditions.yaml has {key}: {limits[key]}."
            )
            stop = Stop("blocked_policy", reason, f"guard approve {task.id}")
            stop.record["size"] = size
            raise stop
