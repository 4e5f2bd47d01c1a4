"""The git commands that set a ref by hand, which can leave the branch, move the base or amount to a push."""

from guard.effects import HOOK_SKIP, LEAVE_BRANCH, MOVE_BASE, PUSH
from guard.programs.git import history, state
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import Text, nth

BASES = ("HEAD", "main", "master", "*")


def branch(command: Command, args: Arguments) -> Text | None:
    if args.has("show-current"):
        return lambda: state.printed(command, "branch", "--show-current")
    if args.has("list") or not args.operands:
        return None
    if args.has("m") and (len(args.operands) == 1 or args.first in here(command)):
        leave(command, args)
    if args.has("m", "d"):
        for name in args.operands:
            _check_base(command, f"refs/remotes/{name}" if args.has("r") else name)
    elif args.has("c"):
        _check_base(command, args.operands[-1])
    else:
        _check_base(command, args.first, nth(args.operands, 1))
    tag(command, args)
    return None


def tag(command: Command, args: Arguments) -> None:
    if args.operands and not args.has("list"):
        _check_not_in_remote(command)
        history.name(command, args.first, nth(args.operands, 1, "HEAD"))


def set_ref(command: Command, args: Arguments) -> None:
    """`git symbolic-ref NAME REF` and `git update-ref NAME COMMIT`."""
    name, revision = args.first, nth(args.operands, 1)
    if revision or args.has("d"):
        _check_not_in_remote(command)
        _check_base(command, name, revision)
    if name == "HEAD" or name.startswith("refs/heads/"):
        check_target(command, revision)
    if name == "HEAD" and revision:
        if args.has("no-deref") or "symbolic-ref" in command.via[-1]:
            leave(command, args)
        history.move(command, lambda repo: repo.move_head(repo.resolve(revision)), rewrites=False)


def fetch(command: Command, args: Arguments) -> None:
    for refspec in args.operands[1:]:
        source, _, target = refspec.removeprefix("+").partition(":")
        if target:
            _check_not_in_remote(command)
            source = source.removeprefix("refs/heads/")
            _check_base(command, target, source if args.first == "." else f"{args.first}/{source}")


def set_head(command: Command, args: Arguments) -> None:
    if not args.has("a"):
        _check_base(command, f"refs/remotes/{args.first}/HEAD")


def leave(command: Command, args: Arguments) -> None:
    command.emit(LEAVE_BRANCH, state.folder_of(command))


def here(command: Command) -> tuple[str, ...]:
    """The names of the current branch."""
    return ("HEAD", "@", state.branch(command) or "HEAD")


def check_target(command: Command, revision: str) -> None:
    name = revision.removeprefix("refs/")
    if name == "stash" or (name.startswith("stash@{") and name.endswith("}")):
        command.emit(HOOK_SKIP, "moving a branch to a stash, which no hook has judged")


def _check_base(command: Command, ref: str, source: str = "") -> None:
    """A ref that can be the base may only be brought up to date from a remote's branch of the same name."""
    ref = ref.removeprefix("refs/")
    name = ref.removeprefix("heads/").removeprefix("remotes/origin/")
    if ref == "HEAD" or source.removeprefix("refs/remotes/") in (f"origin/{name}", f"upstream/{name}"):
        return
    is_remotes = ref.startswith("remotes/origin/")
    if name in BASES or (is_remotes and state.full_name(command, "origin/HEAD") == f"refs/{ref}"):
        command.emit(MOVE_BASE, state.folder_of(command))


def _check_not_in_remote(command: Command) -> None:
    """To set a ref in a remote that is a folder on this machine is to push, past every hook."""
    if state.is_remote(command):
        command.emit(PUSH, "changing a remote's refs in its own folder")
