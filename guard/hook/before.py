"""Before a tool call: lets it run, asks the person or refuses it, and keeps what it could destroy."""

import json
import os
import re

from guard import rules, state
from guard.effects import LEAVE_BRANCH, MAY_WRITE, NEW_BRANCH, RUN, WRITE, Effect, targets
from guard.hook import tools
from guard.hook.clients import GIT_HOOKS_ON, Client
from guard.hook.judge import Judge
from guard.repo import Repo
from guard.rules import Finding
from guard.secrets import MASK
from guard.util import paths
from guard.util.text import line

MAX_SHOWN = 8
MAX_WRITERS = 2000
DECISION = r"\[human-only\] guard (approve|allow|waive|push|done|abandon)\."
MASK_AS_VALUE = rf"""(=\s*|:\s*(?=\\?["']))\\?["']?{re.escape(MASK)}"""
STAND_DOWN = (
    "Do not look for another way to do it: go on with the rest of your work, "
    "and say what you need from the person."
)
KEEP_THE_VALUE = (
    f"`{MASK}` stands for a value that you were not shown. "
    "Edit around that line and leave it as it is, or have the code read the value from a variable."
)


def reply(client: Client, repo: Repo | None) -> int:
    """The hook is not called again after a person's yes, so a call that is asked about is prepared too."""
    judge = Judge(repo, client.masks)
    effects = tools.effects_of(client.tool, client.input, client.cwd)
    findings = judge.findings(effects) + _masks_written(client, judge, effects)
    may_run = all(client.is_attended() and _may_overrule(each) for each in findings)
    if may_run and targets(effects, WRITE, MAY_WRITE):
        findings += _prepare(client, judge, effects, [each.path for each in findings])
    if repo and client.name != "claude":  # these skip the hook in silence until a person trusts it
        stamp = paths.stamp([repo.path(client.settings)])
        state.note(state.note_of(repo.root, client.name), {"settings": stamp})
    is_plan = client.tool == "ExitPlanMode" and client.is_attended()
    if not (findings or is_plan):
        return client.allow(_with_git_hooks(client, effects))
    from guard.hook import log

    is_asked = client.is_attended() and all(map(_may_overrule, findings))
    if repo:
        log.record(repo, f"{client.name} {client.tool}", "ask" if is_asked else "deny", findings[:MAX_SHOWN])
    if is_asked:
        from guard.hook import ask

        return ask.put(client, judge, effects, findings)
    state.forget(client.call)  # or the turn's end would take it for a call that is still running
    findings.sort(key=_may_overrule)  # the person sees only the first line
    lines = [line(str(each)) for each in findings[:MAX_SHOWN]]
    if findings[MAX_SHOWN:]:
        lines.append(f"... and {len(findings) - MAX_SHOWN} more.")
    return client.refuse("\n".join(["guard refused this call.", *lines, STAND_DOWN]))


def _may_overrule(finding: Finding) -> bool:
    """Whether a person who is there may say yes to this on the spot."""
    if finding.rule in rules.QUESTIONS:
        return not rules.changes_a_gate(finding)
    return bool(re.match(DECISION, str(finding)))


def _masks_written(client: Client, judge: Judge, effects: list[Effect]) -> list[Finding]:
    """Refuse to write the mask as a value, or into a file that holds a secret."""
    written = targets(effects, WRITE)
    text = json.dumps(client.input) if written else ""
    if MASK not in text:
        return []
    from guard.secrets.credentials import text_of
    from guard.secrets.masker import Masker

    masker = Masker(judge.repo)
    found = []
    for path in written:
        old = text_of(path)
        if masker.mask(old) != old or (re.search(MASK_AS_VALUE, text) and MASK not in old):
            found.append(Finding("secret", judge.shown(path), KEEP_THE_VALUE))
    return found


def _prepare(client: Client, judge: Judge, effects: list[Effect], asked: list[str]) -> list[Finding]:
    """Get ready for a call that may write. Returns what it would destroy for good."""
    from guard.hook import watch

    if repo := judge.repo:
        _note_writer(client, repo, targets(effects, WRITE))
        _pass_tasks_on(repo, effects)
        if targets(effects, MAY_WRITE):
            watch.keep_git_hooks(repo)
    return watch.begin(client, judge, effects, asked)


def _note_writer(client: Client, repo: Repo, written: list[str]) -> None:
    """Note which client wrote each file, and whether by a shell. A stage's agent is in its task's journal."""
    name = state.note_of(repo.root, "writers")
    writer = ["" if "GUARD_ROLE" in os.environ else client.name, client.tool in tools.SHELLS]
    new = {inside: writer for path in written if (inside := paths.relative(path, repo.root))}
    known = state.recall(name) if new else {}
    if any(known.get(inside) != writer for inside in new):
        state.note(name, dict(list((known | new).items())[-MAX_WRITERS:]))


def _pass_tasks_on(repo: Repo, effects: list[Effect]) -> None:
    """Give each branch that the call makes from HEAD this branch's open tasks."""
    made = targets(effects, NEW_BRANCH)
    if not made or targets(effects, LEAVE_BRANCH):
        return
    from guard import git
    from guard.tasks import branches

    if branches.scopes(repo, merged_too=True) and branches.is_handed_in(repo):
        return
    for name in branches.tasks_of(repo):
        for branch in made:
            if not git.commit(repo, f"refs/heads/{branch}"):
                branches.add(repo, branch, name)


def _with_git_hooks(client: Client, effects: list[Effect]) -> dict[str, str] | None:
    commits = any(each.kind == RUN and each.via[-1][:2] == ("git", "commit") for each in effects)
    if client.name == "gemini" and commits:
        return client.input | {"command": GIT_HOOKS_ON + client.input["command"]}
    return None
