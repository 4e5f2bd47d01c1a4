"""`grep`, `rg` and the agents' search tools.

A secret that is named is read. One that a search only comes across is read if a line of it would be
printed, so that searching a project does not fail for the `.env` in it.
"""

import os

from guard.effects import Effect
from guard.hints import Callable
from guard.patterns import wildmatch
from guard.programs.regex import BASIC, EXTENDED, FIXED, Regex
from guard.shell.command import Command, Reading
from guard.shell.options import Arguments, bind
from guard.shell.values import UNKNOWN, Text, lines_of, nothing, unknown

Filter = Callable[[str, bool], bool]  # whether a path, which may be a folder, is searched

LISTERS = ("find", "xargs", "fd")  # what they hand to a search, it has only come across


def search_effects(
    pattern: str, path: str, globs: list[str], ignore_case: bool, is_secret: Callable[[str], bool]
) -> list[Effect]:
    """The effects of a tool that is ripgrep with hidden files."""
    path = os.path.realpath(path) if os.path.isdir(path) else path
    reading = Reading(path if os.path.isdir(path) else os.path.dirname(path), is_secret, lambda _: unknown)
    options = ["--hidden", "-i"] if ignore_case else ["--hidden"]
    words = [*options, *(f"--glob={glob}" for glob in globs), "--", pattern, path]
    ripgrep(Command(reading, reading.cwd, {}), bind(words, "g|glob="))
    return reading.effects


def grep(command: Command, args: Arguments) -> Text:
    def keeps(path: str, is_folder: bool) -> bool:
        name = os.path.basename(path)
        if is_folder:
            return not any(wildmatch(os.path.normpath(glob), name) for glob in args.all("exclude-dir"))
        rules = args.in_order("include", "exclude")
        matched = [kind for kind, glob in rules if wildmatch(glob, name)]
        return matched[-1] == "include" if matched else not rules or rules[0][0] == "exclude"

    recursive = args.has("r", "R") or args.last("d") == "recurse" or command.name == "rgrep"
    flavour = EXTENDED if args.has("E", "P") else {"egrep": EXTENDED, "fgrep": FIXED}.get(command.name, BASIC)
    return Search(command, args, flavour, keeps if recursive else None).run()


def ripgrep(command: Command, args: Arguments) -> Text:
    from guard.programs.files.ignores import Selection

    if args.has("files"):
        args.options += [("e", "", ""), ("l", "", "")]
    has_paths = len(args.operands) > (0 if args.has("e", "f") else 1)
    is_filter = not has_paths and command.stdin not in (unknown, nothing)
    return Search(command, args, EXTENDED, None if is_filter else Selection(command, args).keeps).run()


class Search:
    """With `keeps`, a search goes into folders."""

    def __init__(self, command: Command, args: Arguments, flavour: str, keeps: Filter | None) -> None:
        self.command = command
        self.args = args
        self.keeps = keeps
        patterns = args.all("e") + [command.content(path)().removesuffix("\n") for path in args.all("f")]
        paths = args.operands if patterns else args.operands[1:]
        self.operands = paths or ["." if keeps else "-"]
        flavour, budget = FIXED if args.has("F") else flavour, command.budget
        self.regex = Regex(patterns or args.operands[:1], flavour, args.has("i", "S"), budget)

    def run(self) -> Text:
        command = self.command
        is_listed = any(words[0] in LISTERS for words in command.via)
        for operand in self.operands:
            if not is_listed and not command.is_folder(operand):
                command.read(operand)
            elif not self.args.has("l", "L", "c", "q"):
                for file in self._files(operand, command.is_secret):
                    if self._shown(command.disk.content(file)()):
                        command.read(file)
        return self.output

    def output(self) -> str:
        command, args = self.command, self.args
        if args.has("l") and UNKNOWN not in command.cwd + "".join(self.operands):
            names = [
                operand + file[len(command.real(operand)) :]
                for operand in self.operands
                for file in self._files(operand, lambda path: not os.path.islink(path))
                if self._shown(command.disk.content(file)())
            ]
            return lines_of(names, "\0" if args.has("null") else "\n")
        if self.keeps or len(self.operands) != 1 or args.has(*"lLcqnoABCwx"):
            return UNKNOWN
        return lines_of(self._shown(command.content(self.operands[0])()))

    def _files(self, operand: str, is_wanted: Callable[[str], bool]) -> list[str]:
        disk, real, keeps = self.command.disk, self.command.real(operand), self.keeps
        if not disk.is_folder(real):
            return [real] if disk.exists(real) and is_wanted(real) else []
        if not keeps:
            return []
        files = disk.files_under(real, lambda folder: keeps(folder, True))
        follows = self.args.has("R")
        targets = [disk.real(file) if follows and os.path.islink(file) else file for file in files]
        pairs = zip(files, targets, strict=True)
        return [target for file, target in pairs if is_wanted(target) and keeps(file, False)]

    def _shown(self, text: str) -> list[str]:
        """The lines that would be printed. Where that cannot be decided, all of them."""
        lines = text.splitlines()
        hits = None if UNKNOWN in text or self.args.has("passthru") else self.regex.matching(lines)
        if hits is None:
            return lines
        return [line for line, hit in zip(lines, hits, strict=True) if hit != self.args.has("v")]
