"""The git commands that set a ref by hand, which can leave the branch, move the base or amount to a push."""

import os

from guard.effects import HOOK_SKIP, LEAVE_BRANCH, MOVE_BASE, PUSH
from guard.layout import BASE_BRANCHES
from guard.predict.programs.git import discards, hooks, queries
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import LazyText, nth


def branch(command: Command, args: Arguments) -> LazyText | None:
    if args.has("show-current"):
        return lambda: queries.printed(command, "branch", "--show-current")
    if args.has("list") or not args.operands:
        return None
    if args.has("d", "f", "m", "c"):
        discards.commits(command)
    if args.has("d"):
        for name in args.operands:
            note_ref_change(command, f"remotes/{name}" if args.has("r") else name, "")
    elif args.has("m", "c"):
        old, new = ["HEAD", *args.operands][-2:]
        note_ref_change(command, new, old)
        if args.has("m") and old not in current_branch_names(command):  # a renamed branch keeps its task
            note_ref_change(command, old, "")
    else:
        note_ref_change(command, args.first, nth(args.operands, 1, "HEAD"))
    return None


def tag(command: Command, args: Arguments) -> None:
    if args.operands and not args.has("list"):
        note_ref_change(command, f"tags/{args.first}", nth(args.operands, 1, "HEAD"))


def set_ref(command: Command, args: Arguments) -> None:
    """`git symbolic-ref NAME REF` and `git update-ref NAME COMMIT`."""
    name = args.first
    revision = nth(args.operands, 1)
    if name == "HEAD" or name.startswith("refs/heads/"):
        refuse_stash(command, revision)
    if "update-ref" in command.via[-1]:
        discards.commits(command)
    if args.has("stdin"):
        for words in map(str.split, command.stdin().replace("\0", " ").splitlines()):
            note_ref_change(command, nth(words, 1), nth(words, 2))
    elif name == "HEAD" and revision:
        _check_not_in_remote(command)
        if args.has("no-deref") or "symbolic-ref" in command.via[-1]:
            leave(command, args)
    elif revision or args.has("d"):
        note_ref_change(command, name, revision)


def fetch(command: Command, args: Arguments) -> None:
    for refspec in args.operands[1:]:
        source, _, target = refspec.removeprefix("+").partition(":")
        if target:
            source = source.removeprefix("refs/heads/")
            note_ref_change(command, target, source if args.first == "." else f"{args.first}/{source}")


def pull(command: Command, args: Arguments) -> None:
    fetch(command, args)
    hooks.runs_hooks(command, args)


def set_remote_head(command: Command, args: Arguments) -> None:
    """`git remote set-head NAME BRANCH` and `git remote add -m BRANCH NAME`."""
    chosen = args.last("m") if "add" in command.via[-1] else nth(args.operands, 1)
    if args.has("d") or (chosen and chosen not in BASE_BRANCHES):
        note_ref_change(command, f"remotes/{args.first}/HEAD", "")


def note_ref_change(command: Command, ref: str, source: str) -> None:
    """Record the effects of setting a ref to the commit `source`, or deleting it if that is ""."""
    _check_not_in_remote(command)
    ref = ref.removeprefix("refs/").removeprefix("heads/")
    _check_base(command, ref, source)


def leave(command: Command, args: Arguments) -> None:
    command.emit(LEAVE_BRANCH, command.folder)


def current_branch_names(command: Command) -> tuple[str, ...]:
    """The names of the current branch."""
    return ("HEAD", "@", queries.branch(command) or "HEAD")


def refuse_stash(command: Command, revision: str) -> None:
    name = revision.removeprefix("refs/")
    if name == "stash" or (name.startswith("stash@{") and name.endswith("}")):
        command.emit(HOOK_SKIP, "moving a branch to a stash, which no hook has judged")


def _check_base(command: Command, ref: str, source: str) -> None:
    """Record a move of the base branch, unless it only catches up with the remote branch of its name."""
    name = ref.removeprefix("remotes/origin/")
    if source.removeprefix("refs/remotes/") in (f"origin/{name}", f"upstream/{name}"):
        return
    link = command.real(f"{queries.top_folder(command)}/.git")
    if link in command.disk.files:  # a worktree that the tool call has made shares the project's refs
        command = command.in_folder(command.context.cwd)
    elif not os.path.lexists(link):
        return
    if _can_be_base(command, ref):
        command.emit(MOVE_BASE, command.folder)


def _can_be_base(command: Command, ref: str) -> bool:
    if ref.startswith("remotes/origin/"):
        is_usual = ref.removeprefix("remotes/origin/") in (*BASE_BRANCHES, "HEAD", "*")
        return is_usual or queries.full_name(command, "origin/HEAD") == f"refs/{ref}"
    if ref in (*BASE_BRANCHES, "*"):  # a local branch is the base only where origin has none
        at_origin = (f"refs/remotes/origin/{name}" for name in ("HEAD", *BASE_BRANCHES))
        return not any(queries.full_name(command, each) for each in at_origin)
    return False


def _check_not_in_remote(command: Command) -> None:
    """Record a push if the ref is changed directly in a remote that is a local folder."""
    if queries.is_remote(command):
        command.emit(PUSH, "changing a remote's refs in its own folder")
