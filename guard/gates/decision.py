"""Before a tool call: lets it run, asks the person or refuses it."""

import os

from guard import paths, rules
from guard.clients import ALLOW, ASK, DENY, Client, Event, ToolCall, tools
from guard.effects import DISCARD, MAY_WRITE, NEW_BRANCH, REMOVE, WRITE, Effect
from guard.evidence import edited
from guard.findings import Finding
from guard.gates import wiring
from guard.gates.agent import AgentGate
from guard.json_objects import Json
from guard.repo import Repo
from guard.text import line

MAX_SHOWN = 8
STAND_DOWN = (
    "This action is a person's to take. Do not look for another way to do it: "
    "go on with the rest of your work, and say what you need from them."
)


def reply(client: Client, name: str, payload: Json, event: Event) -> int:
    """Judge the call in a payload that came to the hook of `name`, and return the exit code."""
    if (call := client.read(payload)) is None:
        return client.reply(ALLOW, "")
    gate = AgentGate(call.cwd)
    name = client.guest or name
    if gate.home and event.session and name in wiring.NEED_TRUST:
        wiring.note_call(gate.home, name, client.settings)
    effects = gate.effects(call)
    findings = gate.judge(effects)
    if client.is_attended() and (call.tool == "ExitPlanMode" or _is_a_decision(findings)):
        from guard.gates import dialogs

        if (code := dialogs.propose(client, gate, event, call)) is not None:
            return code
    if all(_may_ask(client, payload, gate, finding) for finding in findings):
        findings += _prepare(
            client, gate, event, call, effects, is_judged=not any(each.path for each in findings)
        )
    if not findings:
        return client.reply(ALLOW, "")
    verdict = ASK if all(_may_ask(client, payload, gate, finding) for finding in findings) else DENY
    if gate.home:
        from guard.gates import log

        log.record(gate.home, f"{name} {call.tool}", verdict, findings[:MAX_SHOWN])
    if verdict == DENY and not client.is_attended():
        return client.reply(DENY, "\n".join(["guard refused this call.", *_listed(findings), STAND_DOWN]))
    from guard.gates import dialogs

    return dialogs.ask(client, findings) if verdict == ASK else dialogs.refuse(client, _listed(findings))


def _is_a_decision(findings: list[Finding]) -> bool:
    return any(finding.rule == "human-only" for finding in findings)


def _may_ask(client: Client, payload: Json, gate: AgentGate, finding: Finding) -> bool:
    """Whether a person is there who may overrule this finding on the spot."""
    if not client.is_attended():
        return finding.rule == "opaque" and client.can_ask(payload) and "GUARD_ROLE" not in os.environ
    if finding.rule == "protected":
        return not (rules.is_inexcusable(finding) or gate.has_task())
    return finding.rule in rules.QUESTIONS


def _prepare(
    client: Client, gate: AgentGate, event: Event, call: ToolCall, effects: list[Effect], is_judged: bool
) -> list[Finding]:
    """Do what a call needs before it runs. Returns what stands in its way."""
    if refused := _guard_commits(client, effects):
        return refused
    gate.take_task_along(effects)
    if gate.home:
        _note_edits(gate.home, type(client).__name__.lower(), effects, by_shell=call.tool in tools.SHELLS)
    if not _may_write(call, effects):
        return []
    from guard.gates import before

    return before.keep(gate, event, effects, is_judged)


def _note_edits(repo: Repo, client: str, effects: list[Effect], by_shell: bool) -> None:
    names = (paths.relative(effect.target, repo.root) for effect in effects if effect.kind in (WRITE, REMOVE))
    if written := [name for name in names if name]:
        edited.note(repo, client, written, by_shell)
    for effect in effects:
        if effect.kind == NEW_BRANCH:
            edited.take_along(repo, effect.target)


def _guard_commits(client: Client, effects: list[Effect]) -> list[Finding]:
    """Put git's hooks back wherever a program may commit or push, and judge the commits they may miss."""
    running = [effect for effect in effects if effect.kind == MAY_WRITE]
    for folder in {effect.target for effect in running}:
        for repo in Repo.around(folder)[:1]:
            wiring.keep_git_hooks(repo)
    commits = [effect for effect in running if effect.via and effect.via[-1][:2] == ("git", "commit")]
    if not commits:
        return []
    repos = [repo for effect in commits for repo in Repo.around(effect.target)[:1]]
    earlier = running[: running.index(commits[-1])]
    is_hooked = client.runs_git_hooks and all(map(wiring.are_git_hooks_on, repos))
    if is_hooked and not any(map(wiring.may_replace_git_hooks, earlier)):
        return []  # the commit gate is slow to import, and git will run it
    from guard.gates import unhooked

    return unhooked.judge(effects, client.runs_git_hooks)


def _may_write(call: ToolCall, effects: list[Effect]) -> bool:
    """A file tool changes just the file that was judged, so it needs a checkpoint only to delete one."""
    kinds = (WRITE, MAY_WRITE, REMOVE, DISCARD) if call.tool in tools.SHELLS else (MAY_WRITE, REMOVE, DISCARD)
    return any(effect.kind in kinds for effect in effects)


def _listed(findings: list[Finding]) -> list[str]:
    lines = [line(str(finding)) for finding in findings[:MAX_SHOWN]]
    if len(findings) > MAX_SHOWN:
        lines.append(f"... and {len(findings) - MAX_SHOWN} more.")
    return lines
