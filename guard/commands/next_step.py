"""What a person is told after a decision that lets a task go on."""

from guard.evidence.task import Task
from guard.util import screen


def say_next(task: Task) -> None:
    if task.state.queued:
        screen.say("The worker goes on from here.")
    elif not task.state.closed:
        is_next = task.state.state == "implementing" and not task.is_implemented()
        screen.say(f"Next: {task.stage_command('implement' if is_next else 'run')}")
