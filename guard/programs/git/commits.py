"""The git commands that make commits, move HEAD or leave the branch.

Switching to a branch, merging, rebasing and pulling bring in commits that the other gates judge, so
they write nothing here.
"""

from __future__ import annotations

from guard.programs.git import discards, files, history, hooks, pathspecs, refs, state
from guard.programs.git.pathspecs import EVERYTHING
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import nth

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard.programs.git.model import Repository


def commit(command: Command, args: Arguments) -> None:
    def step(repository: Repository) -> None:
        if args.has("a"):
            repository.add(command, EVERYTHING)
        repository.commit(command, args.operands, args.has("amend"))

    hooks.runs_hooks(command, args)
    history.move(command, step, rewrites=False)


def checkout(command: Command, args: Arguments) -> None:
    operands, revisions = pathspecs.given(command, args), args.after_dashes
    if revisions is None:
        revisions = 0 if operands and _is_pathspec(command, operands[0]) else 1
    if operands[revisions:] or args.has("p"):
        revision = nth(operands[:revisions], 0)
        files.put_back(command, revision, operands[revisions:] or ["."], "over both")
    else:
        _switch(command, args)


def switch(command: Command, args: Arguments) -> None:
    if args.has("orphan"):  # unlike `git checkout`, it starts with no files
        history.foresee(command, lambda repository: repository.switch(repository.emptied(), ""))
    _switch(command, args)


def _switch(command: Command, args: Arguments) -> None:
    revision, new_branch = args.first or "HEAD", args.last("b", "B", "orphan")
    if args.has("B"):
        discards.commits(command)
    if args.has("f"):
        discards.all_changes(command)
        history.foresee(command, lambda repo: repo.restore(command, "HEAD", EVERYTHING, "both"))
    if args.has("b", "orphan", "detach") or (new_branch or revision) not in refs.here(command):
        refs.leave(command, args)
    if new_branch or args.has("detach"):
        history.require_known(command, revision)
    name = state.full_name(command, revision) if args.operands else None
    is_branch = not args.operands or (name or "").startswith(("refs/heads/", "refs/remotes/"))

    def step(repository: Repository) -> None:
        # A name that neither git nor the tool call knows is a branch that git will fetch or track.
        if name is not None or revision in repository.refs or revision.startswith(("HEAD", "@")):
            is_detached = args.has("detach") or not (is_branch or name is None)
            repository.switch(repository.resolve(revision), new_branch or ("" if is_detached else revision))

    is_back = revision in ("-", "@{-1}")
    resets_this_branch = bool(args.operands) and args.has("B") and new_branch in refs.here(command)
    history.move(command, step, rewrites=resets_this_branch or not (is_branch or is_back))


def reset(command: Command, args: Arguments) -> None:
    revision = args.first or "HEAD"
    if len(args.operands) == 1:
        refs.refuse_stash(command, revision)
    if args.has("hard", "u", "merge"):
        discards.all_changes(command)
    if (
        len(args.operands) == 1
        and revision != "HEAD"
        and args.after_dashes != 0
        and not command.exists(revision)
    ):
        discards.commits(command)

    def step(repository: Repository) -> None:
        target = repository.resolve(revision)
        if args.has("merge", "keep"):
            repository.apply(repository.head.tree(), target.tree())
        elif not args.has("soft"):
            repository.restore(command, revision, EVERYTHING, "both" if args.has("hard", "u") else "index")
        repository.move_head(target)

    def step_or_unstage(repository: Repository) -> None:
        has_revision = args.after_dashes != 0 and not _is_pathspec(command, revision)
        source, specs = (revision, args.operands[1:]) if has_revision else ("HEAD", args.operands)
        if specs:
            repository.restore(command, source, specs, "index")
        else:
            step(repository)

    if args.has("hard", "u", "merge", "keep"):
        history.require_known(command, revision)
        history.move(command, step, rewrites=True)
    else:
        history.move(command, step_or_unstage, rewrites=False)


def replay(command: Command, args: Arguments) -> None:
    """`git revert` and `git cherry-pick`."""

    def step(repository: Repository) -> None:
        for revision in args.operands:
            repository.replay(revision)
        if not args.has("n"):
            repository.commit(command, [], amend=False)

    hooks.runs_hooks(command, args)
    if args.operands:
        history.require_known(command, *args.operands)
        history.move(command, step, rewrites=True)


def rebase(command: Command, args: Arguments) -> None:
    """Onto a commit that is no branch, it undoes what lies between that and the upstream."""
    hooks.runs_hooks(command, args)
    upstream, onto = args.first, args.last("onto")
    if onto and upstream and state.full_name(command, onto) == "":
        history.foresee(
            command, lambda repo: repo.apply(repo.resolve(upstream).tree(), repo.resolve(onto).tree())
        )
    if args.operands[1:] and args.operands[1] not in refs.here(command):
        refs.leave(command, args)


def _is_pathspec(command: Command, word: str) -> bool:
    if word == "-" or state.full_name(command, word) is not None:
        return False
    return command.exists(word) or bool(state.files(command, [word]))
