"""The git commands that rewrite files or leave the branch.

Switching to a branch, merging, rebasing and pulling bring in commits that the other gates judge, so
they write nothing here.
"""

from __future__ import annotations

import os

from guard.effects import LEAVE_BRANCH
from guard.programs import git_state
from guard.programs.git import pathspecs, runs_hooks
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN


def checkout(command: Command, args: Arguments) -> None:
    operands, revisions = pathspecs(command, args), args.after_dashes
    if revisions is None:
        revisions = 0 if operands and _is_pathspec(command, operands[0]) else 1
    if operands[revisions:] or args.has("p"):
        _restore(command, "".join(operands[:revisions][:1]), operands[revisions:] or ["."])
    else:
        switch(command, args)


def switch(command: Command, args: Arguments) -> None:
    revision = args.operands[0] if args.operands else "HEAD"
    if args.has("f"):
        _write_all(command, git_state.changed(command, "HEAD", [":/"]))
    if args.has("b", "orphan", "detach") or (args.last("B") or revision) not in _here(command):
        leave(command, args)
    if args.operands and (name := git_state.full_name(command, revision)) is not None:
        is_branch = name.startswith(("refs/heads/", "refs/remotes/"))
        if not is_branch or args.last("B") in _here(command):
            _write_all(command, git_state.between(command, "HEAD", revision))


def restore(command: Command, args: Arguments) -> None:
    if args.has("W") or not args.has("S"):
        _restore(command, args.last("s") or ("HEAD" if args.has("S") else ""), pathspecs(command, args))


def reset(command: Command, args: Arguments) -> None:
    revision = args.operands[0] if args.operands else "HEAD"
    if args.has("hard", "u"):
        _write_all(command, git_state.changed(command, revision, [":/"]))
    elif args.has("merge", "keep"):
        _write_all(command, git_state.between(command, "HEAD", revision))


def checkout_index(command: Command, args: Arguments) -> None:
    _restore(command, "", ["."] if args.has("a") else args.operands)


def remove(command: Command, args: Arguments) -> None:
    for spec in pathspecs(command, args):
        tracked = [] if _is_file(command, spec) else git_state.files(command, [spec])
        for path in tracked if tracked or command.is_folder(spec) else [spec]:
            command.remove(path)


def clean(command: Command, args: Arguments) -> None:
    flags = ["--others", *(f"--exclude={pattern}" for pattern in args.all("e"))]
    flags += [] if args.has("x") else ["--exclude-standard", *["--ignored"] * args.has("X")]
    flags += [] if args.has("d") or args.operands else ["--directory"]
    for path in git_state.files(command, args.operands, *flags):
        if not path.endswith("/"):
            command.remove(path)


def stash(command: Command, args: Arguments) -> None:
    verb, *rest = args.operands if args.operands and args.after_dashes != 0 else ["push", *args.operands]
    if verb in ("push", "save"):
        specs = rest if verb == "push" and rest else [":/"]
        _write_all(command, git_state.changed(command, "HEAD", specs))
        if args.has("u", "a"):
            flags = ["--others"] if args.has("a") else ["--others", "--exclude-standard"]
            _write_all(command, git_state.files(command, specs, *flags))
        command.reading.has_stashed = True
    elif verb == "branch":
        leave(command, args)
    elif verb in ("pop", "apply") and not command.reading.has_stashed:
        name = rest[0] if rest else "0"
        name = f"stash@{{{name}}}" if name.isdigit() else name
        _write_all(command, git_state.between(command, name + "^", name))


def replay(command: Command, args: Arguments) -> None:
    """`git revert` and `git cherry-pick` change what their commits changed."""
    runs_hooks(command, args)
    for commit in args.operands:
        old, new = commit.split("..", 1) if ".." in commit else (commit + "^", commit)
        _write_all(command, git_state.between(command, old, new or "HEAD"))


def rebase(command: Command, args: Arguments) -> None:
    runs_hooks(command, args)
    if args.operands[1:] and args.operands[1] not in _here(command):
        leave(command, args)


def branch(command: Command, args: Arguments) -> None:
    if args.has("m") and (len(args.operands) == 1 or "".join(args.operands[:1]) in _here(command)):
        leave(command, args)


def move_head(command: Command, args: Arguments) -> None:
    """`git symbolic-ref HEAD REF` and `git update-ref --no-deref HEAD COMMIT`."""
    is_direct = args.has("no-deref") or "symbolic-ref" in command.via[-1]
    if is_direct and args.operands[:1] == ["HEAD"] and args.operands[1:]:
        leave(command, args)


def leave(command: Command, args: Arguments) -> None:
    command.emit(LEAVE_BRANCH, git_state.folder_of(command))


def clone(command: Command, args: Arguments) -> None:
    source, *rest = args.operands or [""]
    _fill(command, rest[0] if rest else os.path.basename(source.rstrip("/")).removesuffix(".git"))


def fill_folder(command: Command, args: Arguments) -> None:
    """`git init`, `git worktree add` and `git format-patch` make files in a folder."""
    _fill(command, args.last("o") if "format-patch" in command.via[-1] else "".join(args.operands[:1]))


def _fill(command: Command, folder: str) -> None:
    if folder:
        command.make_folder(folder)
        command.write(f"{folder}/{UNKNOWN}")


def _here(command: Command) -> tuple[str, ...]:
    return ("HEAD", "@", git_state.branch(command) or "HEAD")


def _is_file(command: Command, spec: str) -> bool:
    return command.exists(spec) and not command.is_folder(spec)


def _is_pathspec(command: Command, word: str) -> bool:
    if word == "-" or git_state.full_name(command, word) is not None:
        return False
    return command.exists(word) or bool(git_state.files(command, [word]))


def _restore(command: Command, revision: str, specs: list[str]) -> None:
    others = [spec for spec in specs if not _is_file(command, spec)]
    _write_all(command, [spec for spec in specs if _is_file(command, spec)])
    if others:
        _write_all(command, git_state.changed(command, revision, others))


def _write_all(command: Command, paths: list[str]) -> None:
    for path in paths:
        command.write(path, None, follow=False)
