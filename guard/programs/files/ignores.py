"""Which files ripgrep looks at: its globs, its rule on hidden files, and the ignore files."""

import os

from guard.patterns import Patterns
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN

GIT_IGNORE_FILES = (".git/info/exclude", ".gitignore")
OWN_IGNORE_FILES = (".ignore", ".rgignore")


class Selection:
    def __init__(self, command: Command, args: Arguments) -> None:
        self._command = command
        self._args = args
        globs = [one for glob in args.all("g") for one in _alternatives(glob)]
        self._chooses = any(not glob.startswith("!") for glob in globs)
        self._chosen = Patterns(globs)
        self._refused = Patterns(glob[1:] if glob.startswith("!") else "!" + glob for glob in globs)
        self._rules: dict[str, tuple[list[str], Patterns, bool]] = {}

    def keeps(self, path: str, is_folder: bool) -> bool:
        args, name = self._args, os.path.basename(path)
        relative = path.removeprefix(self._command.cwd).lstrip("/") + ("/" if is_folder else "")
        if self._refused.matches(relative):
            return False
        if self._chosen.matches(relative):  # a glob overrules every ignore rule
            return True
        if self._chooses and not is_folder:
            return False
        types = [] if is_folder else args.all("t")
        if types and not any(kind in ("all", "sh") or name.endswith("." + kind) for kind in types):
            return False
        if name.startswith(".") and not (types or args.has("hidden") or len(args.all("u")) > 1):
            return False
        return args.has("u", "no-ignore") or not self._is_ignored(path, is_folder)

    def _is_ignored(self, path: str, is_folder: bool) -> bool:
        """Within an ignored folder that was asked for by name, nothing is taken as ignored."""
        folder = os.path.dirname(path)
        patterns = self._rules_in(folder)[1]
        is_within_ignored = patterns.matches(folder[1:] + "/.")
        return not is_within_ignored and patterns.matches(path[1:] + ("/" if is_folder else ""))

    def _rules_in(self, folder: str) -> tuple[list[str], Patterns, bool]:
        """The rules in force in a folder, anchored at "/", and whether it lies in a repository."""
        if folder not in self._rules:
            is_top = os.path.lexists(folder + "/.git")
            if is_top or folder == "/":
                self._rules[folder] = [], Patterns([]), is_top
            else:
                self._rules[folder] = self._rules_in(os.path.dirname(folder))
            outer, _, in_repository = self._rules[folder]
            names = GIT_IGNORE_FILES + OWN_IGNORE_FILES if in_repository else OWN_IGNORE_FILES
            text = "\n".join(self._command.disk.content(f"{folder}/{name}")() for name in names)
            lines = [line for line in text.splitlines() if line.strip(" " + UNKNOWN) and line[0] != "#"]
            if lines:
                rules = outer + [_anchored(line, folder) for line in lines]
                self._rules[folder] = rules, Patterns(rules), in_repository
        return self._rules[folder]


def _anchored(line: str, folder: str) -> str:
    body = line.removeprefix("!")
    return f"{line[: len(line) - len(body)]}{folder}/{'' if '/' in body.rstrip('/') else '**/'}{body}"


def _alternatives(glob: str) -> list[str]:
    """`*.{c,h}` as `*.c` and `*.h`. With too many choices the glob is widened instead."""
    before, brace, rest = glob.partition("{")
    inside, _, after = rest.partition("}")
    if not brace or glob.count(",") > 24 or glob.count("{") > 3:
        return [before + "*" if brace else glob]
    return [one for choice in inside.split(",") for one in _alternatives(before + choice + after)]
