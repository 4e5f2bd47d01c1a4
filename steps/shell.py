"""Runs a project's own commands in the wrapper, and stops a stage that nothing can confine."""

import re
import shlex
import sys
import threading

from guard import layout, person
from guard.sandbox import boundary, choice, denials, process, wrapper
from guard.sandbox.process import Finished
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import paths, screen
from guard.util.text import shorten

FILE = f"{layout.POLICIES}/sandbox.yaml"
HIDES_A_STATUS = r"\| *(tail|tee|cat)\b"  # unlike `head`, these read to the end, so no SIGPIPE fails a check


def require(task: Task, confinement: str, what: str) -> str:
    """Returns what confines the run. With nothing, a person at a terminal is asked once for this clone."""
    if confinement:
        return confinement
    problem = f"no sandbox starts here, so {what} could read your credentials and change any of your files."
    problem += " `guard doctor` says what is missing."
    is_at_a_terminal = sys.stdin.isatty() and threading.current_thread() is threading.main_thread()
    if person.agent_marker() or not is_at_a_terminal:
        raise Stop(
            "blocked_policy",
            f"{problem} To run unconfined, a person runs this stage at a terminal, "
            f"or sets {choice.VARIABLE}=1 for a container or CI.",
        )
    screen.say(f"guard: {problem}", "note")
    person.confirm("Run the stages of this clone unconfined, wherever no sandbox starts?", [])
    paths.write(choice.file(task.repo), "A person chose to run unconfined where no sandbox starts.\n")
    return choice.UNCONFINED


class Shell:
    """Runs a project's command lines, such as its checks, with both outputs in `stdout`."""

    def __init__(self, task: Task, role: str, is_confined: bool = True) -> None:
        self._task = task
        self.env = process.environment(task, role)
        self.boundary = boundary.of_check(task)
        self.confinement = "nothing, as the project set it"
        if is_confined:
            self.confinement = require(task, choice.for_checks(task.repo), "a check")

    def run(self, label: str, command: str, timeout: float) -> Finished:
        limits = wrapper.variable(self.boundary._asdict(), is_confined=self.confinement == choice.WRAPPER)
        shell = "exec bash -o pipefail -c" if re.search(HIDES_A_STATUS, command) else "eval"
        argv = layout.command("confine", f"exec 2>&1; {shell} {shlex.quote(command)}")
        return process.run(self._task, label, argv, timeout, self.env | limits)

    def explain(self, failed: Finished) -> str:
        """A failed command's output, masked and shortened, and what the sandbox may have denied it."""
        self._task.refresh()
        return f"{shorten(self._task.masker.mask(failed.stdout), 2000)}\n{self.denial(failed)}".strip()

    def denial(self, failed: Finished) -> str:
        """What the output shows the wrapper to have kept from the command, with the cure."""
        line = denials.line_to_add(failed.stdout, self.boundary)
        if not line or self.confinement != choice.WRAPPER:
            return ""
        return (
            f"The sandbox denied it something. If it should have that, add `{line}` in {FILE}, "
            f"and pass that change with `guard allow {FILE}`."
        )
