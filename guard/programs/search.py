"""`grep`, `rg` and the agents' search tools.

A secret that is named is read. One that a search only comes across is read if a line of it would be
printed, so that searching a project does not fail for the `.env` in it.
"""

from __future__ import annotations

import os

from guard.patterns import Patterns, wildmatch
from guard.programs.regex import BASIC, EXTENDED, FIXED, Regex
from guard.shell.command import Command, Reading
from guard.shell.options import Arguments, bind
from guard.shell.values import UNKNOWN, lines_of, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from guard.effects import Effect
    from guard.shell.values import Text

    Filter = Callable[[str, bool], bool]  # whether a path, which may be a folder, is searched

LISTERS = ("find", "xargs", "fd")  # what they hand to a search, it has only come across


def search_effects(
    pattern: str, path: str, globs: list[str], ignore_case: bool, is_secret: Callable[[str], bool]
) -> list[Effect]:
    """The effects of a tool that is ripgrep with hidden files."""
    reading = Reading(path if os.path.isdir(path) else os.path.dirname(path), is_secret, lambda _: unknown)
    words = ["--hidden", *(f"--glob={glob}" for glob in globs), *["-i"] * ignore_case, "--", pattern, path]
    ripgrep(Command(reading, reading.cwd, {}), bind(words, "g|glob="))
    return reading.effects


def grep(command: Command, args: Arguments, flavour: str = BASIC) -> Text:
    def keeps(path: str, is_folder: bool) -> bool:
        name = os.path.basename(path)
        if is_folder:
            return not any(
                wildmatch(glob.strip("/").removeprefix("./"), name) for glob in args.all("exclude-dir")
            )
        rules = [(kind, glob) for kind, glob, _ in args.options if kind in ("include", "exclude")]
        matched = [kind for kind, glob in rules if wildmatch(glob, name)]
        return matched[-1] == "include" if matched else not rules or rules[0][0] == "exclude"

    recursive = args.has("r", "R") or args.last("d") == "recurse" or command.name == "rgrep"
    flavour = EXTENDED if args.has("E", "P") or command.name == "egrep" else flavour
    return search(command, args, FIXED if command.name == "fgrep" else flavour, keeps if recursive else None)


def ripgrep(command: Command, args: Arguments) -> Text:
    globs = [one for glob in args.all("g") for one in _alternatives(glob)]
    chosen = Patterns(globs)
    refused = Patterns(glob[1:] if glob.startswith("!") else "!" + glob for glob in globs)
    unrestricted = len(args.all("u"))
    ignores = None if unrestricted or args.has("no-ignore") else Ignores(command)

    def keeps(path: str, is_folder: bool) -> bool:
        name = os.path.basename(path)
        relative = path.removeprefix(command.cwd).lstrip("/") + "/" * is_folder
        if refused.matches(relative) or chosen.matches(relative):  # a glob overrules every ignore rule
            return not refused.matches(relative)
        if not is_folder and any(not glob.startswith("!") for glob in globs):
            return False
        if not is_folder and args.has("t"):
            return any(kind in ("all", "sh") or name.endswith("." + kind) for kind in args.all("t"))
        if name.startswith(".") and unrestricted < 2 and not args.has("hidden"):
            return False
        return not (ignores and ignores.cover(path, is_folder))

    if args.has("files"):
        args.options += [("e", "", ""), ("l", "", "")]
    is_filter = command.stdin is not unknown and len(args.operands) <= (not args.has("e", "f"))
    return search(command, args, EXTENDED, None if is_filter else keeps)


