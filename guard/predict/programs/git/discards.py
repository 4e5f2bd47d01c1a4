"""What git commands throw away: tracked changes, untracked files, stashes and commits."""

import os

from guard.effects import DISCARD
from guard.predict.programs.git import queries
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN
from guard.util.patterns import is_glob


def changes(command: Command, specs: list[str]) -> None:
    """Record that tracked changes at these pathspecs are dropped. A pattern counts as the whole tree."""
    for spec in specs:
        if spec.startswith(":") or is_glob(spec) or UNKNOWN in command.real(spec):
            all_changes(command)
        else:
            command.emit(DISCARD, command.disk.resolve(os.path.join(command.cwd, spec), follow=False)[0])


def all_changes(command: Command) -> None:
    command.emit(DISCARD, queries.top_folder(command))


def commits(command: Command) -> None:
    """Record that a stash or a branch's commits may become unreachable."""
    command.emit(DISCARD, os.path.join(queries.top_folder(command), ".git"))


def cleaned(command: Command, args: Arguments) -> list[str]:
    """The files and folders that `git clean` would take."""
    flags = [f"-{name}" for name, _ in args.in_order("d", "x", "X", "f")]
    flags += [f"--exclude={pattern}" for pattern in args.all("e") if UNKNOWN not in pattern]
    specs = [] if UNKNOWN in "".join(args.operands) else args.operands
    if specs != args.operands:
        flags.append("-d")
    return queries.would_clean(command, flags, specs)


def remove_worktree(command: Command, args: Arguments) -> None:
    """Without force, git refuses to remove a work tree that holds uncommitted work."""
    if not args.has("f") or not args.first:
        return
    folder = queries.worktree_named(command, args.first)
    if folder and queries.has_uncommitted_work(command.in_folder(folder)):
        command.note_deletion(folder)
