"""`grep`, `rg`, `ack` and the agents' search tools.

A secret that the command names counts as read. One that a recursive search only passes counts as read if a
line of it would be printed. So searching a project is not refused merely for the `.env` in it.
"""

import os
from collections.abc import Callable, Iterable, Iterator

from guard.effects import Effect
from guard.predict.programs.regex import BASIC, EXTENDED, FIXED, Regex
from guard.predict.shell.command import Command, Context
from guard.predict.shell.disk import Prune
from guard.predict.shell.options import Arguments, Option, bind
from guard.predict.shell.values import UNKNOWN, LazyText, lines_of, nothing, unknown
from guard.util import gitcall
from guard.util.patterns import wildmatch

# Takes a top folder, paths below it, and whether those are folders. Returns the paths that a search reaches.
Filter = Callable[[str, list[str], bool], list[str]]

PIECE_BYTES = 1_000_000  # a file is read in pieces, so that its size does not matter


def search_effects(
    pattern: str, path: str, globs: list[str], options: list[str], is_secret: Callable[[str], bool]
) -> list[Effect]:
    """Return the effects of an agent's search tool, which is ripgrep with `--hidden`."""
    if os.path.isdir(path):
        path = os.path.realpath(path)
    context = Context(path if os.path.isdir(path) else os.path.dirname(path), is_secret, lambda _: unknown)
    words = ["--hidden", *options, *(f"--glob={glob}" for glob in globs), "--", pattern, path]
    ripgrep(Command(context, context.cwd, {}), bind(words, "g|glob="))
    return context.effects


def grep(command: Command, args: Arguments) -> LazyText:
    def among(top: str, found: list[str], are_folders: bool) -> list[str]:
        return [path for path in found if is_reached(path[len(top) :].lstrip("/").split("/"), are_folders)]

    def is_reached(names: list[str], is_folder: bool) -> bool:
        name = "" if is_folder else names.pop()
        skipped = map(os.path.normpath, args.all("exclude-dir"))
        if any(wildmatch(glob, folder) for glob in skipped for folder in names):
            return False
        if is_folder:
            return True
        rules = args.in_order("include", "exclude")
        matched = [kind for kind, glob in rules if wildmatch(glob, name)]
        if matched:
            return matched[-1] == "include"
        return not rules or rules[0][0] == "exclude"

    recursive = args.has("r", "R") or args.last("d") == "recurse" or command.name == "rgrep"
    flavour = EXTENDED if args.has("E", "P") else {"egrep": EXTENDED, "fgrep": FIXED}.get(command.name, BASIC)
    return Search(command, args, flavour, among if recursive else None).run()


def ripgrep(command: Command, args: Arguments) -> LazyText:
    from guard.predict.programs.files.ignores import Selection

    if args.has("files"):
        args.options += [Option("e"), Option("l")]  # list the files that match an empty pattern
    among = None if _searches_input(command, args) else Selection(command, args).among
    return Search(command, args, EXTENDED, among).run()


def ack(command: Command, args: Arguments) -> LazyText:
    """`ack` is `grep -rP`, except that it searches a pipe if it has one, and can choose files by type."""
    from guard.predict.programs.files.ignores import ENDINGS

    args.options.append(Option("P"))
    if not _searches_input(command, args):
        args.options.append(Option("r"))
    kinds = args.all("t") + list(filter(args.has, ENDINGS.keys() - {"c"}))  # `-c` counts
    if set(kinds) <= ENDINGS.keys():
        args.options += [Option("include", f"*.{ending}") for kind in kinds for ending in ENDINGS[kind]]
    return grep(command, args)


def _searches_input(command: Command, args: Arguments) -> bool:
    """Whether a search is given no path, and searches the pipe or file that is its standard input."""
    paths = args.operands if args.has("e", "f") else args.operands[1:]
    if paths or args.has("files", "nofilter") or "-" in args.all("f"):
        return False
    return command.stdin not in (unknown, nothing)


