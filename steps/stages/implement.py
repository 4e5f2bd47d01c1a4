"""`implement`: the implementer carries out the plan that is in force."""

from guard.evidence.task import Task
from guard.util import screen
from guard.util.json_objects import Json
from guard.util.patterns import entry_covers
from steps.roles import packet
from steps.roles.ask import ask
from steps.stages import capture_diff
from steps.stop import Stop
from steps.testing import checks


def run(task: Task) -> bool:
    before = capture_diff.inspect(task)
    outside = [finding.path for finding in before.findings]
    screen.section("Already changed outside the plan; these stay, but will stop the review", outside)
    commands = [check.command for check in checks.load(task.repo)]
    task.log("implementation started", implemented=False, fixing=None)
    task.delete_outdated("implementation.json")

    prompt = packet.implementer(task, commands)
    answer = ask(task, "implementer", prompt, about=prompt)
    edits = task.change.edits
    claimed = answer["changed_files"]
    fresh = sorted(edit.path for edit in set(edits) - set(before.change.edits))
    unreported = [path for path in fresh if not any(entry_covers(entry, path) for entry in claimed)]
    unchanged = [entry for entry in claimed if not any(entry_covers(entry, edit.path) for edit in edits)]
    task.record("implementation.json", answer | {"unreported": unreported, "unchanged": unchanged})
    screen.section("Implemented", [answer["summary"]])
    screen.section("The implementer is uncertain of", answer["uncertain"])
    require_no_more_files(task, "implementer", answer)
    task.log("implemented", implemented=True)
    return True


def require_no_more_files(task: Task, role: str, answer: Json) -> None:
    if not (needed := answer["needs_files"]):
        return
    reason = f"the {role} needs files outside the plan: {', '.join(needed)}."
    secrets = task.settings.policy().secrets
    if any(name.startswith(("/", "~", "../")) or secrets.matches(name) for name in needed):
        replan = task.stage_command("plan", feedback="do without that file")
        raise Stop("blocked_context", f"{reason} No plan reaches a secret or leaves the repository.", replan)
    raise Stop("blocked_context", reason, capture_diff.add_to_scope_command(task, needed))
