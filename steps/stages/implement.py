"""`implement`: the implementer carries out the plan that is in force."""

from __future__ import annotations

from guard import paths, screen
from guard.documents import Json
from guard.evidence.task import Task
from guard.patterns import entry_covers
from steps import checks
from steps.roles import packet
from steps.roles.ask import ask
from steps.stages import capture_diff
from steps.stop import Stop


def run(task: Task) -> bool:
    before = capture_diff.observe(task)
    outside = (finding.path for finding in before.findings)
    screen.section(
        "Already changed, and outside the plan; left as they are, but they will stop the review", outside
    )
    commands = [check.command for check in checks.load(task.repo)]
    task.state.implemented, task.state.fixing = False, None
    paths.remove(task.file("implementation.json"))

    prompt = packet.implementer(task, commands)
    answer = ask(task, "implementer", prompt, about=prompt)
    edits = task.change().edits
    claimed = answer["changed_files"]
    fresh = sorted(edit.path for edit in set(edits) - set(before.change.edits))
    comparison = {
        "unreported": [path for path in fresh if not any(entry_covers(entry, path) for entry in claimed)],
        "unchanged": [
            entry for entry in claimed if not any(entry_covers(entry, edit.path) for edit in edits)
        ],
    }
    task.write("implementation.json", answer | comparison | task.stamp())
    screen.section("Implemented", [answer["summary"]])
    screen.section("The implementer is uncertain of", answer["uncertain"])
    require_no_more_files(task, "implementer", answer)
    task.state.implemented = True
    return True


def require_no_more_files(task: Task, role: str, answer: Json) -> None:
    if needed := answer["needs_files"]:
        reason = f"the {role} needs files outside the plan: {', '.join(needed)}."
        raise Stop("blocked_context", reason, capture_diff.widening(task, needed))
