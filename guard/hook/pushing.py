"""What an agent's push would send where, for the dialog that asks about it."""

from guard import git
from guard.effects import NEW_BRANCH, RUN, Effect, targets
from guard.errors import Declined
from guard.evidence import trees
from guard.gates import ci, push
from guard.predict.options import Arguments, bind
from guard.repo import Repo
from guard.tasks import branches, registry
from guard.util.json_objects import Json
from guard.util.text import some

UNKNOWN = "…"  # in an effect's words, a part that exists only at run time
OPTIONS = "force|f force-with-lease? delete|d all|branches o|push-option= repo="
# The options that stand for a refspec.
WHOLESALE = {"all": "refs/heads/*", "tags": "refs/tags/*", "mirror": "+refs/*"}
PUSH, DELETE = "Push {} to {}?", "DELETE {} on {}?"
FORCE = "FORCE-push {} to {}, replacing what is there?"
UNREAD = "`{}` pushes, and guard cannot tell which branches, or whether by force."
UNFORESEEN = "What CI will say is not known. On a new base, a task needs `guard run` again."
TRIAL_COMMIT = "-c user.name=guard -c user.email=guard commit-tree --no-gpg-sign -m Trial"
MAKE_COMMITS = {"commit", "rebase", "merge", "cherry-pick", "revert", "pull", "am", "reset"}


def describe(effect: Effect, effects: list[Effect]) -> tuple[list[Json], list[str]]:
    """What a yes would grant, each with its question, and notes on the commits and on what CI will say."""
    repo = Repo.holding(effect.folder)
    words = effect.via[-1] if effect.via else ()
    if not repo or words[:2] != ("git", "push"):
        return [{"remote": "", "refs": ["*"], "force": True, "question": UNREAD.format(effect.target)}], []
    earlier = effects[: effects.index(effect)]
    branch = [repo.branch(), *targets(earlier, NEW_BRANCH)][-1]
    args = bind(list(words[2:]), OPTIONS)
    remote = args.first
    if not remote or UNKNOWN in remote:
        remote = branches.remote_for(repo, branch)
    specs = args.operands[1:] + [spec for option, spec in WHOLESALE.items() if args.has(option)]
    specs = specs or [branch]
    pushes = [_push(spec, args, remote, branch) for spec in specs]
    if args.has("follow-tags") or git.config(repo, "push.followTags") == "true":
        pushes.append(_push(WHOLESALE["tags"], args, remote, branch))
    source = specs[0].lstrip("+").partition(":")[0]
    tip = git.commit(repo, source) or git.commit(repo, "HEAD")
    return pushes, _notes(repo, tip, remote, earlier) if source and tip and not args.has("delete") else []


def _push(spec: str, args: Arguments, remote: str, branch: str) -> Json:
    """What one refspec does. A name that only exists at run time is taken for the current branch."""
    name = spec.lstrip("+").rpartition(":")[2]
    if name in ("HEAD", "@") or UNKNOWN in name:
        name = branch
    question = PUSH
    if args.has("delete") or spec.startswith(":"):
        question = DELETE
    elif args.has("force", "force-with-lease", "prune") or spec.startswith("+"):
        question = FORCE
    return {
        "remote": remote,
        "refs": [name, f"refs/heads/{name}", f"refs/tags/{name}"],
        "force": question != PUSH,
        "question": question.format(name, remote),
    }


def _notes(repo: Repo, tip: str, remote: str, earlier: list[Effect]) -> list[str]:
    commands = [each.via[-1] for each in earlier if each.kind == RUN and each.target == "git"]
    making = MAKE_COMMITS.intersection(word for words in commands for word in words[1:2])
    subjects = git.names(repo, "log", "--format=%s", tip, "--not", f"--remotes={remote}", "--")
    commits = f"{len(subjects)} commit(s): {some(subjects)}." if subjects else "no new commit."
    if not making:
        if unfit := push.unfit(repo, tip, remote):
            raise Declined("\n".join(["this push was refused.", *map(str, unfit)]))
        return [f"It sends {commits}", *(ci.forecast(repo, tip) if repo.has_policy() else [])]
    note = f"The call has yet to make its commit. So far: {commits}"
    if not repo.has_policy():
        return [note]
    if making != {"commit"}:
        return [note, UNFORESEEN]
    task = registry.current(repo)
    tree = task.change.tree if task else trees.of_work_tree(repo)
    trial = git.run(repo, *TRIAL_COMMIT.split(), "-p", tip, tree)
    first, *others = ci.forecast(repo, trial)
    return [note, f"If that holds all changes: {first}", *others]
