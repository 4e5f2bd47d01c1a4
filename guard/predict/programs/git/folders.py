"""The git commands that fill a folder."""

import os

from guard.predict.programs.git import refs
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, nth, unknown


def clone(command: Command, args: Arguments) -> None:
    _make_repository(
        command, args, nth(args.operands, 1, os.path.basename(args.first.rstrip("/")).removesuffix(".git"))
    )


def init(command: Command, args: Arguments) -> None:
    _make_repository(command, args, args.first)


def add_worktree(command: Command, args: Arguments) -> None:
    if args.has("b"):
        refs.note_ref_change(command, args.last("b"), nth(args.operands, 1, "HEAD"))
    if args.first:
        _fill(command, args.first)
        command.disk.files[command.real(f"{args.first}/.git")] = unknown


def _make_repository(command: Command, args: Arguments, folder: str) -> None:
    if folder:
        _fill(command, folder)
    there = command.in_folder(folder)
    if not args.has("separate-git-dir") and not there.exists(".git"):
        there.make_folder(".git")


def _fill(command: Command, folder: str) -> None:
    command.make_folder(folder)
    command.write(f"{folder}/{UNKNOWN}")
