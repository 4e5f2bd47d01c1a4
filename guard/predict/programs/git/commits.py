"""The git commands that move HEAD or leave the branch."""

from guard.effects import NEW_BRANCH
from guard.predict.programs.git import discards, hooks, printing, queries, refs, working_tree
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, nth


def commit(command: Command, args: Arguments) -> None:
    """`git commit`. A dry run starts no hook, but with `-v` it prints the changes."""
    if not args.has("dry-run"):
        hooks.runs_hooks(command, args)
    elif args.has("v"):
        printing.uncommitted(command)


def checkout(command: Command, args: Arguments) -> None:
    """`git checkout` restores files if it is given paths, and otherwise switches."""
    operands = working_tree.pathspecs(command, args)
    paths_start = args.after_dashes
    if paths_start is None:
        paths_start = 0 if operands and _is_pathspec(command, operands[0]) else 1
    paths = operands[paths_start:]
    if paths or args.has("p"):
        working_tree.restore_paths(command, nth(operands[:paths_start], 0), paths or ["."])
    else:
        switch(command, args)


def switch(command: Command, args: Arguments) -> None:
    """`git switch`. The files that change count as written only if the target is a bare commit.

    They must be judged here, because the comparison after the call does not report a switch.
    """
    target = args.last("b", "B", "orphan") or args.first or "HEAD"
    if args.has("B"):
        discards.commits(command)
    if args.has("f"):
        discards.all_changes(command)
    starts_here = args.first in ("", "HEAD") and command.folder == command.context.cwd
    if args.has("b") and starts_here and UNKNOWN not in target:
        command.emit(NEW_BRANCH, target)
    elif args.has("b", "orphan", "detach") or target not in refs.current_branch_names(command):
        refs.leave(command, args)
    resets_this_branch = args.has("B") and target in refs.current_branch_names(command)
    if args.first and (resets_this_branch or _is_bare_commit(command, args.first)):
        working_tree.rewrite(command, ["HEAD", args.first, "--"])


def reset(command: Command, args: Arguments) -> None:
    if args.has("hard", "u", "merge"):
        discards.all_changes(command)
    if len(args.operands) != 1 or args.after_dashes == 0:
        return
    refs.refuse_stash(command, args.first)
    if args.first != "HEAD" and not command.exists(args.first):
        discards.commits(command)


def rebase(command: Command, args: Arguments) -> None:
    """`git rebase`. With `--onto` a bare commit, the files of the dropped commits count as written.

    They must be judged here, because the comparison after the call does not report a rebase.
    """
    hooks.runs_hooks(command, args)
    if args.first and args.has("onto") and _is_bare_commit(command, args.last("onto")):
        working_tree.rewrite(command, [args.first, args.last("onto"), "--"])
    if args.operands[1:] and args.operands[1] not in refs.current_branch_names(command):
        refs.leave(command, args)


def _is_bare_commit(command: Command, revision: str) -> bool:
    """Whether a revision names a commit by something other than a branch."""
    name = queries.full_name(command, revision)
    return name is not None and not name.startswith(("refs/heads/", "refs/remotes/"))


def _is_pathspec(command: Command, word: str) -> bool:
    if word == "-" or queries.full_name(command, word) is not None:
        return False
    return command.exists(word) or bool(queries.files(command, [word]))
