"""`tar`, `zip` and `unzip`. Of what is unpacked, only the members that the command names are known."""

import os

from guard.predict.programs import table
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments, bind
from guard.predict.shell.values import UNKNOWN, number
from guard.util.patterns import Patterns


def tar(command: Command, args: Arguments) -> None:
    words = command.words[1:]
    if words and not words[0].startswith("-"):  # in `tar cfC a.tar src`, the values follow in order
        letters = words[0]
        rest = words[1:]
        words = []
        for letter in letters:
            words.append("-" + letter)
            if letter in "fCTXb" and rest:
                words.append(rest.pop(0))
        row = table.find("tar")
        args = bind(words + rest, row["options"] if row else "")
    archive = args.last("f") or "-"
    there = command.in_folder(args.last("C") or ".")
    if args.has("c", "r", "u"):
        listed = [name for path in args.all("T") for name in command.text(path).splitlines()]
        _pack(there, args.operands + listed, args.all("exclude"), args.has("remove-files"))
        command.write("" if archive == "-" else archive)
    elif args.has("x") and not args.has("O"):
        _unpack(there, args.operands, number(args.last("strip-components")) or 0)


def zip_files(command: Command, args: Arguments) -> None:
    words = command.words[command.words.index("-x") + 1 :] if "-x" in command.words else []
    archive, *paths = [operand for operand in args.operands if operand not in words] or ["-"]
    _pack(command, paths, words, args.has("m"))
    command.write("" if archive == "-" else archive)


def unzip(command: Command, args: Arguments) -> None:
    _unpack(command.in_folder(args.last("d")), args.operands[1:])


def python_module(command: Command, args: Arguments) -> None:
    """`python -m zipfile` and `python -m tarfile`."""
    if args.has("c"):
        _pack(command, args.operands, [], removes=False)
        command.write(args.last("c"))
    elif args.has("e"):
        _unpack(command.in_folder(args.first), [])


def _pack(command: Command, paths: list[str], excluded: list[str], removes: bool) -> None:
    """Record a read of each secret that goes into an archive."""
    skipped = Patterns(excluded)
    for path in paths:
        real = command.real(path)
        below = command.secrets_under(real) if command.is_folder(path) else [real]
        for file in below:
            member = os.path.normpath(path + file[len(real) :])
            if command.is_secret(file) and not skipped.matches(member.lstrip("/")):
                command.read(file)
        if removes:
            command.remove(path)


def _unpack(command: Command, members: list[str], strip: int = 0) -> None:
    """Record a write of each named member. With none named, record one to the folder that is filled."""
    if not members and command.cwd not in (command.context.cwd, command.disk.nearest(command.cwd, ".git")):
        command.write(UNKNOWN)  # the folder itself may be protected
    for member in members:
        command.write("/".join(member.split("/")[strip:]))
