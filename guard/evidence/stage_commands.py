"""A stage as a command to paste: through Make where the project's Makefile has guard's targets."""

import os
import re
import shlex

from guard import layout
from guard.repo import Repo

# The package's targets, or the copy in a project that commits one.
INCLUDE = re.compile(r"^ *[-s]?include\s.*(guard makefile|(?P<copy>\.ai/steps\.mk))", re.MULTILINE)


def of_stage(repo: Repo, stage: str, task: str, variables: dict[str, str]) -> str:
    """The command that runs a stage of a task, with these variables or options."""
    here = Repo.holding(os.getcwd()) or repo
    makefile = next(filter(None, map(here.text, layout.MAKEFILES)), "")
    include = INCLUDE.search(makefile)
    if here.root == os.getcwd() and include and (not include["copy"] or here.read(include["copy"])):
        given = {"task": task, **variables}
        words = [f"{name.upper()}={shlex.quote(value)}" for name, value in given.items()]
        return " ".join(["make", _target(stage, INCLUDE.sub("", makefile, count=1)), *words])
    flags = [word for name, value in variables.items() for word in (f"--{name}", value)]
    return shlex.join(["guard-steps", stage, task, *flags])


def _target(stage: str, makefile: str) -> str:
    """The Make target for a stage: `ai-STAGE` if this Makefile or one that it includes may use the name."""
    mentions = re.sub(r"(?m)^\t.*|#.*", "", makefile).replace(":", " ").split()
    if {stage, "include", "-include", "sinclude"} & set(mentions):
        return f"ai-{stage}"
    return stage
