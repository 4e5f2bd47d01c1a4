"""`guard check`, and the hooks that are not an agent's."""

import importlib
import os

from guard import rules
from guard.errors import GuardError
from guard.gates import ci, commit, output, push
from guard.repo import Repo
from guard.util import screen
from guard.util.text import line


def run(staged: bool, named_base: str | None, require_task: bool, form: str) -> int:
    repo = Repo.here()
    first, last = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if not staged:
        inspection = ci.check_range(repo, named_base, require_task)
    elif require_task or named_base:
        raise GuardError("--require-task and --base judge commits. Use them without --staged.")
    elif repo.is_switched_off():
        return 0
    elif first and last:  # `pre-commit run --from-ref`, when nothing is staged
        inspection = ci.check_range(repo, first, require_task=False, head=last)
    else:
        inspection = commit.check_staged(repo)
    findings = rules.distinct(inspection.findings)
    output.FORMATS[form](output.Outcome(findings, rules.distinct(inspection.notices), inspection.summary))
    return 1 if findings else 0


def hook(event: str, words: list[str]) -> int:
    """Git calls `pre-push` and `commit-msg`. The agent's hook calls `yes` and `plan`."""
    if event == "yes":
        return int(importlib.import_module("guard.hook.ask").begin())
    if event == "plan":
        return int(importlib.import_module("steps.stages.plan").review_for_a_session())
    repo = Repo.here()
    if repo.is_switched_off():
        return 0
    findings = push.check(repo, words) if event == "pre-push" else commit.check_message(repo, "".join(words))
    for finding in findings:
        screen.say(line(f"guard: {finding}"), "bad")
    return 1 if findings else 0
