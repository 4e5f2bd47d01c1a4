"""Takes a snapshot before a call that may write. Afterwards, tells what was lost or written out of place."""

import os
from os.path import isabs, isdir, lexists, normpath

from guard import layout, policy, rules, state
from guard.effects import DISCARD, EDIT, MAY_WRITE, REMOVE, RUN, WRITE, Effect, targets
from guard.errors import GuardError
from guard.hook.clients import Client
from guard.hook.judge import Judge, undone_strays
from guard.repo import Repo
from guard.rules import Finding
from guard.snapshots import compare, scratch, store
from guard.snapshots.store import ABSENT, Snapshot
from guard.snapshots.take import take
from guard.util import paths
from guard.util.text import line, shell_word, some

MAX_TOLD = 10
CHANGED = {
    "secret": "this secret was changed during the call.",
    "protected": "this protected file was changed during the call.",
    "scope": "this file was changed during the call, and is outside the approved plan.",
}
LEAVE_IT = "guard cannot tell who wrote these. Undo what you did; leave alone what the person may have done."


def begin(client: Client, judge: Judge, effects: list[Effect], asked: list[str]) -> list[Finding]:
    """Keep what the call could destroy, and note what to compare. Returns what would be lost for good."""
    home = judge.repo.root if judge.repo else client.cwd
    is_command = bool(targets(effects, RUN, MAY_WRITE))
    unvouched = [each for each in effects if not judge.is_allowed(each)]
    findings = deleted_outside(judge, effects, home)
    trees = []
    for root, named in _by_work_tree(effects, judge, home).items():
        snapshot = take(root, "a command" if is_command else "an edit", named, whole=is_command)
        failure = store.keep(snapshot)
        if not (failure and "GUARD_ROLE" in os.environ):  # in its sandbox, the stage's own snapshot serves
            if failure and not is_command:  # git may hold the file
                snapshot = take(root, "an edit", named)
                store.keep(snapshot)
            findings += _unkept(snapshot, _removed(judge, effects), unvouched)
        trees.append((vars(snapshot), asked + undone_strays(Repo(root), effects)))
    edited = [] if targets(effects, DISCARD, REMOVE) else targets(effects, EDIT)
    if is_command or any(lexists(path) and path not in edited for path in targets(effects, WRITE)):
        is_vouched = not targets(unvouched, WRITE, MAY_WRITE)
        state.note(client.call, {"trees": trees, "edited": edited, "is_vouched": is_vouched})
    return findings


def deleted_outside(judge: Judge, effects: list[Effect], home: str) -> list[Finding]:
    outside = [path for path in _removed(judge, effects) if _is_outside(path, judge, home)]
    return [rules.destroys(path, "it is outside the project") for path in outside]


def _removed(judge: Judge, effects: list[Effect]) -> list[str]:
    removed = targets([each for each in effects if not judge.is_allowed(each)], REMOVE)
    return [path for path in removed if lexists(path) and not _is_spared(path, judge)]


def _by_work_tree(effects: list[Effect], judge: Judge, home: str) -> dict[str, list[str]]:
    """The work trees that a call may change, each with the paths that it names. The rest go with `home`."""
    named: dict[str, list[str]] = {home: []}
    for folder in targets(effects, MAY_WRITE, DISCARD):
        if repo := judge.owner(f"{folder}/"):
            named[repo.root] = []
    for path in targets(effects, WRITE, REMOVE):
        repo = judge.owner(path)
        if not path.endswith("/") and not _is_spared(path, judge):
            named.setdefault(repo.root if repo else home, []).append(path)
    return named


def _is_spared(path: str, judge: Judge) -> bool:
    return not judge.owner(path) and scratch.is_disposable(path)


def _is_outside(path: str, judge: Judge, home: str) -> bool:
    """The project is the agent's repository with its worktrees or, if it works in none, its folder."""
    repo = judge.owner(f"{path}/")
    if judge.repo:
        return not (
            paths.relative(path, judge.repo.root) or (repo and repo.common_dir == judge.repo.common_dir)
        )
    if paths.is_within(paths.home(), [home]):  # a home folder is no project, but its repositories are
        return not repo or repo.root == path
    return not paths.relative(path, home)


def _unkept(snapshot: Snapshot, removed: list[str], effects: list[Effect]) -> list[Finding]:
    """What the call deletes, replaces or discards, and the snapshot does not hold."""
    replaced = set(targets(effects, WRITE)) - set(targets(effects, EDIT))
    discarded = targets(effects, DISCARD)
    findings = []
    for name, why in snapshot.left_out.items():
        path = normpath(snapshot.path(name))
        is_removed = path in replaced or paths.is_within(path, removed)
        is_discarded = path in discarded or (name in snapshot.tracked and paths.is_within(path, discarded))
        is_unknown = name == "." and discarded  # git could not say what has changed
        if (is_removed or is_discarded or is_unknown) and not compare.is_output(snapshot, name):
            findings.append(rules.destroys(name, why))
    return findings


