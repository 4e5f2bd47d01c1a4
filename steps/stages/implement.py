"""`implement`: the implementer carries out the plan that is in force, or its next phase."""

from guard.tasks import facts, history
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import screen
from steps.roles import runner


def run(task: Task) -> bool:
    if (
        history.phases_left(task)
        and history.is_implemented(task)
        and facts.next_step(task, retrying=True).stage == "implement"
    ):
        task.journal.add("phase", index=history.phase(task) + 1, tree=task.change.tree)
        task.record("phase-review.json", {})
    if phase := history.phase_plan(task):
        screen.section(f"Phase {history.phase(task) + 1} of {len(history.phases(task))}", [phase["summary"]])
    answer = runner.ask(task, "implementer", {})
    task.record("implementation.json", answer)
    screen.section("The implementer says", [answer["summary"]])
    screen.section("It is uncertain of", answer["uncertain"])
    if history.unfinished_answer(task):
        return False
    if not history.phase_change(task).edits:
        ways = ["run", "review"] if task.change.edits else ["run"]  # an earlier phase may have done it all
        reason = "the diff is empty: the implementer has changed nothing."
        raise Stop("failed_agent", reason, *map(task.command, ways))
    return True
