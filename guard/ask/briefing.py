"""What an agent is told at the start of a session, and again when the task changes."""

import os

from guard import paths
from guard.evidence import landing
from guard.evidence.binding import Binding
from guard.policy import Policy
from guard.repo import Repo
from guard.text import line, some

MAX_PROTECTED, MAX_SCOPE = 6, 40
PLANNING = (
    "End a plan with `## Files`, a list with one path or pattern an item; accepted, that is your scope. "
    "Or: `guard-steps task 'GOAL' --files PATH...`, then `guard approve`."
)
STAGES = (
    "When your edits are done, `guard-steps run` has them tested and reviewed. Then commit with `git add -A`."
)
DECISIONS = (
    "`guard approve --add PATH`, `guard allow PATH` (to commit a protected file), `guard push --pr`, "
    "`guard waive`, `guard-steps done|abandon`."
)


def text(repo: Repo, policy: Policy, can_ask: bool) -> str:
    lines = [f"guard is on. Protected: {some([*policy.protected_patterns, '.ai/'], MAX_PROTECTED)}."]
    lines[0] += " Never read secrets or run `git push`."
    for scope in (scopes := landing.scopes(Binding(repo))):
        files = some([*scope.files_to_edit, *scope.added], MAX_SCOPE)
        others = f" Not: {some(list(scope.do_not_edit), MAX_SCOPE)}." if scope.do_not_edit else ""
        lines.append(f"Task {scope.task} binds this branch. Change only: {files}.{others}")
    if not scopes:
        lines.append(PLANNING if can_ask else PLANNING.partition("Or: ")[2])
    who = "Run one alone to put it to the person" if can_ask else "Only the person runs these, in a terminal"
    return "\n".join(map(line, [*lines, STAGES, f"{who}: {DECISIONS}"]))


def is_news(repo: Repo, session: str, briefing: str) -> bool:
    """Whether this session has yet to hear this. It is then noted as heard."""
    file = f"{repo.git_dir}/guard/briefed"
    heard = [row for row in paths.text(file).split("\0") if row]
    own = f"{session}\n{briefing}"
    if own in heard:
        return False
    others = [row for row in heard if not row.startswith(f"{session}\n")]
    if os.access(repo.git_dir, os.W_OK):
        paths.write(file, "\0".join([*others[-20:], own]), durable=False)
    return True
