"""`tar`, `zip` and `unzip`. An archive that a command makes is known by the list of its members."""

import os

from guard.patterns import Patterns
from guard.programs import table
from guard.programs.timebox import within_time
from guard.shell.command import Command
from guard.shell.options import Arguments, bind
from guard.shell.values import UNKNOWN, Text, known, lines_of, number


def tar(command: Command, args: Arguments) -> Text | None:
    words = command.words[1:]
    if words and not words[0].startswith("-"):  # in `tar cfC a.tar src`, the values follow in order
        letters, rest = words[0], words[1:]
        words = []
        for letter in letters:
            words += ["-" + letter, rest.pop(0)] if letter in "fCTXb" and rest else ["-" + letter]
        row = table.find("tar")
        args = bind(words + rest, row["options"] if row else "")
    archive, there = args.last("f") or "-", command.but(cwd=args.last("C") or ".")
    if args.has("c", "r", "u"):
        listed = [name for path in args.all("T") for name in command.content(path)().splitlines()]
        members = known(_pack(there, args.operands + listed, args.all("exclude"), args.has("remove-files")))
        command.write("" if archive == "-" else archive, members)
        return members
    if args.has("x") and not args.has("O"):
        _unpack(there, _members(command, archive), args.operands, number(args.last("strip-components")) or 0)
    return None


def zip_files(command: Command, args: Arguments) -> None:
    words = command.words[command.words.index("-x") + 1 :] if "-x" in command.words else []
    archive, *paths = [operand for operand in args.operands if operand not in words] or ["-"]
    members = _pack(command, paths, words, args.has("m"))
    command.write("" if archive == "-" else archive, known(members))


def unzip(command: Command, args: Arguments) -> None:
    _unpack(command.but(cwd=args.last("d")), _members(command, args.first), args.operands[1:], 0)


def python_module(command: Command, args: Arguments) -> None:
    """`python -m zipfile` and `python -m tarfile`."""
    if args.has("c"):
        command.write(args.last("c"), known(_pack(command, args.operands, [], removes=False)))
    elif args.has("e"):
        _unpack(command.but(cwd=args.first), _members(command, args.last("e")), [], 0)


def _pack(command: Command, paths: list[str], excluded: list[str], removes: bool) -> str:
    skipped, members = Patterns(excluded), []
    for path in paths:
        real = command.real(path)
        below = command.disk.files_under(real) if command.is_folder(path) else [real]
        for file in below:
            member = os.path.normpath(path + file[len(real) :])
            if not skipped.matches(member.lstrip("/")):
                members.append(member.lstrip("/"))
                if command.is_secret(file):
                    command.read(file)
        if removes:
            command.remove(path)
    return lines_of(members)


def _unpack(command: Command, members: list[str], wanted: list[str], strip: int) -> None:
    chosen = Patterns("/" + os.path.normpath(name) for name in wanted)
    for member in members:
        if not wanted or chosen.matches(os.path.normpath(member)):
            command.write("/".join(member.split("/")[strip:]))
    if UNKNOWN in members:
        for name in wanted:
            command.write(name)


def _members(command: Command, archive: str) -> list[str]:
    path = command.real(archive)
    if archive == "-" or path in command.disk.files or not os.path.isfile(path):
        return command.content(archive)().splitlines()
    import tarfile
    import zipfile

    def listed() -> list[str]:
        try:
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as zipped:
                    return [name for name in zipped.namelist() if not name.endswith("/")]
            with tarfile.open(path) as tarred:
                return [member.name for member in tarred if not member.isdir()]
        except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
            return [UNKNOWN]

    return within_time(listed) or [UNKNOWN]