class Search:
    """One search. `among` chooses the files below a folder, and is None if the search is not recursive."""

    def __init__(self, command: Command, args: Arguments, flavour: str, among: Filter | None) -> None:
        self.command = command
        self.args = args
        self.among = among
        self.lists_others = args.has("L", "files-without-match")
        patterns = args.all("e") + [command.text(path).removesuffix("\n") for path in args.all("f")]
        paths = args.operands if patterns else args.operands[1:]
        self.operands = paths or ["." if among else "-"]
        if args.has("F"):
            flavour = FIXED
        budget = command.budget
        self.regex = Regex(patterns or args.operands[:1], flavour, args.has("i", "S"), budget)

    def run(self) -> LazyText:
        """Record the secrets that the search reads, and return its output."""
        command = self.command
        is_listed = command.has_listed_operands()
        shows_lines = not (self.lists_others or self.args.has("l", "c", "q"))
        for operand in command.worth_judging(self.operands):
            if not is_listed and not command.is_folder(operand):
                command.read(operand)
            elif shows_lines:
                for file in self._printed_from(command.real(operand), self._secrets):
                    command.read(file)
        return self.output

    def output(self) -> str:
        command = self.command
        args = self.args
        if (args.has("l") or self.lists_others) and UNKNOWN not in command.cwd + "".join(self.operands):
            names = []
            for operand in self.operands:
                real = command.real(operand)
                names += [operand + file[len(real) :] for file in self._printed_from(real, self._listed)]
            return lines_of(names, "\0" if args.has("null") else "\n")
        if self.among or len(self.operands) != 1 or args.has(*"lLcqnoABCwx", "multiline"):
            return UNKNOWN
        return lines_of(self._shown(command.text(self.operands[0])))

    def _printed_from(self, top: str, candidates: Callable[[str, Prune], list[str]]) -> list[str]:
        """Return the candidates at or below `top` that the search would print from or list."""
        disk = self.command.disk
        among = self.among
        if not disk.is_folder(top):
            if disk.exists(top):
                return list(filter(self._is_printed, candidates(top, list)))
            return []
        if not among:
            return []
        files = candidates(top, lambda folders: among(top, folders, True))
        if not self.lists_others:
            files = list(filter(self._may_have_line, files))
        return list(filter(self._is_printed, among(top, files, False)))

    def _secrets(self, top: str, prune: Prune) -> list[str]:
        """The secrets at or below a path and, where links are followed, the links to secrets."""
        command = self.command
        disk = self.command.disk
        if not disk.is_folder(top):
            return [top] if command.is_secret(top) else []
        found = command.secrets_under(top, prune)
        if self.args.has("R", "follow"):
            links = [f"{folder}/{name}" for folder, one in disk.listings(top, prune) for name in one.links]
            found += [link for link in links if command.is_secret(disk.real(link))]
        return found

    def _listed(self, top: str, prune: Prune) -> list[str]:
        """Return the candidates for `-l`. In a very large tree, ordinary tracked files are left out."""
        command = self.command
        disk = self.command.disk
        if not disk.is_folder(top):
            return [top]
        files = disk.files_under(top, prune)
        chosen = command.worth_judging(files)
        if len(chosen) < len(files):
            known = set(gitcall.query(top, "ls-files", "-z").split("\0"))
            start = len(top) + 1
            chosen += [file for file in files if file[start:] not in known]
        return [
            file
            for file in dict.fromkeys(chosen)
            if self.args.has("R", "follow") or not disk.link_target(file)
        ]

    def _may_have_line(self, file: str) -> bool:
        """A quick test that rules out most files without asking git or using a regular expression."""
        return any(map(self._may_show, self._texts(file)))

    def _is_printed(self, file: str) -> bool:
        return any(map(self._shown, self._texts(file))) != self.lists_others

    def _texts(self, file: str) -> Iterable[str]:
        disk = self.command.disk
        if disk.link_target(file):
            file = disk.real(file)
        return [disk.files[file]()] if file in disk.files else _pieces(file)

    def _may_show(self, text: str) -> bool:
        return self.regex.may_match(text) or UNKNOWN in text or self.args.has("v", "passthru")

    def _shown(self, text: str) -> list[str]:
        """Return the lines of a text that would be printed, or all of them if that cannot be decided."""
        if not self._may_show(text):
            return []
        lines = [text] if self.args.has("multiline") else text.splitlines()
        hits = None if UNKNOWN in text or self.args.has("passthru") else self.regex.matching(lines)
        if hits is None:
            return lines
        return [line for line, hit in zip(lines, hits, strict=True) if hit != self.args.has("v")]


def _pieces(path: str) -> Iterator[str]:
    """Yield a regular file's text in pieces of whole lines. A pipe or device is not opened."""
    if not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            while piece := file.read(PIECE_BYTES):
                yield os.fsdecode(piece + file.readline())
    except OSError:  # a sandbox may hide it from the hook alone
        yield UNKNOWN
