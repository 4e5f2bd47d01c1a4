"""Runs a project's own commands in the wrapper, and stops a stage that nothing can confine."""

import json
import shlex
import sys
import threading
from typing import IO

from guard import person
from guard.clients import command_lines
from guard.confine import boundary, choice, denials, wrapper
from guard.confine.boundary import Boundary
from guard.evidence.redact import Redactor
from guard.evidence.task import Task
from guard.util import screen
from guard.util.text import shorten
from steps.running import process
from steps.running.progress import Mask, Progress
from steps.stop import Stop

MAX_SHOWN = 2000
SWITCHED_OFF = "nothing, as the project set it"


def require(task: Task, confinement: str | None, what: str) -> str:
    """Returns what confines the run. With nothing, a person at a terminal is asked once for this clone."""
    if confinement:
        return confinement
    problem = f"no sandbox starts here, so {what} could read your credentials and change any of your files."
    is_main_thread = threading.current_thread() is threading.main_thread()
    if person.agent_marker() or not (sys.stdin.isatty() and is_main_thread):
        hint = (
            "`guard doctor` says what is missing. To run unconfined, a person runs this stage at a terminal, "
            f"or sets {choice.VARIABLE}=1 for a container or CI."
        )
        raise Stop("blocked_policy", f"{problem} {hint}")
    screen.say(f"guard: {problem} `guard doctor` says what is missing.", "note")
    person.confirm("Run the stages of this clone unconfined, wherever no sandbox starts?")
    choice.remember_unconfined(task.repo)
    return choice.UNCONFINED


def wrapper_variable(limits: Boundary, confinement: str, shell: str) -> dict[str, str]:
    """What `guard confine` is to take away. Where it has no sandbox, it still takes the variables."""
    writable = limits.writable if confinement == choice.WRAPPER else None
    given = {"shell": shell, "writable": writable, "hidden": limits.hidden, "variables": limits.variables}
    return {wrapper.VARIABLE: json.dumps(given)}


class Shell:
    """Runs a project's command lines, such as its checks, with both outputs in `stdout`."""

    def __init__(self, task: Task, role: str, is_confined: bool = True) -> None:
        self._task = task
        self._role = role
        self._mask = Mask(task)
        self.env = process.environment(task, role)
        self.boundary = boundary.of_check(task.repo, task.settings)
        self.confinement = SWITCHED_OFF
        if is_confined:
            self.confinement = require(task, choice.for_checks(task.repo), "a check")

    def run(self, label: str, command: str, timeout: float, log: IO[str] | None = None) -> process.Finished:
        if log:
            log.write(self._mask.apply(f"$ {command}\n"))
        env = self.env | wrapper_variable(self.boundary, self.confinement, "sh")
        argv = command_lines.arguments("confine", f"exec 2>&1; eval {shlex.quote(command)}")
        return process.run(self._task, Progress(self._task, label, self._mask, log), argv, timeout, env)

    def explain(self, failed: process.Finished) -> str:
        """A failed command's output, masked and shortened, and what the sandbox may have denied it."""
        output = shorten(Redactor(self._task).log(failed.stdout), MAX_SHOWN)
        return f"{output}\n{self.advice(failed)}".strip()

    def advice(self, failed: process.Finished) -> str:
        if self.confinement != choice.WRAPPER:
            return ""
        return denials.advice(failed.stdout, self.boundary, self._role)

    def was_denied(self, failed: process.Finished) -> bool:
        """Whether the output names a path that the wrapper keeps from it."""
        return self.confinement == choice.WRAPPER and bool(denials.line_to_add(failed.stdout, self.boundary))
