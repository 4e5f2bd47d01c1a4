"""What an agent is told at the start of a session, and again when the task changes."""

import os

from guard.evidence import landing
from guard.evidence.binding import Binding
from guard.policy import Policy, Scope
from guard.repo import Repo
from guard.util import paths
from guard.util.text import line, some

MAX_PROTECTED = 6
MAX_SCOPE = 40
MAX_SESSIONS = 20  # whose last briefing is remembered
PLAN_IN_DIALOG = (
    "End a plan with `## Files`, a list with one path or pattern an item; accepted, that is your scope."
)
PLAN_BY_COMMAND = "`guard-steps task 'GOAL' --files PATH...`, then `guard approve`."
STAGES = (
    "When your edits are done, `guard-steps run` has them tested and reviewed. Then commit with `git add -A`."
)
DECISIONS = (
    "`guard approve --add PATH`, `guard allow PATH` (to commit a protected file), `guard push --pr`, "
    "`guard waive`, `guard-steps done|abandon`."
)


def text(repo: Repo, policy: Policy, can_ask: bool) -> str:
    """The rules, the task's scope or how to get one, and the commands that take the work on."""
    scopes = landing.scopes(Binding(repo))
    lines = _limits(policy, scopes)
    if not scopes:
        lines.append(f"{PLAN_IN_DIALOG} Or: {PLAN_BY_COMMAND}" if can_ask else PLAN_BY_COMMAND)
    who = "Run one alone to put it to the person" if can_ask else "Only the person runs these, in a terminal"
    return "\n".join([*lines, STAGES, f"{who}: {DECISIONS}"])


def for_subagent(repo: Repo, policy: Policy) -> str:
    """Only the rules and the scope. Plans, stages and decisions are left to the agent that started it."""
    return "\n".join(_limits(policy, landing.scopes(Binding(repo))))


def _limits(policy: Policy, scopes: list[Scope]) -> list[str]:
    protected = some([*policy.protected_patterns, ".ai/"], MAX_PROTECTED)
    lines = [f"guard is on. Protected: {protected}. Never read secrets or run `git push`."]
    for scope in scopes:
        files = some([*scope.files_to_edit, *scope.added], MAX_SCOPE)
        others = f" Not: {some(list(scope.do_not_edit), MAX_SCOPE)}." if scope.do_not_edit else ""
        lines.append(f"Task {scope.task} binds this branch. Change only: {files}.{others}")
    return list(map(line, lines))


def is_news(repo: Repo, session: str, briefing: str) -> bool:
    """Whether a briefing differs from the last that this session got. It is then stored as the last."""
    file = f"{repo.git_dir}/guard/briefed"
    heard = [row for row in paths.text(file).split("\0") if row]
    own = f"{session}\n{briefing}"
    if own in heard:
        return False
    others = [row for row in heard if not row.startswith(f"{session}\n")]
    if os.access(repo.git_dir, os.W_OK):
        paths.write(file, "\0".join([*others[-MAX_SESSIONS:], own]), durable=False)
    return True
