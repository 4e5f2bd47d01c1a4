"""`capture-diff`: formats the change, writes it down, and holds it to the policy, plan and limits."""

import shlex

from guard.errors import Declined
from guard.evidence.binding import Binding
from guard.evidence.task import Task
from guard.gates.inspection import Inspection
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
    inspection = inspect(task)
    _require_a_change(task)
    is_planned = not task.records.is_only_for_review()  # a mere review rewrites nothing, and has no limit
    # Only once the change has passed: the formatter's command is in a file that it could have altered.
    if formatting and is_planned and not inspection.findings and task.state.formatted != task.change.digest:
        inspection = _format(task, inspection)

    diff = Diff(inspection)
    task.write("diff.patch", diff.text)
    task.write("diff-stat.txt", diff.stat)
    task.write("changed-files.txt", "".join(f"{line(edit.path)}\n" for edit in inspection.change.edits))
    require_no_findings(task, inspection)
    if is_planned:
        _require_size(task, diff)
    return diff


def _require_a_change(task: Task) -> None:
    """Stop if nothing has changed. If something has, the task counts as implemented, by whomever."""
    implement = task.stage_command("implement")
    if task.change.edits:
        if not task.state.implemented:
            task.log("implemented", implemented=True)
    elif task.state.implemented:
        task.log("found empty", implemented=False)
        raise Stop("failed_agent", "the diff is empty: nothing has changed.", implement)
    else:
        raise Declined(f"the diff is empty: nothing is implemented yet.\nNext: {implement}")


def require_no_findings(task: Task, inspection: Inspection) -> None:
    if inspection.findings:
        found = [line(str(finding)) for finding in inspection.findings]
        reason = "\n".join(["undo these changes, or pass them as a person.", *found])
        raise Stop("blocked_policy", reason, *approval_commands(task, inspection))


def inspect(task: Task, drafting: bool = True) -> Inspection:
    """Judge the work tree's change by the rules of `guard check`. While `drafting`, a draft passes."""
    change = task.change
    inspection = Inspection(change, task.start.policy, "the base")
    if inspection.settings.file("protected-files") == task.settings.file("protected-files"):
        inspection.values = task.secret_values  # the same files, which are then listed once
    binding = Binding(task.repo)
    ours = [
        each
        for each in change.tasks(leaving_out=task.id)
        if not _is_left_by_another_branch(Task(task.repo, each.task))
    ]
    inspection.judge(change.edits, binding.scopes() + inspection.scopes_in_force(ours), drafting)
    return inspection


def _is_left_by_another_branch(task: Task) -> bool:
    """Whether these are another branch's uncommitted records, left behind by a switch of branch."""
    return task.belongs_elsewhere() and not git.read(task.repo.root, f"HEAD:{task.records.path('task.md')}")


def approval_commands(task: Task, inspection: Inspection) -> list[str]:
    """Return the command with which a person can allow the findings. A secret cannot be allowed."""
    passable = [finding for finding in inspection.findings if finding.rule in ("scope", "protected")]
    names = [finding.path for finding in passable]
    if any(finding.rule == "protected" for finding in passable):
        return [task.command("guard", "allow", *(f"./{n}" if n.startswith("-") else n for n in names))]
    return [add_to_scope_command(task, names)] if names else []


def add_to_scope_command(task: Task, names: list[str]) -> str:
    return shlex.join(["guard", "approve", task.id, "--add", *map(Repo.here().typed, names)])


def _format(task: Task, inspection: Inspection) -> Inspection:
    """Run each formatter that the change calls for, and inspect what they leave."""
    formatters = [check for check in checks.load(task.repo) if check.is_format]
    formatters = [check for check in formatters if any(check.covers(edit.path) for edit in task.change.edits)]
    failed = []
    if formatters:
        failed = _run_formatters(task, formatters)
        inspection = inspect(task)
    formatted = "" if inspection.findings else task.change.digest
    task.log("formatted", formatted=formatted, failed_formatters=failed)
    return inspection


def _run_formatters(task: Task, formatters: list[checks.Check]) -> list[str]:
    """Returns the names of those that failed, which `test` runs again."""
    failed = []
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
            stop.stopped["size"] = size
            raise stop
