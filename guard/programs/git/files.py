"""The git commands that rewrite files or leave the branch.

Switching to a branch, merging, rebasing and pulling bring in commits that the other gates judge, so
they write nothing here.
"""

import os

from guard.effects import HOOK_SKIP, LEAVE_BRANCH
from guard.programs.git import state
from guard.programs.git.hooks import runs_hooks
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, Text, known, nth, unknown


def checkout(command: Command, args: Arguments) -> None:
    operands, revisions = state.pathspecs(command, args), args.after_dashes
    if revisions is None:
        revisions = 0 if operands and _is_pathspec(command, operands[0]) else 1
    if operands[revisions:] or args.has("p"):
        _restore(command, nth(operands[:revisions], 0), operands[revisions:] or ["."])
    else:
        switch(command, args)


def switch(command: Command, args: Arguments) -> None:
    revision = args.first or "HEAD"
    if args.has("f"):
        _discard(command, "HEAD", [":/"])
    if args.has("b", "orphan", "detach") or (args.last("B") or revision) not in _here(command):
        leave(command, args)
    if args.operands and (name := state.full_name(command, revision)) is not None:
        is_branch = name.startswith(("refs/heads/", "refs/remotes/"))
        if not is_branch or args.last("B") in _here(command):
            _write_all(command, state.between(command, "HEAD", revision))


def restore(command: Command, args: Arguments) -> None:
    if args.has("W") or not args.has("S"):
        _restore(command, args.last("s") or ("HEAD" if args.has("S") else ""), state.pathspecs(command, args))
    else:
        state.memory(command).staged = []


def reset(command: Command, args: Arguments) -> None:
    revision = args.first or "HEAD"
    if len(args.operands) == 1:
        _move_branch(command, revision)
    if args.has("hard", "u"):
        _discard(command, revision, [":/"])
    elif args.has("merge", "keep"):
        _write_all(command, state.between(command, "HEAD", revision))
    if not args.has("soft"):
        state.memory(command).staged = []


def checkout_index(command: Command, args: Arguments) -> None:
    _restore(command, "", ["."] if args.has("a") else args.operands)


def remove(command: Command, args: Arguments) -> None:
    if args.has("cached"):
        state.memory(command).staged = []
        return
    for spec in state.pathspecs(command, args):
        tracked = [] if _is_file(command, spec) else state.files(command, [spec])
        for path in tracked if tracked or command.is_folder(spec) else [spec]:
            command.remove(path)


def clean(command: Command, args: Arguments) -> None:
    flags = ["--others", *(f"--exclude={pattern}" for pattern in args.all("e"))]
    if not args.has("x"):
        flags += ["--exclude-standard", "--ignored"] if args.has("X") else ["--exclude-standard"]
    flags += [] if args.has("d") or args.operands else ["--directory"]
    added = {
        path for names in state.memory(command).staged + state.memory(command).committed for path in names()
    }
    for path in state.files(command, args.operands, *flags):
        if not path.endswith("/") and added.isdisjoint(command.locate(path, follow=False)):
            command.remove(path)


def stash(command: Command, args: Arguments) -> Text | None:
    verb, *rest = args.operands if args.operands and args.after_dashes != 0 else ["push", *args.operands]
    if verb in ("push", "save"):
        specs = rest if verb == "push" and rest else [":/"]
        _discard(command, "HEAD", specs)
        if args.has("u", "a"):
            _write_all(command, state.untracked(command, specs, ignored=args.has("a")))
        state.memory(command).has_stashed = True
    elif verb == "branch":
        leave(command, args)
    elif verb in ("pop", "apply") and not state.memory(command).has_stashed:
        name = nth(rest, 0, "0")
        name = f"stash@{{{name}}}" if name.isdigit() else name
        _write_all(command, state.between(command, name + "^", name))
    return known(f"stash@{{{UNKNOWN}}}\n") if verb == "create" else None


def replay(command: Command, args: Arguments) -> None:
    """`git revert` and `git cherry-pick` change what their commits changed."""
    runs_hooks(command, args)
    if args.operands:
        top = command.but(cwd=state.top_folder(command))
        _write_all(top, state.in_commits(command, args.operands))


