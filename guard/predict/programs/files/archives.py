"""`tar`, `zip` and `unzip`: the secrets that they pack, and the files that they overwrite."""

import contextlib
import os
import time
from collections.abc import Iterator

from guard.effects import MAY_WRITE, READ
from guard.predict.programs import table
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments, bind
from guard.predict.shell.values import UNKNOWN, number
from guard.util.paths import is_within, with_parents
from guard.util.patterns import Patterns, wildmatch

LISTING_SECONDS = 1.0  # of processor time, for all the archives of a tool call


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
    named = args.operands + _listed(command, args.all("T"))
    excluded = args.all("exclude") + _listed(command, args.all("X"))
    if args.has("c", "r", "u"):
        _pack(there, named, excluded, args.has("remove-files"))
        command.write("" if archive == "-" else archive)
    elif args.has("x") and not args.has("O"):
        source = _last_read(command) if archive == "-" else command.real(archive)
        members = [] if args.has("k") else _members(there, source)
        members = _chosen(members, named, [start + glob for glob in excluded for start in ("", "*/")])
        strip = number(args.last("strip-components")) or 0
        _unpack(there, _stripped(args.operands, strip))
        _overwrite(there, _stripped(members, strip))


def _listed(command: Command, files: list[str]) -> list[str]:
    return [name for path in files for name in command.text(path).splitlines()]


def _last_read(command: Command) -> str:
    """The file that feeds a command, as in `tar x < FILE` or `gunzip -c FILE | tar x`, if there is one."""
    return next((each.target for each in reversed(command.context.effects) if each.kind == READ), "")


def zip_files(command: Command, args: Arguments) -> None:
    archive, paths, excluded = _zip_operands(command, args)
    _pack(command, paths, excluded, args.has("m"))
    command.write("" if archive == "-" else archive)


def unzip(command: Command, args: Arguments) -> None:
    archive, named, excluded = _zip_operands(command, args)
    if not os.path.isfile(command.real(archive)):
        archive += ".zip"
    there = command.in_folder(args.last("d"))
    members = [] if args.has("n") else _members(there, command.real(archive))
    members = _chosen(members, named, excluded)
    if args.has("j"):
        members = [os.path.basename(member) for member in members]
    _unpack(there, named)
    _overwrite(there, members)


def _zip_operands(command: Command, args: Arguments) -> tuple[str, list[str], list[str]]:
    """The archive, the names after it, and the patterns after `-x`."""
    excluded = command.words[command.words.index("-x") + 1 :] if "-x" in command.words else []
    archive, *names = [operand for operand in args.operands if operand not in excluded] or ["-"]
    return archive, names, excluded


def python_module(command: Command, args: Arguments) -> None:
    """`python -m zipfile` and `python -m tarfile`."""
    if args.has("c"):
        _pack(command, args.operands, [], removes=False)
        command.write(args.last("c"))
    elif args.has("e"):
        there = command.in_folder(args.first)
        _unpack(there, [])
        _overwrite(there, _members(there, command.real(args.last("e"))))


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


def _unpack(command: Command, members: list[str]) -> None:
    """Record a write of each named member. With none named, record one to the folder that is filled."""
    if not members and command.cwd not in (command.context.cwd, command.disk.nearest(command.cwd, ".git")):
        command.write(UNKNOWN)  # the folder itself may be protected
    for member in members:
        command.write(member)


def _overwrite(command: Command, members: list[str]) -> None:
    """Record the files that members replace: a secret is written, and any other needs a checkpoint."""
    places = [os.path.join(command.cwd, member.lstrip("/")) for member in members]
    for path in command.worth_judging(list(filter(os.path.isfile, places))):
        [entry] = command.disk.resolve(path, follow=False)
        if command.is_secret(entry):
            command.write(entry, follow=False)
        else:
            command.emit(MAY_WRITE, entry)


def _stripped(members: list[str], count: int) -> list[str]:
    return ["/".join(member.split("/")[count:]) for member in members]


def _chosen(members: list[str], named: list[str], excluded: list[str]) -> list[str]:
    """The members that are unpacked. A name that is only known at run time may be any."""
    if named and UNKNOWN not in "".join(named):
        members = [member for member in members if _matches(member, named)]
    return [member for member in members if not _matches(member, excluded)]


def _matches(member: str, globs: list[str]) -> bool:
    return any(wildmatch(glob.rstrip("/"), path) for glob in globs for path in with_parents(member))


def _members(command: Command, archive: str) -> list[str]:
    """The names in an archive, as many as can be read in time, if it is unpacked over a project."""
    archive = command.disk.copies.get(archive, archive)
    is_near = command.disk.nearest(command.cwd, ".git") or is_within(command.context.cwd, [command.cwd])
    if not (is_near and os.path.isdir(command.cwd) and os.path.isfile(archive)):
        return []
    from guard.predict.programs.timebox import within_time

    names: list[str] = []
    deadline = command.context.program_state.setdefault("archives", time.process_time() + LISTING_SECONDS)
    if (seconds := deadline - time.process_time()) > 0:
        with contextlib.suppress(Exception):  # each decompressor has errors of its own for a damaged file
            within_time(lambda: names.extend(_names_in(archive)), seconds)
    return names


def _names_in(archive: str) -> Iterator[str]:
    import tarfile
    import zipfile

    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar_file:
            yield from (member.name for member in tar_file)
    else:
        with zipfile.ZipFile(archive) as zip_file:
            yield from zip_file.namelist()
