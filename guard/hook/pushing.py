"""What an agent's push would send where, for the dialog that asks about it."""

from guard import git
from guard.effects import NEW_BRANCH, RUN, Effect, targets
from guard.errors import Declined
from guard.evidence import trees
from guard.gates import ci, push
from guard.predict.options import bind
from guard.repo import Repo
from guard.tasks import branches, registry
from guard.util.json_objects import Json
from guard.util.text import some

OPTIONS = "force|f force-with-lease? mirror delete|d prune all|branches tags follow-tags o|push-option= repo="
UNKNOWN = "…"  # in an effect's words, a part that exists only at run time
MAKE_COMMITS = ("commit", "rebase", "merge", "cherry-pick", "revert", "pull", "am", "reset")


def describe(effect: Effect, effects: list[Effect]) -> tuple[Json, list[str], list[str]]:
    """What a yes would grant, the rows that say so, and notes on the commits and on what CI will say."""
    repo = Repo.holding(effect.folder)
    words = effect.via[-1] if effect.via else ("a tool",)
    if not repo or words[:2] != ("git", "push"):
        row = f"guard [push]: `{' '.join(words[:2])}` pushes, and guard cannot tell which branches, or whether by force."
        return {"remote": "", "refs": ["*"], "force": True}, [row], []
    earlier = effects[: effects.index(effect)]
    branch = [repo.branch(), *targets(earlier, NEW_BRANCH)][-1]
    args = bind(list(words[2:]), OPTIONS)
    remote = args.first if UNKNOWN not in args.first and args.first else branches.remote_for(repo, branch)
    specs = [branch if UNKNOWN in spec else spec for spec in args.operands[1:]]
    if not (specs or args.has("tags", "all", "mirror")):
        specs = [branch]
    names = [spec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for spec in specs]
    names = [branch if name in ("HEAD", "@", "") else name for name in names]
    refs = [prefix + name for name in names for prefix in ("", "refs/heads/", "refs/tags/")]
    has_tags = args.has("tags", "follow-tags", "mirror") or git.config(repo, "push.followTags") == "true"
    for name, pattern, is_sent in (
        ("all branches", "refs/heads/*", args.has("all", "mirror")),
        ("tags", "refs/tags/*", has_tags),
    ):
        names += [name] if is_sent else []
        refs += [pattern] if is_sent else []
    deletes = args.has("delete", "prune") or any(spec.startswith(":") for spec in specs)
    is_forced = args.has("force", "force-with-lease", "mirror") or any(spec.startswith("+") for spec in specs)
    how = (
        "DELETE {} on {}?"
        if deletes
        else "FORCE-push {} to {}, replacing what is there?"
        if is_forced
        else "Push {} to {}?"
    )
    granted = {"remote": remote, "refs": refs, "force": deletes or is_forced}
    rows = [f"guard [push]: {how.format(', '.join(names), remote)}"]
    source = "".join(specs[:1]).lstrip("+").partition(":")[0]
    tip = git.commit(repo, source) or git.commit(repo, "HEAD")
    return granted, rows, [] if deletes or not tip else _notes(repo, tip, remote, earlier)


def _notes(repo: Repo, tip: str, remote: str, earlier: list[Effect]) -> list[str]:
    commands = {
        each.via[-1][1] for each in earlier if each.kind == RUN and each.target == "git" and each.via[-1][1:]
    }
    subjects = git.names(repo, "log", "--format=%s", tip, "--not", f"--remotes={remote}", "--")
    commits = f"{len(subjects)} commit(s){': ' if subjects else ''}{some(subjects)}."
    if commands.isdisjoint(MAKE_COMMITS):
        if unfit := push.unfit(repo, tip, remote):
            raise Declined("\n".join(["this push was refused.", *map(str, unfit)]))
        return [commits, *(ci.forecast(repo, tip) if repo.has_policy() else [])]
    notes = [f"The call has yet to make its commit. So far: {commits}"]
    if not repo.has_policy() or commands & set(MAKE_COMMITS) != {"commit"}:
        return notes
    task = registry.current(repo)
    tree = task.change.tree if task else trees.of_work_tree(repo)
    identity = ["-c", "user.name=guard", "-c", "user.email=guard"]
    trial = git.run(repo, *identity, "commit-tree", "--no-gpg-sign", "-p", tip, "-m", "Trial", tree)
    first, *others = ci.forecast(repo, trial)
    return [*notes, f"If that holds all changes: {first}", *others]
