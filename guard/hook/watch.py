"""Takes a snapshot before a call that may write, and afterwards tells what was lost or written out of place."""

import os
from os.path import isabs, isdir, lexists, normpath

from guard import git, layout, policy, rules, state
from guard.effects import DISCARD, EDIT, MAY_WRITE, REMOVE, WRITE, Effect, targets
from guard.errors import GuardError
from guard.hook import tools
from guard.hook.clients import Client
from guard.hook.judge import Judge, undone_strays
from guard.repo import Repo
from guard.rules import Finding
from guard.snapshots import compare, scratch, store
from guard.snapshots.store import Snapshot
from guard.snapshots.take import take
from guard.util import paths
from guard.util.json_objects import Json
from guard.util.text import line, shell_word, unique

MAX_TOLD = 10
CHANGED = {
    "secret": "this secret was changed during the call.",
    "protected": "this protected file was changed during the call.",
    "scope": "this file was changed during the call, and is outside the approved plan.",
}
LEAVE_IT = "guard cannot tell who wrote these. Undo what you did; leave alone what the person may have done."


def begin(client: Client, judge: Judge, effects: list[Effect], asked: list[str]) -> list[Finding]:
    """Keep what the call could destroy, and note what to compare. Returns what would be lost for good."""
    is_shell = client.tool in tools.SHELLS
    home = judge.repo.root if judge.repo else client.cwd
    named: dict[str, list[str]] = {home: []}
    for effect in (each for each in effects if each.kind in (WRITE, REMOVE, DISCARD, MAY_WRITE)):
        path = effect.target
        repo = judge.owner(f"{path}/" if effect.kind in (MAY_WRITE, DISCARD) else path)
        own = named.setdefault(repo.root if repo else home, [])
        if effect.kind in (WRITE, REMOVE) and not path.endswith("/") and not _is_spared(path, judge, home):
            own.append(path)
    unvouched = [each for each in effects if not judge.is_allowed(each)]
    watch: Json = {"edited": [] if targets(effects, DISCARD, REMOVE) else targets(effects, EDIT), "trees": []}
    findings = []
    for root, files in named.items():
        snapshot = take(root, "a command" if is_shell else "an edit", unique(files), whole=is_shell)
        failure = store.keep(snapshot)
        findings += _destroyed(snapshot, failure, unvouched, judge, home)
        excused = (
            [*asked, *undone_strays(Repo(root), effects)] if targets(unvouched, WRITE, MAY_WRITE) else [""]
        )
        watch["trees"].append({"before": vars(snapshot), "excused": excused, "failure": failure})
    replaced = [path for path in targets(effects, WRITE) if path not in watch["edited"] and lexists(path)]
    if is_shell or replaced:
        state.note(client.call, watch)
    return findings


def _is_spared(path: str, judge: Judge, home: str) -> bool:
    return (
        not (judge.repo and paths.is_within(path, [home]))
        and not judge.owner(path)
        and scratch.is_disposable(path)
    )


def _destroyed(
    snapshot: Snapshot, failure: str, effects: list[Effect], judge: Judge, home: str
) -> list[Finding]:
    """What the call deletes outside the project, and what it deletes or discards that was not kept."""
    removed = [
        path for path in targets(effects, REMOVE) if lexists(path) and not _is_spared(path, judge, home)
    ]
    findings = [
        rules.destroys(path, "it is outside the project")
        for path in removed
        if _is_outside(path, judge, home)
    ]
    if failure and "GUARD_ROLE" in os.environ:  # in its sandbox, the stage's own snapshot serves
        return findings
    unkept = dict(snapshot.left_out)
    if failure:
        unkept |= {name: failure for name, version in snapshot.files.items() if version[1]} | {
            ".git": failure
        }
    replaced = set(targets(effects, WRITE)) - set(targets(effects, EDIT))
    discarded = targets(effects, DISCARD)
    for name, why in unkept.items():
        path = normpath(snapshot.path(name))
        is_removed = (
            paths.is_within(path, removed) or path in replaced or (name == "." and (removed or discarded))
        )
        is_discarded = path in discarded or (name in snapshot.tracked and paths.is_within(path, discarded))
        if (is_removed or is_discarded) and not compare.is_output(snapshot, name):
            findings.append(rules.destroys(name, why))
    return findings


def _is_outside(path: str, judge: Judge, home: str) -> bool:
    """The project is the agent's repository with its worktrees or, if it works in none, its folder."""
    repo = judge.owner(f"{path}/")
    if judge.repo:
        return not (paths.relative(path, home) or (repo and repo.common_dir == judge.repo.common_dir))
    is_in_a_repository = repo and repo.root != path
    return not paths.relative(path, home) or (
        paths.is_within(paths.home(), [home]) and not is_in_a_repository
    )


