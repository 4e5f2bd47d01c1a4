"""Before a shell call that may write: takes the checkpoints, and refuses what none can keep."""

import os

from guard import paths, rules
from guard.clients import Event
from guard.effects import BACKGROUND, DISCARD, MAY_WRITE, NEW_FOLDER, REMOVE, WRITE, Effect
from guard.errors import GuardError, describe
from guard.findings import Finding
from guard.gates.agent import AgentGate
from guard.keep import checkpoints, made, removals, worktree
from guard.machine import scratch
from guard.observe import calls, changes
from guard.observe.calls import Calls, Watch
from guard.repo import Repo


def keep(gate: AgentGate, event: Event, effects: list[Effect], is_judged: bool) -> list[Finding]:
    """What a person is being asked about is not `is_judged` again afterwards."""
    findings: list[Finding] = []
    outside: list[str] = []
    by_root: dict[str, list[Effect]] = {gate.home.root: []} if gate.home else {}
    for effect in effects:
        if repo := _work_tree_of(gate, effect):
            by_root.setdefault(repo.root, []).append(effect)
        elif (
            effect.kind == REMOVE
            and not gate.is_excused(effect)
            and _may_hold_work(gate, event, effect.target)
        ):
            findings.append(rules.destroys(effect.target, "it is outside the work tree"))
        elif effect.kind in (WRITE, NEW_FOLDER):
            outside.append(effect.target)
    if gate.home and outside:
        made.note(gate.home, event.session, outside)

    taken = {}
    for root, own in by_root.items():
        checkpoint, unkept = _take(gate, Repo(root), own)
        findings += unkept
        if checkpoint:
            taken[root] = checkpoint
    if taken:
        writing = [effect for effect in effects if effect.kind in (WRITE, MAY_WRITE)]
        in_background = event.in_background or any(effect.kind == BACKGROUND for effect in effects)
        _watch(event, Watch(taken, [], is_judged and not all(map(gate.is_excused, writing))), in_background)
    return findings


def _may_hold_work(gate: AgentGate, event: Event, path: str) -> bool:
    made_at = made.since(gate.home, event.session, path) if gate.home else None
    return removals.may_hold_work(path, made_at)


def _work_tree_of(gate: AgentGate, effect: Effect) -> Repo | None:
    """The work tree whose checkpoint an effect calls for. Git's discards get one in any repository."""
    if effect.kind == DISCARD:
        return next(iter(Repo.around(effect.target)), None)
    if effect.kind in (WRITE, REMOVE):
        return gate.owner(effect.target)
    return gate.owner(f"{effect.target}/") if effect.kind == MAY_WRITE else None


def _take(gate: AgentGate, repo: Repo, effects: list[Effect]) -> tuple[tuple[str, int] | None, list[Finding]]:
    """The checkpoint with its time, and what the effects would destroy. A failure stops only a discard."""
    removed = [effect.target for effect in effects if effect.kind == REMOVE]
    discarded = [effect.target for effect in effects if effect.kind == DISCARD]
    policy, work, taken, why = gate.policy(repo), None, None, "it is too large, or cannot be read"
    try:
        work = worktree.read(repo.root, policy)
        removals.add_ignored(repo, work, removed)
        removals.add_hidden(repo, work, removed, discarded)
        since = changes.clock(repo)
        taken = checkpoints.take(repo, policy, work, "a command").id, since
    except (OSError, GuardError) as error:
        why = f"none could be taken ({describe(error).rstrip('.')})"

    judged = [effect for effect in effects if not gate.is_excused(effect)]
    removed = [effect.target for effect in judged if effect.kind == REMOVE]
    discarded = [effect.target for effect in judged if effect.kind == DISCARD]
    if work is None or (not taken and repo.path(".git") in discarded):
        names = [
            paths.relative(path, repo.root) or "." for path in filter(os.path.lexists, removed + discarded)
        ]
        return None, [rules.destroys(name, why) for name in names if not scratch.is_build_output(name)]
    unkept = [
        rules.destroys(name, "it is a secret" if policy.secrets.matches(name) else why)
        for name in removals.endangered(repo, work, removed, discarded)
        if not (taken and work.files[name].is_kept)
    ]
    return taken, unkept


def _watch(event: Event, watch: Watch, in_background: bool) -> None:
    """A call that may outlast its event is watched for the whole session, from the earliest such call on."""
    if not (open_calls := Calls.of_session()):
        return
    key = event.call_id or event.session
    if in_background or event.may_not_end:
        key = event.session
        watch.running = [calls.BACKGROUND if in_background else event.call_id]
        if (earlier := open_calls.load(key)) and earlier.running:
            watch = Watch(watch.checkpoints | earlier.checkpoints, earlier.running + watch.running, True)
    try:
        open_calls.save(key, watch)
    except OSError:  # the call goes unobserved; the commit hook still judges what it changed
        return
