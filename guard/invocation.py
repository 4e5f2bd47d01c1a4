"""A stage as a command to paste: through Make where the project's Makefile has guard's targets."""

import os
import re
import shlex

from guard import layout
from guard.repo import Repo


def of_stage(repo: Repo, stage: str, task: str, variables: dict[str, str]) -> str:
    here = next(iter(Repo.around(os.getcwd())), repo)
    makefile = next(filter(None, map(here.text, layout.MAKEFILES)), "")
    if here.root == os.getcwd() and ".ai/steps.mk" in makefile and here.read(".ai/steps.mk"):
        given = {"task": task, **variables}
        words = [f"{name.upper()}={shlex.quote(value)}" for name, value in given.items()]
        return " ".join(["make", _target(stage, makefile), *words])
    flags = [word for name, value in variables.items() for word in (f"--{name}", value)]
    return shlex.join(["guard-steps", stage, task, *flags])


def _target(stage: str, makefile: str) -> str:
    """`ai-STAGE` always works, so any mention of the name outside recipes and comments is reason enough."""
    mentions = re.sub(r"(?m)^\t.*|#.*", "", makefile).replace(":", " ").split()
    is_taken = stage in mentions or stage in os.environ.get("GUARD_MAKE_TAKEN", "").split()
    return f"ai-{stage}" if is_taken else stage