def end(repo: Repo | None, note: str) -> list[str]:
    """The lines for the agent and the person, or none if all is well.

    A note that is damaged, or could not be written, counts as a work tree with nothing uncommitted.
    """
    watch = state.recall(note)
    state.forget(note)
    if not watch and repo:
        nothing = vars(Snapshot(repo.root, "")) | {"is_whole": True}
        watch = {"edited": [], "trees": [{"before": nothing, "excused": []}]}
    lines = []
    for tree in watch.get("trees", []):
        before = Snapshot.of(tree["before"])
        if not isdir(before.root):
            continue
        after = take(before.root, "a command", whole=before.is_whole, again=before.files)
        lines += compare.announce(before, after, list(map(before.name, watch["edited"])))
        if before.is_whole and after.is_whole and "" not in tree["excused"]:
            lines += _strays(before, after, tree["excused"])
        lines += _failures(before, tree.get("failure", ""))
    return lines


def _failures(snapshot: Snapshot, failure: str) -> list[str]:
    """What could not be kept, other than for its size. Each is said once."""
    failed = {name: why for name, why in snapshot.left_out.items() if not why.startswith("too ")}
    lines = [f"guard: no snapshot holds {name}: {why}" for name, why in failed.items()][:3]
    lines = [f"guard: no snapshot could be kept in {state.folder()}: {failure}"] if failure else lines
    name = state.note_of(snapshot.root, "failures")
    if not lines or state.recall(name).get("said") == lines:
        return []
    state.note(name, {"said": lines})
    return list(map(line, lines))


def _strays(before: Snapshot, after: Snapshot, excused: list[str]) -> list[str]:
    """The files that the call has changed against the rules. What it has committed has passed the commit hook."""
    from guard.tasks import branches

    repo = Repo(before.root)
    names = set(compare.changed(before, after)) - set(excused)
    names = {name for name in names if not isabs(name) and not name.startswith(layout.TASKS)}
    rulebook = policy.usable(repo)

    def judge(merged_too: bool) -> list[Finding]:
        scopes = branches.scopes(repo, merged_too)
        found = rules.distinct(
            [rules.judge_change(name, rulebook, scopes, drafting=True) for name in sorted(names)]
        )
        return [each for each in found if not layout.is_record(each.path) and _counts(each, before, after)]

    if not names or not judge(merged_too=True) or repo.is_merging():
        return []
    found = judge(merged_too=False)
    innocent = _from_git_or_allowed(repo, before, after, [each.path for each in found])
    found = [each for each in found if each.path not in innocent]
    note = state.note_of(repo.root, "strays")
    state.note(note, state.recall(note) | {each.path: paths.stamp([repo.path(each.path)]) for each in found})
    lines = [f"[{each.rule}] {each.path}: {CHANGED[each.rule]}" for each in found[:MAX_TOLD]]
    lines += [f"... and {len(found) - MAX_TOLD} more."] if found[MAX_TOLD:] else []
    if found and before.head and not store.keep(before):
        typed = " ".join(shell_word(repo.typed(each.path)) for each in found[:MAX_TOLD])
        lines.append(f"To undo that: guard restore {store.save(before, pinned=True)} {typed}")
    return list(map(line, [*lines, LEAVE_IT])) if found else []


def _counts(finding: Finding, before: Snapshot, after: Snapshot) -> bool:
    """Of what git ignores, only a secret or protected file that was there, and is no build output, counts."""
    name = finding.path
    if scratch.is_editors(name) or any(map(scratch.is_rebuilt, paths.with_parents(name))):
        return False
    if not (compare.is_ignored(before, name) or compare.is_ignored(after, name)):
        return True
    was_there = before.files.get(name, store.ABSENT) != store.ABSENT
    return finding.rule != "scope" and was_there and not scratch.is_output(name)


def _from_git_or_allowed(repo: Repo, before: Snapshot, after: Snapshot, names: list[str]) -> set[str]:
    """Those files that now are as in the base, in the commit or a stash of before, or as a person allowed."""
    from guard.evidence import base, trees

    target = base.find(repo)
    commits = [before.head or git.run(repo, "mktree"), *([target.commit] if target else [])]
    stashes = [
        git.commit(repo, tip + part)
        for ref, tip in before.refs.items()
        if ref.startswith("stash")
        for part in ("", "^3")
    ]
    held = [
        trees.versions(repo, "-r", commit, "--", *names[:1000]) for commit in commits + stashes[:20] if commit
    ]
    known = "".join(map(paths.text, paths.files_under(repo.path(layout.ALLOWANCES)))) + str(held)
    oids = {name: after.files[name][1] for name in names}
    gone = {name for name in names if not (oids[name] or name in held[0] or compare.is_ignored(before, name))}
    return gone | {name for name in names if oids[name] and oids[name] in known}


def keep_git_hooks(repo: Repo) -> None:
    """Put git's hooks back if a tool has dropped them. While nothing has changed, no process starts."""
    name = state.note_of(repo.root, "hooks")
    known = state.recall(name)
    if repo.is_set_up() and known.get("stamp") != paths.stamp(known.get("files", [])):
        from guard.setup import githooks

        try:
            files = githooks.install(repo)
        except (GuardError, OSError):  # a sandbox may keep the git directory read-only
            return
        state.note(name, {"files": files, "stamp": paths.stamp(files)})
