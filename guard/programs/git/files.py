"""The git commands that stage, restore or remove files."""

from __future__ import annotations

import os

from guard.effects import LEAVE_BRANCH
from guard.patterns import Patterns
from guard.programs.git import discards, history, pathspecs, printing, state
from guard.programs.git.pathspecs import EVERYTHING
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, Text, known, nth

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard.programs.git.model import Into, Repository


def add(command: Command, args: Arguments) -> None:
    """Without force, git leaves out what is ignored."""
    named = pathspecs.given(command, args)
    specs = named or (EVERYTHING if args.has("A", "u") else [])
    flags = [] if args.has("f") else ["--exclude-standard"]

    def step(repository: Repository) -> None:
        if args.has("N"):
            repository.intend_to_add(state.untracked(command, specs, *flags))
        else:
            repository.add(command, specs, None if args.has("u") else state.untracked(command, specs, *flags))

    if specs:
        history.note(command, step)
    for spec in named or (["."] if args.has("A") else []):
        is_pattern = args.has("f") and ("*" in spec or spec.startswith(":"))
        for path in state.files(command, [spec], "--others") if is_pattern else [spec]:
            command.read(path, deep=args.has("f"))


def restore(command: Command, args: Arguments) -> None:
    revision, specs = args.last("s") or ("HEAD" if args.has("S") else ""), pathspecs.given(command, args)
    if args.has("W") or not args.has("S"):
        put_back(command, revision, specs, "both" if args.has("S") else "work tree")
    else:
        history.note(command, lambda repo: repo.restore(command, revision, specs, "index"))


def checkout_index(command: Command, args: Arguments) -> None:
    put_back(command, "", ["."] if args.has("a") else args.operands, "work tree")


def put_back(command: Command, revision: str, specs: list[str], into: Into) -> None:
    """A file that is named counts as rewritten, so that git need not be asked."""
    discards.changes(command, specs)
    files = [spec for spec in specs if _is_file(command, spec)]
    for path in files:
        command.write(path, None, follow=False)
    if files != specs:
        history.require_known(command, revision)
    play = history.note if files == specs else history.foresee
    play(command, lambda repository: repository.restore(command, revision, specs, into))


def remove(command: Command, args: Arguments) -> None:
    specs, work = pathspecs.given(command, args), not args.has("cached")
    files = [spec for spec in specs if _is_file(command, spec)]
    play = history.foresee if work and files != specs else history.note
    play(command, lambda repository: repository.remove(command, specs, work))
    if work and args.has("f"):
        discards.changes(command, specs)
    if work:
        for path in files:
            command.remove(path)


def clean(command: Command, args: Arguments) -> None:
    for path in discards.cleaned(command, args):
        command.note_deletion(path)
    flags = [f"--exclude={pattern}" for pattern in args.all("e")]
    if not args.has("x"):
        flags += ["--exclude-standard", "--ignored"] if args.has("X") else ["--exclude-standard"]
    if not (args.has("d") or args.operands):
        flags.append("--directory")
    untracked = state.untracked(command, args.operands, *flags)
    kept = Patterns(["*"] if args.has("X") else args.all("e")).matches
    history.foresee(command, lambda repository: repository.clean(command, args.operands, untracked, kept))


def stash(command: Command, args: Arguments) -> Text | None:
    printing.stash(command, args)
    verb, *rest = args.operands if args.operands and args.after_dashes != 0 else ["push", *args.operands]
    specs = rest if verb == "push" and rest else EVERYTHING

    def put_away(repository: Repository) -> None:
        if args.has("u", "a"):
            flags = [] if args.has("a") else ["--exclude-standard"]
            repository.add(command, specs, state.untracked(command, specs, *flags))
        repository.stash(command, specs)

    if verb in ("push", "save"):
        history.foresee(command, put_away)
    elif verb in ("drop", "clear"):
        discards.commits(command)
    elif verb == "branch":
        command.emit(LEAVE_BRANCH, state.folder_of(command))
    elif verb in ("pop", "apply"):
        name = nth(rest, 0, "0")
        history.foresee(command, lambda repo: repo.unstash(f"stash@{{{name}}}" if name.isdigit() else name))
    return known(f"stash@{{{UNKNOWN}}}\n") if verb == "create" else None


def sparse(command: Command, args: Arguments) -> None:
    """`git sparse-checkout set` keeps the folders that it is given, and the files of those above them."""
    top = command.but(cwd=state.top_folder(command))
    kept = [command.real(folder) + "/" for folder in args.operands]
    for path in state.files(top, []):
        folder = top.real(os.path.dirname(path)) + "/"
        if "/" in path and not any(folder.startswith(one) or one.startswith(folder) for one in kept):
            top.remove(path)


def _is_file(command: Command, spec: str) -> bool:
    return command.exists(spec) and not command.is_folder(spec)
