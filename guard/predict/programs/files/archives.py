"""`tar`, `zip` and `unzip`: the secrets that they pack, and the files that they overwrite."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator

from guard.effects import MAY_WRITE, READ
from guard.predict.programs import table
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments, bind
from guard.predict.shell.values import UNKNOWN, number
from guard.util.paths import is_within, with_parents
from guard.util.patterns import wildmatch

LISTING_SECONDS = 1.0  # of processor time, for all the archives of a tool call
TAR_ENDING = r"\.(tar(\.\w+)?|t\w+)$"
NameTest = Callable[[str], bool]


def tar(command: Command, args: Arguments) -> None:
    words = _with_dashes(command.words[1:])
    args = _tar_arguments(words)
    archive = args.last("f") or "-"
    there = command.in_folder(args.last("C") or ".")
    named = args.operands + _listed(command, args.all("T"))
    is_excluded = _tar_exclusions(command, words, args.operands)
    if args.has("c", "r", "u"):
        _pack(there, named, is_excluded, args.has("remove-files"))
        command.write("" if archive == "-" else archive)
    elif args.has("x") and not args.has("O"):
        source = _last_read(command) if archive == "-" else command.real(archive)
        members = [] if args.has("k") else _members(there, source)
        strip = number(args.last("strip-components")) or 0
        members = _stripped(_chosen(members, named, is_excluded), strip)
        if args.has("one-top-level"):
            top = args.last("one-top-level") or re.sub(TAR_ENDING, "", os.path.basename(archive))
            members = _below(os.path.normpath(top), members)
        _unpack(there, _stripped(args.operands, strip))
        _overwrite(there, members)


def _with_dashes(words: list[str]) -> list[str]:
    """Rewrite `cfC a.tar src`, whose values follow in order, as `-c -f a.tar -C src`."""
    if not words or words[0].startswith("-"):
        return words
    letters, *rest = words
    options = []
    for letter in letters:
        options.append("-" + letter)
        if letter in "fCTXb" and rest:
            options.append(rest.pop(0))
    return options + rest


def _tar_arguments(words: list[str]) -> Arguments:
    row = table.find("tar")
    return bind(words, row["options"] if row else "")


def _tar_exclusions(command: Command, words: list[str], operands: list[str]) -> NameTest:
    """tar's patterns match at any depth, and cover a folder's contents. They must come before the names."""
    places = (at for at, word in enumerate(words) if word in operands[:1])  # or a value just like it
    end = next((at for at in places if _tar_arguments(words[: at + 1]).operands), len(words))
    args = _tar_arguments(words[:end])
    patterns = args.all("exclude") + _listed(command, args.all("X"))
    globs = [start + pattern for pattern in patterns if pattern for start in ("", "*/")]
    return lambda member: _matches(member, globs)


def _listed(command: Command, files: list[str]) -> list[str]:
    return [row.rstrip() for path in files for row in command.text(path).split("\n") if row.strip()]


def _last_read(command: Command) -> str:
    """The file that feeds a command, as in `tar x < FILE` or `gunzip -c FILE | tar x`, if there is one."""
    return next((each.target for each in reversed(command.context.effects) if each.kind == READ), "")


def zip_files(command: Command, args: Arguments) -> None:
    archive, paths, is_excluded = _zip_operands(command, args)
    _pack(command, paths, is_excluded, args.has("m"))
    command.write("" if archive == "-" else archive)


def unzip(command: Command, args: Arguments) -> None:
    archive, named, is_excluded = _zip_operands(command, args)
    if not os.path.isfile(command.real(archive)):
        archive += ".zip"
    there = command.in_folder(args.last("d"))
    members = [] if args.has("n") else _members(there, command.real(archive))
    members = _chosen(members, named, is_excluded)
    if args.has("j"):
        members = [os.path.basename(member) for member in members]
    _unpack(there, named)
    _overwrite(there, members)


def _zip_operands(command: Command, args: Arguments) -> tuple[str, list[str], NameTest]:
    """The archive, the names after it, and a test for the patterns after `-x`, which match whole names."""
    excluded = command.words[command.words.index("-x") + 1 :] if "-x" in command.words else []
    archive, *names = [operand for operand in args.operands if operand not in excluded] or ["-"]

    def is_excluded(member: str) -> bool:
        name = os.path.normpath(member).lstrip("/")
        return any(wildmatch(pattern.removeprefix("./").lstrip("/"), name) for pattern in excluded)

    return archive, names, is_excluded


def python_module(command: Command, args: Arguments) -> None:
    """`python -m zipfile` and `python -m tarfile`."""
    if args.has("c"):
        _pack(command, args.operands, lambda _: False, removes=False)
        command.write(args.last("c"))
    elif args.has("e"):
        there = command.in_folder(args.first)
        _unpack(there, [])
        _overwrite(there, _members(there, command.real(args.last("e"))))


def _pack(command: Command, paths: list[str], is_excluded: NameTest, removes: bool) -> None:
    """Record a read of each secret that goes into an archive."""
    for path in paths:
        real = command.real(path)
        below = command.secrets_under(real) if command.is_folder(path) else [real]
        for file in below:
            member = path.rstrip("/") + file[len(real) :]
            if command.is_secret(file) and not is_excluded(member):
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


def _below(top: str, members: list[str]) -> list[str]:
    """Put each member into a folder, unless it is there already."""
    names = map(os.path.normpath, members)
    return [name if top in with_parents(name) else f"{top}/{name}" for name in names]


def _chosen(members: list[str], named: list[str], is_excluded: NameTest) -> list[str]:
    """The members that are unpacked. A name that is only known at run time may be any."""
    if named and UNKNOWN not in "".join(named):
        globs = [name.rstrip("/") for name in named]
        members = [member for member in members if _matches(member, globs)]
    return [member for member in members if not is_excluded(member)]


def _matches(member: str, globs: list[str]) -> bool:
    return any(wildmatch(glob, path) for glob in globs for path in with_parents(member))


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