def search(command: Command, args: Arguments, flavour: str, keeps: Filter | None) -> Text:
    """Note the secrets that a search shows. With `keeps` it goes into folders."""
    reading = command.reading
    listed = [command.content(path)().removesuffix("\n") for path in args.all("f")]
    patterns = args.all("e") + listed or args.operands[:1]
    operands = (args.operands if args.has("e", "f") else args.operands[1:]) or ["." if keeps else "-"]
    regex = Regex(patterns, FIXED if args.has("F") else flavour, args.has("i", "S"), reading.budget)

    def shown(text: str) -> list[str]:
        lines = text.splitlines()
        hits = None if UNKNOWN in text or args.has("passthru") else regex.matching(lines)
        return (
            lines if hits is None else [x for x, hit in zip(lines, hits, strict=True) if hit != args.has("v")]
        )

    def files(operand: str) -> list[str]:
        real = command.real(operand)
        if keeps and reading.disk.is_folder(real):
            return reading.disk.files_under(real, lambda folder: keeps(folder, True))
        return [real]

    is_quiet = args.has("l", "L", "c", "q")
    for operand in operands:
        if not command.is_folder(operand) and not any(words[0] in LISTERS for words in command.via):
            command.read(operand)
        elif not is_quiet:
            for file in files(operand):
                real = command.real(file) if args.has("R") else file
                is_kept = reading.is_secret(real) and (
                    not keeps or not command.is_folder(operand) or keeps(file, False)
                )
                if is_kept and shown(reading.disk.content(real)()):
                    command.read(file)

    def output() -> str:
        if args.has("l") and UNKNOWN not in command.cwd + "".join(operands):
            names = [
                operand + file[len(command.real(operand)) :]
                for operand in operands
                for file in files(operand)
                if not (keeps and command.is_folder(operand))
                or (keeps(file, False) and not os.path.islink(file))
                if os.path.isfile(file) and (patterns == [""] or shown(reading.disk.content(file)()))
            ]
            return lines_of(names, "\0" if args.has("null") else "\n")
        if keeps or len(operands) > 1 or is_quiet or args.has("n", "o", "A", "B", "C", "w", "x"):
            return UNKNOWN
        return lines_of(shown(command.content(operands[0])()))

    return output


class Ignores:
    """The ignore files that ripgrep honours, read as a walk reaches them."""

    def __init__(self, command: Command) -> None:
        self._disk = command.reading.disk
        self._rules: dict[str, tuple[list[str], Patterns, bool]] = {}

    def cover(self, path: str, is_folder: bool) -> bool:
        folder = os.path.dirname(path)
        patterns = self._for(folder)[1]
        # Within an ignored folder that was asked for by name, nothing is taken as ignored.
        return patterns.matches(path[1:] + "/" * is_folder) and not patterns.matches(folder[1:] + "/.")

    def _for(self, folder: str) -> tuple[list[str], Patterns, bool]:
        """The rules in force in a folder, anchored at "/", and whether it lies in a repository."""
        if folder not in self._rules:
            is_root = os.path.lexists(folder + "/.git")
            outer = (
                ([], Patterns([]), is_root)
                if is_root or folder == "/"
                else self._for(os.path.dirname(folder))
            )
            names = (".git/info/exclude", ".gitignore", ".ignore", ".rgignore")[0 if outer[2] else 2 :]
            lines = [line for name in names for line in self._disk.content(f"{folder}/{name}")().splitlines()]
            own = [_anchored(line, folder) for line in lines if line.strip(" " + UNKNOWN) and line[0] != "#"]
            self._rules[folder] = (outer[0] + own, Patterns(outer[0] + own), outer[2]) if own else outer
        return self._rules[folder]


def _anchored(line: str, folder: str) -> str:
    body = line.removeprefix("!")
    return f"{line[: len(line) - len(body)]}{folder}/{'' if '/' in body.rstrip('/') else '**/'}{body}"


def _alternatives(glob: str) -> list[str]:
    before, brace, rest = glob.partition("{")
    inside, _, after = rest.partition("}")
    if not brace or glob.count(",") > 24 or glob.count("{") > 3:
        return [before + "*" if brace else glob]
    return [one for choice in inside.split(",") for one in _alternatives(before + choice + after)]
