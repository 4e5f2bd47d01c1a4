"""`guard check`: judges what is staged, or a range of commits with its evidence."""

import os

from guard.errors import GuardError
from guard.gates import ci, commit, output
from guard.gates.github_event import read_event
from guard.repo import Repo


def run(staged: bool, base: str | None, require_task: bool, form: str) -> int:
    repo = Repo.here()
    first = os.environ.get("PRE_COMMIT_FROM_REF")
    last = os.environ.get("PRE_COMMIT_TO_REF")
    if not staged:
        outcome = ci.check_range(repo, base, require_task, event=read_event())
    elif require_task:
        raise GuardError("--require-task judges commits. Use it with --base REF.")
    elif first and last:  # `pre-commit run --from-ref`, when nothing is staged
        outcome = ci.check_range(repo, first, require_task=False, head=last, event=read_event())
    else:
        outcome = commit.check_staged(repo)
    output.FORMATS[form](outcome)
    return 1 if outcome.findings else 0
