"""Git's pathspecs: those that a command is given, and the paths that they choose."""

import os

from guard.hints import Callable
from guard.patterns import wildmatch
from guard.programs.git import state
from guard.shell.command import Command
from guard.shell.options import Arguments

EVERYTHING = [":/"]
SHORT_MAGIC = {"/": "top", "!": "exclude", "^": "exclude"}


def given(command: Command, args: Arguments) -> list[str]:
    texts = [command.content(path)() for path in args.all("pathspec-from-file")]
    return args.operands + [line for text in texts for line in text.replace("\0", "\n").splitlines()]


def matcher(command: Command, specs: list[str]) -> Callable[[str], bool]:
    """Whether pathspecs choose a path that starts at the top folder."""
    parsed = [_parsed(command, spec) for spec in specs]
    excluded = [(pattern, magic) for pattern, magic in parsed if "exclude" in magic]
    included = [each for each in parsed if each not in excluded] or [_parsed(command, ".")]

    def chooses(path: str) -> bool:
        command.budget.spend("characters", 5 * len(specs))
        return any(_fits(path, *each) for each in included) and not any(
            _fits(path, *each) for each in excluded
        )

    return chooses


def _parsed(command: Command, spec: str) -> tuple[str, set[str]]:
    magic: set[str] = set()
    if spec.startswith(":("):
        words, _, spec = spec[2:].partition(")")
        magic = set(words.split(","))
    elif spec.startswith(":"):
        rest = spec[1:].lstrip("".join(SHORT_MAGIC))
        magic = {SHORT_MAGIC[char] for char in spec[1 : len(spec) - len(rest)]}
        spec = rest.removeprefix(":")
    top = state.top_folder(command)
    return os.path.relpath(
        os.path.join(top if "top" in magic else state.folder_of(command), spec), top
    ), magic


def _fits(path: str, pattern: str, magic: set[str]) -> bool:
    """Here `*` crosses folders, and `**/` also stands for none."""
    if "icase" in magic:
        path, pattern = path.lower(), pattern.lower()
    if pattern == "." or (path + "/").startswith(pattern + "/"):
        return True
    return wildmatch(pattern, path) or ("glob" in magic and wildmatch(pattern.replace("**/", ""), path))