def rebase(command: Command, args: Arguments) -> None:
    """Onto a commit that is no branch, it undoes what lies between that and the upstream."""
    runs_hooks(command, args)
    if args.has("onto") and args.operands and state.full_name(command, args.last("onto")) == "":
        _write_all(command, state.between(command, args.operands[0], args.last("onto")))
    if args.operands[1:] and args.operands[1] not in _here(command):
        leave(command, args)


def sparse(command: Command, args: Arguments) -> None:
    """`git sparse-checkout set` keeps the folders that it is given, and the files of those above them."""
    top = command.but(cwd=state.top_folder(command))
    kept = [command.real(folder) + "/" for folder in args.operands]
    for path in state.files(top, []):
        folder = top.real(os.path.dirname(path)) + "/"
        if "/" in path and not any(folder.startswith(one) or one.startswith(folder) for one in kept):
            top.remove(path)


def branch(command: Command, args: Arguments) -> None:
    if args.has("m") and (len(args.operands) == 1 or args.first in _here(command)):
        leave(command, args)


def move_head(command: Command, args: Arguments) -> None:
    """`git symbolic-ref HEAD REF` and `git update-ref --no-deref HEAD COMMIT`."""
    is_direct = args.has("no-deref") or "symbolic-ref" in command.via[-1]
    name, revision = args.first, nth(args.operands, 1)
    if is_direct and name == "HEAD" and revision:
        leave(command, args)
    if name == "HEAD" or name.startswith("refs/heads/"):
        _move_branch(command, revision)


def leave(command: Command, args: Arguments) -> None:
    command.emit(LEAVE_BRANCH, state.folder_of(command))


def clone(command: Command, args: Arguments) -> None:
    source, *rest = args.operands or [""]
    args.operands = rest or [os.path.basename(source.rstrip("/")).removesuffix(".git")]
    init(command, args)


def init(command: Command, args: Arguments) -> None:
    fill_folder(command, args)
    there = command.but(cwd=args.first)
    if not args.has("separate-git-dir") and not state.in_repository(there):
        there.make_folder(".git")


def fill_folder(command: Command, args: Arguments) -> None:
    """`git worktree add` and `git format-patch` make files in a folder."""
    if folder := args.last("o") if "format-patch" in command.via[-1] else args.first:
        command.make_folder(folder)
        command.write(f"{folder}/{UNKNOWN}")
        if "worktree" in command.via[-1]:
            command.disk.files[command.real(folder + "/.git")] = unknown


def _here(command: Command) -> tuple[str, ...]:
    return ("HEAD", "@", state.branch(command) or "HEAD")


def _is_file(command: Command, spec: str) -> bool:
    return command.exists(spec) and not command.is_folder(spec)


def _is_pathspec(command: Command, word: str) -> bool:
    if word == "-" or state.full_name(command, word) is not None:
        return False
    return command.exists(word) or bool(state.files(command, [word]))


def _restore(command: Command, revision: str, specs: list[str]) -> None:
    others = [spec for spec in specs if not _is_file(command, spec)]
    _write_all(command, [spec for spec in specs if _is_file(command, spec)])
    if others:
        _write_all(command, state.changed(command, revision, others))


def _discard(command: Command, revision: str, specs: list[str]) -> None:
    """What differs from a revision is put back, and what was newly staged goes with it."""
    _write_all(command, state.changed(command, revision, specs))
    if staged := {path for names in state.memory(command).staged for path in names()}:
        _write_all(command, sorted(staged.intersection(state.untracked(command, specs, ignored=True))))


def _move_branch(command: Command, revision: str) -> None:
    name = revision.removeprefix("refs/")
    if name == "stash" or (name.startswith("stash@{") and name.endswith("}")):
        command.emit(HOOK_SKIP, "moving a branch to a stash, which no hook has judged")


def _write_all(command: Command, paths: list[str]) -> None:
    for path in paths:
        command.write(path, None, follow=False)
