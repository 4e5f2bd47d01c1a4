"""Before a tool call: lets it run, asks the person or refuses it."""

import os

from guard import rules
from guard.clients import ALLOW, ASK, DENY, Client, Event, ToolCall, tools
from guard.effects import DISCARD, LEAVE_BRANCH, MAY_WRITE, NEW_BRANCH, REMOVE, WRITE, Effect
from guard.evidence import edited
from guard.evidence.binding import Binding
from guard.findings import Finding
from guard.gates import wiring
from guard.gates.agent import AgentGate
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import Json
from guard.util.text import first_lines, line

MAX_SHOWN = 8
STAND_DOWN = (
    "This action is a person's to take. Do not look for another way to do it: "
    "go on with the rest of your work, and say what you need from them."
)


def reply(client: Client, hook_name: str, payload: Json, event: Event) -> int:
    """Judge the call in a payload, answer the client, and return the exit code."""
    call = client.read(payload)
    if call is None:
        return client.reply(ALLOW, "")
    gate = AgentGate(call.cwd)
    name = client.guest or hook_name
    if gate.current and event.session and name in wiring.NEED_TRUST:
        wiring.note_call(gate.current, name, client.settings)

    effects = gate.effects(call)
    findings = gate.judge(effects)

    needs_a_person = call.tool == "ExitPlanMode" or any(each.rule == "human-only" for each in findings)
    if needs_a_person and client.is_attended():
        from guard.gates import dialogs

        if (code := dialogs.propose(client, gate.projects, event, call)) is not None:
            return code

    # The hook is not called again after a person's yes, so a call that is only asked about is prepared too.
    # Preparing can add findings, such as a file that no checkpoint can keep.
    if _verdict(client, payload, gate.current, findings) != DENY:
        findings += _prepare(client, gate, event, call, effects, findings)
    verdict = _verdict(client, payload, gate.current, findings)
    if verdict == ALLOW:
        return client.reply(ALLOW, "")
    if gate.current:
        from guard.gates import log

        log.record(gate.current, f"{name} {call.tool}", verdict, findings[:MAX_SHOWN])
    return _refuse_or_ask(client, verdict, findings)


def _verdict(client: Client, payload: Json, repo: Repo | None, findings: list[Finding]) -> str:
    if not findings:
        return ALLOW
    if all(_may_ask(client, payload, repo, finding) for finding in findings):
        return ASK
    return DENY


def _may_ask(client: Client, payload: Json, repo: Repo | None, finding: Finding) -> bool:
    """Whether a person is there who may overrule this finding on the spot."""
    if not client.is_attended():  # a client may still have a prompt of its own, for code that cannot be read
        return finding.rule == "opaque" and client.can_ask(payload) and "GUARD_ROLE" not in os.environ
    if finding.rule == "protected":
        return not rules.changes_a_gate(finding) and not (repo and _has_task(repo))
    return finding.rule in rules.QUESTIONS


def _has_task(repo: Repo) -> bool:
    binding = Binding(repo)
    if not binding.scopes():
        return False
    from guard.evidence import landing

    return bool(landing.scopes(binding))


def _prepare(
    client: Client, gate: AgentGate, event: Event, call: ToolCall, effects: list[Effect], asked: list[Finding]
) -> list[Finding]:
    """Get ready for a call that may run, and return any new findings. `asked` will be put to the person."""
    if refused := _guard_commits(client, effects):
        return refused
    by_shell = call.tool in tools.SHELLS
    if gate.current:
        _note_edits(gate.current, type(client).__name__.lower(), effects, by_shell)
        _pass_on_to_new_branches(gate.current, effects)
    if not _needs_checkpoint(effects, by_shell):
        return []
    from guard.gates import before

    # A write that the person has just agreed to must not be reported as stray afterwards.
    report_strays = not any(finding.path for finding in asked)
    return before.keep(gate.projects, event, effects, report_strays)


def _guard_commits(client: Client, effects: list[Effect]) -> list[Finding]:
    """Put git's hooks back wherever a program may commit or push, and judge the commits they may miss."""
    running = [effect for effect in effects if effect.kind == MAY_WRITE]
    for folder in {effect.target for effect in running}:
        wiring.keep_git_hooks(folder)
    commits = [effect for effect in running if effect.via and effect.via[-1][:2] == ("git", "commit")]
    if not commits:
        return []
    repos = filter(None, (Repo.holding(effect.target) for effect in commits))
    earlier = running[: running.index(commits[-1])]
    is_hooked = client.runs_git_hooks and all(map(wiring.are_git_hooks_on, repos))
    if is_hooked and not any(map(wiring.may_replace_git_hooks, earlier)):
        return []  # the commit gate is slow to import, and git will run it
    from guard.gates import unhooked

    return unhooked.judge(effects, client.runs_git_hooks)


def _note_edits(repo: Repo, client: str, effects: list[Effect], by_shell: bool) -> None:
    """Record which client writes which files."""
    names = (paths.relative(effect.target, repo.root) for effect in effects if effect.kind in (WRITE, REMOVE))
    if written := [name for name in names if name]:
        edited.note(repo, client, written, by_shell)


def _pass_on_to_new_branches(repo: Repo, effects: list[Effect]) -> None:
    """Give each branch that the call makes from HEAD the open task, and the record of its edits."""
    branches = [effect.target for effect in effects if effect.kind == NEW_BRANCH]
    if not branches:
        return
    binding = Binding(repo)
    if not binding.tasks or any(effect.kind == LEAVE_BRANCH for effect in effects):
        return
    from guard.evidence import landing
    from guard.util import git

    if landing.is_handed_in(binding):
        return
    for branch in branches:
        if not git.commit(repo.root, f"refs/heads/{branch}"):
            binding.copy_to(branch)
        edited.take_along(repo, branch)  # only a branch that has the task gets them, so this comes second


def _needs_checkpoint(effects: list[Effect], by_shell: bool) -> bool:
    """Whether work could be lost. A file tool's write changes only the file that was judged."""
    kinds = {MAY_WRITE, REMOVE, DISCARD}
    if by_shell:
        kinds.add(WRITE)
    return any(effect.kind in kinds for effect in effects)


def _refuse_or_ask(client: Client, verdict: str, findings: list[Finding]) -> int:
    """Refuse the call, or put it to the person."""
    shown = first_lines([str(finding) for finding in findings], MAX_SHOWN)
    lines = [line(text) for text in shown]
    if verdict == DENY and not client.is_attended():
        return client.reply(DENY, "\n".join(["guard refused this call.", *lines, STAND_DOWN]))
    from guard.gates import dialogs

    if verdict == ASK:
        return dialogs.ask(client, findings)
    return dialogs.refuse(client, lines)
