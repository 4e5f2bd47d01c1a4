"""At the start of a session, a turn or a subagent: briefs the agent, and blocks its programs' pushes."""

import os
import shlex

from guard import policy, state
from guard.effects import PUSH, targets
from guard.hook import tools
from guard.hook.clients import SESSION_STARTS, SUBAGENT_STARTS, Client
from guard.person import AGENT_SHELL
from guard.repo import Repo
from guard.sandbox import pushes
from guard.secrets import mod, values
from guard.tasks import branches
from guard.util.text import line, some

MAX_NAMED = 40
PLANS = "End a plan with `## Files`, a list with one path or pattern an item; accepted, that is your scope."
NO_DIALOG = "For a task: `guard task 'GOAL' --files PATH...`; the person then runs `guard approve`."
STAGES = "When your edits are done, `guard run` has them tested and reviewed, and prints what to do next."
ASKED = (
    "Push and edit as usual: where needed, guard asks the person, also for `guard approve|allow|waive|done`."
)
REFUSED = "Only the person pushes, and runs `guard approve|allow|waive|done`, in a terminal."


def news(client: Client, repo: Repo | None) -> str:
    """What the agent should hear. It hears a briefing once, and again when that changes."""
    if client.event == SESSION_STARTS:
        _mark_shell(client, repo)
    if client.event != SUBAGENT_STARTS:
        values.load(repo, afresh=True)  # the person may have made a secret file anywhere
    if "GUARD_ROLE" in os.environ or not (repo and repo.has_policy() and repo.is_set_up()):
        return ""
    protected = some([*policy.of_work_tree(repo).protected.patterns, ".ai/"], 6)
    rows = [line(f"guard is on. Protected: {protected}. Never read secrets.")]
    for scope in branches.scopes(repo):
        files = some([*scope.files_to_edit, *scope.added], MAX_NAMED)
        others = f" Not: {some(list(scope.do_not_edit), MAX_NAMED)}." if scope.do_not_edit else ""
        rows.append(line(f"Task {scope.task} binds this branch. It may change: {files}.{others}"))
    if client.event == SUBAGENT_STARTS:  # plans, stages and decisions are left to the agent that started it
        return "\n".join(rows)
    rows += [PLANS, STAGES, ASKED] if client.is_attended() else [NO_DIALOG, STAGES, REFUSED]
    note = state.note_of(client.session, "briefed")
    if client.event != SESSION_STARTS and state.recall(note).get("rows") == rows:
        return ""
    state.note(note, {"rows": rows})
    return "\n".join(rows)


def _mark_shell(client: Client, repo: Repo | None) -> None:
    """Set variables for every shell call of the session, through a file that only Claude Code offers."""
    if not (file := os.environ.get("CLAUDE_ENV_FILE")):
        return
    variables = {AGENT_SHELL: "1", mod.LIVE: ""}
    if repo and "GUARD_ROLE" not in os.environ:
        allowed = [shlex.join(prefix) for prefix in policy.usable(repo).allow]
        effects = tools.effects_of("Bash", {"command": "\n".join(allowed)}, client.cwd)
        if "git" not in allowed and not targets(effects, PUSH):
            variables |= pushes.dead_end(repo.root, os.environ, must_fetch=True)
    with open(file, "a", errors="surrogateescape") as lines:
        lines.writelines(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