def end(repo: Repo | None, note: str) -> list[str]:
    """The lines for the agent and the person, or none if all is well.

    A note that is damaged, or could not be written, counts as a work tree with nothing uncommitted.
    """
    watch = state.recall(note)
    state.forget(note)
    if not watch and repo:
        nothing = Snapshot(repo.root, "")
        nothing.is_whole = True
        nothing.left_out[".git"] = f"{state.folder()} is full or out of reach"
        watch["trees"] = [(vars(nothing), [])]
    lines = []
    for stored, excused in watch.get("trees", []):
        before = Snapshot.of(stored)
        if not isdir(before.root):
            continue
        after = take(before.root, "a command", whole=before.is_whole, again=before.files)
        lines += compare.announce(before, after, list(map(before.name, watch.get("edited", []))))
        if after.is_whole and not watch.get("is_vouched"):
            lines += _tell_strays(before, _strays(before, after, excused))
        lines += _failures(before)
    return list(map(line, lines))


def _failures(snapshot: Snapshot) -> list[str]:
    """What could not be kept, other than for its size. It is said once, if that can be noted."""
    failed = {why: name for name, why in snapshot.left_out.items() if not why.startswith("too ")}
    note = state.note_of(snapshot.root, "failures")
    if not failed or "GUARD_ROLE" in os.environ or state.recall(note).keys() == failed.keys():
        return []
    state.note(note, failed)
    reasons = [why if name == ".git" else f"{name}: {why}" for why, name in failed.items()]
    return [f"guard: the snapshot before this call is incomplete: {some(reasons)}"]


def _strays(before: Snapshot, after: Snapshot, excused: list[str]) -> list[Finding]:
    """The files that the call has changed against the rules. What it committed has passed the commit hook."""
    from guard.tasks import branches

    repo = Repo(before.root)
    rulebook = policy.usable(repo)
    changed = sorted(set(compare.changed(before, after)) - set(excused))
    names = [name for name in changed if not (isabs(name) or name.startswith(layout.TASKS))]

    def judge(merged_too: bool) -> list[Finding]:
        scopes = branches.scopes(repo, merged_too)
        found = rules.distinct([rules.judge_change(name, rulebook, scopes, drafting=True) for name in names])
        return [each for each in found if _counts(each, before, after)]

    if not names or not judge(merged_too=True) or repo.is_merging():
        return []
    found = judge(merged_too=False)
    innocent = _from_git_or_allowed(repo, before, after, [each.path for each in found])
    return [each for each in found if each.path not in innocent]


def _tell_strays(before: Snapshot, strays: list[Finding]) -> list[str]:
    """They are noted, so that the agent may undo them."""
    if not strays:
        return []
    repo = Repo(before.root)
    note = state.note_of(repo.root, "strays")
    stamps = {each.path: paths.stamp([repo.path(each.path)]) for each in strays}
    state.note(note, state.recall(note) | stamps)
    lines = [f"[{each.rule}] {each.path}: {CHANGED[each.rule]}" for each in strays[:MAX_TOLD]]
    if strays[MAX_TOLD:]:
        lines.append(f"... and {len(strays) - MAX_TOLD} more.")
    if before.head and not store.keep(before, pinned=True):
        typed = " ".join(shell_word(repo.typed(each.path)) for each in strays[:MAX_TOLD])
        lines.append(f"To undo that: guard restore {before.id} {typed}")
    return [*lines, LEAVE_IT]


def _counts(finding: Finding, before: Snapshot, after: Snapshot) -> bool:
    """Of what git ignores, only a secret or protected file that was there, and is no build output, counts."""
    name = finding.path
    is_a_tools = scratch.is_editors(name) or any(map(scratch.is_rebuilt, paths.with_parents(name)))
    if is_a_tools or layout.is_record(name):
        return False
    if not (before.ignores(name) or after.ignores(name)):
        return True
    was_there = before.files.get(name, ABSENT) != ABSENT
    return finding.rule != "scope" and was_there and not scratch.is_output(name)


def _from_git_or_allowed(repo: Repo, before: Snapshot, after: Snapshot, names: list[str]) -> list[str]:
    """Those files that now are as in the base, in the commit or a stash of before, or as a person allowed.

    An untracked file that has gone is among them if its work lives on, as in a stash.
    """
    from guard import git
    from guard.evidence import base, trees

    target = base.find(repo)
    commits = [git.commit(repo, before.head) or git.run(repo, "mktree"), target and target.commit]
    stashes = [tip for ref, tip in before.refs.items() if ref.startswith("stash")]
    commits += [git.commit(repo, tip + part) for tip in stashes[:10] for part in ("", "^3")]
    held = [trees.versions(repo, "-r", commit, "--", *names[:1000]) for commit in commits if commit]
    known = "".join(map(paths.text, paths.files_under(repo.path(layout.ALLOWANCES)))) + str(held)
    missed = {*held[0], *compare.lost(before, after).files, *filter(before.ignores, names)}
    oids = {name: after.files[name][1] for name in names}
    return [name for name, oid in oids.items() if (oid in known if oid else name not in missed)]


def keep_git_hooks(repo: Repo) -> None:
    """Put git's hooks back if a tool has dropped them. While nothing has changed, no process starts."""
    known = state.recall(state.note_of(repo.root, "hooks"))
    if repo.is_set_up() and known.get("stamp") != paths.stamp(known.get("files", [])):
        from guard.setup import githooks

        try:
            githooks.install(repo)
        except (GuardError, OSError):  # a sandbox may keep the git directory read-only
            return
