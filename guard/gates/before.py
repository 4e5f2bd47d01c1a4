"""Before a call that may write: takes the checkpoints, and refuses to delete what none can keep."""

import os

from guard import rules
from guard.clients import Event
from guard.effects import BACKGROUND, DISCARD, MAY_WRITE, NEW_FOLDER, REMOVE, WRITE, Effect
from guard.errors import GuardError, describe
from guard.findings import Finding
from guard.gates.projects import Projects
from guard.keep import checkpoints, made, removals, worktree
from guard.machine import scratch
from guard.observe import calls, changes
from guard.observe.calls import Baseline, Calls, Watch
from guard.repo import Repo
from guard.util import paths


def keep(projects: Projects, event: Event, effects: list[Effect], report_strays: bool) -> list[Finding]:
    """Take a checkpoint of each work tree that a call may change. Returns what it would destroy for good."""
    by_repo: dict[Repo | None, list[Effect]] = {projects.current: []}
    for effect in effects:
        by_repo.setdefault(_work_tree_of(projects, effect), []).append(effect)

    findings = _judge_outside(projects, event.session, by_repo.get(None, []))
    baselines = {}
    for repo in filter(None, by_repo):
        baseline, destroyed = _take_checkpoint(projects, repo, by_repo[repo])
        findings += destroyed
        if baseline:
            baselines[repo.root] = baseline

    if baselines:
        writes = [effect for effect in effects if effect.kind in (WRITE, MAY_WRITE)]
        if all(map(projects.is_allowed, writes)):  # what runs under `allow:` may write anywhere
            report_strays = False
        in_background = event.in_background or any(effect.kind == BACKGROUND for effect in effects)
        _save_watch(event, Watch(baselines, [], report_strays), in_background)
    return findings


def _work_tree_of(projects: Projects, effect: Effect) -> Repo | None:
    """The work tree that needs a checkpoint for an effect. A discard gets one even where no policy is."""
    if effect.kind == DISCARD:
        return Repo.holding(effect.target)
    if effect.kind in (WRITE, REMOVE):
        return projects.owner(effect.target)
    if effect.kind == MAY_WRITE:
        return projects.owner(f"{effect.target}/")
    return None


def _judge_outside(projects: Projects, session: str, effects: list[Effect]) -> list[Finding]:
    """Refuse to delete work that lies in no project, unless this session made it. Note what it makes now."""
    repo = projects.current
    findings = []
    for path in _targets([each for each in effects if not projects.is_allowed(each)], REMOVE):
        made_at = made.since(repo, session, path) if repo else None
        if removals.may_hold_work(path, made_at):
            findings.append(rules.destroys(path, "it is outside the work tree"))
    if repo:
        made.note(repo, session, _targets(effects, WRITE, NEW_FOLDER))
    return findings


def _take_checkpoint(
    projects: Projects, repo: Repo, effects: list[Effect]
) -> tuple[Baseline | None, list[Finding]]:
    """The checkpoint if one could be taken, and a finding for each file that would go without being in it."""
    policy = projects.policy(repo)
    work = baseline = None
    why = "it is too large, or cannot be read"
    try:
        work = worktree.read(repo.root, policy)
        removals.add_ignored(repo, work, _targets(effects, REMOVE))
        removals.add_ignored(repo, work, list(filter(os.path.isfile, _targets(effects, MAY_WRITE))))
        removals.add_hidden(repo, work, _targets(effects, REMOVE), _targets(effects, DISCARD))
        since = changes.clock(repo)
        baseline = (checkpoints.take(repo, policy, work, "a command").id, since)
    except (OSError, GuardError) as error:
        why = f"none could be taken ({describe(error).rstrip('.')})"

    not_allowed = [effect for effect in effects if not projects.is_allowed(effect)]
    removed = _targets(not_allowed, REMOVE)
    discarded = _targets(not_allowed, DISCARD)
    drops_refs = repo.path(".git") in discarded
    if work is None or (drops_refs and not baseline):
        existing = filter(os.path.lexists, removed + discarded)
        names = [paths.relative(path, repo.root) or "." for path in existing]
        return None, [rules.destroys(name, why) for name in names if not scratch.is_build_output(name)]
    findings = []
    for name in removals.endangered(repo, work, removed, discarded):
        if not (baseline and work.files[name].is_kept):
            findings.append(rules.destroys(name, "it is a secret" if policy.secrets.matches(name) else why))
    return baseline, findings


def _targets(effects: list[Effect], *kinds: str) -> list[str]:
    return [effect.target for effect in effects if effect.kind in kinds]


def _save_watch(event: Event, watch: Watch, in_background: bool) -> None:
    """Store what `after` compares with, under the call's id.

    Calls whose end may go unseen share one watch, under the session's id. Their writes cannot be told apart,
    so stray ones are always reported.
    """
    if not (open_calls := Calls.of_session()):
        return
    key = event.call_id or event.session
    if in_background or event.may_not_end:
        key = event.session
        watch.running = [calls.BACKGROUND if in_background else event.call_id]
        if (earlier := open_calls.load(key)) and earlier.running:
            oldest = watch.checkpoints | earlier.checkpoints  # for each work tree, the earlier one wins
            watch = Watch(oldest, earlier.running + watch.running, report_strays=True)
    try:
        open_calls.save(key, watch)
    except OSError:  # the call goes unobserved; the commit hook still judges what it changed
        return
